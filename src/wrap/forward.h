/* Wrappers under the real names, for the calls of shared libraries, which --wrap does not reach.
 *
 * A family's header includes this in place of wrapper.h, and its shapes call TW_REAL(name) in place
 * of __real_name. A row compiled with -DTW_FORWARDING then defines the function itself, and
 * forwards to the next definition in load order. Such a wrapper gets the program's own calls too,
 * so a link has either it or --wrap. The link must not be static.
 *
 * This is right only for the C library's functions, which every module finds in the global scope.
 * redirect/redirect.h is for those of other libraries. */
#ifndef TW_WRAP_FORWARD_H
#define TW_WRAP_FORWARD_H

#include "wrap/wrapper.h"

#ifndef TW_FORWARDING
#define TW_REAL(name) __real_##name
#else

#include <errno.h>

#include "wrap/lookup.h"

/* NULL if there is none. */
static inline void *tw_find_next(const char *name)
{
    int saved_errno = errno;
    void *found = tw_look_up(RTLD_NEXT, name, NULL);
    errno = saved_errno;
    return found;
}

__attribute__((noinline, cold, unused)) static void *tw_find_late(void **next, const char *name)
{
    void *found = tw_find_next(name);
    if (!found)
        tw_end_as_undefined(name);
    __atomic_store_n(next, found, __ATOMIC_RELEASE);
    return found;
}

/* The look-up takes the loader's lock, which the thread that this one works for may hold later.
 * So it is made at start-up where it can be. */
#undef TW_DECLARE_WRAPPER
#define TW_DECLARE_WRAPPER(result, name, parameters)                                               \
    static void *next_##name;                                                                      \
    __attribute__((constructor(101))) static void find_##name(void)                                \
    {                                                                                              \
        if (!next_##name)                                                                          \
            next_##name = tw_find_next(#name);                                                     \
    }                                                                                              \
    __attribute__((weak, visibility("default"))) result __wrap_##name parameters __asm__(#name)

#define TW_REAL(name)                                                                              \
    ({                                                                                             \
        void *next_ = __atomic_load_n(&next_##name, __ATOMIC_ACQUIRE);                             \
        (__typeof__(&__wrap_##name))(next_ ? next_ : tw_find_late(&next_##name, #name));           \
    })

#endif
#endif
