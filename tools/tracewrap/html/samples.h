/* A thread's samples in order of time. The replay does not show them. */
#ifndef TW_HTML_SAMPLES_H
#define TW_HTML_SAMPLES_H

#include "export/export.h"

/* `node` is the untimed code that the sample found, or TW_NONE if it found a timed call itself. */
typedef void tw_sample_visitor(void *context, int thread, int node, double at_s);

/* Visits those between --from and --to, on the aligned clocks. */
void tw_html_each_sample(const struct tw_export *export, int thread, tw_sample_visitor *visit,
                         void *context);

#endif
