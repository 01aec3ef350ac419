/* With thousands of threads taking turns, what each needs has left the cache by its next turn. */
#ifndef TW_REPLAY_ALIGNED_ARRAYS_H
#define TW_REPLAY_ALIGNED_ARRAYS_H

#include <stddef.h>

enum {
    TW_CACHE_LINE = 64
};

/* As tw_zeroed(), but on a line of the cache and, if it is large, on huge pages. */
void *tw_aligned_zeroed(size_t count, size_t size);

/* Any address will do, NULL too. */
__attribute__((always_inline)) static inline void tw_prefetch(const void *memory, size_t size)
{
    if (!memory)
        return;
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += TW_CACHE_LINE)
        __builtin_prefetch((const char *)memory + at);
}

#endif
