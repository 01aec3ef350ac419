/* Finds the name that a mistyped one was most likely meant to be. Allocates nothing. */
#ifndef TW_COMMON_SPELLING_H
#define TW_COMMON_SPELLING_H

#include <ctype.h>
#include <string.h>

struct tw_nearest {
    const char *typed;
    const char *name; /* the best so far, or NULL if none is close */
    size_t distance;
};

enum {
    TW_SPELLING_BYTES = 128 /* that are compared */
};

/* How many letters must be added, dropped or changed, whatever their case. */
static inline size_t tw_edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, TW_SPELLING_BYTES), columns = strnlen(b, TW_SPELLING_BYTES);
    unsigned char costs[TW_SPELLING_BYTES + 1];
    for (size_t j = 0; j <= columns; j++)
        costs[j] = (unsigned char)j;
    for (size_t i = 0; i < rows; i++) {
        int diagonal = costs[0]++;
        for (size_t j = 0; j < columns; j++) {
            int change = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            int gap = 1 + (costs[j] < costs[j + 1] ? costs[j] : costs[j + 1]);
            diagonal = costs[j + 1];
            costs[j + 1] = (unsigned char)(change < gap ? change : gap);
        }
    }
    return costs[columns];
}

static inline void tw_nearest_consider(struct tw_nearest *nearest, const char *name)
{
    size_t distance = tw_edit_distance(nearest->typed, name);
    if (distance <= strnlen(name, TW_SPELLING_BYTES) / 2 &&
        (!nearest->name || distance < nearest->distance)) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

#endif
