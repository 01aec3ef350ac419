/* The shapes of the wrappers for waits that sit inside libstdc++, where --wrap does not reach.
 * Each row has a symbol, and the name to show for it. */
#ifndef TW_WRAP_CXX_SHAPES_H
#define TW_WRAP_CXX_SHAPES_H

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

#endif
