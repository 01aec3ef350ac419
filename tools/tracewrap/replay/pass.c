/* One pass over the timelines: sets up a cursor for each thread, and gives them their turns. */
#include <math.h>

#include "replay/aligned_arrays.h"
#include "replay/tallies.h"
#include "replay/thread_waits.h"
#include "replay/trips.h"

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

static void begin_cursor(struct tw_engine *engine, int thread, FILE **files)
{
    const struct tw_model *model = engine->model;
    const struct tw_track *track = &model->tracks->tracks[thread];
    int process = model->threads[thread].process;
    const struct tw_recording *recording = &model->tracks->recordings[process];
    const struct tw_time_slice *slice = &engine->pass->slice;
    struct tw_cursor *cursor = &engine->cursors[thread];
    *cursor = (struct tw_cursor){.thread = thread,
                                 .process = process,
                                 .rank = model->processes[process].rank,
                                 .clock = recording->clock,
                                 .is_queue = model->threads[thread].is_queue,
                                 .knows_past = true,
                                 .is_fresh = true,
                                 .in_lead = slice->count && isfinite(slice->from_s),
                                 .now_s = engine->pass->aligning ? -endless_s : 0,
                                 .ready_s = -INFINITY,
                                 .top = &cursor->outside,
                                 .path_count = arrlenu(track->nodes)};
    if (!track->events || (!files[process] && !recording->path) ||
        !tw_cursor_seek(engine, cursor, files[process]))
        return;
    double first_s = tw_clock_seconds(&cursor->clock, cursor->event.ticks);
    tw_schedule_add(engine, cursor, cursor->in_lead ? fmin(first_s, cursor->now_s) : first_s);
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
    arrfree(cursor->backlog);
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

static void hand_over_slice(struct tw_engine *engine)
{
    const struct tw_timestamp *last = &engine->last;
    if (last->is_set)
        tw_path_log_export(&engine->path_log,
                           (struct tw_chain_label){last->thread, TW_AT_END, last->at_s},
                           last->chain);
    engine->pass->slice.chains = tw_path_log_close_slice(&engine->path_log);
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

static void replay(const struct tw_model *model, struct tw_pass *pass)
{
    struct tw_engine engine = {
        .model = model,
        .pass = pass,
        .timelines = tw_aligned_zeroed(tw_count_streams(model->tracks), sizeof *engine.timelines),
        .cursors = tw_aligned_zeroed(arrlenu(model->threads), sizeof *engine.cursors),
        .places = tw_zeroed(arrlenu(model->threads), sizeof *engine.places),
        .roles = tw_zeroed(arrlenu(model->nodes), 1),
        .tolerance_s = pass->aligning ? endless_s : model->tracks->tolerance_s,
        .listening_from_s = -INFINITY,
        .finds_causes = pass->tracing && !pass->observer.critical};
    tw_path_log_open(&engine.path_log, arrlenu(model->threads),
                     pass->slice.count ? pass->slice.count : 1);
    FILE **files = tw_open_recordings(model->tracks);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++)
        engine.roles[node] = (unsigned char)role_of(tw_node_function(model, node));
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        begin_cursor(&engine, thread, files);
    if (!pass->aligning && !pass->is_epoch && !pass->slice.count)
        engine.coverage = tw_find_coverage(model);
    if (engine.coverage)
        engine.listening_from_s = engine.coverage->from_s;
    if (!tw_has_gaps(model))
        arrfree(engine.coverage);
    engine.sync = tw_synchronisation_new(&engine);
    if (engine.finds_causes && pass->thread_waits)
        engine.thread_waits = tw_thread_waits_new(model);
    engine.unfinished = arrlenu(engine.schedule);

    while (engine.unfinished && arrlen(engine.schedule) > 0 && !pass->slice.is_unusable) {
        struct tw_cursor *cursor = engine.schedule[0].cursor;
        look_ahead(&engine);
        tw_cursor_take_turn(&engine, cursor);
        cursor->reading = &cursor->events->words[cursor->events->at];
    }

    engine.is_exporting = tw_is_stitched(pass);
    tw_synchronisation_free(&engine);
    if (tw_is_stitched(pass))
        hand_over_slice(&engine);
    else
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

void tw_pass_free_results(struct tw_pass *pass)
{
    arrfree(pass->waits);
    arrfree(pass->critical);
    arrfree(pass->times);
    tw_links_free(&pass->links);
    arrfree(pass->slice.chains);
    hmfree(pass->slice.tallies);
}

void tw_run_pass(const struct tw_model *model, struct tw_pass *pass)
{
    struct tw_trip_finder trips = {model, &pass->links, pass->trusts_counting};
    struct tw_time_slice *slice = &pass->slice;
    if (pass->aligning)
        pass->observer = tw_trip_observer(&trips);
    slice->needed_lead_s = slice->lead_s;
    replay(model, pass);
    while (tw_is_stitched(pass) && !slice->is_unusable && slice->needed_lead_s < slice->lead_s) {
        tw_pass_free_results(pass);
        slice->lead_s = slice->needed_lead_s;
        replay(model, pass);
    }
    if (pass->aligning)
        pass->observer = (struct tw_observer){0};
}
