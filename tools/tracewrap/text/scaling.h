#ifndef TW_TEXT_SCALING_H
#define TW_TEXT_SCALING_H

#include "analysis/scaling/scaling.h"
#include "text/terminal.h"

void tw_print_scaling(const struct tw_scaling *scaling, const struct tw_terminal *terminal,
                      int top);

#endif
