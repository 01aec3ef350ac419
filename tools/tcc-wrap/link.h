/* The flags for linking. */
#ifndef TW_TCC_WRAP_LINK_H
#define TW_TCC_WRAP_LINK_H

#include "tcc-wrap/command.h"
#include "tcc-wrap/options.h"

struct tw_link {
    struct tw_words before; /* the inputs: forces in the runtime and the wrappers */
    struct tw_words after;  /* supplies whatever is still undefined */
};

/* Leaves `link` empty for a link that the runtime cannot be part of. */
void tw_link_plan(struct tw_link *link, const struct tw_command *command,
                  const struct tw_options *options);

/* Rewrites -Wl,--wrap=NAME,NAME,PATTERN as the linker needs it. Returns other words unchanged. */
const char *tw_expand_wrap_list(const char *word);

#endif
