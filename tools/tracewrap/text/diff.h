/* A comparison of runs. `limit` is the percentage of --fail-above, or NAN. */
#ifndef TW_TEXT_DIFF_H
#define TW_TEXT_DIFF_H

#include "analysis/comparison.h"
#include "text/terminal.h"

void tw_diff_text(const struct tw_comparison *comparison, double limit,
                  const struct tw_terminal *terminal, int top);

#endif
