/* Moves one thread's cursor through its events, until it has to let another go first. */
#include <math.h>

#include "replay/thread_waits.h"

/* Whether nobody has anything to do before `at_s`. If somebody has, the cursor is put back. */
static bool may_go(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    if (engine->schedule[0].cursor == cursor && at_s <= engine->schedule[0].at_s)
        return true;
    tw_schedule_move(engine, cursor, at_s);
    return engine->schedule[0].cursor == cursor;
}

/* A coarse clock can give a wake-up the time of its release. */
static double just_after(double at_s)
{
    return at_s + fabs(at_s) * 0x1p-50;
}

static void count_own_time(struct tw_cursor *cursor)
{
    cursor->top->self_s += cursor->now_s - cursor->changed_at_s;
    cursor->changed_at_s = cursor->now_s;
}

static void push(const struct tw_engine *engine, struct tw_cursor *cursor, uint32_t id)
{
    const struct tw_observer *observer = &engine->pass->observer;
    bool is_unknown = id >= cursor->path_count || cursor->paths[id].node == TW_NONE;
    tw_call_enter(&cursor->stack,
                  (struct tw_open_call){id, is_unknown, {.seconds = cursor->now_s}});
    if (is_unknown)
        return;
    cursor->top = &cursor->paths[id];
    if (observer->enter && cursor->top->node != TW_ROOT)
        observer->enter(observer->context, cursor->thread, cursor->top->node, cursor->now_s);
}

static void pop(const struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_observer *observer = &engine->pass->observer;
    struct tw_open_call call;
    if (!tw_call_leave(cursor->stack, &call) || call.is_unknown)
        return;
    if (observer->exit && cursor->top->node != TW_ROOT)
        observer->exit(observer->context,
                       &(struct tw_interval){cursor->thread, cursor->top->node,
                                             call.entered.seconds, cursor->now_s});
    uint32_t caller = tw_innermost_path(cursor->stack);
    cursor->top = caller ? &cursor->paths[caller] : &cursor->outside;
}

/* An epoch ends for all at once, so a thread that sleeps through it must not pass for the last. */
static bool is_last_so_far(const struct tw_engine *engine, const struct tw_cursor *cursor,
                           double at_s)
{
    const struct tw_timestamp *last = &engine->last;
    if (!last->is_set)
        return true;
    if (engine->pass->is_epoch && cursor->has_met != engine->cursors[last->thread].has_met)
        return cursor->has_met;
    return at_s > last->at_s || (at_s == last->at_s && cursor->thread < last->thread);
}

/* The cursor's part in the range is over. The run's last thread has the critical path. Another
 * thread that nobody joins would not have kept its process alive, so it bounds no prediction. */
static void reach_end(struct tw_engine *engine, struct tw_cursor *cursor, bool may_be_last)
{
    if (cursor->has_ended)
        return;
    cursor->has_ended = true;
    engine->unfinished--;
    if (!may_be_last || cursor->in_lead)
        return;
    struct tw_timestamp timestamp = tw_cursor_timestamp(engine, cursor);
    timestamp.at_s = fmin(timestamp.at_s, engine->pass->to_s);
    if (engine->model->threads[cursor->thread].number == 0)
        engine->pass->predicted_s = fmax(engine->pass->predicted_s, timestamp.predicted_s);
    if (is_last_so_far(engine, cursor, timestamp.at_s))
        tw_timestamp_copy(engine, &engine->last, &timestamp);
    tw_timestamp_clear(engine, &timestamp);
}

static bool resolve_in_turn(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    bool may_block = !cursor->blocked; /* else nothing has woken it, and its time is up */
    struct tw_time_slice *slice = &engine->pass->slice;
    cursor->blocked = false;
    /* By another host's clock, the other side may seem to come just after the cut. */
    slice->is_unusable |= !may_block && slice->count && engine->pass->tracing &&
                          at_s + engine->tolerance_s >= slice->to_s;
    if (may_block && !may_go(engine, cursor, just_after(at_s)))
        return false;
    if (tw_resolve(engine, cursor, at_s, may_block))
        return true;
    cursor->blocked = true;
    tw_schedule_move(engine, cursor, at_s + engine->tolerance_s);
    return false;
}

/* Of a call that waits, at its exit. One that was open when the epoch began is nobody's work. */
static void count_return(struct tw_engine *engine, struct tw_cursor *cursor, double at_s,
                         bool has_met)
{
    double entered_s = arrlast(cursor->stack).entered.seconds;
    if (entered_s <= engine->pass->from_s) {
        cursor->now_s = fmax(cursor->now_s, at_s);
        return;
    }
    if (cursor->knows_past) {
        cursor->top->counted_s += at_s - entered_s;
        if (has_met)
            cursor->last_return = (struct tw_saving_so_far){at_s, cursor->saved_s};
        if (!(cursor->first_return.at_s > 0))
            cursor->first_return = cursor->last_return;
    }
    cursor->has_met |= has_met;
    cursor->knows_past |= has_met;
}

/* Each of the next three returns false if the event has to wait for another turn. */
static bool change_call(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    const struct tw_event *event = &cursor->event;
    bool enters = event->kind != TW_EVENT_EXIT;
    int node =
        enters && event->path < cursor->path_count ? cursor->paths[event->path].node : TW_NONE;
    bool posts = node != TW_NONE && engine->roles[node] == TW_POSTS;
    bool in_unknown_wait = engine->roles[cursor->top->node] == TW_WAITS;
    bool meets = arrlen(cursor->pending) > 0 || engine->roles[cursor->top->node] >= TW_PROBES;
    if (meets) {
        if (!resolve_in_turn(engine, cursor, at_s))
            return false;
        in_unknown_wait = false;
    }
    if (posts && !may_go(engine, cursor, at_s))
        return false;
    if (engine->pass->is_epoch && !enters && engine->roles[cursor->top->node] != TW_WORKS)
        count_return(engine, cursor, at_s, meets);
    tw_cursor_work(engine, cursor, at_s);
    if (cursor->now_s >= engine->pass->to_s)
        reach_end(engine, cursor, !in_unknown_wait || !engine->last.is_set);
    if (engine->pass->is_epoch)
        count_own_time(cursor);
    cursor->is_fresh &= node == TW_ROOT;
    if (enters)
        push(engine, cursor, event->path);
    else
        pop(engine, cursor);
    if (posts)
        tw_synchronise_post(engine, cursor);
    if (enters && engine->thread_waits)
        tw_note_entry(engine, cursor);
    return true;
}

/* Outside a call that waits, this is the start of a thread, or of its share of some work. */
static bool wake_at_once(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    if (!may_go(engine, cursor, just_after(at_s)))
        return false;
    tw_synchronise(engine, cursor, &cursor->event);
    tw_resolve(engine, cursor, at_s, false);
    cursor->is_fresh = false;
    return true;
}

/* What an MPI call begins, it is taken to begin on entry. */
static bool synchronise(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    const struct tw_event *event = &cursor->event;
    bool is_release = event->kind == TW_EVENT_RELEASE;
    bool is_seen_by_others = is_release || event->kind == TW_EVENT_SEND ||
                             event->kind == TW_EVENT_LAUNCH || event->kind == TW_EVENT_RECEIVED ||
                             event->kind == TW_EVENT_COLLECTIVE;
    if (is_seen_by_others && !may_go(engine, cursor, is_release ? at_s : cursor->now_s))
        return false;
    if (is_release) {
        if (arrlen(cursor->pending) > 0 && arrlast(cursor->pending).kind == TW_EVENT_WOKEN)
            tw_resolve(engine, cursor, at_s, false);
        tw_cursor_work(engine, cursor, at_s);
    }
    tw_synchronise(engine, cursor, event);
    return true;
}

/* A queue enters a command only at the event after the entry, which says what it had to wait for.
 */
static bool change_command(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    enum tw_event_kind kind = cursor->event.kind;
    uint32_t path = cursor->command_path;
    if (kind != TW_EVENT_ENTER &&
        !may_go(engine, cursor, kind == TW_EVENT_EXIT ? at_s : just_after(at_s)))
        return false;
    cursor->command_path = kind == TW_EVENT_ENTER ? cursor->event.path : 0;
    if (kind == TW_EVENT_EXIT) {
        tw_cursor_work(engine, cursor, at_s);
        tw_end_command(engine, cursor);
        return change_call(engine, cursor, at_s);
    }
    if (kind == TW_EVENT_ENTER || !path || path >= cursor->path_count ||
        cursor->paths[path].node == TW_NONE)
        return true;
    tw_begin_command(engine, cursor, cursor->paths[path].node, at_s);
    cursor->event = (struct tw_event){TW_EVENT_ENTER, cursor->event.ticks, .path = path};
    return change_call(engine, cursor, at_s);
}

/* Its time in the gap is nobody's work. */
static void skip_gap(const struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    const struct tw_observer *observer = &engine->pass->observer;
    const struct tw_tracks *tracks = engine->model->tracks;
    const struct tw_track *track = &tracks->tracks[cursor->thread];
    uint64_t end = track->end ? track->end : tracks->recordings[cursor->process].end;
    struct tw_interval gap = {
        cursor->thread, TW_NONE,
        fmax(fmax(at_s, cursor->now_s), tw_clock_seconds(&cursor->clock, track->start)),
        tw_clock_seconds(&cursor->clock, cursor->event.until < end ? cursor->event.until : end)};
    if (!(gap.end_s > gap.begin_s))
        return;
    if (observer->gap)
        observer->gap(observer->context, &gap);
    cursor->now_s = gap.end_s;
    cursor->is_fresh = false;
}

static bool take_event(struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_observer *observer = &engine->pass->observer;
    const struct tw_event *event = &cursor->event;
    double at_s = tw_clock_seconds(&cursor->clock, event->ticks);
    switch (event->kind) {
    case TW_EVENT_ENTER:
    case TW_EVENT_EXIT:
        return (cursor->is_queue ? change_command : change_call)(engine, cursor, at_s);
    case TW_EVENT_RESUME:
        return change_call(engine, cursor, at_s);
    case TW_EVENT_COMMAND:
        return !cursor->is_queue || change_command(engine, cursor, at_s);
    case TW_EVENT_GAP:
        skip_gap(engine, cursor, at_s);
        return true;
    case TW_EVENT_VALUE:
        if (observer->value)
            observer->value(observer->context, cursor->thread, event->label, event->value,
                            fmax(at_s, cursor->now_s));
        return true;
    case TW_EVENT_SEND:
    case TW_EVENT_RECEIVED:
    case TW_EVENT_SENT:
    case TW_EVENT_PROBED:
    case TW_EVENT_WITHDRAWN:
        return !event->message.communicator || event->message.peer < 0 ||
               synchronise(engine, cursor, at_s);
    case TW_EVENT_POLLING:
        if (event->marked)
            tw_cursor_end_polling(engine, cursor, tw_clock_seconds(&cursor->clock, event->marked));
        else
            tw_cursor_mark_polling(engine, cursor, at_s);
        return true;
    case TW_EVENT_BLAMED:
        if (engine->thread_waits)
            tw_note_blame(engine, cursor, at_s);
        return true;
    case TW_EVENT_WOKEN:
        return engine->roles[cursor->top->node] == TW_WORKS ? wake_at_once(engine, cursor, at_s)
                                                            : synchronise(engine, cursor, at_s);
    case TW_EVENT_COLLECTIVE:
    case TW_EVENT_COLLECTED:
    case TW_EVENT_RELEASE:
    case TW_EVENT_LAUNCH:
        return synchronise(engine, cursor, at_s);
    default:
        return true;
    }
}

/* Calls that are open when a whole timeline ends went on for as long as the thread did. A thread
 * that the process's exit cut off, or that was left waiting, was not holding the run up. Nor was an
 * idle queue. */
static bool finish(struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_track *track = &engine->model->tracks->tracks[cursor->thread];
    const struct tw_recording *recording = &engine->model->tracks->recordings[cursor->process];
    bool is_whole = !cursor->events->broken && !track->cut && !recording->header.timeline_end &&
                    !recording->windowed && !tw_is_paused(recording->header.pauses) &&
                    !recording->header.losses[TW_TIMELINE_BEHIND];
    double end_s = tw_clock_seconds(&cursor->clock, track->end ? track->end : recording->end);
    if (engine->pass->is_epoch) {
        is_whole |= cursor->has_event;
        end_s = fmin(end_s, engine->pass->to_s);
    }
    bool was_cut_off = cursor->is_queue ? cursor->top->node == TW_ROOT
                                        : recording->header.flags & TW_SEALED && !track->end &&
                                              engine->model->threads[cursor->thread].number != 0;
    if (!may_go(engine, cursor, cursor->now_s))
        return false;
    if (engine->roles[cursor->top->node] != TW_WORKS)
        reach_end(engine, cursor, !was_cut_off);
    if (is_whole)
        tw_cursor_work(engine, cursor, end_s);
    reach_end(engine, cursor, !was_cut_off);
    if (engine->pass->is_epoch)
        count_own_time(cursor);
    tw_synchronise_end(engine, cursor);
    engine->pass->broken |= cursor->events->broken && !recording->running;
    while (arrlen(cursor->stack) > 0)
        pop(engine, cursor);
    tw_path_log_drop(&engine->path_log, cursor->chain);
    cursor->chain = 0;
    return true;
}

static bool is_past_epoch(const struct tw_engine *engine, const struct tw_cursor *cursor)
{
    return engine->pass->is_epoch &&
           tw_clock_seconds(&cursor->clock, cursor->event.ticks) >= engine->pass->to_s;
}

/* Other events are taken to happen where the cursor stands, so they belong with the one before. */
static bool may_move_time(const struct tw_event *event)
{
    return tw_changes_call(event) || event->kind == TW_EVENT_RELEASE ||
           event->kind == TW_EVENT_WOKEN || event->kind == TW_EVENT_POLLING;
}

/* Each thread is cut just before the first such event from the cut's time on. So a call or a wait
 * counts, whole, in the slice in which it ends. */
static bool is_past_slice(struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_time_slice *slice = &engine->pass->slice;
    if (!slice->count || !may_move_time(&cursor->event))
        return false;
    double at_s = tw_clock_seconds(&cursor->clock, cursor->event.ticks);
    if (cursor->in_lead && at_s >= slice->from_s)
        tw_cursor_leave_lead(engine, cursor);
    return at_s >= slice->to_s;
}

/* Its thread goes on in the next slice, so others may still send to it. */
static bool stop_at_cut(struct tw_engine *engine, struct tw_cursor *cursor)
{
    if (!may_go(engine, cursor, cursor->now_s))
        return false;
    engine->pass->broken |= cursor->events->broken;
    tw_cursor_export(engine, cursor);
    reach_end(engine, cursor, false);
    return true;
}

void tw_cursor_take_turn(struct tw_engine *engine, struct tw_cursor *cursor)
{
    bool is_cut = false;
    for (; cursor->has_event && !is_past_epoch(engine, cursor) &&
           !(is_cut = is_past_slice(engine, cursor));
         cursor->has_event = tw_cursor_next(cursor))
        if (!engine->unfinished || !take_event(engine, cursor))
            return;
    if (is_cut ? stop_at_cut(engine, cursor) : finish(engine, cursor))
        tw_schedule_remove_first(engine);
}

void tw_cursor_follow_call(const struct tw_engine *engine, struct tw_cursor *cursor)
{
    if (cursor->event.kind == TW_EVENT_EXIT)
        pop(engine, cursor);
    else
        push(engine, cursor, cursor->event.path);
}
