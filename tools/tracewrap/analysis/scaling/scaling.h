/* Why more ranks or threads did not help, from runs at different sizes. docs/scaling.md has the
 * method. */
#ifndef TW_ANALYSIS_SCALING_SCALING_H
#define TW_ANALYSIS_SCALING_SCALING_H

#include "profile/wait_analysis.h"

enum tw_loss_kind {
    TW_LOSS_SERIAL,
    TW_LOSS_IMBALANCE,
    TW_LOSS_COMMUNICATION,
    TW_LOSS_DEVICE,
    TW_LOSS_MORE_WORK,
    TW_LOSS_SLOWER_WORK,
    TW_LOSS_NO_CPU,
    TW_LOSS_OTHER, /* the sum of all that are too small to list */
    TW_LOSS_KINDS
};

const char *tw_loss_kind_name(enum tw_loss_kind kind);

/* One function in one run, with the library code that it calls. No time is without a CPU. */
struct tw_scaled_function {
    char *key; /* the same in every build */
    char *name, *brief_name, *file;
    int line;
    bool is_wait, waits_for_device;
    double work_s;     /* summed over all threads */
    double critical_s; /* on the critical path */
    double single_s;   /* of the work: outside the parallel regions of a run that has any */
    double calls, instructions; /* 0 if not known */
    int rank;                   /* that has nearly all of it, or -1 */
};

/* What is kept of a run. It owns its text. */
struct tw_scaled_run {
    char *directory, *program;
    char *main_file; /* may be NULL */
    double wall_s;
    double no_cpu_s;        /* of the critical path */
    bool has_critical_path; /* else that is estimated from totals */
    struct tw_pop pop;
    struct tw_scaled_function *functions; /* a hash map */
    double speedup, computation_scaling;  /* set by tw_find_scaling() */
};

struct tw_scaling_loss {
    const struct tw_scaled_function *function; /* NULL if it is no one function's */
    enum tw_loss_kind kind;
    double lost_s;
    double noise_s; /* its standard error; NAN unless both sizes have several runs */
    double growth;  /* of the work, summed over threads or, for weak scaling, for each */
};

/* The runs of one size, which follow each other. */
struct tw_size {
    const struct tw_scaled_run *runs;
    int count;
    double wall_s, noise_s; /* their mean, and its standard error or NAN */
    double speedup, ideal;
};

/* The pointers are arrays. */
struct tw_scaling {
    bool is_weak;
    struct tw_scaled_run *runs; /* the smallest first */
    struct tw_size *sizes;
    struct tw_scaling_loss *losses; /* the largest first. Gains are negative */
    double lost_s;                  /* their sum */
    char **warnings;
};

/* summary.c: analyses the model's waits, and adds the run. These two return NULL, or a message for
 * the caller to free. */
char *tw_add_scaled_run(struct tw_scaling *scaling, struct tw_model *model);
char *tw_find_scaling(struct tw_scaling *scaling);
void tw_scaling_free(struct tw_scaling *scaling);

/* losses.c: from the smallest size to the largest. */
void tw_find_losses(struct tw_scaling *scaling);

/* wording.c: the caller frees each. "4 ranks of 2 threads"; a loss's name, and the words that
 * follow it, such as "which only rank 0 runs"; and the answer in a few sentences. */
char *tw_size_text(const struct tw_pop *pop);
const char *tw_loss_name(const struct tw_scaling_loss *loss);
char *tw_loss_text(const struct tw_scaling *scaling, const struct tw_scaling_loss *loss);
char *tw_scaling_text(const struct tw_scaling *scaling);

/* The efficiencies by name, for all outputs. A value is NAN where it does not apply. */
struct tw_scaling_factor {
    const char *key, *title;
    int level; /* in the hierarchy, from 0 */
    double value;
};

/* An array, for the caller to free: means over `count` runs. */
struct tw_scaling_factor *tw_scaling_factors(const struct tw_scaled_run *runs, int count);

#endif
