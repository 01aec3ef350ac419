/* The shapes of the lock wrappers. */
#ifndef TW_WRAP_LOCKS_H
#define TW_WRAP_LOCKS_H

#include <errno.h>
#include <pthread.h>

#include "wrap/wrapper.h"

/* Null unless that function is wrapped too, in which case its plain name would reach the wrapper.
 */
extern __typeof__(pthread_mutex_trylock)
    tw_unwrapped_trylock __asm__("__real_pthread_mutex_trylock") __attribute__((weak));

/* For robust and priority mutexes, a try and then a lock is not the same as a lock. */
static inline bool tw_mutex_is_plain(const pthread_mutex_t *mutex)
{
    enum {
        ROBUST_OR_PRIORITY = 0x70
    };
    return !(mutex->__data.__kind & ROBUST_OR_PRIORITY);
}

static inline bool tw_mutex_looks_held(const pthread_mutex_t *mutex)
{
    enum {
        CEILING_SHIFT = 19
    }; /* a priority ceiling is kept in the high bits */
    return (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED)
           << (32 - CEILING_SHIFT);
}

static inline bool tw_mutex_try(pthread_mutex_t *mutex)
{
    return (tw_unwrapped_trylock ? tw_unwrapped_trylock(mutex) : pthread_mutex_trylock(mutex)) == 0;
}

static inline bool tw_was_acquired(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

/* A call that may wait. It tries first, if `valid` says that the real call would get that far. */
#define TW_MUTEX_WAIT(name, parameters, arguments, valid)                                          \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        if (!tw_runtime)                                                                           \
            return __real_##name arguments;                                                        \
        TW_SITE(name, TW_LABEL_LOCKING, "mutex");                                                  \
        bool tried = tw_mutex_is_plain(mutex) && (valid);                                          \
        if (tried && tw_mutex_try(mutex)) {                                                        \
            tw_runtime->lock_tried(&site, mutex, true);                                            \
            return 0;                                                                              \
        }                                                                                          \
        bool held = tried || tw_mutex_looks_held(mutex);                                           \
        struct tw_lock_row *wait = tw_runtime->lock_wait_begin(&site, mutex);                      \
        int result = __real_##name arguments;                                                      \
        bool acquired = tw_was_acquired(result);                                                   \
        if (wait)                                                                                  \
            tw_runtime->lock_wait_end(&site, wait, acquired,                                       \
                                      held && (acquired || result == ETIMEDOUT));                  \
        return result;                                                                             \
    }

#define TW_MUTEX_TRY(name)                                                                         \
    TW_WRAPPER(int, name, (pthread_mutex_t * mutex))                                               \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_LOCKING, "mutex");                                                  \
        int result = __real_##name(mutex);                                                         \
        TW_TELL(lock_tried, &site, mutex, tw_was_acquired(result));                                \
        return result;                                                                             \
    }

/* A call that begins or ends the life of `lock`. */
#define TW_LOCK_LIFE(name, lock_kind, parameters, arguments, begins)                               \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_LOCKING, lock_kind);                                                \
        int result = __real_##name arguments;                                                      \
        if (result == 0)                                                                           \
            TW_TELL(lock_renewed, (begins) ? &site : NULL, lock);                                  \
        return result;                                                                             \
    }

/* A wait for work or for other threads, timed as a frame. */
#define TW_WAIT(name, parameters, arguments)                                                       \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_WAITING, NULL);                                                     \
        bool timed = tw_runtime && tw_runtime->call_begin(&site);                                  \
        int result = __real_##name arguments;                                                      \
        if (timed)                                                                                 \
            tw_runtime->call_end(&site);                                                           \
        return result;                                                                             \
    }

/* A call with nothing to record, wrapped so that a hand-written --wrap flag for it links. */
#define TW_LOCK_PASS(name, parameters, arguments)                                                  \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        return __real_##name arguments;                                                            \
    }

#endif
