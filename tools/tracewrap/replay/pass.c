/* One pass over the timelines: sets up a cursor for each thread, and gives them their turns. */
#include <math.h>

#include "replay/aligned_arrays.h"
#include "replay/thread_waits.h"

enum {
    FEWEST_TO_LOOK_AHEAD = 256 /* fewer cursors stay in the cache */
};

/* Longer than any two clocks are apart. */
static const double endless_s = 1e10;

static enum tw_role role_of(const struct tw_function *function)
{
    const char *name = function->name;
    if (tw_is_join(function))
        return TW_JOINS;
    if (function->kind == TW_KIND_DEVICE)
        return TW_AWAITS_COMMANDS;
    if (function->kind != TW_KIND_MPI)
        return tw_is_wait(function) ? TW_WAITS : TW_WORKS;
    if (strncmp(name, "MPI_Irecv", 9) == 0 || strncmp(name, "MPI_Start", 9) == 0)
        return TW_POSTS;
    return strcmp(name, "MPI_Probe") == 0 ? TW_PROBES : TW_WAITS;
}

/* Fetches what the likely next cursor points to, and the cursors that may come after it. */
__attribute__((always_inline)) static inline void look_ahead(const struct tw_engine *engine)
{
    const struct tw_turn *heap = engine->schedule;
    if (arrlen(heap) < FEWEST_TO_LOOK_AHEAD)
        return;
    size_t next = 1 + (heap[2].at_s < heap[1].at_s);
    const struct tw_cursor *cursor = heap[next].cursor;
    for (size_t child = 2 * next + 1; child <= 2 * next + 2; child++)
        tw_prefetch(heap[child].cursor, offsetof(struct tw_cursor, sample));
    tw_prefetch(cursor->events, offsetof(struct tw_timeline, words));
    tw_prefetch(cursor->reading, 2 * (size_t)TW_CACHE_LINE);
    tw_prefetch(cursor->paths, 2 * (size_t)TW_CACHE_LINE);
    if (cursor->stack)
        tw_prefetch(stbds_header(cursor->stack), 2 * (size_t)TW_CACHE_LINE);
    if (cursor->shares)
        tw_prefetch(stbds_header(cursor->shares), 2 * (size_t)TW_CACHE_LINE);
    if (cursor->pending)
        tw_prefetch(stbds_header(cursor->pending), 2 * (size_t)TW_CACHE_LINE);
    tw_synchronisation_prefetch(engine, cursor);
}

static void choose_chunks(struct tw_engine *engine, int thread)
{
    const struct tw_pass *pass = engine->pass;
    const struct tw_tracks *tracks = engine->model->tracks;
    const struct tw_clock *clock =
        &tracks->recordings[engine->model->threads[thread].process].clock;
    const struct tw_track *track = &tracks->tracks[thread];
    uint64_t from = pass->is_epoch ? tw_clock_ticks(clock, pass->from_s) : 0;
    uint64_t to = pass->is_epoch ? tw_clock_ticks(clock, pass->to_s) : UINT64_MAX;
    if (track->end && track->end < from)
        return;
    engine->cursors[thread].event_chunks = tw_stream_between(track->events, from, to);
    engine->cursors[thread].sample_chunks = tw_stream_between(track->sample_events, from, to);
}

/* The first process has enough to do, so files are dealt out to the others, unless still growing.
 */
static void share_out(struct tw_engine *engine, int thread)
{
    const struct tw_model *model = engine->model;
    const struct tw_stored_events *events = engine->cursors[thread].event_chunks;
    int process = model->threads[thread].process, others = tw_transport_size() - 1;
    int worker = others ? 1 + process % others : 0;
    const struct tw_recording *recording = &model->tracks->recordings[process];
    char *path = worker && events && recording->path && !recording->running
                     ? realpath(recording->path, NULL)
                     : NULL;
    if (path)
        tw_batch_reader_open(&engine->cursors[thread].batches, worker, path, events,
                             arrlenu(model->threads));
    free(path);
}

static void begin_cursor(struct tw_engine *engine, int thread, FILE **files)
{
    const struct tw_model *model = engine->model;
    const struct tw_track *track = &model->tracks->tracks[thread];
    int process = model->threads[thread].process;
    const struct tw_recording *recording = &model->tracks->recordings[process];
    struct tw_cursor *cursor = &engine->cursors[thread];
    *cursor = (struct tw_cursor){.thread = thread,
                                 .process = process,
                                 .rank = model->processes[process].rank,
                                 .clock = recording->clock,
                                 .batches = cursor->batches,
                                 .event_chunks = cursor->event_chunks,
                                 .sample_chunks = cursor->sample_chunks,
                                 .is_queue = model->threads[thread].is_queue,
                                 .knows_past = true,
                                 .is_fresh = true,
                                 .ready_s = -INFINITY,
                                 .top = &cursor->outside,
                                 .path_count = arrlenu(track->nodes)};
    if (!cursor->event_chunks || (!files[process] && !recording->path))
        return;
    cursor->paths = tw_zeroed(cursor->path_count, sizeof *cursor->paths);
    for (size_t i = 0; i < cursor->path_count; i++)
        cursor->paths[i].node = track->nodes[i];
    cursor->has_event = cursor->batches.worker && tw_cursor_next(cursor);
    if (!cursor->has_event) { /* which also covers a file that the other's host cannot see */
        cursor->events = tw_open_stream(&engine->timelines[engine->timelines_used++], recording,
                                        files[process], cursor->event_chunks);
        cursor->has_event = tw_cursor_next(cursor);
    }
    if (engine->pass->tracing && track->samples) {
        cursor->samples = tw_open_stream(tw_resize(NULL, sizeof *cursor->samples), recording,
                                         files[process], cursor->sample_chunks);
        cursor->has_sample = tw_timeline_next(cursor->samples, &cursor->sample);
    }
    if (engine->pass->aligning)
        cursor->now_s = -endless_s;
    if (engine->pass->is_epoch)
        tw_cursor_skip_to_epoch(engine, cursor);
    if (cursor->has_event || cursor->stack)
        tw_schedule_add(engine, cursor, tw_clock_seconds(&cursor->clock, cursor->event.ticks));
}

static void end_cursor(struct tw_pass *pass, struct tw_cursor *cursor)
{
    for (size_t i = 0; cursor->paths && i < cursor->path_count; i++) {
        struct tw_cursor_path *path = &cursor->paths[i];
        if (path->self_s > 0)
            arrput(pass->times, ((struct tw_path_time){cursor->thread, path->node, path->self_s,
                                                       path->counted_s}));
        arrfree(path->credits);
    }
    arrfree(cursor->outside.credits);
    arrfree(cursor->event_chunks);
    arrfree(cursor->sample_chunks);
    free(cursor->paths);
    free(cursor->samples);
    arrfree(cursor->stack);
    arrfree(cursor->shares);
    arrfree(cursor->pending);
}

/* An epoch begins and ends in mid-step, where what a change saves has not reached the others yet.
 * From one return from a wait to another, it has. */
static void predict_epoch(const struct tw_engine *engine)
{
    struct tw_pass *pass = engine->pass;
    const struct tw_cursor *last = &engine->cursors[engine->last.thread];
    double length_s = pass->to_s - pass->from_s;
    double between_s = last->last_return.at_s - last->first_return.at_s;
    if (between_s > length_s / 3)
        pass->predicted_s = pass->to_s - (last->last_return.saved_s - last->first_return.saved_s) *
                                             length_s / between_s;
}

static void show_critical(const struct tw_engine *engine, const struct tw_interval *stretch)
{
    const struct tw_observer *observer = &engine->pass->observer;
    if (!engine->coverage)
        observer->critical(observer->context, stretch);
    TW_EACH (span, engine->coverage) {
        struct tw_interval part = {stretch->thread, stretch->node,
                                   fmax(stretch->begin_s, span->from_s),
                                   fmin(stretch->end_s, span->to_s)};
        if (part.begin_s < part.end_s)
            observer->critical(observer->context, &part);
    }
}

static void hand_over_results(struct tw_engine *engine)
{
    struct tw_pass *pass = engine->pass;
    pass->to_s = engine->last.is_set ? fmax(pass->from_s, engine->last.at_s) : pass->from_s;
    pass->predicted_s = fmax(pass->predicted_s, engine->last.predicted_s);
    if (pass->is_epoch && engine->last.is_set)
        predict_epoch(engine);
    struct tw_path_log_results results =
        tw_path_log_close(&engine->path_log, engine->model, engine->last.chain);
    pass->critical = results.critical;
    pass->waits = results.waits;
    if (engine->thread_waits)
        tw_thread_waits_finish(engine);
    TW_EACH (stretch, results.stretches)
        show_critical(engine, stretch);
    arrfree(results.stretches);
}

static size_t count_streams(const struct tw_model *model)
{
    size_t count = 0;
    TW_EACH (track, model->tracks->tracks)
        count += track->events != NULL;
    return count;
}

void tw_run_pass(const struct tw_model *model, struct tw_pass *pass)
{
    struct tw_engine engine = {
        .model = model,
        .pass = pass,
        .timelines = tw_aligned_zeroed(count_streams(model), sizeof *engine.timelines),
        .cursors = tw_aligned_zeroed(arrlenu(model->threads), sizeof *engine.cursors),
        .places = tw_zeroed(arrlenu(model->threads), sizeof *engine.places),
        .roles = tw_zeroed(arrlenu(model->nodes), 1),
        .tolerance_s = pass->aligning ? endless_s : model->tracks->tolerance_s,
        .listening_from_s = -INFINITY,
        .finds_causes = pass->tracing && !pass->observer.critical};
    tw_path_log_open(&engine.path_log, arrlenu(model->threads), engine.finds_causes);
    for (int thread = 0; thread < arrlen(model->threads); thread++) {
        choose_chunks(&engine, thread);
        share_out(&engine, thread);
    }
    FILE **files = tw_open_recordings(model->tracks);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++)
        engine.roles[node] = (unsigned char)role_of(tw_node_function(model, node));
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        begin_cursor(&engine, thread, files);
    if (!pass->aligning && !pass->is_epoch)
        engine.coverage = tw_find_coverage(model);
    if (engine.coverage)
        engine.listening_from_s = engine.coverage->from_s;
    if (!tw_has_gaps(model))
        arrfree(engine.coverage);
    engine.sync = tw_synchronisation_new(&engine);
    if (engine.finds_causes && pass->thread_waits)
        engine.thread_waits = tw_thread_waits_new(model);
    engine.unfinished = arrlenu(engine.schedule);

    while (engine.unfinished && arrlen(engine.schedule) > 0) {
        struct tw_cursor *cursor = engine.schedule[0].cursor;
        look_ahead(&engine);
        tw_cursor_take_turn(&engine, cursor);
        cursor->reading = cursor->events ? (const void *)&cursor->events->words[cursor->events->at]
                                         : cursor->batches.at;
    }

    tw_batch_readers_close();
    tw_synchronisation_free(&engine);
    hand_over_results(&engine);
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        end_cursor(pass, &engine.cursors[thread]);
    TW_EACH (file, files)
        if (*file)
            fclose(*file);
    arrfree(files);
    arrfree(engine.coverage);
    arrfree(engine.schedule);
    free(engine.timelines);
    free(engine.cursors);
    free(engine.places);
    free(engine.roles);
}
