/* Shares tasks between the first process and its workers: the other ranks of a report that runs
 * under mpirun, or else children that stay until it exits. A worker may keep what one task has
 * loaded for later ones. */
#ifndef TW_PARALLEL_WORKERS_H
#define TW_PARALLEL_WORKERS_H

#include "base/packing.h"

/* Does some items of a job. Returns an array with an array of bytes for each, or with NULL for one
 * that it cannot do. `context` is NULL but in the first process. */
typedef char **tw_task(void *context, const char *job, const int *items);

/* Is given each item's result in turn, or NULL if there is none or its worker has ended. */
typedef void tw_take_result(void *context, int item, const char *result);

/* An array: for each of that many items, the process that is to do it. The first process is 0, and
 * gets the fewest. Without a launcher, this starts the children that `--jobs` allows. */
int *tw_deal_items(int count);

/* `job` is an array of bytes, which all processes get. `owners` is an array, as above, and has -1
 * for an item that is to be left out. `take` may be NULL. */
void tw_share_task(tw_task *task, const char *job, const int *owners, tw_take_result *take,
                   void *context);

/* Each process has its code at another address, so a pointer to a function needs this. */
typedef void tw_any_function(void);
tw_any_function *tw_pack_function(struct tw_packer *packer, tw_any_function *function);
#define TW_PACK_FUNCTION(packer, function)                                                         \
    ((function) = (__typeof__(function))tw_pack_function(packer, (tw_any_function *)(function)))

/* A worker's life: returns when the first process has called the next, or has ended. */
void tw_serve_tasks(void);

/* Returns false if they are in the middle of a task, and so cannot be told. */
bool tw_dismiss_workers(void);

#endif
