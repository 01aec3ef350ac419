/* What a link's own objects and libraries hold that a wrapper could get in the way of. `driver` is
 * the driver's answer to -###, which has the directories that it searches. */
#ifndef TW_TCC_WRAP_INPUTS_H
#define TW_TCC_WRAP_INPUTS_H

#include "tcc-wrap/command.h"
#include "tcc-wrap/options.h"

/* The libraries other than libc that define a function of the family, as jemalloc does malloc. */
struct tw_words tw_libraries_defining(const struct tw_command *command,
                                      const struct tw_words *driver, enum tw_family family);

/* The first source, object or archive that asks for the condition variables of glibc before 2.3.2,
 * or NULL. */
const char *tw_user_of_old_conditions(const struct tw_command *command,
                                      const struct tw_words *driver);

bool tw_is_shared_library(const char *path);

/* Whether -l stands for archives after this word of a command, given whether it did `before`. */
bool tw_takes_archives_after(const char *word, bool before);

/* The file that -lNAME stands for among the line's -L options, or NULL. */
const char *tw_find_library(const struct tw_words *line, const char *name, bool statically);

#endif
