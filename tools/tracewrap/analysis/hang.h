/* Who waits for whom in a run that has not finished, and whether that can ever end. */
#ifndef TW_ANALYSIS_HANG_H
#define TW_ANALYSIS_HANG_H

#include "profile/model.h"

/* A wait cannot end until at least one of these threads goes on. Threads are indices of
 * model->statuses, here and below. */
struct tw_need {
    int first, count;
    bool or_next; /* the next need would do in its place */
};

struct tw_wait_for {
    char *waiting_for;     /* in words; NULL if the thread is not in a wait */
    struct tw_need *needs; /* all must be met; none if the wait may end by itself */
};

struct tw_deadlock {
    int *members;    /* threads: each waits for the next, and the last for the first */
    char *signature; /* the same in two looks only if no member has moved in between */
};

struct tw_hang {
    struct tw_wait_for *waits_for; /* one for each of the model's statuses */
    struct tw_deadlock *deadlocks;
};

struct tw_hang tw_hang_find(const struct tw_model *model);
void tw_hang_free(struct tw_hang *hang);

/* Files are read while they change, so one look may join states that never held together. This
 * drops the deadlocks that another look does not have. What a look before and a look after both
 * confirm stood still throughout. */
void tw_hang_confirm(struct tw_hang *hang, const struct tw_hang *other);

/* "rank 3", "thread 2" or "rank 3 thread 2", as the run needs. The caller frees it. */
char *tw_status_thread_name(const struct tw_model *model, int status);

/* ---- For the parts that describe one kind of wait ---- */

static inline const struct tw_process *tw_status_process(const struct tw_model *model, int status)
{
    return &model->processes[model->threads[model->statuses[status].thread].process];
}

/* All threads of that thread's process. */
struct tw_need tw_whole_process(const struct tw_model *model, int status);

/* hang_mpi.c */
struct tw_wait_for tw_wait_for_mpi(const struct tw_model *model, int index);

#endif
