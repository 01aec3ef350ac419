/* Walks one thread through its events, until it has to let another go first. */
#include <math.h>

#include "replay/engine.h"

static bool is_broken(const struct tw_walker *walker)
{
    return walker->events ? walker->events->broken : walker->feed.broken;
}

/* Whether nobody has anything to do before `at_s`. If somebody has, the walker is put back. */
static bool may_go(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    if (engine->schedule[0].walker == walker && at_s <= engine->schedule[0].at_s)
        return true;
    tw_schedule_move(engine, walker, at_s);
    return engine->schedule[0].walker == walker;
}

/* A coarse clock can give a wake-up the time of its release. */
static double just_after(double at_s)
{
    return at_s + fabs(at_s) * 0x1p-50;
}

static void push(const struct tw_engine *engine, struct tw_walker *walker, uint32_t id)
{
    const struct tw_observer *observer = &engine->pass->observer;
    arrput(walker->stack, walker->top);
    if (id < walker->path_count && walker->paths[id].node != TW_NONE)
        walker->top = &walker->paths[id];
    if (observer->enter && walker->top != arrlast(walker->stack) && walker->top->node != TW_ROOT)
        observer->enter(observer->context, walker->thread, walker->top->node, walker->now_s);
}

static void pop(const struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_observer *observer = &engine->pass->observer;
    if (arrlen(walker->stack) == 0)
        return;
    if (observer->exit && walker->top != arrlast(walker->stack) && walker->top->node != TW_ROOT)
        observer->exit(observer->context, walker->thread, walker->top->node, walker->now_s);
    walker->top = arrpop(walker->stack);
}

/* The walker's part in the range is over. The run's last thread has the critical path. Another
 * thread that nobody joins would not have kept its process alive, so it bounds no prediction. */
static void reach_end(struct tw_engine *engine, struct tw_walker *walker, bool may_be_last)
{
    if (walker->has_ended)
        return;
    walker->has_ended = true;
    engine->unfinished--;
    if (!may_be_last)
        return;
    struct tw_stamp stamp = tw_walker_stamp(engine, walker);
    stamp.at_s = fmin(stamp.at_s, engine->pass->to_s);
    if (engine->model->threads[walker->thread].number == 0)
        engine->pass->predicted_s = fmax(engine->pass->predicted_s, stamp.predicted_s);
    if (!engine->last.is_set || stamp.at_s > engine->last.at_s ||
        (stamp.at_s == engine->last.at_s && stamp.thread < engine->last.thread))
        tw_stamp_copy(engine, &engine->last, &stamp);
    tw_stamp_clear(engine, &stamp);
}

static bool settle_in_turn(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    bool patient = !walker->blocked; /* else nothing has woken it, and its time is up */
    walker->blocked = false;
    if (patient && !may_go(engine, walker, just_after(at_s)))
        return false;
    if (tw_settle(engine, walker, at_s, patient))
        return true;
    walker->blocked = true;
    tw_schedule_move(engine, walker, at_s + engine->patience_s);
    return false;
}

/* Each of the next three returns false if the event has to wait for another turn. */
static bool change_call(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    const struct tw_event *event = &walker->event;
    bool enters = event->kind != TW_EVENT_EXIT;
    int node =
        enters && event->path < walker->path_count ? walker->paths[event->path].node : TW_NONE;
    bool posts = node != TW_NONE && engine->roles[node] == TW_POSTS;
    bool in_unknown_wait = engine->roles[walker->top->node] == TW_WAITS;
    if (arrlen(walker->pending) > 0 || engine->roles[walker->top->node] >= TW_PROBES) {
        if (!settle_in_turn(engine, walker, at_s))
            return false;
        in_unknown_wait = false;
    }
    if (posts && !may_go(engine, walker, at_s))
        return false;
    tw_walker_work(engine, walker, at_s);
    if (walker->now_s >= engine->pass->to_s)
        reach_end(engine, walker, !in_unknown_wait || !engine->last.is_set);
    walker->is_fresh &= node == TW_ROOT;
    if (enters)
        push(engine, walker, event->path);
    else
        pop(engine, walker);
    if (posts)
        tw_meet_post(engine, walker);
    return true;
}

/* Outside a call that waits, this is the start of a thread, or of its share of some work. */
static bool wake_at_once(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    if (!may_go(engine, walker, just_after(at_s)))
        return false;
    tw_meet(engine, walker, &walker->event);
    tw_settle(engine, walker, at_s, false);
    walker->is_fresh = false;
    return true;
}

/* What an MPI call begins, it is taken to begin on entry. */
static bool meet_others(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    const struct tw_event *event = &walker->event;
    bool is_release = event->kind == TW_EVENT_RELEASE;
    bool is_seen_by_others = is_release || event->kind == TW_EVENT_SEND ||
                             event->kind == TW_EVENT_RECEIVED || event->kind == TW_EVENT_COLLECTIVE;
    if (is_seen_by_others && !may_go(engine, walker, is_release ? at_s : walker->now_s))
        return false;
    if (is_release) {
        if (arrlen(walker->pending) > 0 && arrlast(walker->pending).kind == TW_EVENT_WOKEN)
            tw_settle(engine, walker, at_s, false);
        tw_walker_work(engine, walker, at_s);
    }
    tw_meet(engine, walker, event);
    return true;
}

static bool take_event(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_observer *observer = &engine->pass->observer;
    const struct tw_event *event = &walker->event;
    double at_s = tw_clock_seconds(&walker->clock, event->ticks);
    switch (event->kind) {
    case TW_EVENT_ENTER:
    case TW_EVENT_RESUME:
    case TW_EVENT_EXIT:
        return change_call(engine, walker, at_s);
    case TW_EVENT_VALUE:
        if (observer->value)
            observer->value(observer->context, walker->thread, event->label, event->value,
                            fmax(at_s, walker->now_s));
        return true;
    case TW_EVENT_SEND:
    case TW_EVENT_RECEIVED:
    case TW_EVENT_SENT:
        return !event->message.communicator || event->message.peer < 0 ||
               meet_others(engine, walker, at_s);
    case TW_EVENT_WOKEN:
        return engine->roles[walker->top->node] == TW_WORKS ? wake_at_once(engine, walker, at_s)
                                                            : meet_others(engine, walker, at_s);
    case TW_EVENT_COLLECTIVE:
    case TW_EVENT_COLLECTED:
    case TW_EVENT_RELEASE:
        return meet_others(engine, walker, at_s);
    default:
        return true;
    }
}

/* Calls that are open when a whole timeline ends went on for as long as the thread did. A thread
 * that the process's exit cut off, or that was left waiting, was not holding the run up. */
static bool finish(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_track *track = &engine->model->tracks->tracks[walker->thread];
    const struct tw_recording *recording = &engine->model->tracks->recordings[walker->process];
    bool is_whole = !is_broken(walker) && !track->cut && !recording->header.timeline_end &&
                    !recording->windowed && !tw_is_paused(recording->header.pauses);
    double end_s = tw_clock_seconds(&walker->clock, track->end ? track->end : recording->end);
    bool was_cut_off = recording->header.flags & TW_SEALED && !track->end &&
                       engine->model->threads[walker->thread].number != 0;
    if (!may_go(engine, walker, walker->now_s))
        return false;
    if (engine->roles[walker->top->node] != TW_WORKS)
        reach_end(engine, walker, !was_cut_off);
    if (is_whole)
        tw_walker_work(engine, walker, end_s);
    reach_end(engine, walker, !was_cut_off);
    tw_meet_end(engine, walker);
    engine->pass->broken |= is_broken(walker) && !recording->running;
    while (arrlen(walker->stack) > 0)
        pop(engine, walker);
    tw_ledger_drop(&engine->ledger, walker->chain);
    walker->chain = 0;
    return true;
}

void tw_walker_take_turn(struct tw_engine *engine, struct tw_walker *walker)
{
    for (; walker->has_event; walker->has_event = tw_walker_next(walker))
        if (!engine->unfinished || !take_event(engine, walker))
            return;
    if (finish(engine, walker))
        tw_schedule_remove_first(engine);
}
