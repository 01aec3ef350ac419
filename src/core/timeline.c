#include "core/timeline.h"

#include "arch/floats.h"
#include "common/limits.h"
#include "core/clock.h"
#include "core/process.h"
#include "core/stack.h"
#include "output/file.h"

void tw_timeline_set_allowance(void)
{
    const struct tw_settings *settings = &tw_process.settings;
    int32_t ranks = tw_header->ranks < TW_WIDEST_JOB ? tw_header->ranks : TW_WIDEST_JOB;
    uint64_t share = ranks > 0 ? TW_JOB_TIMELINE_BYTES / (uint64_t)ranks : UINT64_MAX;
    tw_event_space_set_allowance(
        settings->has_max_size || settings->max_size < share ? settings->max_size : share);
}

uint64_t tw_timeline_now_ns(void)
{
    return tw_header->start_unix_ns + (tw_clock_ns(CLOCK_MONOTONIC) - tw_header->start.ns);
}

static uint64_t ns_ago(uint64_t then, uint64_t now)
{
    TW_HOLD_FLOATS();
    volatile uint64_t ns = (uint64_t)((double)tw_ticks_between(then, now) / tw_ticks_per_ns());
    return ns;
}

uint64_t tw_timeline_ns_at(uint64_t then)
{
    return tw_timeline_now_ns() - ns_ago(then, tw_ticks());
}

bool tw_timeline_make_room(struct tw_thread *thread, const struct tw_frame *top, uint64_t now)
{
    if (tw_events_have_room(&thread->events))
        return true;
    uint64_t signals = tw_signals_block();
    /* A device's commands are written some time after they ran. */
    uint64_t now_ns = tw_is_lane(thread->number) ? tw_timeline_ns_at(now) : tw_timeline_now_ns();
    struct tw_events_head *head =
        tw_events_next_chunk(&thread->events, now, now_ns, (uint32_t)(top - thread->frames));
    for (uint32_t i = 0; head && i < head->listed; i++)
        head->paths[i] = thread->frames[i + 1].path->stored.row.id;
    if (!head)
        thread->record->timeline_end = now;
    tw_signals_restore(signals);
    return head;
}

bool tw_timeline_make_sample_room(struct tw_events *samples, uint64_t now)
{
    if (tw_events_have_room(samples))
        return true;
    uint64_t signals = tw_signals_block();
    bool has_room = tw_events_next_chunk(samples, now, tw_timeline_now_ns(), 0);
    tw_signals_restore(signals);
    return has_room;
}

void tw_timeline_keep(uint64_t from, uint64_t to)
{
    uint64_t now = tw_ticks(), now_ns = tw_timeline_now_ns(), signals = tw_signals_block();
    tw_event_space_keep(now_ns - ns_ago(from, now), now_ns - ns_ago(to, now));
    tw_signals_restore(signals);
}
