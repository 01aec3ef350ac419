/* Finds out which functions of a command's sources get hooks, by a trial compilation. */
#ifndef TW_TCC_WRAP_HOOKED_H
#define TW_TCC_WRAP_HOOKED_H

#include "tcc-wrap/command.h"

struct tw_hooked {
    struct tw_words symbols;
    struct tw_words names; /* demangled, one for each symbol */
};

/* Gives no functions at all if any step fails. */
struct tw_hooked tw_list_hooked(const struct tw_command *command,
                                const struct tw_words *hook_flags);

#endif
