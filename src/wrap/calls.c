#include "wrap/calls.h"

#include "core/unwind.h"

struct tw_path *tw_site_path(struct tw_thread *thread, const struct tw_site *site)
{
    uint64_t key = tw_site_key(site);
    const struct tw_frame frame = tw_site_frame(site);
    struct tw_path *path = tw_stack_known_call(thread, key, &frame);
    if (path)
        return path;
    tw_unwind_to(thread, site->sp, false);
    struct tw_label *label =
        tw_label_get(site->call->kind, key, site->return_address, site->call->name);
    return label ? tw_stack_call_path(thread, label, frame) : NULL;
}

struct tw_frame *tw_site_open_frame(const struct tw_thread *thread, const struct tw_site *site)
{
    uintptr_t sp = tw_site_frame(site).sp;
    for (struct tw_frame *frame = thread->top; frame->sp <= sp; frame--)
        if (tw_frame_exit_key(thread, frame) == sp)
            return frame;
    return NULL;
}

bool tw_call_begin(const struct tw_site *site)
{
    struct tw_frame frame = tw_site_frame(site);
    struct tw_thread *thread = tw_self;
    if (tw_thread_try_acquire(thread, frame.sp)) {
        bool done = tw_stack_try_enter(thread, tw_site_key(site), frame);
        tw_thread_release(thread);
        if (done)
            return true;
    }
    thread = tw_thread_acquire(frame.sp);
    if (!thread)
        return false;
    frame.path = tw_site_path(thread, site);
    bool entered = tw_stack_enter(thread, frame);
    tw_thread_release(thread);
    return entered;
}

static bool is_wrapped_call(enum tw_label_kind kind)
{
    return kind == TW_LABEL_MPI || kind == TW_LABEL_LOCKING || kind == TW_LABEL_WAITING ||
           kind == TW_LABEL_BARRIER || kind == TW_LABEL_JOINING || kind == TW_LABEL_CALL ||
           kind == TW_LABEL_LAUNCH || kind == TW_LABEL_DEVICE_WAIT;
}

/* No sample finds a thread that is asleep, so only a frame can say which untimed function slept. A
 * timed one needs none, and keeps the time as its own. So does a wrapped call. */
bool tw_sleep_begin(const struct tw_site *site)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return false;
    tw_unwind_to(thread, site->sp, false);
    bool is_wanted = !is_wrapped_call(tw_frame_label(thread->top)->kind) &&
                     !tw_is_in_top_function(thread, site->return_address);
    tw_thread_release(thread);
    return is_wanted && tw_call_begin(site);
}

void tw_site_close(struct tw_thread *thread, struct tw_frame *frame)
{
    bool simple = frame == thread->top && thread->fast_path && !thread->folded_from;
    if (frame && !(simple && tw_stack_try_exit(thread)))
        tw_stack_return_from(thread, frame);
}

void tw_call_end(const struct tw_site *site)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    tw_site_close(thread, tw_site_open_frame(thread, site));
    tw_thread_release(thread);
}
