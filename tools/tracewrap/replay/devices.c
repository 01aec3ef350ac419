/* Matches each kernel and copy with the call that launched it and the commands that it followed. A
 * thread that waits for one is woken by a release, as in releases.c. */
#include <math.h>

#include "replay/synchronisation.h"

enum {
    RECENT_ENDS = 256 /* a command begins soon after the end of the one that it had to follow */
};

struct device_state {
    int running; /* commands */
    struct tw_timestamp last_end;
    struct command_end {
        uint32_t number;
        struct tw_timestamp timestamp;
    } * ends; /* RECENT_ENDS of them, by number; only in the first of a process's devices */
};

/* Of a queue or of a host's thread. */
struct location_state {
    bool is_running;
    uint32_t number; /* of the queue's command, */
    int launcher;    /* and the thread that launched it, or TW_NONE */
    double done_s;   /* the prediction for the end of all that a thread launched and that has run */
};

struct tw_device_replay {
    struct open_launch {
        uint64_t key;
        struct tw_timestamp timestamp;
    } * launches; /* a hash map, of those whose commands have yet to begin */
    struct device_state *devices;
    struct location_state *locations; /* by thread */
};

struct tw_device_replay *tw_device_replay_new(const struct tw_model *model)
{
    if (!model->devices.list)
        return NULL;
    struct tw_device_replay *replay = tw_zeroed(1, sizeof *replay);
    replay->devices = tw_zeroed(arrlenu(model->devices.list), sizeof *replay->devices);
    replay->locations = tw_zeroed(arrlenu(model->threads), sizeof *replay->locations);
    return replay;
}

void tw_device_replay_free(struct tw_engine *engine)
{
    struct tw_device_replay *replay = engine->sync->devices;
    if (!replay)
        return;
    for (ptrdiff_t i = 0; i < arrlen(engine->model->devices.list); i++)
        free(replay->devices[i].ends);
    hmfree(replay->launches);
    free(replay->devices);
    free(replay->locations);
    free(replay);
}

static struct device_state *device_of(const struct tw_engine *engine, const struct tw_cursor *queue)
{
    return &engine->sync->devices->devices[engine->model->threads[queue->thread].device];
}

/* Commands are numbered through a process, and may follow those of another of its devices. */
static struct command_end *end_of(const struct tw_engine *engine, const struct tw_cursor *queue,
                                  uint32_t number)
{
    int index = engine->model->threads[queue->thread].device;
    while (index > 0 && engine->model->devices.list[index - 1].process == queue->process)
        index--;
    struct device_state *first = &engine->sync->devices->devices[index];
    if (!first->ends)
        first->ends = tw_zeroed(RECENT_ENDS, sizeof *first->ends);
    return &first->ends[number % RECENT_ENDS];
}

/* ---- The host ---- */

void tw_launch_command(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t number)
{
    struct tw_device_replay *replay = engine->sync->devices;
    if (!replay)
        return;
    struct open_launch launch = {tw_token_key(cursor, number), tw_cursor_timestamp(engine, cursor)};
    struct open_launch *earlier = hmgetp_null(replay->launches, launch.key);
    if (earlier)
        tw_timestamp_clear(engine, &earlier->timestamp);
    hmputs(replay->launches, launch);
}

/* A call that found its commands done does not say which they were. After a change it may have to
 * wait for them, so it is taken to need all that its thread has launched and that have run. */
void tw_await_own_commands(const struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_device_replay *replay = engine->sync->devices;
    if (replay && !cursor->awaited.is_set)
        cursor->ready_s = fmax(cursor->ready_s, replay->locations[cursor->thread].done_s);
}

/* ---- A queue ---- */

static struct tw_timestamp take_launch(const struct tw_engine *engine,
                                       const struct tw_cursor *queue, uint32_t number)
{
    struct tw_device_replay *replay = engine->sync->devices;
    uint64_t key = tw_token_key(queue, number);
    const struct open_launch *found = hmgetp_null(replay->launches, key);
    struct tw_timestamp launch = found ? found->timestamp : (struct tw_timestamp){0};
    (void)hmdel(replay->launches, key);
    return launch;
}

/* A device is idle only while none of its queues has anything to do. */
static void note_idle_time(struct tw_engine *engine, const struct tw_cursor *queue, int node,
                           const struct tw_timestamp *launch)
{
    const struct device_state *device = device_of(engine, queue);
    const struct tw_pass *pass = engine->pass;
    struct tw_wait_interval wait = {TW_WAIT_DEVICE_IDLE,
                                    {queue->thread, node, fmax(device->last_end.at_s, pass->from_s),
                                     fmin(launch->at_s, pass->to_s)},
                                    launch->thread};
    if (engine->finds_causes && !pass->is_epoch && launch->is_set && device->last_end.is_set &&
        !device->running && wait.waiting.end_s > wait.waiting.begin_s)
        tw_path_log_wait(&engine->path_log, &wait, launch->chain, device->last_end.chain);
}

/* Without the launch, it is not known since when the command could have run. */
static void await_turn(struct tw_engine *engine, struct tw_cursor *queue,
                       const struct tw_timestamp *launch, double at_s)
{
    uint32_t after = queue->event.command.after;
    const struct command_end *end = end_of(engine, queue, after);
    const struct tw_timestamp *on_device = &device_of(engine, queue)->last_end;
    double launched_s = tw_clock_seconds(&queue->clock, queue->event.command.launched);
    if (!launch->is_set)
        tw_cursor_work(engine, queue, fmin(launched_s, at_s));
    tw_cursor_await(engine, queue, launch, TW_WAIT_DEVICE_IDLE, true);
    if (after && end->number == after)
        tw_cursor_await(engine, queue, &end->timestamp, TW_WAIT_DEVICE_IDLE, true);
    if (on_device->at_s > launched_s) /* the device may have had no room for it until then */
        tw_cursor_await(engine, queue, on_device, TW_WAIT_DEVICE_IDLE, false);
    tw_cursor_resume(engine, queue);
    queue->now_s = fmin(queue->now_s, at_s);
}

static void pass_latency(struct tw_engine *engine, struct tw_cursor *queue, double at_s)
{
    struct tw_cursor_path latency = {.node = engine->model->devices.latency_node},
                          *top = queue->top;
    queue->top = &latency;
    tw_cursor_work(engine, queue, at_s);
    queue->top = top;
}

void tw_begin_command(struct tw_engine *engine, struct tw_cursor *queue, int node, double at_s)
{
    const struct tw_observer *observer = &engine->pass->observer;
    const struct tw_command_event *command = &queue->event.command;
    struct tw_timestamp launch = take_launch(engine, queue, command->number);
    tw_end_command(engine, queue); /* one whose exit is missing */
    note_idle_time(engine, queue, node, &launch);
    await_turn(engine, queue, &launch, at_s);
    pass_latency(engine, queue, at_s);
    if (observer->launch && launch.is_set)
        observer->launch(observer->context, &(struct tw_matched_launch){
                                                launch.thread, launch.node, queue->thread, node,
                                                fmin(launch.at_s, at_s), at_s, command->bytes});
    struct location_state *state = &engine->sync->devices->locations[queue->thread];
    *state =
        (struct location_state){true, command->number, launch.is_set ? launch.thread : TW_NONE, 0};
    device_of(engine, queue)->running++;
    tw_timestamp_clear(engine, &launch);
}

void tw_end_command(struct tw_engine *engine, struct tw_cursor *queue)
{
    struct location_state *locations = engine->sync->devices->locations;
    struct location_state *state = &locations[queue->thread];
    struct device_state *device = device_of(engine, queue);
    if (!state->is_running)
        return;
    struct tw_timestamp now = tw_cursor_timestamp(engine, queue);
    struct command_end *end = end_of(engine, queue, state->number);
    end->number = state->number;
    tw_timestamp_copy(engine, &end->timestamp, &now);
    tw_timestamp_copy(engine, &device->last_end, &now);
    if (state->launcher != TW_NONE)
        locations[state->launcher].done_s =
            fmax(locations[state->launcher].done_s, now.predicted_s);
    state->is_running = false;
    device->running--;
    tw_timestamp_clear(engine, &now);
}
