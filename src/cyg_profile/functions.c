#include "cyg_profile/functions.h"

#include "arch/arch.h"
#include "core/entries.h"
#include "core/process.h"
#include "core/unwind.h"
#include "cyg_profile/budget.h"
#include "cyg_profile/filtered.h"
#include "cyg_profile/rewrite.h"
#include "output/file.h"

enum {
    IDLE_CALLS_PER_REWRITE = 61, /* prime, so that every site of a loop gets its turn */
    PENDING_ARGUMENT_BYTES = 1024,
};

bool tw_hooks_wanted(uintptr_t hook_site, uintptr_t jumping_function)
{
    static unsigned idle_calls; /* threads may lose each other's counts */
    if (tw_hooks_are_on())
        return true;
    if (TW_LOAD(tw_process.state) < TW_RECORDING || !tw_can_rewrite())
        return false;
    unsigned calls = __atomic_load_n(&idle_calls, __ATOMIC_RELAXED) + 1;
    __atomic_store_n(&idle_calls, calls, __ATOMIC_RELAXED);
    if (calls % IDLE_CALLS_PER_REWRITE != 0)
        return false;
    if (!jumping_function) {
        tw_rewrite_call(hook_site);
        return false;
    }
    struct tw_label *label =
        tw_label_get(TW_LABEL_FUNCTION, jumping_function, jumping_function, NULL);
    if (label)
        tw_rewrite_jumps(label);
    return false;
}

static struct tw_label *new_label(struct tw_thread *thread, const struct tw_function_id *function)
{
    uint64_t before = tw_ticks();
    struct tw_label *label =
        tw_label_get(TW_LABEL_FUNCTION, function->key, function->address, function->name);
    bool filtered = label && tw_is_filtered(label);
    if (label)
        __atomic_fetch_or(&label->flags, function->flags | (filtered ? TW_FILTERED : 0),
                          __ATOMIC_RELAXED);
    if (filtered) {
        tw_label_retire(label);
        tw_threads_notify_retirement();
    }
    tw_stack_charge_service(thread, before);
    return label;
}

struct tw_thread *tw_function_admit(const struct tw_function_id *function,
                                    const struct tw_frame *frame, struct tw_label **label)
{
    if (!tw_hooks_wanted(frame->hook_site, 0))
        return NULL;
    *label = tw_label_find(TW_LABEL_FUNCTION, function->key);
    if (*label && TW_LOAD((*label)->retired)) {
        tw_rewrite_call(frame->hook_site);
        return NULL;
    }
    struct tw_thread *thread = tw_thread_acquire(frame->sp);
    if (!thread)
        return NULL;
    if (!*label || !TW_LOAD((*label)->timed))
        *label = new_label(thread, function);
    if (--thread->calls_to_review <= 0)
        tw_budget_review(thread);
    if (*label && !TW_LOAD((*label)->retired))
        return thread;
    tw_thread_release(thread);
    return NULL;
}

void tw_function_open(struct tw_thread *thread, struct tw_label *label, struct tw_frame frame,
                      size_t frame_size)
{
    tw_unwind_for_call(thread, &frame, frame_size);
    frame.path = tw_stack_call_path(thread, label, frame);
    tw_stack_enter(thread, frame);
    tw_thread_release(thread);
}

void tw_function_enter_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                              uintptr_t hook_site)
{
    struct tw_frame frame = tw_function_frame(function, call_site, sp, hook_site);
    struct tw_label *label;
    struct tw_thread *thread = tw_function_admit(
        &(struct tw_function_id){.key = function, .address = function}, &frame, &label);
    if (thread)
        tw_function_open(thread, label, frame,
                         tw_arch_frame_size(function, call_site, sp, hook_site));
}

/* After a jump, several frames may be of this function and call site. For an exit hook that was
 * called, it is the one nearest its sp; for one that was jumped to, the outermost below its sp. */
static struct tw_frame *returning_frame(const struct tw_thread *thread, uintptr_t function,
                                        uintptr_t call_site, uintptr_t sp, bool jumped)
{
    struct tw_frame *below = NULL, *frame = thread->top;
    for (; frame > thread->frames; frame--) {
        bool matches =
            tw_frame_exit_key(thread, frame) == function && frame->call_site == call_site;
        if (matches && frame->sp >= sp)
            break;
        if (matches)
            below = frame;
        else if (below && frame->sp >= sp + PENDING_ARGUMENT_BYTES)
            return below;
    }
    /* As on the fast path: a function that was inlined in part may return to another call site. */
    if (frame == thread->frames && !below && thread->top > frame &&
        tw_frame_exit_key(thread, thread->top) == function && sp <= thread->top->sp)
        return thread->top;
    if (frame == thread->frames || (below && (jumped || sp - below->sp < frame->sp - sp)))
        return below;
    return frame;
}

void tw_function_exit_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                             uintptr_t hook_site)
{
    bool jumped = hook_site == call_site;
    if (!tw_hooks_wanted(hook_site, jumped ? function : 0))
        return;
    struct tw_label *label = tw_label_find(TW_LABEL_FUNCTION, function);
    if (!label)
        return;
    if (TW_LOAD(label->retired)) {
        if (jumped)
            tw_rewrite_jumps(label);
        else
            tw_rewrite_call(hook_site);
        return;
    }
    struct tw_thread *thread = tw_thread_acquire(sp);
    if (!thread)
        return;
    struct tw_frame *frame = returning_frame(thread, function, call_site, sp, jumped);
    if (frame)
        tw_stack_return_from(thread, frame);
    else if (!TW_LOAD(label->retired))
        tw_file_count_loss(TW_UNSURE_EXITS, 1);
    tw_thread_release(thread);
}

void tw_function_enter(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t hook_site)
{
    if (!tw_try_call(function, tw_function_frame(function, call_site, sp, hook_site)))
        tw_function_enter_slowly(function, call_site, sp, hook_site);
}

void tw_function_exit(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t hook_site)
{
    if (!tw_function_try_exit(function, call_site, sp, hook_site))
        tw_function_exit_slowly(function, call_site, sp, hook_site);
}

void tw_connect_inline_hooks(void (**targets)(void))
{
    if (TW_HAS_INLINE_HOOKS)
        tw_arch_connect_inline_hooks(targets);
}
