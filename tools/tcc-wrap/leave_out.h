/* --trace-filter. Each of these does nothing without one, and exits if it cannot be read. */
#ifndef TW_TCC_WRAP_LEAVE_OUT_H
#define TW_TCC_WRAP_LEAVE_OUT_H

#include "tcc-wrap/command.h"
#include "tcc-wrap/options.h"

/* Whether the filter lists every source of this command, which then needs no hooks. */
bool tw_filter_has_sources(const struct tw_command *command, const struct tw_options *options);

/* Adds GCC patterns for the filter's other files. */
void tw_add_filtered_files(struct tw_words *patterns, const struct tw_command *command,
                           const struct tw_options *options);

/* Has GCC leave out the listed functions that it can leave out without losing any other.
 * `flags` holds the rest of the hook flags. Returns false if a listed C++ function may keep its
 * hooks. */
bool tw_add_filtered_functions(struct tw_words *flags, const struct tw_command *command,
                               const struct tw_options *options);

/* Adds an input to a link that tells the runtime to retire the listed functions. */
void tw_add_filter_note(struct tw_words *flags, const struct tw_command *command,
                        const struct tw_options *options);

#endif
