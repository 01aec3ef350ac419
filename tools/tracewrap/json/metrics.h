#ifndef TW_JSON_METRICS_H
#define TW_JSON_METRICS_H

#include <jansson.h>

#include "profile/metrics.h"

/* Adds keys to the object of the function, node or thread with that index, and returns it. */
json_t *tw_with_metrics(json_t *object, const struct tw_model *model, enum tw_measured what,
                        int index);

/* The element of the list of metrics. */
json_t *tw_metric_json(const struct tw_model *model, int index);

#endif
