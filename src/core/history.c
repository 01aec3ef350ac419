#include "core/history.h"

#include "core/clock.h"
#include "output/file.h"

/* A busy thread takes the slow path once a beat, which is a power of two of ticks. */
enum {
    LONGEST_BEAT_NS = 360 * 1000,
    BEATS_BEFORE_FIRST = 3, /* so that a brief thread pays nothing */
};

void (*tw_at_beat)(struct tw_thread *thread);

static struct tw_beat beat;
static uint64_t ticks_per_ms;

static void set_beat(void)
{
    struct tw_clock_pair start = tw_header->start, now = tw_clock_pair();
    uint64_t ticks = tw_ticks_between(start.ticks, now.ticks);
    ticks_per_ms = ticks * 1000000 / (tw_ticks_between(start.ns, now.ns) + 1);
    beat.shift = 63 - (unsigned)__builtin_clzll(ticks_per_ms * LONGEST_BEAT_NS / 1000000 | 256);
    beat.threads = 0;
    tw_series_reset();
    tw_steps_reset();
}

static void wait_for_beat(struct tw_thread *thread, uint64_t now, unsigned beats)
{
    thread->next_beat = ((now >> beat.shift) + beats) << beat.shift;
    tw_thread_update_deadline(thread);
}

void tw_history_begin(struct tw_thread *thread)
{
    if (thread->number == 0)
        set_beat();
    TW_ADD(beat.threads, 1);
    thread->requests_seen = tw_excerpts_requests();
    wait_for_beat(thread, thread->record->start, BEATS_BEFORE_FIRST);
}

void tw_history_end(struct tw_thread *thread)
{
    if (thread->has_history)
        tw_excerpts_advance(thread, &thread->history->excerpts, &beat, thread->record->last);
    TW_ADD(beat.threads, -1);
}

static bool prepare(struct tw_thread *thread)
{
    if (!thread->history && !(thread->history = tw_map(sizeof *thread->history)))
        return false;
    tw_series_begin(thread, &thread->history->series, &beat);
    tw_steps_begin(&thread->history->steps);
    tw_excerpts_begin(thread, &thread->history->excerpts);
    TW_BARRIER();
    return thread->has_history = true;
}

uint64_t tw_history_advance(struct tw_thread *thread, uint64_t now)
{
    wait_for_beat(thread, now, 1);
    if (!thread->has_history && !prepare(thread))
        return 0;
    struct tw_history *history = thread->history;
    tw_excerpts_advance(thread, &history->excerpts, &beat, now);
    tw_steps_review(thread, &history->steps, &beat, now);
    if (now >= history->series.edge)
        tw_series_take_snapshot(thread, &history->series, &beat, now);
    if (tw_at_beat)
        tw_at_beat(thread);
    /* Anything longer was time without a CPU, which the program would have lost in any case. */
    uint64_t took = tw_ticks_between(now, tw_ticks()), most = 1ULL << (beat.shift - 1);
    return thread->paused ? 0 : took < most ? took : most;
}

void tw_history_cut_call(const struct tw_thread *thread, struct tw_path *path, uint64_t ticks)
{
    path->stored.cut_ticks += thread->paused ? 0 : ticks;
    path->stored.notable_ticks[0] = path->stored.notable_ticks[1] = 0;
}

void tw_history_end_call(struct tw_thread *thread, struct tw_path *path, uint64_t ticks,
                         uint64_t now)
{
    struct tw_path_row *row = &path->stored;
    uint64_t calls = row->totals[0].calls + row->totals[1].calls;
    struct tw_timed_call call = {.ticks = path->stored.cut_ticks + (thread->paused ? 0 : ticks),
                                 .number = calls ? calls - 1 : 0,
                                 .end = now};
    path->stored.cut_ticks = 0;
    if (call.ticks > row->longest_ticks) {
        row->longest_number = call.number;
        row->longest_end = now;
        row->longest_ticks = call.ticks;
    }
    path->stored.notable_ticks[0] = row->longest_ticks + 1;
    path->stored.notable_ticks[1] = UINT64_MAX;
    if (path->stored.watch && call.ticks && tw_steps_add_call(path, &beat, call))
        tw_excerpts_advance(thread, &thread->history->excerpts, &beat, now);
}

static uint64_t time_before(uint64_t now, uint64_t ns)
{
    return tw_ticks_between(ns / 1000 * ticks_per_ms / 1000, now);
}

void tw_history_add_sample(struct tw_thread *thread, uint32_t row, uint64_t runnable_ns,
                           uint64_t cpu_ns, uint64_t now)
{
    if (!thread->has_history)
        return;
    struct tw_excerpts_state *excerpts = &thread->history->excerpts;
    tw_excerpts_add_sample(excerpts, &beat, 0, time_before(now, runnable_ns));
    tw_excerpts_add_sample(excerpts, &beat, row | TW_POINT_HAS_NO_CPU, time_before(now, cpu_ns));
    tw_excerpts_add_sample(excerpts, &beat, row, now);
}
