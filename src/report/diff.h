/* A comparison of runs. `limit` is the percentage of --fail-above, or NAN. */
#ifndef TW_REPORT_DIFF_H
#define TW_REPORT_DIFF_H

#include "analysis/replay/comparison.h"
#include "report/page.h"

void tw_diff_text(const struct tw_comparison *comparison, double limit, const struct tw_page *page,
                  int top);
void tw_diff_json(const struct tw_comparison *comparison, double limit, FILE *out);

#endif
