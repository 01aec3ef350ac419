/* Lets a wrapper family or a sample source keep state of its own for each thread.
 *
 * All such states lie behind the struct tw_thread, in one mapping with it. So they are reused with
 * it, a child of clone() finds them zeroed, and pages that no thread touches cost no memory. They
 * exist only for a thread whose `record` is set, or has been. */
#ifndef TW_CORE_THREAD_STATE_H
#define TW_CORE_THREAD_STATE_H

#include "core/thread.h"

/* Any function may be NULL. */
struct tw_thread_state {
    size_t size;
    /* Lies at TW_FIRST_STATE, for a fast path that cannot afford to load `offset`. One at most. */
    bool first;
    /* Before the thread's first hook. It finds zeros, or what an earlier thread left. */
    void (*begin)(struct tw_thread *thread);
    /* In place of `begin`, for a thread that adds to an ended one's totals (see thread_pool.h). The
     * tables stay as they are; what was true of that thread alone must go. */
    void (*go_on)(struct tw_thread *thread);
    /* After its last hook, unless another thread may go on. */
    void (*end)(struct tw_thread *thread);
    /* In a forked child, after `begin`. */
    void (*inherit)(struct tw_thread *thread, const struct tw_thread *parent);
    size_t offset; /* set by the core */
} __attribute__((aligned(64)));

#define TW_FIRST_STATE sizeof(struct tw_thread)

/* Defines and registers one: TW_THREAD_STATE(tw_x_state) = {.size = sizeof(struct x)};
 * It takes effect in every program that links the file. */
#define TW_THREAD_STATE(name)                                                                      \
    __attribute__((used, section("tw_thread_states"))) struct tw_thread_state name

#define TW_DECLARE_THREAD_STATE(name)                                                              \
    extern struct tw_thread_state name __attribute__((visibility("hidden")))

static inline void *tw_state_of(const struct tw_thread *thread, const struct tw_thread_state *state)
{
    return (char *)thread + state->offset;
}

/* ---- For the core ---- */

TW_DECLARE_THREAD_STATE(__start_tw_thread_states[]);
TW_DECLARE_THREAD_STATE(__stop_tw_thread_states[]);

#define TW_EACH_THREAD_STATE(each)                                                                 \
    for (struct tw_thread_state * (each) = __start_tw_thread_states;                               \
         (each) < __stop_tw_thread_states; (each)++)

#define TW_TELL_THREAD_STATES(event, ...)                                                          \
    TW_EACH_THREAD_STATE (state_)                                                                  \
        if (state_->event)                                                                         \
    state_->event(__VA_ARGS__)

#endif
