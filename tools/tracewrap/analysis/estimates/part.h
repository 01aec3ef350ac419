/* What the files of this folder share. */
#ifndef TW_ANALYSIS_ESTIMATES_PART_H
#define TW_ANALYSIS_ESTIMATES_PART_H

#include "profile/late_work.h"
#include "replay/engine.h"

/* A span of the run, and each thread's time in it: by thread, a hash map by node. */
struct tw_run_part {
    struct tw_time_span span;
    struct tw_seconds_by_index **times;
};

static inline double tw_part_length(const struct tw_run_part *part)
{
    return part->span.to_s - part->span.from_s;
}

static inline bool tw_is_mpi_node(const struct tw_model *model, int node)
{
    return node != TW_ROOT && tw_node_function(model, node)->kind == TW_KIND_MPI;
}

static inline bool tw_is_wait_node(const struct tw_model *model, int node)
{
    return node != TW_ROOT && tw_is_wait(tw_node_function(model, node));
}

/* An epoch has too few samples to say how a timed function's time is divided. */
static inline int tw_timed_node(const struct tw_model *model, int node)
{
    while (node != TW_ROOT && (!model->nodes[node].timed || tw_node_function(model, node)->retired))
        node = model->nodes[node].parent;
    return node;
}

/* ---- likeness.c ---- */

enum {
    TW_WORK_GROUPS = 128
};

/* What a part looks like, so that two can be compared. */
struct tw_signature {
    double work[TW_WORK_GROUPS]; /* shares of all work, by a hash of the timed function */
    double *waiting;             /* by thread, the share of the part that it waited; to be freed */
};

struct tw_signature tw_signature_of(const struct tw_model *model, const struct tw_run_part *part);

/* Weighs epochs by their likeness to the wanted signature. `weights` comes with their lengths, or 0
 * for those that are of no use, and leaves with a sum of 1. Returns false, with all of them 0, if
 * even the best mixture of them is unlike it. */
bool tw_weigh_epochs(const struct tw_model *model, const struct tw_signature *wanted,
                     const struct tw_signature *epochs, double *weights, size_t count);

/* ---- from_totals.c: each goes by the part's totals alone ---- */

/* An array of waits in MPI calls, for the caller to free. */
struct tw_wait *tw_waits_from_totals(const struct tw_model *model, const struct tw_run_part *part);

/* How much more time one thread worked than another, in a hash map by node for the caller to free.
 */
struct tw_seconds_by_index *tw_extra_work(const struct tw_model *model,
                                          const struct tw_run_part *part, int thread, int other);

/* An array: for each process that uses MPI, the thread with the most time in it. */
int *tw_communicating_threads(const struct tw_model *model);

/* The thread that worked longest, or TW_NONE if none did. */
int tw_busiest_thread(const struct tw_model *model, const struct tw_run_part *part);

/* How much shorter a change would make the part. `saving` is as in a pass. */
double tw_gain_from_totals(const struct tw_model *model, const struct tw_run_part *part,
                           const double *saving);

/* ---- sampled_callees.c: these go by the series over all that the estimate is for ---- */

/* Each divides again what is charged to a timed function and to its untimed callees. */
void tw_divide_waits(const struct tw_model *model, const struct tw_run_part *whole,
                     struct tw_wait **waits);
void tw_divide_critical_path(const struct tw_model *model, const struct tw_run_part *whole,
                             struct tw_share **shares);

#endif
