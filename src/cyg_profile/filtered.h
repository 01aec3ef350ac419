/* The functions that a build's filter lists but its compiler could not leave out. They are looked
 * up in the module's symbol table when it is loaded, and retired at their first call. */
#ifndef TW_CYG_PROFILE_FILTERED_H
#define TW_CYG_PROFILE_FILTERED_H

#include "core/labels.h"
#include "core/process.h"

extern const struct tw_part tw_filtered_part;

/* Signal-safe. */
bool tw_is_filtered(const struct tw_label *function);

#endif
