/* What load_paths.c, load_samples.c and load_metrics.c share. */
#ifndef TW_ANALYSIS_LOAD_SAMPLES_H
#define TW_ANALYSIS_LOAD_SAMPLES_H

#include "analysis/loader.h"

/* Time that samples move from a timed path to the untimed code below it. */
struct tw_hit {
    struct tw_path_load *path;
    int node;
    double seconds;
};

/* Hangs the thread's samples under its paths. Returns an array for the caller to free. */
struct tw_hit *tw_load_samples(struct tw_loader *loader, struct tw_thread_load *load);

/* The place of each of the thread's rows of usage, as an array for the caller to free. */
struct tw_source_place *tw_place_usage(struct tw_loader *loader, struct tw_thread_load *load);

/* load_metrics.c: adds what the counters counted on its paths. */
void tw_load_counts(struct tw_loader *loader, const struct tw_thread_load *load);

/* How many of the place's frames, from the outermost, a node's path accounts for. */
size_t tw_frames_covered(const struct tw_model *model, int node, struct tw_place place);

#endif
