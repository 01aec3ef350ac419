/* From symbols to the names that people read and type. Allocates nothing. */
#ifndef TW_COMMON_NAMES_H
#define TW_COMMON_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a string. */
struct tw_span {
    const char *start;
    size_t length;
};

/* A symbol without what marks a compiler's copy or part of it (.cold, .isra.0), or its version.
 * For a part of a coroutine, that is the coroutine's symbol, which need not be at the start. */
struct tw_span tw_symbol_base(const char *symbol);

/* A C++ coroutine is compiled into a function that starts it, one that runs its body at each
 * resumption, and one that destroys it. For the last two, this is what follows the coroutine's name
 * in theirs. For any other symbol it is "". */
const char *tw_coroutine_part(const char *symbol);

/* A demangled name without its result and parameters: ns::Vec<int>::at */
struct tw_span tw_name_stem(const char *name);

/* Writes module::procedure for a symbol of gfortran's. Returns false for any other symbol. */
bool tw_fortran_name(const char *symbol, char *name, size_t size);

/* Whether a source file is Fortran, by its name. */
bool tw_is_fortran(const char *path);

#endif
