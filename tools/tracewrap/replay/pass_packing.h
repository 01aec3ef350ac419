/* Passes and their results as bytes, for another process to run or to take. */
#ifndef TW_REPLAY_PASS_PACKING_H
#define TW_REPLAY_PASS_PACKING_H

#include "replay/engine.h"

/* Is given each pass in turn, with its results, which it takes over, and as it was `asked` for.
 * Returns false if it wants no more. */
typedef bool tw_take_pass(void *context, struct tw_pass *pass, const struct tw_pass *asked);

/* The results: an array of bytes, for the caller to free. */
char *tw_run_and_pack(const struct tw_model *model, struct tw_pass pass);
void tw_unpack_results(const char *bytes, struct tw_pass *pass);

/* Passes for a process that has not loaded the run. Its model has only what a replay needs: the
 * call tree, the threads, and where their events are, but no thread's times by function. */
struct tw_job {
    struct tw_model model;
    struct tw_pass *passes; /* an array */
    double *saving;         /* theirs */
};

char *tw_pack_job(const struct tw_model *model, const struct tw_pass *passes);
void tw_unpack_job(const char *bytes, struct tw_job *job);
void tw_job_free(struct tw_job *job);

#endif
