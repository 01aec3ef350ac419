#include "core/excerpts.h"

#include <string.h>

#include "output/file.h"

enum {
    LEVEL_SHIFT = 2, /* each level's points are four times as far apart as the last one's */
    REQUESTS = 64,
};

/* The latest requests. A thread that sleeps through more than that misses the older ones. */
static struct request {
    uint64_t number; /* from 1; 0 while the rest changes */
    uint64_t kind, from, to, excess;
} requests[REQUESTS];
static uint64_t request_count;

void tw_excerpts_request(enum tw_slowness kind, uint64_t from, uint64_t to, uint64_t excess)
{
    uint64_t number = TW_ADD(request_count, 1) + 1;
    struct request *request = &requests[number % REQUESTS];
    TW_STORE_FENCED(request->number, 0);
    TW_STORE(request->kind, kind);
    TW_STORE(request->from, from);
    TW_STORE(request->to, to);
    TW_STORE(request->excess, excess);
    TW_STORE(request->number, number);
}

uint64_t tw_excerpts_requests(void)
{
    return TW_LOAD(request_count);
}

static bool read_request(uint64_t number, struct request *copy)
{
    struct request *request = &requests[number % REQUESTS];
    copy->number = TW_LOAD(request->number);
    copy->kind = TW_LOAD(request->kind);
    copy->from = TW_LOAD(request->from);
    copy->to = TW_LOAD(request->to);
    copy->excess = TW_LOAD(request->excess);
    return copy->number == number && TW_LOAD(request->number) == number;
}

/* ---- The recent past ---- */

static void fill(struct tw_recent *recent, const struct tw_beat *beat, uint32_t id, uint64_t until)
{
    if (until <= recent->head)
        return;
    for (unsigned level = 0; level < TW_RECENT_LEVELS; level++) {
        unsigned shift = beat->shift + level * LEVEL_SHIFT;
        uint64_t last = until >> shift, count = last - (recent->head >> shift);
        if (!count)
            break;
        for (uint64_t i = 0; i < count && i < TW_EXCERPT_POINTS; i++)
            recent->ids[level][(last - i) % TW_EXCERPT_POINTS] = id;
    }
    recent->head = until;
}

void tw_excerpts_begin(const struct tw_thread *thread, struct tw_excerpts_state *excerpts)
{
    memset(excerpts->slots, 0, sizeof excerpts->slots);
    excerpts->paths.head = excerpts->samples.head = thread->record->start;
}

void tw_excerpts_add_sample(struct tw_excerpts_state *excerpts, const struct tw_beat *beat,
                            uint32_t row, uint64_t until)
{
    fill(&excerpts->samples, beat, row, until);
}

/* The exit of a retired function goes unseen, and its frame stays until the next hook. */
static uint32_t current_path(const struct tw_thread *thread)
{
    const struct tw_frame *frame = thread->top;
    while (frame > thread->frames &&
           TW_LOAD(((struct tw_label *)frame->path->stored.row.owner)->retired))
        frame--;
    return thread->paused ? 0 : frame->path->stored.row.id;
}

/* ---- Excerpts ---- */

/* The slot of the same slowness seen in a callee, or else the one with the least excess. NULL if
 * the request is not worth either, or has been served for a caller. */
static struct tw_excerpt_slot *choose_slot(struct tw_excerpt_slot *slots, unsigned count,
                                           const struct request *request)
{
    struct tw_excerpt_slot *least = slots;
    uint64_t length = request->to - request->from;
    for (struct tw_excerpt_slot *slot = slots; slot < slots + count; slot++) {
        uint64_t known = slot->to - slot->from;
        if (slot->from <= request->from && slot->to >= request->to && known / 4 <= length)
            return NULL;
        if (request->from <= slot->from && request->to >= slot->to && length / 4 <= known)
            return slot;
        least = slot->excess < least->excess ? slot : least;
    }
    return least->excess < request->excess ? least : NULL;
}

static struct tw_excerpt_record *new_record(const struct tw_thread *thread)
{
    uint64_t signals = tw_signals_block();
    struct tw_chunk *chunk = tw_chunk_try_new(sizeof *chunk + sizeof(struct tw_excerpt_record));
    if (chunk) {
        chunk->thread = thread->number;
        tw_chunk_publish(chunk, TW_CHUNK_EXCERPT);
    }
    tw_signals_restore(signals);
    return chunk ? (struct tw_excerpt_record *)(chunk + 1) : NULL;
}

/* From the finest level that still reaches back to `from`. */
static void copy_points(struct tw_excerpt_record *record, const struct tw_excerpts_state *excerpts,
                        const struct tw_beat *beat, uint64_t from, uint64_t to)
{
    uint64_t sampled = excerpts->samples.head;
    uint64_t head = excerpts->paths.head > sampled ? excerpts->paths.head : sampled;
    unsigned level = 0, shift = beat->shift;
    for (; level < TW_RECENT_LEVELS && (head >> shift) - (from >> shift) > TW_EXCERPT_POINTS;
         level++)
        shift += LEVEL_SHIFT;
    uint64_t first = (from >> shift) + 1;
    uint32_t count = level < TW_RECENT_LEVELS ? (uint32_t)((to >> shift) + 1 - first) : 0;
    TW_STORE(record->points, 0);
    TW_BARRIER();
    record->shift = shift;
    record->first = first << shift;
    for (uint32_t i = 0; i < count; i++) {
        size_t place = (first + i) % TW_EXCERPT_POINTS;
        record->paths[i] = excerpts->paths.ids[level][place];
        record->samples[i] =
            (first + i) << shift <= sampled ? excerpts->samples.ids[level][place] : 0;
    }
    TW_STORE(record->points, count);
}

static bool has_been_idle_since(const struct tw_thread *thread, uint64_t time)
{
    const struct tw_path_row *row = &thread->top->path->stored;
    enum tw_label_kind kind = ((const struct tw_label *)row->row.owner)->kind;
    return (kind == TW_LABEL_WAITING || kind == TW_LABEL_JOINING) && row->entered <= time;
}

/* Returns false if it had no room in the file for now. */
static bool serve(const struct tw_thread *thread, struct tw_excerpts_state *excerpts,
                  const struct tw_beat *beat, const struct request *request, uint64_t now)
{
    uint64_t from = request->from > thread->record->start ? request->from : thread->record->start;
    uint64_t to = request->to < now ? request->to : now;
    if (from >= to || has_been_idle_since(thread, from))
        return true;
    struct tw_excerpt_slot *slot = choose_slot(
        excerpts->slots[request->kind], tw_by_threads(beat, TW_MOST_EXCERPTS, 8, 2), request);
    if (!slot || (!slot->record && !(slot->record = new_record(thread))))
        return !slot;
    fill(&excerpts->paths, beat, current_path(thread), to);
    copy_points(slot->record, excerpts, beat, from, to);
    *slot = (struct tw_excerpt_slot){slot->record, request->from, request->to, request->excess};
    return true;
}

void tw_excerpts_advance(struct tw_thread *thread, struct tw_excerpts_state *excerpts,
                         const struct tw_beat *beat, uint64_t now)
{
    uint64_t latest = TW_LOAD(request_count);
    if (latest - thread->requests_seen > REQUESTS)
        thread->requests_seen = latest - REQUESTS;
    for (struct request request; thread->requests_seen < latest; thread->requests_seen++)
        if (read_request(thread->requests_seen + 1, &request) &&
            !serve(thread, excerpts, beat, &request, now))
            break;
    fill(&excerpts->paths, beat, current_path(thread), now);
}
