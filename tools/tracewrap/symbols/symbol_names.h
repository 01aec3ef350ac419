/* The names that the report shows for symbols. The caller frees each. */
#ifndef TW_SYMBOLS_SYMBOL_NAMES_H
#define TW_SYMBOLS_SYMBOL_NAMES_H

#include "symbols/binary.h"

/* NULL for a symbol that is neither C++ nor in a Fortran module. */
char *tw_demangle(const char *symbol);

char *tw_symbol_name(const struct tw_symbol *symbol);

/* A compiler or linker may fold functions with identical code into one, and nothing then tells
 * which was called. Returns "f or g" if that befell `symbol`, and else NULL. */
char *tw_folded_name(const struct tw_binary *binary, const struct tw_symbol *symbol);

#endif
