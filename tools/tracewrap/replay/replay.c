/* Sets up a walker for each thread, and gives them their turns. */
#include <math.h>

#include "replay/aligned_arrays.h"
#include "replay/engine.h"

enum {
    FEWEST_TO_LOOK_AHEAD = 256 /* fewer walkers stay in the cache */
};

/* Longer than any two clocks are apart. */
static const double endless_s = 1e10;

static enum tw_role role_of(const struct tw_function *function)
{
    const char *name = function->name;
    if (tw_is_join(function))
        return TW_JOINS;
    if (function->kind != TW_KIND_MPI)
        return tw_is_wait(function) ? TW_WAITS : TW_WORKS;
    if (strncmp(name, "MPI_Irecv", 9) == 0 || strncmp(name, "MPI_Start", 9) == 0)
        return TW_POSTS;
    return strcmp(name, "MPI_Probe") == 0 ? TW_PROBES : TW_WAITS;
}

/* Fetches what the likely next walker points to, and the walkers that may come after it. */
__attribute__((always_inline)) static inline void look_ahead(const struct tw_engine *engine)
{
    const struct tw_turn *heap = engine->schedule;
    if (arrlen(heap) < FEWEST_TO_LOOK_AHEAD)
        return;
    size_t next = 1 + (heap[2].at_s < heap[1].at_s);
    const struct tw_walker *walker = heap[next].walker;
    for (size_t child = 2 * next + 1; child <= 2 * next + 2; child++)
        tw_prefetch(heap[child].walker, offsetof(struct tw_walker, sample));
    tw_prefetch(walker->events, offsetof(struct tw_timeline, words));
    tw_prefetch(walker->reading, 2 * (size_t)TW_CACHE_LINE);
    tw_prefetch(walker->paths, 2 * (size_t)TW_CACHE_LINE);
    if (walker->stack)
        tw_prefetch(stbds_header(walker->stack), 2 * (size_t)TW_CACHE_LINE);
    if (walker->shares)
        tw_prefetch(stbds_header(walker->shares), 2 * (size_t)TW_CACHE_LINE);
    if (walker->pending)
        tw_prefetch(stbds_header(walker->pending), 2 * (size_t)TW_CACHE_LINE);
    tw_meetings_expect(engine, walker);
}

/* The first process has enough to do, so files are dealt out to the others, unless still growing.
 */
static void share_out(struct tw_engine *engine, int thread)
{
    const struct tw_model *model = engine->model;
    const struct tw_stored_events *events = model->tracks->tracks[thread].events;
    int process = model->threads[thread].process, others = tw_crew_size() - 1;
    int member = others ? 1 + process % others : 0;
    const struct tw_recording *recording = &model->tracks->recordings[process];
    char *path = member && events && recording->path && !recording->running
                     ? realpath(recording->path, NULL)
                     : NULL;
    if (path)
        tw_feed_open(&engine->walkers[thread].feed, member, path, events, arrlenu(model->threads));
    free(path);
}

static void begin_walker(struct tw_engine *engine, int thread, FILE **files)
{
    const struct tw_model *model = engine->model;
    const struct tw_track *track = &model->tracks->tracks[thread];
    int process = model->threads[thread].process;
    const struct tw_recording *recording = &model->tracks->recordings[process];
    struct tw_walker *walker = &engine->walkers[thread];
    *walker = (struct tw_walker){.thread = thread,
                                 .process = process,
                                 .rank = model->processes[process].rank,
                                 .clock = recording->clock,
                                 .feed = walker->feed,
                                 .is_fresh = true,
                                 .ready_s = -INFINITY,
                                 .top = &walker->outside,
                                 .path_count = arrlenu(track->nodes)};
    if (!track->events || (!files[process] && !recording->path))
        return;
    walker->paths = tw_zeroed(walker->path_count, sizeof *walker->paths);
    for (size_t i = 0; i < walker->path_count; i++)
        walker->paths[i].node = track->nodes[i];
    walker->has_event = walker->feed.member && tw_walker_next(walker);
    if (!walker->has_event) { /* which also covers a file that the other's host cannot see */
        walker->events = tw_open_stream(&engine->timelines[engine->timelines_used++], recording,
                                        files[process], track->events);
        walker->has_event = tw_walker_next(walker);
    }
    if (engine->pass->tracing && track->samples) {
        walker->samples = tw_open_stream(tw_resize(NULL, sizeof *walker->samples), recording,
                                         files[process], track->sample_events);
        walker->has_sample = tw_timeline_next(walker->samples, &walker->sample);
    }
    if (engine->pass->aligning)
        walker->now_s = -endless_s;
    if (walker->has_event)
        tw_schedule_add(engine, walker, tw_clock_seconds(&walker->clock, walker->event.ticks));
}

static void end_walker(struct tw_walker *walker)
{
    for (size_t i = 0; walker->paths && i < walker->path_count; i++)
        arrfree(walker->paths[i].credits);
    free(walker->paths);
    free(walker->samples);
    arrfree(walker->stack);
    arrfree(walker->shares);
    arrfree(walker->pending);
}

static void hand_over_results(struct tw_engine *engine)
{
    struct tw_pass *pass = engine->pass;
    pass->to_s = engine->last.is_set ? fmax(pass->from_s, engine->last.at_s) : pass->from_s;
    pass->predicted_s = fmax(pass->predicted_s, engine->last.predicted_s);
    struct tw_ledger_results results =
        tw_ledger_close(&engine->ledger, engine->model, engine->last.chain);
    pass->critical = results.critical;
    pass->waits = results.waits;
    TW_EACH (stretch, results.stretches)
        pass->observer.critical(pass->observer.context, stretch);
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
        .timelines = tw_dense_zeroed(count_streams(model), sizeof *engine.timelines),
        .walkers = tw_dense_zeroed(arrlenu(model->threads), sizeof *engine.walkers),
        .places = tw_zeroed(arrlenu(model->threads), sizeof *engine.places),
        .roles = tw_zeroed(arrlenu(model->nodes), 1),
        .patience_s = pass->aligning ? endless_s : model->tracks->patience_s,
        .listening_from_s = -INFINITY,
        .finds_causes = pass->tracing && !pass->observer.critical};
    tw_ledger_open(&engine.ledger, arrlenu(model->threads), engine.finds_causes);
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        share_out(&engine, thread);
    FILE **files = tw_open_recordings(model->tracks);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++)
        engine.roles[node] = (unsigned char)role_of(tw_node_function(model, node));
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        begin_walker(&engine, thread, files);
    if (!pass->aligning)
        tw_covered_range(model, &engine.listening_from_s, &(double){INFINITY});
    engine.meetings = tw_meetings_new(&engine);
    engine.unfinished = arrlenu(engine.schedule);

    while (engine.unfinished && arrlen(engine.schedule) > 0) {
        struct tw_walker *walker = engine.schedule[0].walker;
        look_ahead(&engine);
        tw_walker_take_turn(&engine, walker);
        walker->reading = walker->events ? (const void *)&walker->events->words[walker->events->at]
                                         : walker->feed.at;
    }

    tw_feeds_close();
    tw_meetings_free(&engine);
    hand_over_results(&engine);
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        end_walker(&engine.walkers[thread]);
    TW_EACH (file, files)
        if (*file)
            fclose(*file);
    arrfree(files);
    arrfree(engine.schedule);
    free(engine.timelines);
    free(engine.walkers);
    free(engine.places);
    free(engine.roles);
}

void tw_replay(const struct tw_model *model, const struct tw_observer *observer)
{
    struct tw_pass pass = {.observer = *observer, .to_s = INFINITY, .tracing = observer->critical};
    if (!model->tracks)
        return;
    tw_align_clocks(model);
    tw_run_pass(model, &pass);
    arrfree(pass.critical);
}
