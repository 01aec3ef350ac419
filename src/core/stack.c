#include "core/stack.h"

#include <string.h>

#include "common/limits.h"
#include "core/history.h"
#include "core/process.h"
#include "core/timeline.h"
#include "core/window.h"
#include "output/file.h"

static size_t depth(const struct tw_thread *thread)
{
    return (size_t)(thread->top - thread->frames);
}

void tw_stack_charge_service(struct tw_thread *thread, uint64_t since)
{
    if (!thread->paused)
        thread->top->path->stored.service_ticks += tw_ticks_between(since, tw_ticks());
}

void tw_stack_event(struct tw_thread *thread, enum tw_event_kind kind, uint64_t now,
                    const uint32_t *payload, size_t words)
{
    struct tw_events *events = &thread->events;
    if (TW_UNLIKELY(now >= events->edge)) {
        tw_window_follow(thread, kind, now);
        tw_thread_update_deadline(thread);
    }
    if (events->state == TW_EVENTS_ON) {
        if ((kind == TW_EVENT_ENTER && tw_events_try_enter(events, *payload, now)) ||
            (kind == TW_EVENT_EXIT && tw_events_try_exit(events, now)))
            return;
        uint64_t before = tw_events_have_room(events) ? 0 : tw_ticks();
        if (tw_timeline_make_room(thread, tw_top_before(thread, kind), now))
            tw_events_put(events, kind, now, payload, words);
        if (before) {
            tw_clock_sync();
            tw_stack_charge_service(thread, before);
        }
    }
    thread->record->lost_events += events->state == TW_EVENTS_FULL;
}

void tw_stack_release(struct tw_thread *thread, uint32_t token)
{
    if (thread->events.state != TW_EVENTS_ON && thread->events.edge == UINT64_MAX)
        return;
    thread->record->last = tw_thread_now(thread);
    tw_stack_word_event(thread, TW_EVENT_RELEASE, token);
}

void tw_stack_woken(struct tw_thread *thread, uint32_t token)
{
    tw_stack_word_event(thread, TW_EVENT_WOKEN, token);
}

/* ---- Paths ---- */

/* The key of a folded path holds no frame's path, so the fast path never finds one. */
static struct tw_path *find_path(const struct tw_thread *thread, const struct tw_path *parent,
                                 const struct tw_label *label, uint64_t variant)
{
    struct tw_row *row = tw_table_find(&thread->paths, (uintptr_t)parent, label->key ^ variant);
    while (row && row->owner != label)
        row = tw_row_match(row->next, (uintptr_t)parent, label->key ^ variant);
    return (struct tw_path *)row;
}

static struct tw_path *add_path(struct tw_thread *thread, const struct tw_path *parent,
                                struct tw_label *label, uint64_t variant)
{
    struct tw_path path = {
        .stored = {.row = {.key = {(uintptr_t)parent, label->key ^ variant}, .owner = label},
                   .parent = parent ? parent->stored.row.id : 0,
                   .label = tw_label_id(label)}};
    /* A handler that jumped out would leave a gap in the ids, which readers take for damage. */
    uint64_t signals = tw_signals_block();
    struct tw_path *added = tw_table_add(&thread->paths, &path.stored.row);
    tw_signals_restore(signals);
    return added;
}

static struct tw_path *add_root(struct tw_thread *thread, enum tw_label_kind kind)
{
    struct tw_label *label = tw_label_get(kind, 0, 0, NULL);
    return label ? add_path(thread, NULL, label, 0) : NULL;
}

static struct tw_path *folded_path(struct tw_thread *thread, struct tw_label *label)
{
    if (!thread->fold_root)
        thread->fold_root = add_root(thread, TW_LABEL_FOLDED);
    if (!thread->fold_root)
        return NULL;
    struct tw_path *path = find_path(thread, thread->fold_root, label, 0);
    return path ? path : add_path(thread, thread->fold_root, label, 0);
}

static bool is_folded(const struct tw_thread *thread, const struct tw_path *path)
{
    return thread->fold_root && path->stored.row.key[0] == (uintptr_t)thread->fold_root;
}

static bool is_within_depth(const struct tw_thread *thread)
{
    return !thread->folded_from && depth(thread) < TW_MAX_DEPTH;
}

static struct tw_path *unfolded_path(struct tw_thread *thread, struct tw_label *label,
                                     uint64_t variant)
{
    if (!is_within_depth(thread))
        return NULL;
    struct tw_path *path = find_path(thread, thread->top->path, label, variant);
    if (!path && thread->paths.count < TW_MAX_PATHS) {
        uint64_t before = tw_ticks();
        path = add_path(thread, thread->top->path, label, variant);
        tw_stack_charge_service(thread, before);
    }
    return path;
}

struct tw_path *tw_stack_path(struct tw_thread *thread, struct tw_label *label)
{
    struct tw_path *path = unfolded_path(thread, label, 0);
    return path ? path : folded_path(thread, label);
}

static void note_callers(struct tw_path_row *row, uint32_t chain)
{
    if (!row->callers[0])
        row->callers[0] = chain;
    else if (chain && chain != row->callers[0] && chain != row->callers[1])
        row->callers[1] = row->callers[1] ? TW_MANY_CALLERS : chain;
}

/* In a full tree, only paths without callers are looked for, since they need no unwinding. */
static struct tw_path *path_by_callers(struct tw_thread *thread, struct tw_label *label,
                                       struct tw_frame frame, bool is_beginning)
{
    bool is_full = thread->paths.count >= TW_MAX_PATHS;
    if (!is_within_depth(thread) || (is_full && !find_path(thread, thread->top->path, label, 0)))
        return folded_path(thread, label);
    uint64_t before = tw_ticks();
    struct tw_route route = is_full ? (struct tw_route){.chain = TW_MANY_CALLERS}
                                    : tw_route_find(thread, label, &frame);
    tw_stack_charge_service(thread, before);
    frame.path = unfolded_path(thread, label, route.variant);
    if (frame.path)
        note_callers(&frame.path->stored, route.chain);
    if (frame.path && is_beginning)
        tw_route_add(thread, label->key, &frame, &route);
    return frame.path;
}

struct tw_path *tw_stack_call_path(struct tw_thread *thread, struct tw_label *label,
                                   struct tw_frame frame)
{
    struct tw_path *path = tw_route_follow(thread, label->key, &frame);
    return path && tw_path_label(path) == label ? path
                                                : path_by_callers(thread, label, frame, true);
}

static void end_call(struct tw_thread *thread, struct tw_path *path, uint64_t ticks, uint64_t now)
{
    if (thread->cutting_calls)
        tw_history_cut_call(thread, path, ticks);
    else if (ticks >= path->stored.notable_ticks[thread->paused])
        tw_history_end_call(thread, path, ticks, now);
}

/* ---- Folded frames ----
 * Past the limits there is one path per function. Since it may be open many times over, it
 * collects only its own time, step by step, and its inclusive time at the outermost call. */

static void fold_advance(struct tw_thread *thread, uint64_t now)
{
    if (thread->folded_from) {
        uint64_t step = now - thread->fold_clock;
        thread->top->path->stored.totals[thread->paused].ticks += step;
        if (!thread->paused)
            thread->frames[thread->folded_from - 1].path->stored.fold_ticks += step;
    }
    thread->fold_clock = now;
}

static bool is_open_unfolded(const struct tw_thread *thread, const struct tw_label *label)
{
    for (size_t i = 1; i < thread->folded_from; i++)
        if (tw_frame_label(&thread->frames[i]) == label)
            return true;
    return false;
}

static void fold_open(struct tw_thread *thread, struct tw_frame *frame, uint64_t now)
{
    fold_advance(thread, now);
    if (!thread->folded_from)
        thread->folded_from = depth(thread) + 1;
    frame->exit_key = ~frame->exit_key;
    if (frame->path->stored.activations++ == 0 && !is_open_unfolded(thread, tw_frame_label(frame)))
        frame->path->stored.entered = now;
}

static void fold_close(struct tw_thread *thread, uint64_t now)
{
    struct tw_frame *frame = thread->top;
    struct tw_path_row *row = &frame->path->stored;
    fold_advance(thread, now);
    if (depth(thread) == thread->folded_from)
        thread->folded_from = 0;
    thread->top--;
    frame->exit_key = ~frame->exit_key;
    if (--frame->path->stored.activations > 0 || !row->entered)
        return;
    uint64_t ticks = now - row->entered;
    row->fold_ticks += thread->paused ? 0 : ticks;
    row->entered = 0;
    end_call(thread, frame->path, ticks, now);
}

/* ---- Opening and closing ---- */

/* Makes room for a stack of that depth, with its root and a frame for tw_stack_prepare(). A known
 * path is never deeper than TW_MAX_DEPTH, so the fast paths need not ask. */
static bool reserve_frames(struct tw_thread *thread, size_t new_depth)
{
    size_t count = new_depth + 2;
    if (count <= thread->capacity)
        return true;
    size_t capacity = count < 2 * thread->capacity ? 2 * thread->capacity : count;
    struct tw_frame *frames = tw_map(capacity * sizeof *frames);
    if (!frames)
        return false;
    uint64_t signals = tw_signals_block();
    if (thread->frames) {
        memcpy(frames, thread->frames, thread->capacity * sizeof *frames);
        thread->top = frames + depth(thread);
        tw_unmap(thread->frames, thread->capacity * sizeof *frames);
    }
    thread->frames = frames;
    thread->capacity = capacity;
    tw_signals_restore(signals);
    return true;
}

static void open_frame(struct tw_thread *thread, struct tw_frame *frame, enum tw_event_kind kind,
                       uint64_t now)
{
    if (thread->leaving_top)
        thread->leaving_top(thread);
    uint64_t service_ticks = tw_history_follow(thread, now);
    if (is_folded(thread, frame->path))
        fold_open(thread, frame, now);
    else
        frame->path->stored.entered = now;
    frame->path->stored.totals[thread->paused].calls += kind == TW_EVENT_ENTER;
    thread->top[1] = *frame;
    thread->record->last = now;
    TW_BARRIER();
    thread->top++;
    thread->top->path->stored.service_ticks += service_ticks;
    tw_stack_event(thread, kind, now, &frame->path->stored.row.id, 1);
}

static void stop_timing(struct tw_thread *thread, struct tw_path *path, uint64_t now)
{
    struct tw_path_row *row = &path->stored;
    uint64_t ticks = row->entered ? now - row->entered : 0;
    row->totals[thread->paused].ticks += ticks;
    row->entered = 0;
    end_call(thread, path, ticks, now);
}

/* Leaves the frame's contents as they were given, for reopening. */
static void close_top(struct tw_thread *thread, uint64_t now)
{
    if (thread->leaving_top)
        thread->leaving_top(thread);
    uint64_t service_ticks = tw_history_follow(thread, now);
    if (thread->folded_from)
        fold_close(thread, now);
    else
        stop_timing(thread, (thread->top--)->path, now);
    thread->record->last = now;
    thread->top->path->stored.service_ticks += service_ticks;
    tw_stack_event(thread, TW_EVENT_EXIT, now, NULL, 0);
}

bool tw_stack_enter(struct tw_thread *thread, struct tw_frame frame)
{
    if (!frame.path || !reserve_frames(thread, depth(thread) + 1))
        return false;
    open_frame(thread, &frame, TW_EVENT_ENTER, tw_thread_now(thread));
    return true;
}

bool tw_stack_enter_at_last(struct tw_thread *thread, struct tw_frame frame)
{
    if (!frame.path || !reserve_frames(thread, depth(thread) + 1))
        return false;
    open_frame(thread, &frame, TW_EVENT_ENTER, thread->record->last);
    return true;
}

static void resume(struct tw_thread *thread, struct tw_frame frame)
{
    if (frame.path && reserve_frames(thread, depth(thread) + 1))
        open_frame(thread, &frame, TW_EVENT_RESUME, thread->record->last);
}

void tw_stack_resume(struct tw_thread *thread, struct tw_label *label, struct tw_frame frame)
{
    if (label->kind == TW_LABEL_REGION)
        frame.sp = thread->top->sp;
    frame.path = frame.hook_site ? path_by_callers(thread, label, frame, false)
                                 : tw_stack_path(thread, label);
    resume(thread, frame);
}

/* Returns the old top. The closed frames stay where they are, for resume_frames(). */
static const struct tw_frame *close_frames(struct tw_thread *thread, const struct tw_frame *first,
                                           uint64_t now)
{
    const struct tw_frame *last = thread->top;
    while (thread->top >= first)
        close_top(thread, now);
    return last;
}

static void resume_frames(struct tw_thread *thread, const struct tw_frame *last)
{
    for (const struct tw_frame *frame = thread->top + 1; frame <= last; frame++)
        if (frame->sp && frame->path->stored.row.key[0] == (uintptr_t)thread->top->path)
            resume(thread, *frame);
        else if (frame->sp)
            tw_stack_resume(thread, tw_frame_label(frame), *frame);
}

void tw_stack_remove(struct tw_thread *thread, struct tw_frame *first, uint64_t now)
{
    first->sp = 0;
    resume_frames(thread, close_frames(thread, first, now));
}

void tw_stack_return_from(struct tw_thread *thread, struct tw_frame *frame)
{
    for (struct tw_frame *above = frame + 1; above <= thread->top; above++)
        if (tw_frame_label(above)->kind != TW_LABEL_REGION)
            above->sp = 0;
    tw_stack_remove(thread, frame, tw_thread_now(thread));
    if (thread->frames_dropped)
        thread->frames_dropped(thread);
}

void tw_stack_drop_retired(struct tw_thread *thread)
{
    struct tw_frame *first = NULL;
    for (struct tw_frame *frame = thread->top; frame > thread->frames; frame--)
        if (TW_LOAD(tw_frame_label(frame)->retired)) {
            frame->sp = 0;
            first = frame;
        }
    /* They may have returned at any time since the thread's last event. */
    if (first)
        tw_stack_remove(thread, first, thread->record->last);
}

void tw_stack_repair(struct tw_thread *thread)
{
    TW_EACH_ROW (row, &thread->paths)
        ((struct tw_path *)row)->stored.activations = 0;
    thread->folded_from = thread->open_regions = 0;
    thread->cutting_calls = false;
    for (struct tw_frame *frame = thread->top; frame >= thread->frames; frame--) {
        frame->path->stored.activations++;
        thread->open_regions += tw_frame_label(frame)->kind == TW_LABEL_REGION;
        if (is_folded(thread, frame->path))
            thread->folded_from = (size_t)(frame - thread->frames);
    }
    TW_EACH_ROW (row, &thread->paths)
        if (!((struct tw_path *)row)->stored.activations)
            ((struct tw_path *)row)->stored.entered = 0;
    /* The hook may have got as far as accounting for time that it did not record as passed. */
    if (thread->record->last < thread->fold_clock)
        thread->record->last = thread->fold_clock;
}

/* Ends the open frames at `end`, and reopens them at `restart`, paused or not. */
static void switch_totals(struct tw_thread *thread, uint64_t end, uint64_t restart, bool paused)
{
    struct tw_path *root = thread->frames->path;
    thread->cutting_calls = true;
    const struct tw_frame *last = close_frames(thread, thread->frames + 1, end);
    stop_timing(thread, root, end);
    thread->cutting_calls = false;
    thread->paused = thread->record->paused = paused;
    tw_events_pause(&thread->events, paused);
    thread->record->last = root->stored.entered = restart;
    resume_frames(thread, last);
}

void tw_stack_follow_pauses(struct tw_thread *thread)
{
    struct tw_thread_record *record = thread->record;
    uint64_t pauses = TW_LOAD(tw_header->pauses), now = tw_thread_now(thread);
    uint64_t boundary = tw_pause_boundary(record, pauses, now);
    tw_history_follow(thread, now);
    if (thread->paused && (boundary < now || !tw_is_paused(pauses))) {
        switch_totals(thread, boundary, boundary, false);
        boundary = now;
    }
    if (!thread->paused && (boundary < now || tw_is_paused(pauses)))
        switch_totals(thread, boundary, now, tw_is_paused(pauses));
    record->synced = now;
    record->synced_pause = tw_paused_ticks(pauses, now);
}

bool tw_stack_begin(struct tw_thread *thread)
{
    struct tw_path *root = add_root(thread, TW_LABEL_THREAD);
    if (!root || !reserve_frames(thread, TW_MAX_DEPTH))
        return false;
    thread->top = thread->frames;
    *thread->top = (struct tw_frame){.path = root, .sp = UINTPTR_MAX};
    thread->paused = thread->record->paused;
    tw_events_pause(&thread->events, thread->paused);
    root->stored.entered = thread->record->start;
    tw_history_begin(thread);
    return true;
}

void tw_stack_end(struct tw_thread *thread)
{
    uint64_t now = tw_thread_now(thread);
    tw_history_follow(thread, now);
    close_frames(thread, thread->frames + 1, now);
    if (thread->frames_dropped)
        thread->frames_dropped(thread);
    stop_timing(thread, thread->frames->path, now);
    thread->record->last = now;
    tw_history_end(thread);
}

void tw_stack_reopen(struct tw_thread *thread)
{
    struct tw_label *vacant = tw_label_get(TW_LABEL_VACANT, 0, 0, NULL);
    thread->frames->path->stored.entered = thread->record->last;
    tw_history_begin(thread);
    if (vacant)
        tw_stack_resume(thread, vacant, (struct tw_frame){.sp = UINTPTR_MAX - 1});
}
