/* Values that all JSON outputs write alike. The caller owns what is returned, and gives up what it
 * passes in. */
#ifndef TW_JSON_PARTS_H
#define TW_JSON_PARTS_H

#include <jansson.h>

#include "profile/model.h"

/* null for what is not finite, for no rank, and for a line without a file. */
json_t *tw_json_real(double value);
json_t *tw_json_rank(int rank);
json_t *tw_json_line(const char *file, int line);

/* At most the largest integer that Jansson has. */
json_t *tw_json_count(uint64_t value);

/* The object, with the members of `more` too. */
json_t *tw_json_with(json_t *object, json_t *more);

/* Prints a whole document with those flags. */
void tw_json_print(FILE *out, json_t *document, size_t flags);

#endif
