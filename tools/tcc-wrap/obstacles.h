/* Finds functions that GCC's -finstrument-functions would break.
 *
 * It takes the address of every function that it hooks, so each needs a body of its own. Some
 * inline functions cannot have one, and a valid program would no longer build. A naked function
 * builds, but has no frame for the hooks to save registers in, and crashes. A coroutine must pass
 * control to another by a tail call, which the exit hook prevents: GCC crashes or refuses. */
#ifndef TW_TCC_WRAP_OBSTACLES_H
#define TW_TCC_WRAP_OBSTACLES_H

#include "tcc-wrap/command.h"

struct tw_obstacle {
    const char *source; /* NULL if there is no obstacle */
    bool is_coroutine;
};

/* The first of the command's sources in which `hook_flags` would hook such a function.
 * `unhooked` has the patterns for files that those flags leave out. */
struct tw_obstacle tw_find_obstacle(const struct tw_command *command,
                                    const struct tw_words *hook_flags,
                                    const struct tw_words *unhooked, bool hooks_headers);

#endif
