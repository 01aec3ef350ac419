/* What the files of findings share: the findings so far, and the phrases that they are made of. */
#ifndef TW_ANALYSIS_FINDINGS_FINDER_H
#define TW_ANALYSIS_FINDINGS_FINDER_H

#include <math.h>

#include "analysis/findings/findings.h"
#include "base/units.h"

/* The share of the run's active time below which waiting is not worth a sentence. */
#define TW_NOTABLE_WAIT 0.05

struct tw_finder {
    const struct tw_model *model;
    struct tw_finding *findings;
    char **scraps; /* text to free at the end */
};

/* One for each topic, in the file of that name. */
void tw_find_locks(struct tw_finder *finder);
void tw_find_mpi(struct tw_finder *finder);
void tw_find_openmp(struct tw_finder *finder);
void tw_find_idle_workers(struct tw_finder *finder);
void tw_find_devices(struct tw_finder *finder);
void tw_find_allocation(struct tw_finder *finder);
void tw_find_page_faults(struct tw_finder *finder);
void tw_find_no_cpu(struct tw_finder *finder); /* after those about the program's own waste */
void tw_find_over_time(struct tw_finder *finder);
/* A function that an earlier finding blames gets none of its own from this. */
void tw_find_hot_code(struct tw_finder *finder);
void tw_find_loops(struct tw_finder *finder); /* after that */

/* devices.c: the finding for a kernel or a copy that takes much of the time. */
void tw_describe_command(struct tw_finder *finder, const struct tw_function *function);

/* Whether the commands that a call launches account for its time off the CPU: a queue may be full,
 * and a device that is the CPU takes that from the caller. */
bool tw_is_held_up_by_commands(const struct tw_model *model, const struct tw_function *call);

/* ---- kinds.c ---- */

/* Adds a finding, and takes over its arrays. Its text and advice come from its kind's row, whose
 * {slots} are filled from the pairs of a name and a phrase that follow. These need no pair:
 *
 *     {function}  `work`, with its place      {time}   time_s
 *     {who}       `ranks` and `threads`       {share}  time_s, and its share of all time
 *     {why}       the reason, unless it is work
 *
 * A slot that is written with a capital gets one. Macros here use the caller's `finder`. */
#define TW_FIND(finding, ...)                                                                      \
    tw_add_finding(finder, finding, (const char *const[]){__VA_ARGS__, NULL})
void tw_add_finding(struct tw_finder *finder, struct tw_finding finding, const char *const *slots);

/* ---- gains.c: from time that is summed over threads to wall time ---- */

/* How many threads were at work or held up, on average. At least 1. */
double tw_concurrency(const struct tw_model *model);

/* The wall time that rests on a function's own code. */
double tw_wall_time_in(const struct tw_model *model, const struct tw_function *function);

/* ---- culprits.c ---- */

/* Who caused some waits, and why. */
struct tw_culprits {
    int *ranks, *threads; /* sorted arrays for the caller to free; empty if nobody stands out */
    double wait_s;        /* that they caused; all of it if nobody stands out */
    enum tw_reason reason;
    bool is_jitter; /* each waited about as long as it made others wait */
};

/* The argument is an array of rows of model->waits, all in MPI calls or none. It is freed. */
struct tw_culprits tw_find_culprits(const struct tw_model *model, struct tw_wait *waits);

/* Of a finding that is jitter: whether the cause is noise in work that all do, which can only be
 * damped. Else it is work that they take turns at, and that could be shared out. */
bool tw_is_noise(const struct tw_finding *finding);

/* Whether a thread has made a timed call at that node or below it. */
bool tw_has_been_in(const struct tw_model *model, int thread, int node);

/* What most of the time in a node and its callees is spent on. */
enum tw_reason tw_reason_under(const struct tw_model *model, int node);

/* Threads that only sleep get no samples, so their count does not tell. */
static inline bool tw_knows_reasons(const struct tw_model *model)
{
    return model->run.requested_hz > 0 && model->threads && !isnan(model->threads->running_s);
}

static inline bool tw_is_own_work(const struct tw_function *function)
{
    return function->kind == TW_KIND_FUNCTION || function->kind == TW_KIND_REGION;
}

/* ---- places.c ---- */

/* The program's own function, for what memset, malloc or a helper from a header does for it. */
int tw_program_node(const struct tw_model *model, int node);

/* One of the program's functions that this one calls and that is not timed, a retired one if there
 * is any; or NULL. */
const struct tw_function *tw_untimed_callee(const struct tw_model *model,
                                            const struct tw_function *function);

/* Given a time for each node with its callees, the deepest node that holds the bulk of it. */
int tw_main_part(const struct tw_model *model, const double *inclusive_s);

/* The outermost call of malloc(), free() or the like on a node's path, or TW_NONE; and whether most
 * of a function's time is inside such calls. */
int tw_allocator_entry(const struct tw_model *model, int node);
bool tw_is_in_allocator(const struct tw_model *model, const struct tw_function *function);

/* ---- finder.c: phrases, which last as long as the finder ---- */

#define TW_PHRASE(...) tw_phrase_keep(finder, tw_format(__VA_ARGS__))

/* Takes over the text. */
const char *tw_phrase_keep(struct tw_finder *finder, char *text);

/* "2.00 s (40% of the time)" */
const char *tw_phrase_share(struct tw_finder *finder, double time_s);
const char *tw_phrase_share_of(struct tw_finder *finder, double time_s, double all_s);

/* "For 1.50 s of that", or "All that time" if both would read the same. */
const char *tw_phrase_part(struct tw_finder *finder, double part_s, double whole_s);

/* "ranks 0-2", "thread 1" or "thread 1 of rank 3"; "one thread or another" for nobody. */
const char *tw_phrase_who(struct tw_finder *finder, int *ranks, int *threads);

/* ", asleep or in I/O" and the like; nothing for work. */
const char *tw_phrase_why(const struct tw_finder *finder, enum tw_reason reason);

/* " For 1.50 s of that, thread 1 was still in WORK.", or nothing if `caused_s` is 0. */
const char *tw_phrase_latecomer(struct tw_finder *finder, const struct tw_finding *finding,
                                double caused_s, const char *work);

/* "solve (solve.c:12)": where a function begins, and a line in a node's function. */
const char *tw_phrase_name(struct tw_finder *finder, const struct tw_function *function);
const char *tw_phrase_place(struct tw_finder *finder, int node, const char *file, int line);

/* ", mostly under X", if one caller accounts for most of a function's own time. */
const char *tw_phrase_main_caller(struct tw_finder *finder, const struct tw_function *function);

#endif
