/* What the files that load paths and samples share. */
#ifndef TW_PROFILE_LOAD_SAMPLES_H
#define TW_PROFILE_LOAD_SAMPLES_H

#include "profile/load/loader.h"

/* A row of samples of CPU time. It may move time from its path to the untimed code below that. */
struct tw_hit {
    struct tw_path_load *path;
    int node;
    bool moves, in_runtime;
    double seconds; /* that it moves */
    ptrdiff_t row;  /* among the thread's rows of samples */
};

/* Hangs the thread's samples under its paths. Returns an array for the caller to free. */
struct tw_hit *tw_load_samples(struct tw_loader *loader, struct tw_thread_load *load);

/* Whether the thread spent time of its own on the path. */
static inline bool tw_takes_time(const struct tw_path_load *path)
{
    return path->node != TW_NONE && path->label->kind != TW_LABEL_VACANT;
}

/* shares.c: estimates, once the thread's paths are measured; a row's time, with its parts on and
 * off a CPU scaled; and a change to a node's estimates. */
void tw_load_shares(struct tw_loader *loader, struct tw_thread_load *load);
struct tw_share_of_time tw_share_of_sample(const struct tw_sample_row *row, double cpu_scale,
                                           double no_cpu_scale);
void tw_add_share(struct tw_loader *loader, int node, struct tw_share_of_time share);

/* Time of a thread's that no sample stands for. */
struct tw_unsampled {
    double cpu_s;
    double preempted_s, woken_s; /* without a CPU, after losing it and after a sleep */
};

/* unsampled.c: sets each path's cpu_s, no_cpu_s and blocked_s, and returns whether they can be
 * trusted. If not, paths have only what their samples found. */
bool tw_place_unsampled_time(const struct tw_model *model, struct tw_thread_load *load,
                             struct tw_unsampled unsampled, bool has_samples);

/* The most by which samples that add up to `sampled_s` are likely to be wrong. */
double tw_sampling_error_s(double sampled_s, double period_s);

/* metrics.c: adds what the counters counted on its paths. */
void tw_load_counts(struct tw_loader *loader, const struct tw_thread_load *load);

#endif
