#define STB_DS_IMPLEMENTATION
#include "base/containers.h"

#include <stdint.h>

void *tw_copy_array(const void *elements, size_t count, size_t size)
{
    if (!count)
        return NULL;
    void *array = memcpy(stbds_arrgrowf(NULL, size, count, 0), elements, count * size);
    stbds_header(array)->length = count;
    return array;
}

int tw_compare_ints(const void *a, const void *b)
{
    return TW_ORDER(*(const int *)a, *(const int *)b);
}

void tw_free_texts(char **texts)
{
    TW_EACH (text, texts)
        free(*text);
    arrfree(texts);
}

bool tw_has_int(const int *sorted, int value)
{
    return sorted && bsearch(&value, sorted, arrlenu(sorted), sizeof value, tw_compare_ints);
}

int tw_compare_words(const void *a, const void *b)
{
    return TW_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}
