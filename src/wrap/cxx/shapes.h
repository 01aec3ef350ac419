/* The shapes of the wrappers for waits that sit inside libstdc++, where --wrap does not reach.
 * Each row has a symbol, and the name to show for it. */
#ifndef TW_WRAP_CXX_SHAPES_H
#define TW_WRAP_CXX_SHAPES_H

#include <linux/futex.h>

#include "wrap/locks/shapes.h"

#define TW_CXX_SITE(shown, kind, lock_kind)                                                        \
    TW_NAMED_CALL(shown, kind, lock_kind);                                                         \
    const struct tw_site site = TW_THIS_SITE

/* A std::unique_lock starts with a pointer to its mutex. */
#define TW_CXX_CONDITION_WAIT(name, shown)                                                         \
    TW_WRAPPER(void, name, (void *condition, void **guard))                                        \
    {                                                                                              \
        TW_CXX_SITE(shown, TW_LABEL_WAITING, "condition");                                         \
        TW_WAIT_WITHOUT(*guard, condition, __real_##name(condition, guard), true);                 \
    }

#define TW_CXX_SIGNAL(name, shown)                                                                 \
    TW_WRAPPER(void, name, (void *object))                                                         \
    {                                                                                              \
        TW_CXX_SITE(shown, TW_LABEL_SIGNALLING, NULL);                                             \
        TW_TELL(signalling, &site, object);                                                        \
        __real_##name(object);                                                                     \
    }

/* A std::thread is its pthread_t. */
#define TW_CXX_JOIN(name, shown)                                                                   \
    TW_WRAPPER(void, name, (pthread_t * thread))                                                   \
    {                                                                                              \
        TW_CXX_SITE(shown, TW_LABEL_JOINING, "thread");                                            \
        TW_WAIT_FOR(*thread, __real_##name(thread), true);                                         \
    }

/* A future's state has no call at its end, so its name is forgotten after each wait. */
#define TW_CXX_FUTURE_WAIT(name, shown)                                                            \
    TW_WRAPPER(bool, name,                                                                         \
               (void *base, unsigned *word, unsigned value, bool timed, long seconds, long ns))    \
    {                                                                                              \
        TW_CXX_SITE(shown, TW_LABEL_WAITING, "future");                                            \
        bool woken;                                                                                \
        TW_WAIT_FOR(word, woken = __real_##name(base, word, value, timed, seconds, ns), woken);    \
        TW_TELL(lock_renewed, NULL, tw_untagged(word));                                            \
        return woken;                                                                              \
    }

/* syscall()'s, with the names that they have for a futex. */
#define TW_FUTEX_PARAMETERS                                                                        \
    long number, long word, long operation, long value, long limit, long other, long mask
#define TW_FUTEX_ARGUMENTS number, word, operation, value, limit, other, mask

/* Any other system call goes on by a jump, as clone() and its like need. */
#define TW_FUTEX(name)                                                                             \
    TW_DECLARE_WRAPPER(long, name, (TW_FUTEX_PARAMETERS));                                         \
    static struct tw_call calls[] __attribute__((section("tw_calls"), aligned(8))) = {             \
        {"futex wait", TW_LABEL_WAITING, TW_FUTEX_KIND},                                           \
        {"futex timed wait", TW_LABEL_WAITING, TW_FUTEX_KIND},                                     \
        {"futex wake", TW_LABEL_SIGNALLING, NULL}};                                                \
    __attribute__((noinline)) static long use_futex(TW_FUTEX_PARAMETERS, struct tw_origin origin)  \
    {                                                                                              \
        struct tw_open_wait wait = tw_runtime->futex_begin(&origin, (const void *)word);           \
        TW_MAY_BE_CANCELLED();                                                                     \
        long result = __real_##name(TW_FUTEX_ARGUMENTS);                                           \
        if (wait.row)                                                                              \
            tw_runtime->wait_end(&origin.site, &wait, result == 0);                                \
        return result;                                                                             \
    }                                                                                              \
    long __wrap_##name(TW_FUTEX_PARAMETERS)                                                        \
    {                                                                                              \
        int command = (int)operation & FUTEX_CMD_MASK;                                             \
        bool wakes = command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET;                        \
        if (number != SYS_futex || !tw_runtime ||                                                  \
            !(wakes || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET))                     \
            return __real_##name(TW_FUTEX_ARGUMENTS);                                              \
        return use_futex(                                                                          \
            TW_FUTEX_ARGUMENTS,                                                                    \
            (struct tw_origin){{&calls[wakes ? 2 : limit != 0],                                    \
                                (uintptr_t)__builtin_return_address(0), TW_WRAPPER_SP},            \
                               *(uintptr_t *)__builtin_frame_address(0)});                         \
    }

#endif
