/* What changed between two sets of runs. Things are matched by name and file, never by address or
 * line, so the runs may be of different builds. */
#ifndef TW_ANALYSIS_COMPARISON_H
#define TW_ANALYSIS_COMPARISON_H

#include "analysis/noise.h"
#include "profile/model.h"

enum tw_side {
    TW_BASE,
    TW_NEW,
    TW_SIDES,
};

enum tw_subject {
    TW_OF_FUNCTION, /* its own time, with that of callees which no run has timed */
    TW_OF_PATH,     /* the same, on one call path */
    TW_OF_WAIT,     /* a wrapped wait, at one call path */
    TW_SUBJECTS,
};

/* Times are medians over a side's runs. With a region, they are for one pass. */
struct tw_difference {
    const char **path; /* an array of names from the models; one for a function */
    const struct tw_function *function;
    double sum_s[TW_SIDES];     /* over threads and ranks */
    double slowest_s[TW_SIDES]; /* on the rank with the most of it */
    double change_s;            /* what it is ranked by */
    enum tw_evidence evidence;
};

enum tw_judgement {
    TW_PASSES,
    TW_REGRESSES,
    TW_LACKED_CPU,   /* it would have regressed, but for the time in which it had no CPU */
    TW_CANNOT_JUDGE, /* a run is incomplete */
};

struct tw_comparison {
    const char *region; /* or NULL, for whole runs */
    bool by_cpu;        /* all times are CPU time outside waits, summed over threads */
    bool is_incomplete;
    bool lacked_cpu; /* that explains most of the change */
    int runs[TW_SIDES], ranks[TW_SIDES];
    uint64_t passes[TW_SIDES];
    double time_s[TW_SIDES]; /* wall time, or the mean of a pass: the median over a side's runs */
    double median_pass_s[TW_SIDES]; /* 0 without a region and a timeline */
    double no_cpu_s[TW_SIDES];      /* summed over threads */
    double work_s[TW_SIDES];        /* likewise: outside waits, less that */
    enum tw_evidence evidence, work_evidence;
    struct tw_difference
        *differences[TW_SUBJECTS]; /* arrays; what explains the change comes first */
    char **warnings;
};

/* Set `region` and `by_cpu` first. Each side is an array of models, which must outlast the result.
 * Returns NULL, or a message for the caller to free. The result is to be freed in either case. */
char *tw_compare(struct tw_comparison *result, struct tw_model *const sides[TW_SIDES]);
void tw_comparison_free(struct tw_comparison *comparison);

/* It regresses if the time grew by more than that many percent, and not by noise as far as can be
 * told. */
enum tw_judgement tw_judge(const struct tw_comparison *comparison, double percent);

#endif
