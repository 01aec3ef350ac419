#include "cyg_profile/regions.h"

#include "common/limits.h"
#include "core/debugger.h"
#include "core/entries.h"
#include "core/stack.h"
#include "core/unwind.h"

static bool is_region(const struct tw_frame *frame)
{
    return tw_frame_label(frame)->kind == TW_LABEL_REGION;
}

static bool first_warning(struct tw_label *label)
{
    return label && !TW_SWAP(label->warned, true);
}

__attribute__((noinline)) static void push_slowly(const char *name, uint64_t key, uintptr_t sp)
{
    struct tw_thread *thread = tw_thread_acquire(sp);
    if (!thread)
        return;
    struct tw_label *label = tw_label_named(TW_LABEL_REGION, key, name);
    bool room = thread->open_regions < TW_MAX_OPEN_REGIONS;
    if (!room && first_warning(label))
        tw_warn("Region \"%.100s\" was ignored, since %d regions were open on its thread. Is a "
                "trace_pop missing?",
                name, TW_MAX_OPEN_REGIONS);
    tw_unwind_to(thread, sp, false);
    struct tw_frame frame = {.sp = thread->top->sp, .exit_key = key};
    frame.path = room && label ? tw_stack_path(thread, label) : NULL;
    bool entered = tw_stack_enter(thread, frame);
    thread->open_regions += entered;
    thread->ignored_regions += !entered;
    thread->regions_ever_ignored += !entered;
    if (entered)
        TW_BREAKPOINT(region_begin);
    tw_thread_release(thread);
}

void tw_region_push(const char *name, uintptr_t sp)
{
    struct tw_thread *thread = tw_self;
    name = name ? name : "(null)";
    uint64_t key = tw_name_key(name);
    bool done = false;
    if (tw_thread_try_acquire(thread, sp)) {
        struct tw_frame frame = {
            .path = tw_stack_known_path(thread, key), .sp = thread->top->sp, .exit_key = key};
        done = sp <= frame.sp && thread->open_regions < TW_MAX_OPEN_REGIONS &&
               tw_stack_try_open(thread, frame);
        thread->open_regions += done;
        tw_thread_release(thread);
    }
    if (!done)
        push_slowly(name, key, sp);
}

/* A key of 0 is any region. */
static struct tw_frame *innermost_region(const struct tw_thread *thread, uint64_t key)
{
    for (struct tw_frame *frame = thread->top; thread->open_regions && frame > thread->frames;
         frame--)
        if (is_region(frame) && (!key || tw_frame_exit_key(thread, frame) == key))
            return frame;
    return NULL;
}

static void close_region(struct tw_thread *thread, const char *name, uint64_t key)
{
    struct tw_frame *frame = innermost_region(thread, key);
    if (!frame) {
        if (first_warning(tw_label_named(TW_LABEL_REGION, key, name ? name : "")))
            tw_warn(name ? "trace_pop(\"%.100s\") was ignored: no such region was open."
                         : "trace_pop(%s) was ignored: no region was open.",
                    name ? name : "NULL");
        return;
    }
    struct tw_frame *innermost = innermost_region(thread, 0);
    if (frame != innermost && first_warning(tw_frame_label(frame)))
        tw_warn("Region \"%.100s\" was popped while \"%.100s\", pushed after it, was still open.",
                name, tw_frame_label(innermost)->name);
    TW_BREAKPOINT(region_end);
    tw_stack_remove(thread, frame, tw_thread_now(thread));
    thread->open_regions--;
}

__attribute__((noinline)) static void pop_slowly(const char *name, uint64_t key, uintptr_t sp)
{
    struct tw_thread *thread = tw_thread_acquire(sp);
    if (!thread)
        return;
    if (thread->ignored_regions) {
        thread->ignored_regions--;
    } else {
        tw_unwind_to(thread, sp, false);
        close_region(thread, name, key);
    }
    tw_thread_release(thread);
}

void tw_region_pop(const char *name, uintptr_t sp)
{
    struct tw_thread *thread = tw_self;
    uint64_t key = name ? tw_name_key(name) : 0;
    bool done = false;
    if (tw_thread_try_acquire(thread, sp)) {
        const struct tw_frame *top = thread->top;
        done = !thread->folded_from && !thread->ignored_regions &&
               (name ? top->exit_key == key : is_region(top)) && tw_stack_try_exit(thread);
        thread->open_regions -= done;
        tw_thread_release(thread);
    }
    if (!done)
        pop_slowly(name, key, sp);
}

static void thread_end(struct tw_thread *thread)
{
    if (thread->regions_ever_ignored)
        tw_warn("Regions ignored on thread %u: %llu.", thread->number,
                (unsigned long long)thread->regions_ever_ignored);
    for (const struct tw_frame *frame = thread->top; frame > thread->frames; frame--)
        if (is_region(frame) && first_warning(tw_frame_label(frame)))
            tw_warn("Region \"%.100s\" was never popped. It is timed to the end of its thread.",
                    tw_frame_label(frame)->name);
}

const struct tw_part tw_regions_part = {.thread_end = thread_end};
