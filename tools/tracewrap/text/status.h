/* What the threads of a live, hung or killed run are doing. */
#ifndef TW_TEXT_STATUS_H
#define TW_TEXT_STATUS_H

#include "analysis/hang.h"
#include "text/terminal.h"

/* The processes' states, any deadlocks, and the `top` smallest groups of threads at one call path.
 */
void tw_status_text(const struct tw_model *model, const struct tw_hang *hang,
                    const struct tw_terminal *terminal, int top);

/* The same in brief, to lead the report of a run that died. Nothing for any other. */
void tw_status_lead(const struct tw_model *model, const struct tw_terminal *terminal);

#endif
