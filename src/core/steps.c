#include "core/steps.h"

#include <string.h>

#include "core/excerpts.h"
#include "core/timeline.h"
#include "output/file.h"

enum {
    MOST_RECORDS = 256,  /* per process */
    BEATS_TO_WATCH = 2,  /* that a path's finished calls must add up to */
    BEATS_PER_ROUND = 16 /* between samples, and between looks for a path to give up */
};

static unsigned records;

void tw_steps_reset(void)
{
    records = 0;
}

void tw_steps_begin(struct tw_steps_state *steps)
{
    steps->next_round = 0;
    steps->count = 0;
}

/* ---- A watched path's calls ---- */

static void store_call(struct tw_timed_call *place, struct tw_timed_call call)
{
    place->number = call.number;
    place->end = call.end;
    place->gap = call.gap;
    TW_STORE(place->ticks, call.ticks);
}

static void store_mark(struct tw_step_mark *place, struct tw_step_mark mark)
{
    TW_STORE(place->call.ticks, 0);
    TW_BARRIER();
    place->calls = mark.calls;
    place->ticks = mark.ticks;
    store_call(&place->call, mark.call);
}

static void mark_if_due(struct tw_watch *watch, struct tw_step_mark mark)
{
    struct tw_step_mark *marks = watch->record->marks;
    const struct tw_timed_call *last = watch->marks ? &marks[watch->marks - 1].call : NULL;
    if (last && mark.call.number < last->number + watch->stride &&
        mark.call.end < last->end + watch->stride_ticks)
        return;
    if (watch->marks == TW_STEP_MARKS) {
        watch->marks /= 2;
        watch->stride = (mark.call.number - marks->call.number) / watch->marks;
        watch->stride_ticks = (mark.call.end - marks->call.end) / watch->marks * 2;
        for (size_t i = 1; i < TW_STEP_MARKS; i++)
            store_mark(&marks[i], i < watch->marks ? marks[2 * i] : (struct tw_step_mark){0});
    }
    store_mark(&marks[watch->marks++], mark);
}

static void count_duration(struct tw_watch *watch, uint64_t ticks, uint64_t calls)
{
    uint32_t *count = &watch->record->durations[tw_duration_class(ticks)];
    *count = calls < UINT32_MAX - *count ? *count + (uint32_t)calls : UINT32_MAX;
    watch->counted += calls;
}

/* The lower median, which follows a lasting change within three calls. 0 if there are none. */
static uint64_t usual_ticks(const struct tw_recent_calls *recent)
{
    size_t count = recent->count < TW_RECENT_CALLS ? recent->count : TW_RECENT_CALLS;
    uint64_t median = 0;
    for (size_t i = 0; i < count; i++) {
        size_t shorter = 0;
        for (size_t j = 0; j < count; j++)
            shorter += recent->ticks[j] < recent->ticks[i];
        if (shorter <= (count - 1) / 2 && recent->ticks[i] > median)
            median = recent->ticks[i];
    }
    return median;
}

static uint64_t length_of(const struct tw_timed_call *call, enum tw_slowness kind)
{
    return call->ticks + (kind == TW_SLOW_PERIOD ? call->gap : 0);
}

static uint64_t excess_of(const struct tw_slow_call *slow, enum tw_slowness kind)
{
    return slow->call.ticks ? length_of(&slow->call, kind) - slow->usual : 0;
}

/* Lists a call that took a quarter longer than usual, if it is among those that lost the most time.
 * Returns how much that was, or 0. */
static uint64_t list_if_slow(struct tw_watch *watch, enum tw_slowness kind,
                             struct tw_timed_call call)
{
    const struct tw_recent_calls *recent = &watch->recent[kind];
    uint64_t length = length_of(&call, kind), shortest = length;
    for (size_t i = 0; i < TW_RECENT_CALLS; i++)
        shortest = recent->ticks[i] < shortest ? recent->ticks[i] : shortest;
    /* Most calls are ruled out without the median. */
    uint64_t usual = length > shortest + shortest / 4 ? usual_ticks(recent) : 0;
    if (!usual || length <= usual + usual / 4)
        return 0;
    struct tw_slow_call *list = watch->record->slow[kind], *least = list;
    for (struct tw_slow_call *slow = list; slow < list + TW_SLOW_CALLS; slow++)
        least = excess_of(slow, kind) < excess_of(least, kind) ? slow : least;
    if (length - usual <= excess_of(least, kind))
        return 0;
    TW_STORE(least->call.ticks, 0);
    TW_BARRIER();
    least->usual = usual;
    store_call(&least->call, call);
    return length - usual;
}

static void remember(struct tw_recent_calls *recent, uint64_t ticks)
{
    recent->ticks[recent->count++ % TW_RECENT_CALLS] = ticks;
}

static bool is_outermost(const struct tw_path *path)
{
    do
        path = (const struct tw_path *)path->stored.row.key[0];
    while (path && !path->stored.watch);
    return !path;
}

/* Returns whether it asked for an excerpt. What made others slow may lie in this thread's gap. */
static bool judge(struct tw_watch *watch, const struct tw_beat *beat, struct tw_timed_call call)
{
    uint64_t own = list_if_slow(watch, TW_SLOW_CALL, call);
    uint64_t with_gap = call.gap ? list_if_slow(watch, TW_SLOW_PERIOD, call) : 0;
    enum tw_slowness kind = with_gap > 2 * own ? TW_SLOW_PERIOD : TW_SLOW_CALL;
    uint64_t excess = kind == TW_SLOW_PERIOD ? with_gap : own;
    if (!(excess >> beat->shift))
        return false;
    if (2 * own >= call.ticks && is_outermost(watch->path))
        tw_timeline_keep(call.end - call.ticks, call.end);
    tw_excerpts_request(kind, call.end - length_of(&call, kind), call.end, excess);
    return true;
}

/* At first every call is seen. */
static void set_notable_ticks(const struct tw_watch *watch, const struct tw_beat *beat)
{
    uint64_t *notable = &watch->path->stored.notable_ticks[0],
             half_beat = 1ULL << (beat->shift - 1);
    if (watch->until_sample || watch->path->stored.totals[0].calls < TW_STEP_MARKS)
        *notable = 0;
    else if (*notable > half_beat)
        *notable = half_beat;
}

bool tw_steps_add_call(struct tw_path *path, const struct tw_beat *beat, struct tw_timed_call call)
{
    struct tw_watch *watch = path->stored.watch;
    const struct tw_path_totals *totals = &path->stored.totals[0];
    if (watch->previous.ticks && watch->previous.number + 1 == call.number)
        call.gap = tw_ticks_between(watch->previous.end + call.ticks, call.end) + 1;
    watch->previous = call;

    bool is_sample = watch->until_sample && --watch->until_sample == 0;
    bool stands_for_others = is_sample && !(call.ticks >> (beat->shift - 1));
    count_duration(watch, call.ticks,
                   stands_for_others ? tw_ticks_between(watch->counted, totals->calls) : 1);
    mark_if_due(watch, (struct tw_step_mark){call, totals->calls, totals->ticks});

    bool asked = judge(watch, beat, call);
    remember(&watch->recent[TW_SLOW_CALL], call.ticks);
    if (call.gap)
        remember(&watch->recent[TW_SLOW_PERIOD], call.ticks + call.gap);
    if (watch->recent[TW_SLOW_CALL].count == 3 && watch->before.ticks)
        asked |= judge(watch, beat, watch->before);
    set_notable_ticks(watch, beat);
    return asked;
}

/* ---- Which paths are watched ---- */

static bool could_be_a_step(const struct tw_path *path, const struct tw_beat *beat)
{
    enum tw_label_kind kind = ((const struct tw_label *)path->stored.row.owner)->kind;
    return path->stored.totals[0].ticks >> beat->shift >= BEATS_TO_WATCH &&
           path->stored.totals[0].calls >= 2 &&
           (kind == TW_LABEL_FUNCTION || kind == TW_LABEL_REGION || kind == TW_LABEL_PARALLEL);
}

static struct tw_watch *new_watch(const struct tw_thread *thread, struct tw_steps_state *steps)
{
    struct tw_chunk *chunk = tw_chunk_try_new(sizeof *chunk + sizeof(struct tw_steps_record));
    if (!chunk)
        return NULL;
    TW_ADD(records, 1);
    chunk->thread = thread->number;
    tw_chunk_publish(chunk, TW_CHUNK_STEPS);
    struct tw_watch *watch = &steps->watches[steps->count++];
    *watch = (struct tw_watch){.record = (struct tw_steps_record *)(chunk + 1)};
    return watch;
}

/* One whose path has less than half the time of this one, or NULL. */
static struct tw_watch *lesser_watch(struct tw_steps_state *steps, const struct tw_path *path)
{
    struct tw_watch *least = NULL;
    uint64_t ticks = path->stored.totals[0].ticks / 2;
    for (struct tw_watch *watch = steps->watches; watch < steps->watches + steps->count; watch++)
        if (watch->path->stored.totals[0].ticks < ticks) {
            ticks = watch->path->stored.totals[0].ticks;
            least = watch;
        }
    return least;
}

/* Of the calls that are over, only the longest is known: all there is, if the second is open. */
static void begin_watch(struct tw_watch *watch, struct tw_path *path)
{
    const struct tw_path_row *row = &path->stored;
    struct tw_steps_record *record = watch->record;
    if (watch->path) {
        watch->path->stored.watch = NULL;
        TW_STORE(record->path, 0);
        TW_BARRIER();
        memset(record, 0, sizeof *record);
    }
    struct tw_timed_call longest = {row->longest_ticks, row->longest_number, row->longest_end, 0};
    *watch = (struct tw_watch){.path = path,
                               .record = record,
                               .before = longest,
                               .previous = longest,
                               .counted = row->totals[0].calls - 2,
                               .stride = 1};
    count_duration(watch, longest.ticks, 1);
    uint64_t others = row->totals[0].calls - 2;
    remember(&watch->recent[TW_SLOW_CALL],
             others ? tw_ticks_between(longest.ticks, row->totals[0].ticks) / others
                    : longest.ticks);
    if (!others)
        mark_if_due(watch, (struct tw_step_mark){longest, 1, row->totals[0].ticks});
    TW_STORE(record->path, row->row.id);
    path->stored.watch = watch;
    path->stored.notable_ticks[0] = 0;
}

static void try_to_watch(const struct tw_thread *thread, struct tw_steps_state *steps,
                         const struct tw_beat *beat, struct tw_path *path, bool may_replace)
{
    bool has_room = steps->count < tw_by_threads(beat, TW_MOST_WATCHED, 4, 1) &&
                    (TW_LOAD(records) < MOST_RECORDS || thread->number == 0);
    struct tw_watch *watch = !has_room && may_replace ? lesser_watch(steps, path) : NULL;
    if (!has_room && !watch)
        return;
    uint64_t signals = tw_signals_block();
    watch = watch ? watch : new_watch(thread, steps);
    if (watch)
        begin_watch(watch, path);
    tw_signals_restore(signals);
}

/* The open calls are met in proportion to their time, so they are all that need be looked at. For
 * the same reason, a sample is not of the open call but of the next. */
void tw_steps_review(struct tw_thread *thread, struct tw_steps_state *steps,
                     const struct tw_beat *beat, uint64_t now)
{
    bool new_round = now >= steps->next_round;
    if (new_round)
        steps->next_round = now + ((uint64_t)BEATS_PER_ROUND << beat->shift);
    const struct tw_frame *end =
        thread->folded_from ? thread->frames + thread->folded_from : thread->top + 1;
    for (const struct tw_frame *frame = thread->frames + 1; frame < end; frame++) {
        struct tw_path *path = frame->path;
        if (!path->stored.watch && could_be_a_step(path, beat))
            try_to_watch(thread, steps, beat, path, new_round);
        if (path->stored.watch && new_round) {
            path->stored.watch->until_sample = 2;
            path->stored.notable_ticks[0] = 0;
        }
    }
}
