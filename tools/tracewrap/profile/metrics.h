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

/* The index of the metric, which is added if need be. */
int tw_metric_for(struct tw_model *model, const char *name, bool counted);

void tw_metric_add(struct tw_metric *metric, int node, int thread, double amount);

/* Once the call tree is whole. */
void tw_metrics_finish(struct tw_model *model);
void tw_metrics_free(struct tw_model *model);

/* The ratios that the run's counters allow: an array, for the caller to free. */
struct tw_ratio *tw_ratios(const struct tw_model *model);

#endif
