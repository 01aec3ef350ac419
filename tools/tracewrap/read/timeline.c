#include "read/timeline.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/containers.h"

_Static_assert(TW_LONG_EVENT_WORDS + UINT8_MAX <= TW_TIMELINE_BUFFER_WORDS, "any event must fit");

enum {
    DEEPEST_STACK = 1 << 20 /* that a chunk may claim to begin with */
};

struct tw_stored_events *tw_stream_between(const struct tw_stored_events *stream, uint64_t from,
                                           uint64_t to)
{
    struct tw_stored_events *part = NULL;
    TW_EACH (chunk, stream)
        if (chunk->begin <= to && (!chunk->end || chunk->end >= from))
            arrput(part, *chunk);
    if (part && part->place != stream->place)
        part->follows_gap = true;
    return part;
}

struct tw_stored_events *tw_stream_from(const struct tw_stored_events *stream, size_t first)
{
    struct tw_stored_events *part = TW_COPY(stream + first, arrlenu(stream) - first);
    part->follows_gap |= first > 0;
    return part;
}

void tw_timeline_open(struct tw_timeline *timeline, const struct tw_stored_process *process,
                      const struct tw_stored_events *stream)
{
    *timeline = (struct tw_timeline){
        .file = process->file, .path = process->path, .live = process->running, .chunks = stream};
}

/* A busy writer moves a full chunk's events elsewhere and starts it again. This asks the file
 * itself, since the stream's buffer may be stale. */
static bool was_reused(const struct tw_timeline *timeline, int fd)
{
    __atomic_thread_fence(__ATOMIC_ACQUIRE); /* after the events that this vouches for */
    const struct tw_stored_events *chunk = &timeline->chunks[timeline->next_chunk - 1];
    struct tw_chunk header;
    size_t before = sizeof header + (chunk->begin ? sizeof(struct tw_events_head) : 0) +
                    chunk->listed * sizeof(uint32_t);
    return pread(fd, &header, sizeof header, (off_t)(chunk->offset - before)) != sizeof header ||
           header.detail != chunk->place || header.kind != chunk->kind ||
           header.thread != chunk->thread;
}

/* Streams of one file take turns, which would defeat a FILE's buffer. One in memory has no other.
 */
static size_t read_on(const struct tw_timeline *timeline, void *words, size_t size)
{
    if (size == 0 || (timeline->file && fileno(timeline->file) < 0))
        return size ? tw_read_at(timeline->file, timeline->offset, words, size) : 0;
    if (!timeline->file && !timeline->path)
        return 0;
    int fd = timeline->file ? fileno(timeline->file)
                            : open(timeline->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    ssize_t got = pread(fd, words, size, (off_t)timeline->offset);
    if (got < 0 || (timeline->live && was_reused(timeline, fd)))
        got = 0;
    if (!timeline->file)
        close(fd);
    return (size_t)got;
}

/* The chunk's next `wanted` words, or NULL if it has fewer. */
static const uint32_t *peek(struct tw_timeline *timeline, size_t wanted)
{
    size_t kept = timeline->count - timeline->at;
    if (kept >= wanted)
        return timeline->words + timeline->at;
    memmove(timeline->words, timeline->words + timeline->at, kept * sizeof(uint32_t));
    size_t room = (TW_TIMELINE_BUFFER_WORDS - kept) * sizeof(uint32_t);
    size_t size = timeline->end - timeline->offset < room ? timeline->end - timeline->offset : room;
    size_t got = read_on(timeline, timeline->words + kept, size);
    timeline->cut |= got < size;
    timeline->offset += size;
    timeline->at = 0;
    timeline->count = kept + got / sizeof(uint32_t);
    return timeline->count >= wanted ? timeline->words : NULL;
}

static bool begin_gap(struct tw_timeline *timeline, uint64_t begin, uint64_t end)
{
    timeline->gap_begin = begin;
    timeline->gap_end = end;
    timeline->closing = timeline->depth;
    return true;
}

/* Past a chunk that is missing by accident, nothing is to be trusted. */
static bool open_next_chunk(struct tw_timeline *timeline)
{
    const struct tw_stored_events *last =
        timeline->next_chunk ? &timeline->chunks[timeline->next_chunk - 1] : NULL;
    timeline->broken |= last && last->cut && last->end;
    if (timeline->next_chunk >= arrlenu(timeline->chunks))
        return last && last->ends_in_gap && timeline->gap_begin != last->end &&
               begin_gap(timeline, last->end, UINT64_MAX);
    const struct tw_stored_events *chunk = &timeline->chunks[timeline->next_chunk++];
    timeline->offset = chunk->offset;
    timeline->end = chunk->offset + chunk->size;
    timeline->cut = chunk->cut;
    timeline->has_time = false;
    timeline->at = timeline->count = 0;
    if (!chunk->follows_gap) {
        timeline->broken |= chunk->place != (last ? last->place + 1 : 0);
        return true;
    }
    timeline->broken |= chunk->depth > DEEPEST_STACK;
    timeline->resuming = chunk->depth;
    timeline->unlisted = chunk->depth - chunk->listed;
    timeline->offset -= chunk->listed * sizeof(uint32_t);
    return begin_gap(timeline, last ? last->end : 0, chunk->begin);
}

/* The next of the events that stand for a gap. Returns false if there is none.
 * A call whose path the chunk had no room for is on path 0. */
static bool cross_gap(struct tw_timeline *timeline, struct tw_event *event)
{
    if (timeline->closing) {
        timeline->closing--;
        *event = (struct tw_event){.kind = TW_EVENT_EXIT, .ticks = timeline->gap_begin};
        return true;
    }
    if (timeline->gap_end) {
        *event = (struct tw_event){TW_EVENT_GAP, timeline->gap_begin, .until = timeline->gap_end};
        timeline->gap_end = 0;
        return true;
    }
    if (!timeline->resuming)
        return false;
    *event = (struct tw_event){.kind = TW_EVENT_RESUME,
                               .ticks = timeline->chunks[timeline->next_chunk - 1].begin};
    if (timeline->resuming-- > timeline->unlisted && peek(timeline, 1))
        event->path = timeline->words[timeline->at++];
    return true;
}

static size_t event_words(uint32_t first)
{
    enum tw_event_form form = first & 3;
    if (form == TW_FORM_LONG)
        return TW_LONG_EVENT_WORDS + (first >> 8 & UINT8_MAX);
    return form == TW_FORM_WIDE_ENTER ? 2 : 1;
}

/* `ticks` is the time of the event before. */
__attribute__((always_inline)) static inline struct tw_event decode(const uint32_t *words,
                                                                    uint64_t ticks)
{
    uint32_t rest = words[0] >> 2, payload[TW_EVENT_MAX_PAYLOAD] = {0};
    switch (words[0] & 3) {
    case TW_FORM_ENTER:
        return (struct tw_event){.kind = TW_EVENT_ENTER,
                                 .ticks = ticks + (rest >> TW_SHORT_PATH_BITS),
                                 .path = rest & ((1U << TW_SHORT_PATH_BITS) - 1)};
    case TW_FORM_WIDE_ENTER:
        return (struct tw_event){.kind = TW_EVENT_ENTER, .ticks = ticks + words[1], .path = rest};
    case TW_FORM_EXIT:
        return (struct tw_event){.kind = TW_EVENT_EXIT, .ticks = ticks + rest};
    default:
        break;
    }
    size_t size = (event_words(words[0]) - TW_LONG_EVENT_WORDS) * sizeof *words;
    memcpy(payload, words + TW_LONG_EVENT_WORDS, size < sizeof payload ? size : sizeof payload);
    struct tw_event event = {.kind = rest & 0x3f,
                             .ticks = words[1] | (uint64_t)words[2] << 32,
                             .path = payload[0],
                             .bytes = payload[1] | (uint64_t)payload[2] << 32};
    memcpy(event.payload, payload, sizeof payload);
    if (event.kind == TW_EVENT_VALUE)
        memcpy(&event.value, &payload[1], sizeof event.value);
    return event;
}

/* Returns false at the end of the chunk. */
static bool read_event(struct tw_timeline *timeline, struct tw_event *event)
{
    const uint32_t *words = peek(timeline, 1);
    if (!words || !*words) {
        timeline->broken |= !words && timeline->cut;
        return false;
    }
    size_t length = event_words(*words);
    timeline->has_time |= (*words & 3) == TW_FORM_LONG;
    words = peek(timeline, length);
    if (!words || !timeline->has_time) {
        timeline->broken = true;
        return false;
    }
    *event = decode(words, timeline->ticks);
    timeline->at += length;
    timeline->ticks = event->ticks;
    return true;
}

static inline bool next_event(struct tw_timeline *timeline, struct tw_event *event)
{
    while (!timeline->broken) {
        if (!cross_gap(timeline, event) && !read_event(timeline, event)) {
            if (!open_next_chunk(timeline))
                return false;
        } else if (event->kind == TW_EVENT_GAP ||
                   (event->kind >= TW_EVENT_ENTER && event->kind < TW_EVENT_KINDS)) {
            timeline->depth += event->kind == TW_EVENT_ENTER || event->kind == TW_EVENT_RESUME;
            timeline->depth -= event->kind == TW_EVENT_EXIT && timeline->depth > 0;
            timeline->latest = event->ticks > timeline->latest ? event->ticks : timeline->latest;
            event->ticks = timeline->latest;
            return true;
        }
    }
    return false;
}

/* Reads on in a copy of the timeline, and notes the numbers of the next few tickets on the way. */
__attribute__((noinline)) static void look_for_ticket(struct tw_timeline *timeline, uint32_t ticket)
{
    enum {
        FARTHEST = 1 << 24 /* events */
    };
    struct tw_timeline ahead = *timeline;
    struct tw_event event;
    uint32_t *numbers = memset(timeline->numbers, 0, sizeof timeline->numbers);
    timeline->first_ticket = ticket;
    for (int i = 0;
         i < FARTHEST && !numbers[0] && next_event(&ahead, &event) && event.kind != TW_EVENT_GAP;
         i++)
        if (event.kind == TW_EVENT_SETTLED && event.settled.ticket - ticket < TW_TIMELINE_TICKETS)
            numbers[event.settled.ticket - ticket] = event.settled.number;
    for (int i = numbers[0] ? 0 : TW_TIMELINE_TICKETS; i-- > 0;)
        numbers[i] = numbers[i] ? numbers[i] : TW_UNNUMBERED;
}

bool tw_timeline_next(struct tw_timeline *timeline, struct tw_event *event)
{
    struct tw_message_event *message = &event->message;
    if (!next_event(timeline, event))
        return false;
    if ((event->kind != TW_EVENT_RECEIVED && event->kind != TW_EVENT_PROBED) || !message->ticket ||
        !(message->number & TW_NUMBER_AT_LEAST))
        return true;
    uint32_t place = message->ticket - timeline->first_ticket;
    if (place >= TW_TIMELINE_TICKETS || !timeline->numbers[place]) {
        look_for_ticket(timeline, message->ticket);
        place = 0;
    }
    if (timeline->numbers[place] & TW_NUMBERED)
        message->number = timeline->numbers[place];
    return true;
}

/* ---- Skipping ---- */

static void skip_call_event(struct tw_timeline *timeline, const struct tw_event *event,
                            struct tw_skipped_calls *skipped)
{
    bool enters = event->kind != TW_EVENT_EXIT;
    if (enters)
        arrput(skipped->entered, event->path);
    else if (arrlen(skipped->entered) > 0)
        (void)arrpop(skipped->entered);
    else
        skipped->left++;
    timeline->depth += enters;
    timeline->depth -= !enters && timeline->depth > 0;
    timeline->ticks = event->ticks;
    skipped->ticks = timeline->latest;
}

/* Within the buffer. Returns true if it has moved, and has not come to `until`. */
static bool skip_buffered(struct tw_timeline *timeline, uint64_t until,
                          struct tw_skipped_calls *skipped)
{
    const uint32_t *words = timeline->words;
    uint64_t ticks = timeline->ticks, latest = timeline->latest;
    size_t from = timeline->at;
    for (size_t at = from, length; at < timeline->count && words[at]; at += length) {
        length = event_words(words[at]);
        if (at + length > timeline->count)
            break;
        enum tw_event_kind kind = words[at] >> 2 & 0x3f;
        bool is_other = (words[at] & 3) == TW_FORM_LONG && kind != TW_EVENT_ENTER &&
                        kind != TW_EVENT_EXIT && kind != TW_EVENT_RESUME;
        struct tw_event event;
        if (!is_other)
            event = decode(words + at, ticks);
        ticks = is_other ? words[at + 1] | (uint64_t)words[at + 2] << 32 : event.ticks;
        latest = ticks > latest ? ticks : latest;
        if (latest >= until)
            return false;
        if (is_other)
            continue;
        timeline->at = at + length;
        timeline->latest = latest;
        skip_call_event(timeline, &event, skipped);
    }
    return timeline->at > from;
}

void tw_timeline_skip(struct tw_timeline *timeline, uint64_t until,
                      struct tw_skipped_calls *skipped)
{
    if (!timeline->has_time || timeline->closing || timeline->gap_end || timeline->resuming)
        return;
    while (skip_buffered(timeline, until, skipped))
        peek(timeline, TW_TIMELINE_BUFFER_WORDS);
}
