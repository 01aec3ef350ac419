/* Small files that tcc-wrap makes for a command: objects for a link, and scripts. */
#ifndef TW_TCC_WRAP_OBJECTS_H
#define TW_TCC_WRAP_OBJECTS_H

#include "tcc-wrap/command.h"

/* Has the command's compiler assemble `assembly`, and adds the result to `flags`. Exits if it
 * cannot. The link may run long after this program has ended, as with trace.mk, so the file stays,
 * in a directory of the user's own under TMPDIR. */
void tw_add_object(struct tw_words *flags, const struct tw_command *command, const char *assembly);

/* The path of an executable file with that text, in the same directory. Exits if it cannot. */
const char *tw_make_script(const char *text);

#endif
