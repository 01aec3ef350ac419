/* Just enough of the syntax of C, C++ and Fortran to see where a loop begins and ends. */
#ifndef TW_SYMBOLS_LOOPS_SYNTAX_H
#define TW_SYMBOLS_LOOPS_SYNTAX_H

#include "symbols/source_text.h"

/* The last line of the loop that begins on that line; 0 if none does. */
int tw_end_of_loop(const struct tw_source_text *text, int line);

/* Whether the line is a directive such as OpenMP's, or a further line of one. */
bool tw_is_directive(const struct tw_source_text *text, int line);

#endif
