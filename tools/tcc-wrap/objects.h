/* Small object files that tcc-wrap adds to a link. */
#ifndef TW_TCC_WRAP_OBJECTS_H
#define TW_TCC_WRAP_OBJECTS_H

#include "tcc-wrap/command.h"

/* Has the command's compiler assemble `assembly`, and adds the result to `flags`. Exits if it
 * cannot. The link may run long after this program has ended, as with trace.mk, so the file stays,
 * in a directory of the user's own under TMPDIR. */
void tw_add_object(struct tw_words *flags, const struct tw_command *command, const char *assembly);

#endif
