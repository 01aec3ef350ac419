/* The parts of the text and of the JSON that show other sources than CPU time, and counters. */
#ifndef TW_TEXT_METRICS_H
#define TW_TEXT_METRICS_H

#include <jansson.h>

#include "profile/model.h"
#include "text/terminal.h"

void tw_text_metrics(const struct tw_model *model, const struct tw_terminal *terminal, int top);

enum tw_measured {
    TW_PER_FUNCTION,
    TW_PER_NODE,
    TW_PER_THREAD
};

/* Adds keys to the object of the function, node or thread with that index, and returns it. */
json_t *tw_with_metrics(json_t *object, const struct tw_model *model, enum tw_measured what,
                        int index);

/* The element of the list of metrics. */
json_t *tw_metric_json(const struct tw_model *model, int index);

#endif
