/* Walks each thread through its events, and gives the walkers their turns. */
#include <math.h>
#include <sys/resource.h>

#include "analysis/replay/dense.h"
#include "analysis/replay/engine.h"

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

/* ---- One walker ---- */

static bool next_event(struct tw_walker *walker)
{
    return walker->events ? tw_timeline_next(walker->events, &walker->event)
                          : tw_feed_next(&walker->feed, &walker->event);
}

static bool is_broken(const struct tw_walker *walker)
{
    return walker->events ? walker->events->broken : walker->feed.broken;
}

/* Whether nobody has anything to do before `at_s`. If somebody has, the walker is put back. */
static bool may_go(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    if (engine->schedule[0].walker == walker && at_s <= engine->schedule[0].at_s)
        return true;
    tw_schedule_move(engine, walker, at_s);
    return engine->schedule[0].walker == walker;
}

/* A coarse clock can give a wake-up the time of its release. */
static double just_after(double at_s)
{
    return at_s + fabs(at_s) * 0x1p-50;
}

static void push(const struct tw_engine *engine, struct tw_walker *walker, uint32_t id)
{
    const struct tw_observer *observer = &engine->pass->observer;
    arrput(walker->stack, walker->top);
    if (id < walker->path_count && walker->paths[id].node != TW_NONE)
        walker->top = &walker->paths[id];
    if (observer->enter && walker->top != arrlast(walker->stack) && walker->top->node != TW_ROOT)
        observer->enter(observer->context, walker->thread, walker->top->node, walker->now_s);
}

static void pop(const struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_observer *observer = &engine->pass->observer;
    if (arrlen(walker->stack) == 0)
        return;
    if (observer->exit && walker->top != arrlast(walker->stack) && walker->top->node != TW_ROOT)
        observer->exit(observer->context, walker->thread, walker->top->node, walker->now_s);
    walker->top = arrpop(walker->stack);
}

/* The walker's part in the range is over. The run's last thread has the critical path. Another
 * thread that nobody joins would not have kept its process alive, so it bounds no prediction. */
static void reach_end(struct tw_engine *engine, struct tw_walker *walker, bool may_be_last)
{
    if (walker->has_ended)
        return;
    walker->has_ended = true;
    engine->unfinished--;
    if (!may_be_last)
        return;
    struct tw_stamp stamp = tw_walker_stamp(engine, walker);
    stamp.at_s = fmin(stamp.at_s, engine->pass->to_s);
    if (engine->model->threads[walker->thread].number == 0)
        engine->pass->predicted_s = fmax(engine->pass->predicted_s, stamp.predicted_s);
    if (!engine->last.is_set || stamp.at_s > engine->last.at_s ||
        (stamp.at_s == engine->last.at_s && stamp.thread < engine->last.thread))
        tw_stamp_copy(engine, &engine->last, &stamp);
    tw_stamp_clear(engine, &stamp);
}

static bool settle_in_turn(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    bool patient = !walker->blocked; /* else nothing has woken it, and its time is up */
    walker->blocked = false;
    if (patient && !may_go(engine, walker, just_after(at_s)))
        return false;
    if (tw_settle(engine, walker, at_s, patient))
        return true;
    walker->blocked = true;
    tw_schedule_move(engine, walker, at_s + engine->patience_s);
    return false;
}

/* Each of the next three returns false if the event has to wait for another turn. */
static bool change_call(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    const struct tw_event *event = &walker->event;
    bool enters = event->kind != TW_EVENT_EXIT;
    int node =
        enters && event->path < walker->path_count ? walker->paths[event->path].node : TW_NONE;
    bool posts = node != TW_NONE && engine->roles[node] == TW_POSTS;
    bool in_unknown_wait = engine->roles[walker->top->node] == TW_WAITS;
    if (arrlen(walker->pending) > 0 || engine->roles[walker->top->node] >= TW_PROBES) {
        if (!settle_in_turn(engine, walker, at_s))
            return false;
        in_unknown_wait = false;
    }
    if (posts && !may_go(engine, walker, at_s))
        return false;
    tw_walker_work(engine, walker, at_s);
    if (walker->now_s >= engine->pass->to_s)
        reach_end(engine, walker, !in_unknown_wait || !engine->last.is_set);
    walker->is_fresh &= node == TW_ROOT;
    if (enters)
        push(engine, walker, event->path);
    else
        pop(engine, walker);
    if (posts)
        tw_meet_post(engine, walker);
    return true;
}

/* Outside a call that waits, this is the start of a thread, or of its share of some work. */
static bool wake_at_once(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    if (!may_go(engine, walker, just_after(at_s)))
        return false;
    tw_meet(engine, walker, &walker->event);
    tw_settle(engine, walker, at_s, false);
    walker->is_fresh = false;
    return true;
}

/* What an MPI call begins, it is taken to begin on entry. */
static bool meet_others(struct tw_engine *engine, struct tw_walker *walker, double at_s)
{
    const struct tw_event *event = &walker->event;
    bool is_release = event->kind == TW_EVENT_RELEASE;
    bool is_seen_by_others = is_release || event->kind == TW_EVENT_SEND ||
                             event->kind == TW_EVENT_RECEIVED || event->kind == TW_EVENT_COLLECTIVE;
    if (is_seen_by_others && !may_go(engine, walker, is_release ? at_s : walker->now_s))
        return false;
    if (is_release) {
        if (arrlen(walker->pending) > 0 && arrlast(walker->pending).kind == TW_EVENT_WOKEN)
            tw_settle(engine, walker, at_s, false);
        tw_walker_work(engine, walker, at_s);
    }
    tw_meet(engine, walker, event);
    return true;
}

static bool take_event(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_observer *observer = &engine->pass->observer;
    const struct tw_event *event = &walker->event;
    double at_s = tw_clock_seconds(&walker->clock, event->ticks);
    switch (event->kind) {
    case TW_EVENT_ENTER:
    case TW_EVENT_RESUME:
    case TW_EVENT_EXIT:
        return change_call(engine, walker, at_s);
    case TW_EVENT_VALUE:
        if (observer->value)
            observer->value(observer->context, walker->thread, event->label, event->value,
                            fmax(at_s, walker->now_s));
        return true;
    case TW_EVENT_SEND:
    case TW_EVENT_RECEIVED:
    case TW_EVENT_SENT:
        return !event->message.communicator || event->message.peer < 0 ||
               meet_others(engine, walker, at_s);
    case TW_EVENT_WOKEN:
        return engine->roles[walker->top->node] == TW_WORKS ? wake_at_once(engine, walker, at_s)
                                                            : meet_others(engine, walker, at_s);
    case TW_EVENT_COLLECTIVE:
    case TW_EVENT_COLLECTED:
    case TW_EVENT_RELEASE:
        return meet_others(engine, walker, at_s);
    default:
        return true;
    }
}

/* Calls that are open when a whole timeline ends went on for as long as the thread did. A thread
 * that the process's exit cut off, or that was left waiting, was not holding the run up. */
static bool finish(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_track *track = &engine->model->tracks->tracks[walker->thread];
    const struct tw_recording *recording = &engine->model->tracks->recordings[walker->process];
    bool is_whole = !is_broken(walker) && !track->cut && !recording->header.timeline_end &&
                    !recording->windowed && !tw_is_paused(recording->header.pauses);
    double end_s = tw_clock_seconds(&walker->clock, track->end ? track->end : recording->end);
    bool was_cut_off = recording->header.flags & TW_SEALED && !track->end &&
                       engine->model->threads[walker->thread].number != 0;
    if (!may_go(engine, walker, walker->now_s))
        return false;
    if (engine->roles[walker->top->node] != TW_WORKS)
        reach_end(engine, walker, !was_cut_off);
    if (is_whole)
        tw_walker_work(engine, walker, end_s);
    reach_end(engine, walker, !was_cut_off);
    tw_meet_end(engine, walker);
    engine->pass->broken |= is_broken(walker) && !recording->running;
    while (arrlen(walker->stack) > 0)
        pop(engine, walker);
    tw_ledger_drop(&engine->ledger, walker->chain);
    walker->chain = 0;
    return true;
}

static void take_turn(struct tw_engine *engine, struct tw_walker *walker)
{
    for (; walker->has_event; walker->has_event = next_event(walker))
        if (!engine->unfinished || !take_event(engine, walker))
            return;
    if (finish(engine, walker))
        tw_schedule_remove_first(engine);
}

/* ---- All of them ---- */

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
    if (walker->events)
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

/* The first files stay open. The others are opened for each read. */
static FILE **open_files(const struct tw_tracks *tracks)
{
    struct rlimit limit = {0};
    FILE **files = NULL;
    getrlimit(RLIMIT_NOFILE, &limit);
    TW_EACH (recording, tracks->recordings) {
        FILE *file = !recording->path ? fmemopen((char *)recording->bytes, recording->size, "r")
                     : arrlenu(files) < limit.rlim_cur / 2 ? tw_open_process_file(recording->path)
                                                           : NULL;
        arrput(files, file);
    }
    return files;
}

static struct tw_timeline *open_stream(struct tw_timeline *timeline,
                                       const struct tw_recording *recording, FILE *file,
                                       const struct tw_stored_events *stream)
{
    tw_timeline_open(timeline,
                     &(struct tw_stored_process){
                         .file = file, .path = recording->path, .running = recording->running},
                     stream);
    return timeline;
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
    walker->has_event = walker->feed.member && next_event(walker);
    if (!walker->has_event) { /* which also covers a file that the other's host cannot see */
        walker->events = open_stream(&engine->timelines[engine->timelines_used++], recording,
                                     files[process], track->events);
        walker->has_event = next_event(walker);
    }
    if (engine->pass->tracing && track->samples) {
        walker->samples = open_stream(tw_resize(NULL, sizeof *walker->samples), recording,
                                      files[process], track->sample_events);
        walker->has_sample = tw_timeline_next(walker->samples, &walker->sample);
    }
    if (engine->pass->aligning)
        walker->now_s = -endless_s;
    if (walker->has_event)
        tw_schedule_add(engine, walker, tw_clock_seconds(&walker->clock, walker->event.ticks));
}

static double first_event_s(const struct tw_recording *recording, const struct tw_track *track)
{
    FILE *file = recording->path ? NULL : fmemopen((char *)recording->bytes, recording->size, "r");
    struct tw_timeline *timeline =
        open_stream(tw_resize(NULL, sizeof *timeline), recording, file, track->events);
    struct tw_event event;
    bool found = (file || recording->path) && tw_timeline_next(timeline, &event);
    free(timeline);
    if (file)
        fclose(file);
    return found ? tw_clock_seconds(&recording->clock, event.ticks) : INFINITY;
}

/* Before the last window opens, and once the first timeline is full, waits have one side only. */
void tw_covered_range(const struct tw_model *model, double *from_s, double *to_s)
{
    const struct tw_tracks *tracks = model->tracks;
    int thread = 0;
    TW_EACH (recording, tracks->recordings) {
        double first_s = INFINITY;
        for (; thread < arrlen(model->threads) &&
               model->threads[thread].process == recording - tracks->recordings;
             thread++)
            if (recording->windowed)
                first_s = fmin(first_s, first_event_s(recording, &tracks->tracks[thread]));
        if (isfinite(first_s))
            *from_s = fmax(*from_s, first_s);
        if (recording->header.timeline_end)
            *to_s =
                fmin(*to_s, tw_clock_seconds(&recording->clock, recording->header.timeline_end));
    }
    *to_s = fmax(*from_s, *to_s);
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
    FILE **files = open_files(model->tracks);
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
        take_turn(&engine, walker);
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
