#include "output/events.h"

#include "output/file.h"
#include "output/mirror.h"

/* Chunks grow, so that a quiet thread takes little of the file and a busy one few system calls. */
enum {
    FIRST_CHUNK = 256,
    LARGEST_CHUNK = 256 * 1024,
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

/* Writing a full chunk out and using it again costs a fraction of mapping fresh pages. A kill at
 * any moment leaves its events in the file at least once. Returns it unpublished, or NULL. */
static struct tw_chunk *reuse_chunk(struct tw_events *events)
{
    struct tw_chunk *chunk = events->chunk;
    if (!tw_chunk_save_optional(chunk)) {
        tw_events_destroy(events);
        return NULL;
    }
    tw_chunk_publish(chunk, TW_CHUNK_UNFINISHED);
    /* A reader of the live file must find the place changed before any event is. */
    TW_STORE(chunk->detail, events->chunks);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    memset(chunk + 1, 0, chunk->size - sizeof *chunk);
    return chunk;
}

static struct tw_chunk *empty_chunk(struct tw_events *events, size_t size)
{
    /* A mirror's copy of a chunk that is being reused could be half of each use. */
    if (size == LARGEST_CHUNK && events->chunk && events->chunk->size == size &&
        !tw_mirror_is_active())
        return reuse_chunk(events);
    tw_events_destroy(events);
    return size ? tw_chunk_new_optional(size) : NULL;
}

static void next_chunk(struct tw_events *events, uint64_t now)
{
    size_t wanted = events->chunk ? (size_t)events->chunk->size * CHUNK_GROWTH : FIRST_CHUNK;
    size_t size = take_allowance(wanted < LARGEST_CHUNK ? wanted : LARGEST_CHUNK);
    struct tw_chunk *chunk = empty_chunk(events, size);
    if (!chunk) {
        uint64_t never = 0;
        TW_CAS(tw_header->timeline_end, never, now);
        tw_file_count_loss(size ? TW_TIMELINE_NO_SPACE : TW_TIMELINE_FULL, 1);
        events->state = events->unpaused_state = TW_EVENTS_FULL;
        return;
    }
    chunk->thread = events->thread;
    chunk->detail = events->chunks++;
    tw_chunk_publish(chunk, events->kind);
    events->chunk = chunk;
    /* If the thread is cancelled before its long event, no short one may begin the chunk. */
    events->last = now - (1ULL << 32);
    events->cursor = (uint32_t *)(chunk + 1);
    events->limit = (uint32_t *)((char *)chunk + size) - LONGEST_EVENT;
}

bool tw_events_put(struct tw_events *events, enum tw_event_kind kind, uint64_t now,
                   const uint32_t *payload, size_t words)
{
    if (!tw_events_have_room(events)) {
        uint64_t signals = tw_signals_block();
        next_chunk(events, now);
        tw_signals_restore(signals);
    }
    if (!tw_events_have_room(events))
        return false;
    events->cursor[1] = (uint32_t)now;
    events->cursor[2] = (uint32_t)(now >> 32);
    for (size_t i = 0; i < words; i++)
        events->cursor[TW_LONG_EVENT_WORDS + i] = payload[i];
    tw_events_commit(events, TW_FORM_LONG | kind << 2 | (uint32_t)words << 8,
                     TW_LONG_EVENT_WORDS + words, now);
    return true;
}
