/* What to look at first, why, and what to do about it. docs/slow.md describes each kind. */
#ifndef TW_ANALYSIS_FINDINGS_FINDINGS_H
#define TW_ANALYSIS_FINDINGS_FINDINGS_H

#include "profile/model.h"

/* Each has a row in kinds.c. Those that differ only in their evidence share a name there. */
enum tw_finding_kind {
    TW_FINDING_LATE_RANK,
    TW_FINDING_UNEVEN_RANKS,
    TW_FINDING_RANKS_IN_TURN,
    TW_FINDING_RANK_JITTER,
    TW_FINDING_MPI,
    TW_FINDING_TINY_MESSAGES,
    TW_FINDING_LATE_THREAD,
    TW_FINDING_THREAD_JITTER,
    TW_FINDING_SERIAL,
    TW_FINDING_SMALL_REGIONS,
    TW_FINDING_LOCK,
    TW_FINDING_BARRIER,
    TW_FINDING_WAITING_POOL,
    TW_FINDING_IDLE_WORKERS,
    TW_FINDING_IDLE_DEVICE,
    TW_FINDING_LONG_COPIES,
    TW_FINDING_SMALL_LAUNCHES,
    TW_FINDING_SLOW_LAUNCH,
    TW_FINDING_UNFINISHED_COMMAND,
    TW_FINDING_KERNEL,
    TW_FINDING_COPY,
    TW_FINDING_COMMAND_WITH_SLACK,
    TW_FINDING_ALLOCATION,
    TW_FINDING_PAGE_FAULTS,
    TW_FINDING_SHARED_CPUS,
    TW_FINDING_QUOTA,
    TW_FINDING_BUSY_HOST,
    TW_FINDING_STOPPED,
    TW_FINDING_DEVICE_ON_CPUS,
    TW_FINDING_FUNCTION,
    TW_FINDING_LIBRARY_FUNCTION,
    TW_FINDING_FUNCTION_WITH_SLACK,
    TW_FINDING_BLOCKED,
    TW_FINDING_BLOCKED_IN_CALL,
    TW_FINDING_REGION,
    TW_FINDING_SCALAR_LOOP,
    TW_FINDING_NARROW_VECTORS,
    TW_FINDING_UNOPTIMISED,
    TW_FINDING_SLOWDOWN,
    TW_FINDING_SLOW_STEP,
    TW_FINDING_MEMORY,
};

/* Work that the program needs cannot be removed, only tuned. So that its gain can be ranked beside
 * that of removing waste, tuning is taken to save this part of it. */
#define TW_TUNING_SAVES 0.1

struct tw_finding {
    enum tw_finding_kind kind;
    enum tw_reason reason;
    double time_s;  /* at stake, summed over threads */
    double gain_s;  /* the wall time that a cure would save */
    bool is_tuning; /* that is TW_TUNING_SAVES of the wall time spent */
    char *text, *advice;
    int *ranks, *threads; /* sorted arrays of the numbers of those to blame */
    bool is_estimate;     /* it rests in part on a sample of the timeline */

    /* What it is about, in the model. Any may be NULL. */
    const struct tw_function *work; /* to blame */
    const struct tw_function *call; /* in which others wait for that, */
    const struct tw_node *site;     /* and on which path */
    int line;                       /* of the loop in `work` to look at, or 0 */
    const struct tw_slow_step *slow_step;
    const struct tw_step_change *step_change;
};

/* An array of them all, the largest gain first. */
struct tw_finding *tw_find(const struct tw_model *model);
void tw_findings_free(struct tw_finding *findings);

const char *tw_finding_kind_name(enum tw_finding_kind kind);

/* Its text, and a sentence on what following its advice would save. The caller frees it. */
char *tw_text_and_gain(const struct tw_model *model, const struct tw_finding *finding);

/* If the holder's function takes the lock for several callers, the one that tells this path from
 * the others. Else NULL. */
const struct tw_function *tw_holder_caller(const struct tw_model *model, const struct tw_lock *lock,
                                           const struct tw_holder *holder);

#endif
