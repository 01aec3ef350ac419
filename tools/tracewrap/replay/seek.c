/* Takes a cursor to where its pass begins, without replaying what comes before. */
#include <math.h>

#include "replay/engine.h"

static const struct tw_recording *recording_of(const struct tw_engine *engine,
                                               const struct tw_cursor *cursor)
{
    return &engine->model->tracks->recordings[cursor->process];
}

/* Takes over the chunks. */
static void open_events(struct tw_engine *engine, struct tw_cursor *cursor, FILE *file,
                        struct tw_stored_events *chunks)
{
    arrfree(cursor->event_chunks);
    cursor->event_chunks = chunks;
    if (!cursor->events)
        cursor->events = &engine->timelines[engine->timelines_used++];
    tw_open_stream(cursor->events, recording_of(engine, cursor), file, chunks);
    cursor->has_event = tw_timeline_next(cursor->events, &cursor->event);
}

static void open_samples(const struct tw_engine *engine, struct tw_cursor *cursor, FILE *file,
                         uint64_t from, uint64_t to)
{
    const struct tw_track *track = &engine->model->tracks->tracks[cursor->thread];
    if (!engine->pass->tracing || !track->samples)
        return;
    cursor->sample_chunks = tw_stream_between(track->sample_events, from, to);
    cursor->samples = tw_open_stream(tw_resize(NULL, sizeof *cursor->samples),
                                     recording_of(engine, cursor), file, cursor->sample_chunks);
    do
        cursor->has_sample = tw_timeline_next(cursor->samples, &cursor->sample);
    while (cursor->has_sample && cursor->sample.ticks < from);
}

static void add_paths(struct tw_cursor *cursor, const struct tw_track *track)
{
    cursor->paths = tw_zeroed(cursor->path_count, sizeof *cursor->paths);
    for (size_t i = 0; i < cursor->path_count; i++)
        cursor->paths[i].node = track->nodes[i];
}

/* ---- An epoch: its calls are taken to begin with it ---- */

static void seek_epoch(struct tw_engine *engine, struct tw_cursor *cursor, FILE *file)
{
    const struct tw_track *track = &engine->model->tracks->tracks[cursor->thread];
    uint64_t from = tw_clock_ticks(&cursor->clock, engine->pass->from_s);
    uint64_t to = tw_clock_ticks(&cursor->clock, engine->pass->to_s);
    struct tw_stored_events *chunks =
        track->end && track->end < from ? NULL : tw_stream_between(track->events, from, to);
    if (!chunks)
        return;
    add_paths(cursor, track);
    open_events(engine, cursor, file, chunks);
    open_samples(engine, cursor, file, from, to);
    cursor->now_s = cursor->sealed_s = cursor->changed_at_s = engine->pass->from_s;
    cursor->is_fresh = cursor->knows_past = track->start >= from;
    for (; cursor->has_event && cursor->event.ticks <= from + 1;
         cursor->has_event = tw_cursor_next(cursor))
        if (tw_changes_call(&cursor->event))
            tw_cursor_follow_call(engine, cursor);
}

/* ---- A slice: from the thread's last entry or exit before the lead-in ----
 *
 * Nothing is pending just after one, so the calls that are open are all that there is to know. */

/* Has the cursor read `events` again, in that order, and then go on from its present one. */
static void put_back(struct tw_cursor *cursor, const struct tw_event *events)
{
    if (!events || arrlen(events) == 0)
        return;
    if (cursor->has_event)
        arrput(cursor->backlog, cursor->event);
    for (ptrdiff_t i = arrlen(events) - 1; i >= 0; i--)
        arrput(cursor->backlog, events[i]);
    cursor->has_event = tw_cursor_next(cursor);
}

/* The cursor has just followed an entry or an exit. Returns the time of the last that it has now.
 */
static uint64_t skip_calls(const struct tw_engine *engine, struct tw_cursor *cursor)
{
    struct tw_skipped_calls skipped = {.ticks = cursor->event.ticks};
    tw_timeline_skip(cursor->events, tw_clock_ticks(&cursor->clock, engine->pass->slice.lead_s) - 1,
                     &skipped);
    for (cursor->event.kind = TW_EVENT_EXIT; skipped.left > 0; skipped.left--)
        tw_cursor_follow_call(engine, cursor);
    TW_EACH (path, skipped.entered) {
        cursor->event = (struct tw_event){TW_EVENT_ENTER, .path = *path};
        tw_cursor_follow_call(engine, cursor);
    }
    arrfree(skipped.entered);
    return skipped.ticks;
}

/* Returns false if it has to begin at an earlier chunk. */
static bool seek_from_chunk(struct tw_engine *engine, struct tw_cursor *cursor, FILE *file,
                            size_t first, uint64_t *changed)
{
    const struct tw_stored_events *stream = engine->model->tracks->tracks[cursor->thread].events;
    if (first > 0 && stream[first].listed < stream[first].depth)
        return false;
    /* A gap and the open calls come before the chunk's own events. */
    uint64_t made_up = first > 0 ? 1 + (uint64_t)stream[first].depth : 0;
    struct tw_event *since = NULL;
    TW_SHORTEN(cursor->stack, 0);
    cursor->top = &cursor->outside;
    open_events(engine, cursor, file, tw_stream_from(stream, first));
    for (uint64_t i = 0;
         cursor->has_event &&
         tw_clock_seconds(&cursor->clock, cursor->event.ticks) < engine->pass->slice.lead_s;
         i++, cursor->has_event = tw_timeline_next(cursor->events, &cursor->event))
        if (tw_changes_call(&cursor->event)) {
            tw_cursor_follow_call(engine, cursor);
            TW_SHORTEN(since, 0);
            cursor->is_fresh &=
                i < made_up || (cursor->top != &cursor->outside && cursor->top->node == TW_ROOT);
            *changed = i < made_up        ? 0
                       : cursor->is_fresh ? cursor->event.ticks
                                          : skip_calls(engine, cursor);
        } else if (cursor->event.kind != TW_EVENT_VALUE) {
            arrput(since, cursor->event);
        }
    bool is_found = *changed || first == 0;
    if (is_found)
        put_back(cursor, since);
    arrfree(since);
    return is_found;
}

static void seek_slice(struct tw_engine *engine, struct tw_cursor *cursor, FILE *file)
{
    const struct tw_track *track = &engine->model->tracks->tracks[cursor->thread];
    uint64_t changed = 0, lead = tw_clock_ticks(&cursor->clock, engine->pass->slice.lead_s);
    size_t first = TW_COUNT_UP_TO(track->events, begin, lead);
    add_paths(cursor, track);
    for (size_t back = 1;; back *= 2) {
        first = first > back ? first - back : 0;
        if (seek_from_chunk(engine, cursor, file, first, &changed))
            break;
    }
    if (changed)
        cursor->now_s = cursor->sealed_s = tw_clock_seconds(&cursor->clock, changed);
    open_samples(engine, cursor, file, changed ? changed + 1 : 0, UINT64_MAX);
}

bool tw_cursor_seek(struct tw_engine *engine, struct tw_cursor *cursor, FILE *file)
{
    const struct tw_track *track = &engine->model->tracks->tracks[cursor->thread];
    const struct tw_time_slice *slice = &engine->pass->slice;
    if (engine->pass->is_epoch) {
        seek_epoch(engine, cursor, file);
    } else if (slice->count && isfinite(slice->lead_s)) {
        seek_slice(engine, cursor, file);
    } else {
        add_paths(cursor, track);
        open_events(engine, cursor, file, tw_stream_from(track->events, 0));
        open_samples(engine, cursor, file, 0, UINT64_MAX);
    }
    engine->pass->broken |= slice->count && cursor->events->broken;
    return cursor->has_event || cursor->stack;
}
