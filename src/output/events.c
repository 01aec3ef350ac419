#include "output/events.h"

#include "common/limits.h"
#include "output/arena.h"
#include "output/file.h"

enum {
    LONGEST_EVENT = TW_LONG_EVENT_WORDS + TW_EVENT_MAX_PAYLOAD,
    LEAST_LATER_CHUNK = 1024, /* in less, the head would take too much */
};

void tw_events_init(struct tw_events *events, enum tw_chunk_kind kind, uint32_t thread, bool on,
                    uint64_t now_ns)
{
    *events = (struct tw_events){.kind = kind, .thread = thread, .begin_ns = now_ns};
    events->state = events->unpaused_state = on ? TW_EVENTS_ON : TW_EVENTS_OFF;
}

void tw_events_pause(struct tw_events *events, bool paused)
{
    events->state = paused ? TW_EVENTS_OFF : events->unpaused_state;
}

static struct tw_events_head *head_of(const struct tw_event_slot *slot)
{
    return (struct tw_events_head *)(slot->chunk + 1);
}

static void describe_chunk(const struct tw_events *events, uint64_t now_ns)
{
    struct tw_event_slot *slot = events->slot;
    const struct tw_events_head *head = head_of(slot);
    uint32_t count = (uint32_t)(events->cursor - head->paths) - head->listed - events->extra_words;
    slot->events = (int32_t)count > 0 ? count : 1;
    slot->age = (struct tw_chunk_age){events->begin_ns, now_ns,
                                      .has_samples = events->kind == TW_CHUNK_SAMPLE_EVENTS};
}

void tw_events_destroy(struct tw_events *events, uint64_t now_ns)
{
    if (events->slot) {
        describe_chunk(events, now_ns);
        tw_event_space_finish(events->slot);
    }
    events->slot = NULL;
    events->cursor = events->limit = NULL;
}

/* Chunks grow, so that a quiet thread takes little of the file and a busy one few system calls.
 * But they are kept or dropped whole, so none should last long or take much of the space. */
static size_t next_size(const struct tw_events *events, uint64_t now_ns, uint32_t depth)
{
    uint64_t allowance = tw_event_space_allowance();
    uint64_t lasted_ns = tw_ticks_between(events->begin_ns, now_ns);
    uint64_t wanted_ns = tw_thinning_chunk_ns(now_ns, allowance);
    size_t most = events->kind == TW_CHUNK_EVENTS ? TW_LARGEST_EVENTS : TW_ARENA_BLOCK_MAX;
    size_t size = TW_SMALLEST_EVENTS;
    if (events->slot) {
        size = events->slot->size;
        size = lasted_ns / 2 > wanted_ns   ? size / TW_EVENTS_GROWTH
               : lasted_ns < wanted_ns / 2 ? size * TW_EVENTS_GROWTH
                                           : size;
        while (size > most || size > allowance / 128 + TW_SMALLEST_EVENTS)
            size /= TW_EVENTS_GROWTH;
        size = size < LEAST_LATER_CHUNK ? LEAST_LATER_CHUNK : size;
    }
    while (size < 4 * sizeof(uint32_t) * depth && size < 4 * sizeof(uint32_t) * TW_MAX_DEPTH)
        size *= TW_EVENTS_GROWTH;
    return size;
}

/* With nothing else to be had, a stream gives up its own last chunk. */
static struct tw_event_slot *replace_slot(struct tw_event_slot *full, size_t size, uint64_t now_ns)
{
    if (full && full->size == size && !full->age.has_samples && tw_event_space_save(full))
        return full;
    struct tw_event_slot *slot = tw_event_space_take(size, now_ns);
    if (full && slot)
        tw_event_space_finish(full);
    else if (full)
        tw_event_space_drop(full);
    return slot ? slot : full;
}

struct tw_events_head *tw_events_next_chunk(struct tw_events *events, uint64_t now, uint64_t now_ns,
                                            uint32_t depth)
{
    if (events->slot) {
        describe_chunk(events, now_ns);
        head_of(events->slot)->end = now;
    }
    events->slot = replace_slot(events->slot, next_size(events, now_ns, depth), now_ns);
    if (!events->slot) {
        tw_file_count_loss(TW_TIMELINE_FULL, 1);
        events->state = events->unpaused_state = TW_EVENTS_FULL;
        return NULL;
    }
    struct tw_chunk *chunk = events->slot->chunk;
    struct tw_events_head *head = head_of(events->slot);
    uint32_t most_listed = chunk->size / 4 / sizeof(uint32_t);
    *head = (struct tw_events_head){now, 0, depth, depth < most_listed ? depth : most_listed};
    chunk->thread = events->thread;
    chunk->detail = events->chunks;
    tw_chunk_publish(chunk, events->kind);
    events->begin_ns = events->chunks++ ? now_ns : events->begin_ns;
    /* If the thread is cancelled before its long event, no short one may begin the chunk. */
    events->last = now - (1ULL << 32);
    events->extra_words = 0;
    events->cursor = head->paths + head->listed;
    events->limit = (uint32_t *)((char *)chunk + chunk->size) - LONGEST_EVENT;
    return head;
}

void tw_events_put(struct tw_events *events, enum tw_event_kind kind, uint64_t now,
                   const uint32_t *payload, size_t words)
{
    for (size_t i = 0; i < words; i++)
        tw_events_payload(events)[i] = payload[i];
    tw_events_commit_long(events, kind, now, words);
}
