#include "core/window.h"

#include "arch/floats.h"
#include "core/process.h"
#include "core/stack.h"
#include "core/timeline.h"
#include "output/file.h"

enum phase {
    UNSEEN,
    BEFORE,
    INSIDE,
    AFTER
};

static bool has_window(void)
{
    return tw_process.settings.window_end_ns != UINT64_MAX;
}

bool tw_window_is_open(void)
{
    if (!has_window())
        return true;
    uint64_t elapsed = tw_clock_ns(CLOCK_MONOTONIC) - tw_header->start.ns;
    return elapsed >= tw_process.settings.window_start_ns &&
           elapsed < tw_process.settings.window_end_ns;
}

/* Returns whether the moment, in ns from the start, is at or before `now`, and its time in `edge`.
 * If not, `edge` is when to ask again: the counter's rate is known only as well as the time so far
 * allows. */
static bool has_passed(uint64_t moment, uint64_t now, uint64_t *edge)
{
    TW_HOLD_FLOATS();
    struct tw_clock_pair start = tw_header->start, present = tw_clock_pair();
    uint64_t elapsed = tw_ticks_between(start.ns, present.ns) + 1;
    double rate = (double)tw_ticks_between(start.ticks, present.ticks) / (double)elapsed;
    uint64_t next = moment < 2 * elapsed ? moment : 2 * elapsed;
    *edge = start.ticks + (uint64_t)((double)next * rate);
    return next == moment && *edge <= now;
}

static void cross(struct tw_thread *thread, const struct tw_frame *top, uint64_t at, bool opening)
{
    struct tw_events *events = &thread->events;
    at = at > events->last ? at : events->last;
    at = at > thread->record->start ? at : thread->record->start;
    if (opening)
        events->unpaused_state = TW_EVENTS_ON;
    tw_events_pause(events, thread->paused);
    for (ptrdiff_t i = 0; i < top - thread->frames && events->state == TW_EVENTS_ON; i++)
        if (tw_timeline_make_room(thread, opening ? thread->frames + i : top - i, at))
            tw_events_put(events, opening ? TW_EVENT_RESUME : TW_EVENT_EXIT, at,
                          &thread->frames[i + 1].path->stored.row.id, opening);
    if (!opening)
        events->state = events->unpaused_state = TW_EVENTS_OFF;
}

void tw_window_follow(struct tw_thread *thread, enum tw_event_kind kind, uint64_t now)
{
    const struct tw_settings *settings = &tw_process.settings;
    struct tw_events *events = &thread->events;
    if (events->phase == UNSEEN) {
        events->phase = has_window() && events->unpaused_state == TW_EVENTS_ON ? BEFORE : AFTER;
        if (events->phase == BEFORE)
            events->state = events->unpaused_state = TW_EVENTS_OFF;
    }
    while (events->phase != AFTER) {
        bool opening = events->phase == BEFORE;
        if (!has_passed(opening ? settings->window_start_ns : settings->window_end_ns, now,
                        &events->edge))
            return;
        events->phase++;
        cross(thread, tw_top_before(thread, kind), events->edge, opening);
    }
    events->edge = UINT64_MAX;
}
