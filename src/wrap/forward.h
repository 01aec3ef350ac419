/* Wrappers under the real names, for the calls of shared libraries, which --wrap does not reach.
 *
 * A family's header includes this in place of wrapper.h, and its shapes call TW_REAL(name) in place
 * of __real_name. A row compiled with -DTW_FORWARDING then defines the function itself, and
 * forwards to the next definition in load order. Such a wrapper gets the program's own calls too,
 * so a link has either it or --wrap. The link must keep the real library, though it no longer needs
 * any of its symbols, and must not be static. */
#ifndef TW_WRAP_FORWARD_H
#define TW_WRAP_FORWARD_H

#include "wrap/wrapper.h"

#ifndef TW_FORWARDING
#define TW_REAL(name) __real_##name
#else

#include <errno.h>

#include "wrap/lookup.h"

/* For a family whose functions have several versions: the present one, or NULL. */
#ifndef TW_VERSION_OF
#define TW_VERSION_OF(name) NULL
#endif

/* NULL if there is none yet. */
static inline void *tw_find_next(void *scope, const char *name)
{
    int saved_errno = errno;
    void *found = tw_look_up(scope, name, TW_VERSION_OF(name));
    errno = saved_errno;
    return found;
}

/* What a library loaded with RTLD_LOCAL depends on is found only through that library. The handle
 * is kept, so that the definition stays loaded. */
static inline void *tw_find_for_caller(const void *caller, const char *name)
{
    Dl_info info;
    void *library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? tw_find_next(library, name) : NULL;
}

__attribute__((noinline, cold, unused)) static void *
tw_find_late(void **next, const char *name, const void *wrapper, const void *caller)
{
    int saved_errno = errno;
    void *found = tw_find_next(RTLD_NEXT, name);
    found = found ? found : tw_find_for_caller(caller, name);
    if (!found || found == wrapper)
        tw_end_as_undefined(name);
    __atomic_store_n(next, found, __ATOMIC_RELEASE);
    errno = saved_errno;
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
            next_##name = tw_find_next(RTLD_NEXT, #name);                                          \
    }                                                                                              \
    __attribute__((weak, visibility("default"))) result __wrap_##name parameters __asm__(#name)

#define TW_REAL(name)                                                                              \
    ({                                                                                             \
        void *next_ = __atomic_load_n(&next_##name, __ATOMIC_ACQUIRE);                             \
        (__typeof__(&__wrap_##name))(next_ ? next_                                                 \
                                           : tw_find_late(&next_##name, #name, __wrap_##name,      \
                                                          __builtin_return_address(0)));           \
    })

#endif
#endif
