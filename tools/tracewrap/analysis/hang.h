/* Who waits for whom in a run that has not finished, and whether that can ever end. */
#ifndef TW_ANALYSIS_HANG_H
#define TW_ANALYSIS_HANG_H

#include "profile/model.h"

/* A wait cannot end until one of these standings, at least, goes on. */
struct tw_need {
    int first, count;
    bool or_next; /* the next need would do in its place */
};

struct tw_blockage {
    char *waiting_for;     /* in words; NULL if the thread is not in a wait */
    struct tw_need *needs; /* all must be met; none if the wait may end by itself */
};

struct tw_deadlock {
    int *members;    /* standings: each waits for the next, and the last for the first */
    char *signature; /* the same in two looks only if no member has moved in between */
};

struct tw_hang {
    struct tw_blockage *blockages; /* one for each of the model's standings */
    struct tw_deadlock *deadlocks;
};

struct tw_hang tw_hang_find(const struct tw_model *model);
void tw_hang_free(struct tw_hang *hang);

/* Files are read while they change, so one look may join states that never held together. This
 * drops the deadlocks that another look does not have. What a look before and a look after both
 * confirm stood still throughout. */
void tw_hang_confirm(struct tw_hang *hang, const struct tw_hang *other);

/* "rank 3", "thread 2" or "rank 3 thread 2", as the run needs. The caller frees it. */
char *tw_standing_name(const struct tw_model *model, int standing);

/* ---- For the parts that describe one kind of wait ---- */

static inline const struct tw_process *tw_standing_process(const struct tw_model *model,
                                                           int standing)
{
    return &model->processes[model->threads[model->standings[standing].thread].process];
}

/* The standings of the process that has this one. */
struct tw_need tw_whole_process(const struct tw_model *model, int standing);

/* hang_mpi.c */
struct tw_blockage tw_wait_for_mpi(const struct tw_model *model, int index);

#endif
