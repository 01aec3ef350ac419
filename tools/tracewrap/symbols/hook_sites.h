/* Tells which samples found a program in what -finstrument-functions adds around its own code.
 * Retiring a function leaves that behind, so these samples measure what the build itself costs. */
#ifndef TW_SYMBOLS_HOOK_SITES_H
#define TW_SYMBOLS_HOOK_SITES_H

#include "symbols/binary.h"

/* Whether the address is in a call of a hook, inline or not, or in the setting up of its arguments.
 * Always false on a processor whose calls are not rewritten. */
bool tw_is_at_hook_site(const struct tw_binary *binary, uint64_t address);

/* Whether it is in the jump by which an inline hook reaches the runtime. */
bool tw_is_in_hook_stub(const struct tw_binary *binary, uint64_t address);

#endif
