/* The flags for compiling, found by trying them on the compiler. */
#ifndef TW_TCC_WRAP_COMPILE_H
#define TW_TCC_WRAP_COMPILE_H

#include "tcc-wrap/command.h"
#include "tcc-wrap/options.h"

/* Adds the hooks, and enough debug information for lines and inlined functions. These go before
 * the user's flags, so that those win. */
void tw_add_hook_flags(struct tw_words *flags, const struct tw_command *command,
                       const struct tw_options *options);

/* Link-time optimisation generates the code, so hooks after inlining must be asked for again. */
void tw_add_link_time_hook_flags(struct tw_words *flags, const struct tw_command *command,
                                 const struct tw_options *options);

#endif
