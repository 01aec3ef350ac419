/* `tracewrap report --focus`. */
#ifndef TW_TEXT_FOCUS_H
#define TW_TEXT_FOCUS_H

#include "profile/model.h"
#include "text/terminal.h"

/* As text with `top` rows in each table, or as JSON. Exits if `name` stands for no function. */
void tw_report_focus(const struct tw_model *model, const char *name,
                     const struct tw_terminal *terminal, int top, bool json);

#endif
