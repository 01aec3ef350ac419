/* What paths.c, samples.c and metrics.c share. */
#ifndef TW_PROFILE_LOAD_SAMPLES_H
#define TW_PROFILE_LOAD_SAMPLES_H

#include "profile/load/loader.h"

/* Time that samples move from a timed path to the untimed code below it. */
struct tw_hit {
    struct tw_path_load *path;
    int node;
    double seconds;
    ptrdiff_t row; /* among the thread's rows of samples */
};

/* Hangs the thread's samples under its paths. Returns an array for the caller to free. */
struct tw_hit *tw_load_samples(struct tw_loader *loader, struct tw_thread_load *load);

/* metrics.c: adds what the counters counted on its paths. */
void tw_load_counts(struct tw_loader *loader, const struct tw_thread_load *load);

#endif
