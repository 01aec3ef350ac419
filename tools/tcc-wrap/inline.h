/* Has GCC inline the hooks of -finstrument-functions, where that is sure to be right. */
#ifndef TW_TCC_WRAP_INLINE_H
#define TW_TCC_WRAP_INLINE_H

#include "tcc-wrap/command.h"

/* Adds to `hook_flags` the plugin, or else the header, or else nothing. */
void tw_add_inline_hook_flags(struct tw_words *hook_flags, const struct tw_command *command);

#endif
