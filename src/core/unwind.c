#include "core/unwind.h"

#include <signal.h>

#include "core/stack.h"

void tw_stack_look_for_signal_stack(struct tw_thread *thread)
{
    stack_t stack = {0};
    TW_SYS(sigaltstack, NULL, &stack);
    thread->signal_stack = (uintptr_t)stack.ss_sp;
    thread->signal_stack_size = stack.ss_size;
}

/* The signal stack may lie anywhere, but its frames are always the innermost. */
static bool is_below(const struct tw_thread *thread, uintptr_t frame_sp, uintptr_t sp)
{
    bool on_signal_stack = tw_on_signal_stack(thread, frame_sp);
    return on_signal_stack == tw_on_signal_stack(thread, sp) ? frame_sp < sp : on_signal_stack;
}

static struct tw_frame *call_at_or_under(const struct tw_thread *thread, struct tw_frame *frame)
{
    while (frame > thread->frames && tw_frame_label(frame)->kind == TW_LABEL_REGION)
        frame--;
    return frame;
}

/* The outermost of the frames below `sp`, not counting those that return to `shared_call_site`. */
static struct tw_frame *outermost_below(const struct tw_thread *thread, uintptr_t sp,
                                        uintptr_t shared_call_site)
{
    struct tw_frame *outermost = NULL;
    for (struct tw_frame *frame = call_at_or_under(thread, thread->top);
         frame > thread->frames && is_below(thread, frame->sp, sp);
         frame = call_at_or_under(thread, frame - 1))
        if (!shared_call_site || frame->call_site != shared_call_site)
            outermost = frame;
    return outermost;
}

static bool close_below(struct tw_thread *thread, uintptr_t sp, uintptr_t shared_call_site)
{
    struct tw_frame *outermost = outermost_below(thread, sp, shared_call_site);
    /* A frame whose return slot is just below `sp` is on the same stack, wherever that is. */
    if (outermost && outermost->sp + sizeof sp != sp) {
        tw_stack_look_for_signal_stack(thread);
        outermost = outermost_below(thread, sp, shared_call_site);
    }
    if (outermost)
        tw_stack_return_from(thread, outermost);
    return outermost;
}

/* One hook cannot be open twice in one stack frame, so the earlier call is over. */
static void close_earlier_call(struct tw_thread *thread, const struct tw_frame *call)
{
    for (struct tw_frame *frame = call_at_or_under(thread, thread->top); frame->sp <= call->sp;
         frame = call_at_or_under(thread, frame - 1))
        if (frame->sp == call->sp && frame->hook_site == call->hook_site) {
            tw_stack_return_from(thread, frame);
            return;
        }
}

void tw_unwind_for_call(struct tw_thread *thread, const struct tw_frame *call, size_t frame_size)
{
    close_earlier_call(thread, call);
    close_below(thread, call->sp + frame_size, call->call_site);
}

bool tw_unwind_to(struct tw_thread *thread, uintptr_t sp, bool inlined_too)
{
    bool closed = close_below(thread, sp, 0);
    struct tw_frame *frame = call_at_or_under(thread, thread->top), *inlined = NULL;
    while (inlined_too && frame > thread->frames && frame->call_site) {
        struct tw_frame *host = call_at_or_under(thread, frame - 1);
        if (frame->sp != sp || host->call_site != frame->call_site || host->sp != frame->sp)
            break;
        inlined = frame;
        frame = host;
    }
    if (inlined)
        tw_stack_return_from(thread, inlined);
    return closed || inlined;
}

void tw_unwind_all(struct tw_thread *thread)
{
    struct tw_frame *frame = thread->frames + 1;
    while (frame <= thread->top && tw_frame_label(frame)->kind == TW_LABEL_REGION)
        frame++;
    if (frame <= thread->top)
        tw_stack_return_from(thread, frame);
}
