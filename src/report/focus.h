/* `tracewrap report --focus`. */
#ifndef TW_REPORT_FOCUS_H
#define TW_REPORT_FOCUS_H

#include "analysis/model.h"
#include "report/page.h"

/* As text with `top` rows in each table, or as JSON. Exits if `name` stands for no function. */
void tw_report_focus(const struct tw_model *model, const char *name, const struct tw_page *page,
                     int top, bool json);

#endif
