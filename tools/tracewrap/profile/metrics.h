/* What was measured besides CPU time: the other sample sources, and the counters. */
#ifndef TW_PROFILE_METRICS_H
#define TW_PROFILE_METRICS_H

#include "profile/model.h"

/* `total` has the callees too, and counts recursion once. */
struct tw_amount {
    double self, total;
};

struct tw_metric {
    char *name;
    bool counted; /* read at each entry and exit, and so known only for what is timed */
    bool is_time; /* in seconds; else a number of events */
    uint64_t samples;
    double total;
    struct tw_amount *nodes, *functions, *threads; /* arrays, as long as the model's */
};

/* A figure derived from two counters, such as instructions per cycle. */
struct tw_ratio {
    const char *name;
    const struct tw_metric *above, *below;
};

enum tw_measured {
    TW_PER_FUNCTION,
    TW_PER_NODE,
    TW_PER_THREAD
};

static inline struct tw_amount tw_amount_of(const struct tw_metric *metric, enum tw_measured what,
                                            int index)
{
    return (what == TW_PER_FUNCTION ? metric->functions
            : what == TW_PER_NODE   ? metric->nodes
                                    : metric->threads)[index];
}

static inline double tw_ratio_of(const struct tw_ratio *ratio, enum tw_measured what, int index)
{
    return tw_amount_of(ratio->above, what, index).total /
           tw_amount_of(ratio->below, what, index).total;
}

/* The index of the metric, which is added if need be. */
int tw_metric_for(struct tw_model *model, const char *name, bool counted);

void tw_metric_add(struct tw_metric *metric, int node, int thread, double amount);

/* Adds a shard's. `nodes` has the index here for each of its own. */
void tw_metric_merge(struct tw_metric *metric, const struct tw_metric *more, const int *nodes,
                     int first_thread);

/* Once the call tree is whole. */
void tw_metrics_finish(struct tw_model *model);
void tw_metrics_free(struct tw_model *model);

/* The ratios that the run's counters allow: an array, for the caller to free. */
struct tw_ratio *tw_ratios(const struct tw_model *model);

#endif
