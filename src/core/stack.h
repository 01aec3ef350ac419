/* A thread's stack of open frames, and the call tree that they are timed in.
 *
 * The tw_stack_try_* calls are the fast paths: they need tw_thread_try_acquire(), and change
 * nothing when they fail. The others handle every case. All need an acquired thread. */
#ifndef TW_CORE_STACK_H
#define TW_CORE_STACK_H

#include "core/clock.h"
#include "core/routes.h"

static inline struct tw_label *tw_path_label(const struct tw_path *path)
{
    return path->stored.row.owner;
}

static inline struct tw_label *tw_frame_label(const struct tw_frame *frame)
{
    return tw_path_label(frame->path);
}

static inline bool tw_frame_is_folded(const struct tw_thread *thread, const struct tw_frame *frame)
{
    return thread->folded_from && frame >= thread->frames + thread->folded_from;
}

static inline uint64_t tw_frame_exit_key(const struct tw_thread *thread,
                                         const struct tw_frame *frame)
{
    return tw_frame_is_folded(thread, frame) ? ~frame->exit_key : frame->exit_key;
}

/* The counter may step back when a thread changes CPU. A thread's own time never does. */
static inline uint64_t tw_not_before_last(const struct tw_thread *thread, uint64_t ticks)
{
    return ticks > thread->record->last ? ticks : thread->record->last;
}

static inline uint64_t tw_thread_now(const struct tw_thread *thread)
{
    return tw_not_before_last(thread, tw_ticks());
}

static inline struct tw_path *tw_if_timed(struct tw_path *path)
{
    return TW_LIKELY(path && __atomic_load_n(&tw_path_label(path)->timed, __ATOMIC_RELAXED)) ? path
                                                                                             : NULL;
}

/* The path that a region or a construct takes from the top frame, if it has been taken before. */
static inline struct tw_path *tw_stack_known_path(const struct tw_thread *thread, uint64_t key)
{
    return tw_if_timed(tw_table_find(&thread->paths, (uintptr_t)thread->top->path, key));
}

/* The same for a call, which is still timed. If a jump has left the top frame, there is none. */
TW_HOT struct tw_path *tw_stack_known_call(const struct tw_thread *thread, uint64_t key,
                                           const struct tw_frame *frame)
{
    return tw_if_timed(tw_route_follow(thread, key, frame));
}

/* The frame above the top one, for which the stack always has room. Filling it in changes nothing
 * yet. The fast paths do so first, which frees their registers. */
static inline const struct tw_frame *tw_stack_prepare(struct tw_thread *thread,
                                                      struct tw_frame frame)
{
    struct tw_frame *next = thread->top + 1;
    next->sp = frame.sp;
    next->exit_key = frame.exit_key;
    next->call_site = frame.call_site;
    next->hook_site = frame.hook_site;
    return next;
}

/* Whether an event at that time needs nothing but to be counted and written. */
static inline bool tw_is_routine_time(const struct tw_thread *thread, uint64_t now)
{
    return TW_LIKELY(now >= thread->record->last) && TW_LIKELY(now < thread->deadline);
}

/* For an event that its stream had no room for. One that is out of room for good needs none. */
static inline bool tw_try_lose_event(struct tw_thread *thread)
{
    TW_BARRIER(); /* so that no register is kept for this */
    if (thread->events.state != TW_EVENTS_FULL)
        return false;
    thread->record->lost_events++;
    return true;
}

/* Opens the prepared frame, on a known path. */
TW_HOT bool tw_stack_try_open_at(struct tw_thread *thread, struct tw_path *path, uint64_t now)
{
    struct tw_path_row *row = &path->stored;
    if (!tw_is_routine_time(thread, now) ||
        (thread->events.state != TW_EVENTS_OFF &&
         !tw_events_try_enter(&thread->events, row->row.id, now) && !tw_try_lose_event(thread)))
        return false;
    struct tw_frame *next = thread->top + 1;
    thread->record->last = now;
    row->totals[thread->paused].calls++;
    row->entered = now;
    next->path = path;
    TW_BARRIER();
    thread->top = next;
    return true;
}

/* The frame's path is a known one, or NULL. */
static inline bool tw_stack_try_open(struct tw_thread *thread, struct tw_frame frame)
{
    tw_stack_prepare(thread, frame);
    return frame.path && tw_stack_try_open_at(thread, frame.path, tw_arch_counter());
}

/* For a call whose `frame` is complete but for its path. */
TW_HOT bool tw_stack_try_enter(struct tw_thread *thread, uint64_t key, struct tw_frame frame)
{
    struct tw_path *path = tw_stack_known_call(thread, key, tw_stack_prepare(thread, frame));
    return path && tw_stack_try_open_at(thread, path, tw_arch_counter());
}

/* The caller has checked that the top frame is the one to close, and is not folded. */
TW_HOT bool tw_stack_try_exit_at(struct tw_thread *thread, uint64_t now)
{
    struct tw_path_row *row = &thread->top->path->stored;
    uint64_t ticks = now - row->entered;
    if (!tw_is_routine_time(thread, now) ||
        TW_UNLIKELY(ticks >= row->notable_ticks[thread->paused]) ||
        (thread->events.state != TW_EVENTS_OFF && !tw_events_try_exit(&thread->events, now) &&
         !tw_try_lose_event(thread)))
        return false;
    thread->record->last = now;
    thread->top--;
    TW_BARRIER();
    row->totals[thread->paused].ticks += ticks;
    row->entered = 0;
    return true;
}

static inline bool tw_stack_try_exit(struct tw_thread *thread)
{
    return tw_stack_try_exit_at(thread, tw_arch_counter());
}

/* Opens the root frame, and closes every frame. */
bool tw_stack_begin(struct tw_thread *thread);
void tw_stack_end(struct tw_thread *thread);

/* Opens the root frame again from when it was closed, with a frame of TW_LABEL_VACANT on it. */
void tw_stack_reopen(struct tw_thread *thread);

/* The path that `label` takes from the top frame, made if need be. NULL if memory has run out. */
struct tw_path *tw_stack_path(struct tw_thread *thread, struct tw_label *label);

/* The same for a call that begins now, whose path also depends on its native callers. */
struct tw_path *tw_stack_call_path(struct tw_thread *thread, struct tw_label *label,
                                   struct tw_frame frame);

/* Opens a frame, whose path one of those has just given, as a new call. */
bool tw_stack_enter(struct tw_thread *thread, struct tw_frame frame);

/* The same, at the thread's latest time. */
bool tw_stack_enter_at_last(struct tw_thread *thread, struct tw_frame frame);

/* Opens a frame for a call that began earlier, at the thread's latest time. */
void tw_stack_resume(struct tw_thread *thread, struct tw_label *label, struct tw_frame frame);

/* Closes `first` and every other frame above it whose sp is 0. The rest stay open, on new paths. */
void tw_stack_remove(struct tw_thread *thread, struct tw_frame *first, uint64_t now);

/* Closes `frame` and the calls above it. Regions stay open. */
void tw_stack_return_from(struct tw_thread *thread, struct tw_frame *frame);

/* Appends to the thread's timeline, if it has one. */
void tw_stack_event(struct tw_thread *thread, enum tw_event_kind kind, uint64_t now,
                    const uint32_t *payload, size_t words);

/* The same for an event of one word, at the thread's latest time. */
TW_HOT void tw_stack_word_event(struct tw_thread *thread, enum tw_event_kind kind, uint32_t word)
{
    uint64_t now = thread->record->last;
    if (tw_events_are_ready(&thread->events, now)) {
        *tw_events_payload(&thread->events) = word;
        tw_events_commit_long(&thread->events, kind, now, 1);
    } else {
        tw_stack_event(thread, kind, now, (uint32_t[]){word}, 1);
    }
}

/* Appends a TW_EVENT_RELEASE or a TW_EVENT_WOKEN, at the present or at the thread's latest time. */
void tw_stack_release(struct tw_thread *thread, uint32_t token);
void tw_stack_woken(struct tw_thread *thread, uint32_t token);

/* Takes the time since `since` out of the top frame's own, as the runtime's. */
void tw_stack_charge_service(struct tw_thread *thread, uint64_t since);

/* Closes the frames of retired functions, whose exit hooks may be gone. */
void tw_stack_drop_retired(struct tw_thread *thread);

/* Makes the paths agree with the frames again, after a hook was left at an arbitrary point. */
void tw_stack_repair(struct tw_thread *thread);

/* Brings the open frames in line with calls of trace_stop() and trace_start() on any thread. */
void tw_stack_follow_pauses(struct tw_thread *thread);

#endif
