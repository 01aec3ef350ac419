#include "wrap/mpi/polls.h"

enum {
    SLACK = 4096, /* ticks by which a loop's time outside its polls may exceed that inside */
    SHORTEST_SLEEP = 1 << 16, /* ticks: after less, it is not worth a system call to find out */
    SLEEP_CPU_NS = 200 * 1000,
    LONGEST_TIMED_SLEEP_NS = 5 * 1000 * 1000, /* a longer timed call has some other purpose */
};

/* Takes the open call's entry off the timeline, if that is the only event since. */
static bool erase_entry(const struct tw_polls *polls, struct tw_events *events)
{
    uint32_t *entry = polls->before.cursor;
    if (events->state != TW_EVENTS_ON || events->chunks != polls->before.chunks ||
        events->cursor != polls->after || !entry)
        return false;
    /* More than one event: frames that a jump had left were closed as well. */
    static const int words[] = {
        [TW_FORM_LONG] = TW_LONG_EVENT_WORDS + 1, [TW_FORM_ENTER] = 1, [TW_FORM_WIDE_ENTER] = 2};
    if (entry == events->cursor || entry + words[*entry & 3] != events->cursor)
        return false;
    for (uint32_t *word = entry; word < events->cursor; word++)
        TW_STORE(*word, 0);
    events->extra_words -= (uint32_t)(events->cursor - entry) - 1;
    events->cursor = entry;
    events->last = polls->before.last;
    return true;
}

static struct tw_poll_clocks read_clocks(void)
{
    return (struct tw_poll_clocks){tw_ticks(), tw_clock_ns(CLOCK_MONOTONIC),
                                   tw_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
}

/* Judges a long gap between two polls by the CPU time: being descheduled is like sleeping. Returns
 * false at the second in a row that was work, since one alone may have been a signal's handler. */
static bool follow_long_gap(struct tw_polls *polls, uint64_t gap)
{
    struct tw_poll_clocks before = polls->clocks, now = polls->clocks = read_clocks();
    uint64_t wall_ns = now.wall_ns - before.wall_ns, cpu_ns = now.cpu_ns - before.cpu_ns;
    bool had_worked = polls->has_worked;
    polls->has_worked = cpu_ns >= SLEEP_CPU_NS;
    if (polls->has_worked)
        return !had_worked;
    if (2 * cpu_ns < wall_ns &&
        (polls->quiet_since || polls->marked || wall_ns < LONGEST_TIMED_SLEEP_NS)) {
        polls->inside += gap;
        polls->has_slept = true;
    }
    return true;
}

static bool continues_loop(struct tw_polls *polls, uint64_t entered)
{
    uint64_t gap = entered - polls->left;
    if (!polls->since || (gap > SHORTEST_SLEEP && !follow_long_gap(polls, gap)))
        return false;
    if (gap <= SLACK && gap <= 4 * polls->took) { /* mostly the wrapper's own time */
        polls->inside += gap;
        polls->has_worked = false;
    }
    return entered - polls->since <= 2 * polls->inside + SLACK;
}

static void put_polling(struct tw_thread *thread, uint64_t now, uint64_t marked)
{
    tw_stack_event(thread, TW_EVENT_POLLING, now,
                   (uint32_t[]){(uint32_t)marked, (uint32_t)(marked >> 32)}, 2);
}

void tw_polls_missed(struct tw_polls *polls, struct tw_thread *thread, uint64_t entered)
{
    uint64_t now = tw_thread_now(thread);
    bool erased = now < thread->events.edge && erase_entry(polls, &thread->events);
    if (erased)
        thread->events.state = TW_EVENTS_OFF;
    tw_stack_remove(thread, thread->top, now);
    if (erased)
        thread->events.state = TW_EVENTS_ON;
    if (thread->events.state != TW_EVENTS_ON)
        return;
    if (!continues_loop(polls, entered)) {
        if (polls->has_slept && !polls->since)
            polls->clocks = read_clocks();
        polls->since = entered;
        polls->inside = polls->quiet_since = polls->marked = 0;
    } else if (!polls->quiet_since && !polls->marked) {
        put_polling(thread, polls->marked = now, 0);
    } else if (erased && !polls->marked && now - polls->since > SHORTEST_SLEEP) {
        /* An event may yet come between, as when a chunk ends. The mark itself does not count. */
        put_polling(thread, polls->marked = polls->quiet_since, 0);
        polls->before.cursor = thread->events.cursor;
        polls->before.chunks = thread->events.chunks;
    }
    if (now - polls->since > SHORTEST_SLEEP && now > polls->clocks.ticks + SHORTEST_SLEEP)
        polls->clocks = read_clocks(); /* so that the next gap is judged alone */
    if (!polls->quiet_since)
        polls->quiet_since = entered;
    polls->took = now - entered;
    polls->inside += polls->took;
    polls->left = now;
    polls->missed = true;
}

void tw_polls_hit(struct tw_polls *polls, struct tw_thread *thread, uint64_t entered)
{
    if (!continues_loop(polls, entered))
        return;
    if (polls->quiet_since && erase_entry(polls, &thread->events))
        tw_stack_event(thread, TW_EVENT_ENTER, polls->quiet_since,
                       &thread->top->path->stored.row.id, 1);
    if (polls->marked)
        put_polling(thread, entered, polls->marked);
    polls->since = 0;
}
