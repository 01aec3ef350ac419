/* `tracewrap report --focus`. */
#ifndef TW_TEXT_FOCUS_H
#define TW_TEXT_FOCUS_H

#include "analysis/focus.h"
#include "analysis/listing.h"
#include "text/terminal.h"

/* `focus` is an array. Each table has `top` rows. */
void tw_focus_text(const struct tw_model *model, const struct tw_focus *focus,
                   struct tw_source_finder *sources, const struct tw_terminal *terminal, int top);

#endif
