/* A filter: the functions and source files to leave out of a build. docs/building.md has the
 * syntax.
 *
 * tcc-wrap reads the file. What the compiler cannot leave out is left to the runtime, which finds
 * the sorted hashes of the functions' names in an ELF note. Allocates nothing. */
#ifndef TW_COMMON_FILTER_H
#define TW_COMMON_FILTER_H

#include <stdint.h>

#include "common/names.h"

#define TW_FILTER_MAX_BYTES (16 << 20)

enum tw_filter_kind {
    TW_FILTER_FUNCTION,
    TW_FILTER_FILE
};

/* Calls `add` with each entry of `text`, which is `size` bytes and a NUL, and is cut up in place.
 * Returns NULL, or what is wrong with line *line. */
const char *tw_filter_parse(char *text, size_t size, size_t *line,
                            void (*add)(void *context, enum tw_filter_kind kind, const char *entry),
                            void *context);

/* Ignores spaces, which demanglers and people place differently. */
uint64_t tw_filter_hash(struct tw_span name);

/* Notes are aligned to four bytes only. */
typedef uint64_t tw_filter_entry __attribute__((aligned(4)));

struct tw_filter {
    const tw_filter_entry *hashes; /* sorted */
    size_t count;
};

/* Whether the filter lists a function, by its symbol, by its demangled name (which may be NULL), or
 * by that name without parameters. */
bool tw_filter_has(const struct tw_filter *filter, const char *symbol, const char *demangled);

int tw_filter_compare(const void *a, const void *b);

#endif
