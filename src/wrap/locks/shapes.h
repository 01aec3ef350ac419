/* The shapes of the wrappers for locks and other waits between threads. */
#ifndef TW_WRAP_LOCKS_SHAPES_H
#define TW_WRAP_LOCKS_SHAPES_H

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

#include "output/sys.h"
#include "wrap/wrapper.h"

#ifdef TW_STUBS
#define tw_lock_try_count(site, lock) false
#define tw_lock_try_release(lock) false
#else
#include "wrap/locks/counts.h"
#endif

/* ---- The kinds of lock ----
 * tw_KIND(lock) describes one. tw_KIND_try(lock) says whether a lock that has not been taken yet
 * could be taken at once; TW_UNTRIED if trying would change what the real call does. */

enum tw_attempt {
    TW_TAKEN,
    TW_BUSY,
    TW_UNTRIED,
};

/* Calls `name` itself, whether or not it is wrapped too. */
#define TW_UNWRAPPED(name, ...)                                                                    \
    ({                                                                                             \
        extern __typeof__(name) tw_real_##name __asm__("__real_" #name) __attribute__((weak));     \
        tw_real_##name ? tw_real_##name(__VA_ARGS__) : name(__VA_ARGS__);                          \
    })

#define TW_ATTEMPT(name, lock) (TW_UNWRAPPED(name, lock) == 0 ? TW_TAKEN : TW_BUSY)

enum {
    TW_MUTEX_ROBUST = 0x10,
    TW_MUTEX_PRIORITY = 0x60,
    TW_MUTEX_SHARED = 0x80
};

/* Only a robust mutex is ever on a list. */
static inline struct tw_lock_ref tw_mutex(void *lock)
{
    pthread_mutex_t *mutex = lock;
    bool is_private = !(mutex->__data.__kind & (TW_MUTEX_ROBUST | TW_MUTEX_SHARED));
    return (struct tw_lock_ref){lock, is_private ? (uint64_t *)&mutex->__data.__list.__next : NULL};
}

static inline enum tw_attempt tw_mutex_try(void *lock)
{
    enum {
        CEILING_SHIFT = 19
    }; /* a priority ceiling is kept in the high bits */
    pthread_mutex_t *mutex = lock;
    if (!(mutex->__data.__kind & (TW_MUTEX_ROBUST | TW_MUTEX_PRIORITY)))
        return TW_ATTEMPT(pthread_mutex_trylock, mutex);
    unsigned word = (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
    return word << (32 - CEILING_SHIFT) ? TW_BUSY : TW_UNTRIED;
}

static inline struct tw_lock_ref tw_rwlock(pthread_rwlock_t *lock)
{
    _Static_assert(sizeof lock->__data.__pad2 == sizeof(uint64_t), "no room for a tag");
    return (struct tw_lock_ref){lock,
                                lock->__data.__shared ? NULL : (uint64_t *)&lock->__data.__pad2};
}

static inline struct tw_lock_ref tw_untagged(const volatile void *lock)
{
    return (struct tw_lock_ref){(const void *)lock, NULL};
}
#define tw_spin tw_untagged
#define tw_semaphore tw_untagged
#define tw_barrier tw_untagged
#define tw_condition tw_untagged

/* sem_wait() is a cancellation point even when it need not wait, and sem_trywait() sets errno. */
static inline enum tw_attempt tw_semaphore_try(sem_t *semaphore)
{
    int saved_errno = errno;
    pthread_testcancel();
    enum tw_attempt attempt = TW_ATTEMPT(sem_trywait, semaphore);
    errno = saved_errno;
    return attempt;
}

/* Whether a timed call would get as far as trying the lock. */
static inline bool tw_is_valid_limit(clockid_t clock, const struct timespec *until)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && until && until->tv_nsec >= 0 &&
           until->tv_nsec < 1000000000;
}
#define TW_IF_VALID(clock, attempt) (tw_is_valid_limit(clock, until) ? (attempt) : TW_UNTRIED)

/* ---- Results, in each of the three conventions ---- */

enum tw_outcome {
    TW_ACQUIRED,
    TW_GAVE_UP,
    TW_REFUSED,
};

static inline enum tw_outcome tw_pthread_outcome(int result)
{
    return result == 0 || result == EOWNERDEAD ? TW_ACQUIRED
           : result == ETIMEDOUT               ? TW_GAVE_UP
                                               : TW_REFUSED;
}

static inline enum tw_outcome tw_c11_outcome(int result)
{
    return result == thrd_success ? TW_ACQUIRED : result == thrd_timedout ? TW_GAVE_UP : TW_REFUSED;
}

static inline enum tw_outcome tw_errno_outcome(int result)
{
    return result == 0                            ? TW_ACQUIRED
           : errno == ETIMEDOUT || errno == EINTR ? TW_GAVE_UP
                                                  : TW_REFUSED;
}

/* ---- The shapes. A row's parameter for its lock or other object is called `lock`. ---- */

/* A call that may wait. The clock is read only if `attempt` does not get the lock. All but the
 * commonest case is in a function of its own, which keeps that case short. */
#define TW_ACQUIRE(name, label, kind, convention, parameters, arguments, attempt)                  \
    TW_DECLARE_WRAPPER(int, name, parameters);                                                     \
    TW_CALL(name, label, #kind);                                                                   \
    __attribute__((noinline)) static int acquire_slowly(                                           \
        TW_UNPACK parameters, enum tw_attempt tried, uintptr_t return_address, uintptr_t sp)       \
    {                                                                                              \
        const struct tw_site site = {&call, return_address, sp};                                   \
        if (tried == TW_TAKEN) {                                                                   \
            tw_runtime->lock_tried(&site, tw_##kind(lock), true);                                  \
            return 0;                                                                              \
        }                                                                                          \
        struct tw_open_wait wait = tw_runtime->lock_wait_begin(&site, tw_##kind(lock));            \
        TW_MAY_BE_CANCELLED();                                                                     \
        int result = __real_##name arguments;                                                      \
        enum tw_outcome outcome = tw_##convention##_outcome(result);                               \
        bool contended = outcome == TW_GAVE_UP || (outcome == TW_ACQUIRED && tried == TW_BUSY);    \
        if (wait.row)                                                                              \
            tw_runtime->lock_wait_end(&site, &wait, outcome == TW_ACQUIRED, contended);            \
        return result;                                                                             \
    }                                                                                              \
    int __wrap_##name parameters                                                                   \
    {                                                                                              \
        if (TW_UNLIKELY(!tw_runtime))                                                              \
            return __real_##name arguments;                                                        \
        enum tw_attempt tried = attempt;                                                           \
        if (TW_LIKELY(tried == TW_TAKEN && tw_lock_try_count(TW_THIS_SITE, tw_##kind(lock))))      \
            return 0;                                                                              \
        return acquire_slowly(TW_UNPACK arguments, tried, TW_THIS_SITE.return_address,             \
                              TW_WRAPPER_SP);                                                      \
    }

#define TW_LOCK(name, ...) TW_ACQUIRE(name, TW_LABEL_LOCKING, __VA_ARGS__)
#define TW_SEMAPHORE_WAIT(name, ...)                                                               \
    TW_ACQUIRE(name, TW_LABEL_WAITING, semaphore, errno, __VA_ARGS__)

#define TW_TRY(name, kind, convention, type)                                                       \
    TW_WRAPPER(int, name, (type * lock))                                                           \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_LOCKING, #kind);                                                    \
        int result = __real_##name(lock);                                                          \
        bool acquired = tw_##convention##_outcome(result) == TW_ACQUIRED;                          \
        if (tw_runtime && !(acquired && tw_lock_try_count(site, tw_##kind(lock))))                 \
            tw_runtime->lock_tried(&site, tw_##kind(lock), acquired);                              \
        return result;                                                                             \
    }

/* Before the real call, after which another thread may free the lock. */
#define TW_RELEASE(name, kind, type, nested)                                                       \
    TW_DECLARE_WRAPPER(int, name, (type * lock));                                                  \
    TW_CALL(name, TW_LABEL_SIGNALLING, #kind);                                                     \
    __attribute__((noinline)) static int release_slowly(type *lock, uintptr_t return_address,      \
                                                        uintptr_t sp)                              \
    {                                                                                              \
        TW_TELL(lock_releasing, &(struct tw_site){&call, return_address, sp}, tw_##kind(lock),     \
                nested);                                                                           \
        return __real_##name(lock);                                                                \
    }                                                                                              \
    int __wrap_##name(type *lock)                                                                  \
    {                                                                                              \
        if (TW_LIKELY(tw_lock_try_release((const void *)lock)))                                    \
            return __real_##name(lock);                                                            \
        return release_slowly(lock, TW_THIS_SITE.return_address, TW_WRAPPER_SP);                   \
    }

#define TW_UNLOCK(name, kind, type) TW_RELEASE(name, kind, type, false)
#define TW_MUTEX_UNLOCK(name, type)                                                                \
    TW_RELEASE(name, mutex, type, ((pthread_mutex_t *)lock)->__data.__count > 1)

#define TW_INIT(name, kind, parameters, arguments)                                                 \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_LOCKING, #kind);                                                    \
        int result = __real_##name arguments;                                                      \
        if (result == 0)                                                                           \
            TW_TELL(lock_renewed, &site, tw_##kind(lock));                                         \
        return result;                                                                             \
    }

#define TW_DESTROY(name, result, type)                                                             \
    TW_WRAPPER(result, name, (type * lock))                                                        \
    {                                                                                              \
        TW_TELL(lock_renewed, NULL, tw_untagged(lock));                                            \
        return __real_##name(lock);                                                                \
    }

/* Runs `real_call` as a wait for `object`, which another thread will end. */
#define TW_WAIT_FOR(object, real_call, succeeded)                                                  \
    do {                                                                                           \
        struct tw_open_wait wait = {0};                                                            \
        if (tw_runtime)                                                                            \
            wait = tw_runtime->wait_begin(&site, (const void *)(object));                          \
        TW_MAY_BE_CANCELLED();                                                                     \
        real_call;                                                                                 \
        if (wait.row)                                                                              \
            tw_runtime->wait_end(&site, &wait, succeeded);                                         \
    } while (0)

/* The same, while `mutex` is let go. */
#define TW_WAIT_WITHOUT(mutex, object, real_call, succeeded)                                       \
    do {                                                                                           \
        struct tw_lock_row *taken =                                                                \
            tw_runtime ? tw_runtime->lock_releasing(&site, tw_mutex(mutex), false) : NULL;         \
        TW_WAIT_FOR(object, real_call, succeeded);                                                 \
        if (taken)                                                                                 \
            tw_runtime->lock_regained(&site, mutex, taken);                                        \
    } while (0)

#define TW_CONDITION_WAIT(name, parameters, arguments)                                             \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_WAITING, "condition");                                              \
        int result;                                                                                \
        TW_WAIT_WITHOUT(mutex, lock, result = __real_##name arguments, result == 0);               \
        return result;                                                                             \
    }

#define TW_SIGNAL(name, type)                                                                      \
    TW_WRAPPER(int, name, (type * lock))                                                           \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_SIGNALLING, NULL);                                                  \
        TW_TELL(signalling, &site, lock);                                                          \
        return __real_##name(lock);                                                                \
    }

#define TW_BARRIER_WAIT(name)                                                                      \
    TW_WRAPPER(int, name, (pthread_barrier_t * lock))                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_BARRIER, "barrier");                                                \
        int result;                                                                                \
        TW_WAIT_FOR(lock, result = __real_##name(lock), result <= 0);                              \
        return result;                                                                             \
    }

#define TW_JOIN(name, parameters, arguments)                                                       \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_JOINING, "thread");                                                 \
        int result;                                                                                \
        TW_WAIT_FOR(thread, result = __real_##name arguments, result == 0);                        \
        return result;                                                                             \
    }

/* A call that takes a copy of `event`, which may ask for a thread at each notification. */
#define TW_NOTIFY(name, parameters, arguments)                                                     \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        struct sigevent copy;                                                                      \
        if (tw_runtime && event && event->sigev_notify == SIGEV_THREAD) {                          \
            copy = *event;                                                                         \
            copy.sigev_notify_function =                                                           \
                tw_runtime->watch_notification(copy.sigev_notify_function);                        \
            event = &copy;                                                                         \
        }                                                                                          \
        return __real_##name arguments;                                                            \
    }

/* `call` starts the thread. */
#define TW_CREATE(name, parameters, call)                                                          \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_CALL, NULL);                                                        \
        bool timed = tw_runtime && tw_runtime->call_begin(&site);                                  \
        int result = call;                                                                         \
        if (timed)                                                                                 \
            tw_runtime->call_end(&site);                                                           \
        return result;                                                                             \
    }

#define TW_SLEEP(name, type, parameters, arguments, may_sleep)                                     \
    TW_WRAPPER(type, name, parameters)                                                             \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_CALL, NULL);                                                        \
        bool timed = tw_runtime && (may_sleep) && tw_runtime->sleep_begin(&site);                  \
        TW_MAY_BE_CANCELLED();                                                                     \
        type result = __real_##name arguments;                                                     \
        if (timed)                                                                                 \
            tw_runtime->call_end(&site);                                                           \
        return result;                                                                             \
    }

#endif
