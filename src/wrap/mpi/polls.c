#include "wrap/mpi/polls.h"

/* The ticks by which a loop's time outside its polls may exceed that inside. */
enum {
    SLACK = 4096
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

static bool continues_loop(const struct tw_polls *polls, uint64_t entered)
{
    return polls->since && entered - polls->since <= 2 * polls->inside + SLACK;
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
    if (!continues_loop(polls, entered)) {
        polls->since = entered;
        polls->inside = 0;
    }
    polls->inside += now - entered;
}

void tw_polls_hit(struct tw_polls *polls, struct tw_thread *thread, uint64_t entered)
{
    if (continues_loop(polls, entered) && erase_entry(polls, &thread->events))
        tw_stack_event(thread, TW_EVENT_ENTER, polls->since, &thread->top->path->stored.row.id, 1);
    polls->since = 0;
}
