/* Passes and their results as bytes, for another process to run or to take. */
#ifndef TW_REPLAY_PASS_PACKING_H
#define TW_REPLAY_PASS_PACKING_H

#include "base/packing.h"
#include "replay/engine.h"

/* Is given each pass in turn, with its results, which it takes over. Returns false if it wants no
 * more. */
typedef bool tw_take_pass(void *context, struct tw_pass *pass);

/* The results: an array of bytes, for the caller to free. */
char *tw_run_and_pack(const struct tw_model *model, struct tw_pass pass);
void tw_unpack_results(const char *bytes, struct tw_pass *pass);

/* Passes for a process that has not loaded the whole run. Unpacked, its model has only what a
 * replay needs: the call tree, the threads, and where their events are. */
struct tw_job {
    struct tw_model model;
    struct tw_pass *passes; /* an array */
    double *saving;         /* theirs, as an array */
};

void tw_pack_job(struct tw_packer *packer, struct tw_job *job);
void tw_job_free(struct tw_job *job);

#endif
