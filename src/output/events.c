#include "output/events.h"

#include "output/file.h"

/* Chunks grow, so that a quiet thread takes little of the file and a busy one few system calls. */
enum {
    FIRST_CHUNK = 256,
    LARGEST_CHUNK = 1024 * 1024,
    CHUNK_GROWTH = 4,
    LONGEST_EVENT = TW_LONG_EVENT_WORDS + TW_EVENT_MAX_PAYLOAD,
};

static uint64_t allowance;

void tw_events_set_allowance(uint64_t bytes)
{
    TW_STORE(allowance, bytes);
}

void tw_events_init(struct tw_events *events, enum tw_chunk_kind kind, uint32_t thread, bool on)
{
    *events = (struct tw_events){.kind = kind, .thread = thread};
    events->state = events->unpaused_state = on ? TW_EVENTS_ON : TW_EVENTS_OFF;
}

void tw_events_pause(struct tw_events *events, bool paused)
{
    events->state = paused ? TW_EVENTS_OFF : events->unpaused_state;
}

void tw_events_destroy(struct tw_events *events)
{
    if (events->chunk)
        tw_chunk_finish(events->chunk);
    events->chunk = NULL;
    events->cursor = events->limit = NULL;
}

/* Returns `wanted`, or the largest smaller size that is left, or 0. */
static size_t take_allowance(size_t wanted)
{
    uint64_t left = TW_LOAD(allowance);
    size_t size;
    do {
        for (size = wanted; size > left;)
            size /= CHUNK_GROWTH;
    } while (size >= FIRST_CHUNK && !TW_CAS(allowance, left, left - size));
    return size >= FIRST_CHUNK ? size : 0;
}

static void next_chunk(struct tw_events *events)
{
    size_t wanted = events->chunk ? (size_t)events->chunk->size * CHUNK_GROWTH : FIRST_CHUNK;
    size_t size = take_allowance(wanted < LARGEST_CHUNK ? wanted : LARGEST_CHUNK);
    tw_events_destroy(events);
    struct tw_chunk *chunk = size ? tw_chunk_new_optional(size) : NULL;
    if (!chunk) {
        tw_file_count_loss(size ? TW_TIMELINE_NO_SPACE : TW_TIMELINE_FULL, 1);
        events->state = events->unpaused_state = TW_EVENTS_FULL;
        return;
    }
    chunk->thread = events->thread;
    chunk->detail = events->chunks++;
    tw_chunk_publish(chunk, events->kind);
    events->chunk = chunk;
    events->cursor = (uint32_t *)(chunk + 1);
    events->limit = (uint32_t *)((char *)chunk + size) - LONGEST_EVENT;
}

bool tw_events_put(struct tw_events *events, enum tw_event_kind kind, uint64_t now,
                   const uint32_t *payload, size_t words)
{
    if (!tw_events_have_room(events)) {
        uint64_t signals = tw_signals_block();
        next_chunk(events);
        tw_signals_restore(signals);
    }
    if (!events->chunk)
        return false;
    events->cursor[1] = (uint32_t)now;
    events->cursor[2] = (uint32_t)(now >> 32);
    for (size_t i = 0; i < words; i++)
        events->cursor[TW_LONG_EVENT_WORDS + i] = payload[i];
    tw_events_commit(events, TW_FORM_LONG | kind << 2 | (uint32_t)words << 8,
                     TW_LONG_EVENT_WORDS + words, now);
    return true;
}
