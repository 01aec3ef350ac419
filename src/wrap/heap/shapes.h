/* The shapes of the wrappers for the heap. C++'s new and delete are seen when they call these. */
#ifndef TW_WRAP_HEAP_SHAPES_H
#define TW_WRAP_HEAP_SHAPES_H

#include "wrap/optional.h"

TW_OPTIONAL_FAMILY(TW_FAMILY_HEAP)

/* dlsym() may call free(), so that is found before anything is allocated. Before glibc 2.34 it
 * calls calloc() too, and copes with a failure. */
#ifdef TW_FORWARDING
#define TW_HEAP_READY(name)                                                                        \
    static bool is_ready(void)                                                                     \
    {                                                                                              \
        static bool finding;                                                                       \
        if (__builtin_expect(next_##name != NULL, 1))                                              \
            return true;                                                                           \
        if (__atomic_exchange_n(&finding, true, __ATOMIC_SEQ_CST))                                 \
            return false;                                                                          \
        find_##name();                                                                             \
        return true;                                                                               \
    }
#else
/* An allocator need not have these, and asking for one would bring in libc's allocator as well. */
#pragma weak __real_aligned_alloc
#pragma weak __real_memalign
#pragma weak __real_posix_memalign
#pragma weak __real_pvalloc
#pragma weak __real_valloc
#define TW_HEAP_READY(name)                                                                        \
    static bool is_ready(void)                                                                     \
    {                                                                                              \
        return true;                                                                               \
    }
#endif

#define TW_COUNT_BLOCK(name, block, size)                                                          \
    TW_CALL(name, TW_LABEL_CALL, NULL);                                                            \
    if (chosen && (block))                                                                         \
    tw_runtime->heap_allocated(&(struct tw_origin)TW_THIS_ORIGIN, block, size)

/* Before the real call, after which another thread may be given the block. */
#define TW_FREE(name)                                                                              \
    TW_WRAPPER(void, name, (void *block))                                                          \
    {                                                                                              \
        if (!block)                                                                                \
            return;                                                                                \
        if (chosen)                                                                                \
            tw_runtime->heap_freeing(block);                                                       \
        TW_REAL(name)(block);                                                                      \
    }                                                                                              \
    TW_HEAP_READY(name)

#define TW_ALLOCATE(name, parameters, arguments, size)                                             \
    TW_WRAPPER(void *, name, parameters)                                                           \
    {                                                                                              \
        void *block = is_ready() ? TW_REAL(name) arguments : NULL;                                 \
        TW_COUNT_BLOCK(name, block, size);                                                         \
        return block;                                                                              \
    }

#define TW_ALLOCATE_THROUGH(name)                                                                  \
    TW_WRAPPER(int, name, (void **block, size_t alignment, size_t size))                           \
    {                                                                                              \
        is_ready();                                                                                \
        int error = TW_REAL(name)(block, alignment, size);                                         \
        TW_COUNT_BLOCK(name, error ? NULL : *block, size);                                         \
        return error;                                                                              \
    }

#define TW_REALLOCATE(name)                                                                        \
    TW_WRAPPER(void *, name, (void *old, size_t size))                                             \
    {                                                                                              \
        uint64_t note = chosen && old ? tw_runtime->heap_freeing(old) : 0;                         \
        void *block = is_ready() ? TW_REAL(name)(old, size) : NULL;                                \
        if (note && !block && size)                                                                \
            tw_runtime->heap_kept(old, note);                                                      \
        TW_COUNT_BLOCK(name, block, size);                                                         \
        return block;                                                                              \
    }

#endif
