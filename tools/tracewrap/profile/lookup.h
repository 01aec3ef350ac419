/* Finds the functions that a name which a user typed stands for. Every option goes by this. */
#ifndef TW_PROFILE_LOOKUP_H
#define TW_PROFILE_LOOKUP_H

#include "profile/model.h"

/* An array of functions, the dearest first, for the caller to free. They are those of the first of
 * these that finds any: the whole name; the name without parameters; the end of either, with or
 * without template arguments; the same in any letter case; a part of the name. Only overloads and
 * namesakes come together. Otherwise, sets *error to a message for the caller to free. */
int *tw_look_up(const struct tw_model *model, const char *name, char **error);

/* Whether that could find the function, whatever others the run has. */
bool tw_may_be_named(const struct tw_function *function, const char *name);

#endif
