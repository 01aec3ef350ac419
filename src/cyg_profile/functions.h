/* The fast paths of -finstrument-functions' hooks, inlined into each way of reaching them. */
#ifndef TW_CYG_PROFILE_FUNCTIONS_H
#define TW_CYG_PROFILE_FUNCTIONS_H

#include "core/process.h"
#include "core/stack.h"

/* How far into a function its entry hook's call may end, with hooks after inlining. */
#define TW_ENTRY_HOOK_REACH 15

static inline bool tw_hooks_are_on(void)
{
    return tw_is_recording() && tw_process.settings.mode != TW_MODE_SAMPLING;
}

static inline bool tw_try_call(uint64_t key, struct tw_frame frame)
{
    struct tw_thread *thread = tw_self;
    if (!tw_thread_try_acquire(thread, frame.sp))
        return false;
    bool done = TW_LIKELY(--thread->calls_to_review >= 0) && tw_stack_try_enter(thread, key, frame);
    tw_thread_release(thread);
    return done;
}

static inline struct tw_frame tw_function_frame(uintptr_t function, uintptr_t call_site,
                                                uintptr_t sp, uintptr_t hook_site)
{
    return (struct tw_frame){
        .sp = sp, .exit_key = function, .call_site = call_site, .hook_site = hook_site};
}

/* An exit hook that was jumped to returns straight to the call site, and sees the caller's sp. */
static inline bool tw_function_try_exit(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                                        uintptr_t hook_site)
{
    struct tw_thread *thread = tw_self;
    if (!tw_thread_try_acquire(thread, sp))
        return false;
    const struct tw_frame *top = thread->top;
    bool done = top->exit_key == function &&
                (sp <= top->sp || (hook_site == call_site && sp <= top[-1].sp)) &&
                tw_stack_try_exit(thread);
    tw_thread_release(thread);
    return done;
}

/* What a function's label is made from. */
struct tw_function_id {
    uint64_t key;
    uintptr_t address;
    const char *name; /* or NULL */
    uint16_t flags;
};

/* The acquired thread and the label for an entry that the fast path has refused, or NULL if the
 * call is not to be timed. */
struct tw_thread *tw_function_admit(const struct tw_function_id *function,
                                    const struct tw_frame *frame, struct tw_label **label);

/* Opens the admitted call's frame, which is known to reach `frame_size` above its sp, and releases
 * the thread. */
void tw_function_open(struct tw_thread *thread, struct tw_label *label, struct tw_frame frame,
                      size_t frame_size);

/* Whether function hooks do anything. While they do not, this rewrites the busiest of them. */
bool tw_hooks_wanted(uintptr_t hook_site, uintptr_t jumping_function);

/* The slow paths. */
void tw_function_enter_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                              uintptr_t hook_site);
void tw_function_exit_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                             uintptr_t hook_site);

#endif
