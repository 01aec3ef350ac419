/* nvcc takes few of a compiler's flags, but runs a host compiler for all that is not device code.
 * So it is given a script that comes back to tcc-wrap, in that compiler's place. */
#ifndef TW_TCC_WRAP_NVCC_H
#define TW_TCC_WRAP_NVCC_H

#include "tcc-wrap/command.h"

bool tw_is_nvcc(const struct tw_command *command);

/* The command to run. The `count` options are tcc-wrap's own, as they were given. */
struct tw_words tw_nvcc_command(const struct tw_command *command, char *const *options,
                                size_t count);

#endif
