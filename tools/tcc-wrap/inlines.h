/* -finstrument-functions takes the address of every function that it hooks, so each needs a body
 * of its own. Some inline functions cannot have one, and a valid program would no longer build.
 * A naked function builds, but has no frame for the hooks to save registers in, and crashes. */
#ifndef TW_TCC_WRAP_INLINES_H
#define TW_TCC_WRAP_INLINES_H

#include "tcc-wrap/command.h"

/* Whether GCC's `hook_flags` would hook such a function in one of the command's sources.
 * `unhooked` has the patterns for files that those flags leave out. */
bool tw_hooks_break_inlines(const struct tw_command *command, const struct tw_words *hook_flags,
                            const struct tw_words *unhooked, bool hooks_headers);

#endif
