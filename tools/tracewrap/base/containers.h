/* Growing arrays (arr*) and hash maps (hm*, sh*) come from stb_ds. Its shputs() may spoil a key
 * that is there already, so use that only for new ones. */
#ifndef TW_BASE_CONTAINERS_H
#define TW_BASE_CONTAINERS_H

#include <stdlib.h>

#include "util/program.h"

#define STBDS_REALLOC(context, memory, size) tw_resize(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>
#include <stdbool.h>

/* Points `each` at every element of an array in turn. The array must not grow meanwhile. */
#define TW_EACH(each, array)                                                                       \
    for (__typeof__(*(array)) *(each) = (array); (each) && (each) < (array) + arrlen(array);       \
         (each)++)

/* Drops all but the first `count` elements. It must have that many. */
#define TW_SHORTEN(array, count) ((array) ? (void)(stbds_header(array)->length = (count)) : (void)0)

#define TW_SORT(array, compare)                                                                    \
    ((array) ? qsort(array, arrlenu(array), sizeof *(array), compare) : (void)0)

#define TW_SORT_WITH(array, compare, context)                                                      \
    ((array) ? qsort_r(array, arrlenu(array), sizeof *(array), compare, (void *)(context))         \
             : (void)0)

/* A new array with the first `count` of those elements, or NULL for none. */
#define TW_COPY(elements, count) tw_copy_array(elements, count, sizeof *(elements))
void *tw_copy_array(const void *elements, size_t count, size_t size);

/* In an array sorted by `member`, how many elements have it at most `value`. */
#define TW_COUNT_UP_TO(array, member, value)                                                       \
    ({                                                                                             \
        size_t low_ = 0, high_ = arrlenu(array);                                                   \
        while (low_ < high_) {                                                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            if ((array)[middle_].member <= (value))                                                \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

/* For comparison functions: negative, zero or positive. */
#define TW_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int tw_compare_ints(const void *a, const void *b);

/* For elements that begin with a uint64_t. */
int tw_compare_words(const void *a, const void *b);

/* Whether an array that is sorted by that has the value. */
bool tw_has_int(const int *sorted, int value);

/* Frees an array of strings, and them. */
void tw_free_texts(char **texts);

#endif
