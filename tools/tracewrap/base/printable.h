/* Text with a ? for each character that a terminal should not get. */
#ifndef TW_BASE_PRINTABLE_H
#define TW_BASE_PRINTABLE_H

#include <stdio.h>

/* A copy, for the caller to free. */
char *tw_printable(const char *text);

/* Prints the text's first characters that fit in `room` cells, unless `out` is NULL.
 * Returns their width, and moves *text past them. */
int tw_put_printable(FILE *out, const char **text, const char *end, int room);

#endif
