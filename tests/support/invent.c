#include "support/invent.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/events.h"
#include "output/file.h"

enum {
    MOST_PATHS = 32,
    MOST_CHANNELS = 256
};

static struct invented process;
static double now_s, end_s;
static uint32_t labels, threads, queues, collectives, commands;
static struct {
    uint32_t number;
    struct tw_thread_record *record;
    struct tw_events events;
    struct tw_path_row *paths, *top;
    const struct tw_path_row *shown; /* the innermost open call, by the events so far */
    const char *names[MOST_PATHS];
    uint32_t count;
    bool in_window;
    struct tw_launch_row *launches; /* of a queue: one of each for a path */
    struct tw_device_blame_row *blame;
} thread;

static void *need(void *memory)
{
    if (!memory) {
        fputs("cannot write the invented run\n", stderr);
        _exit(1);
    }
    return memory;
}

static uint64_t ticks_at(double at_s)
{
    return (uint64_t)llround((1e5 + process.offset_s + at_s * (1 + process.drift)) * 1e9);
}

static void *add_chunk(enum tw_chunk_kind kind, size_t size, size_t detail)
{
    struct tw_chunk *chunk = need(tw_chunk_new(size + TW_CHUNK_ALIGN));
    chunk->thread = thread.number;
    chunk->detail = (uint32_t)detail;
    tw_chunk_publish(chunk, kind);
    bool has_rows =
        kind == TW_CHUNK_PATHS || kind == TW_CHUNK_LAUNCHES || kind == TW_CHUNK_DEVICE_BLAME;
    return has_rows ? (char *)chunk + TW_CHUNK_ALIGN : (char *)(chunk + 1);
}

static enum tw_label_kind kind_of(const char *name)
{
    if (*name && tw_is_lane(thread.number))
        return strncmp(name, "copy", 4) ? TW_LABEL_KERNEL : TW_LABEL_COPY;
    if (strncmp(name, "cl", 2) == 0 && isupper((unsigned char)name[2]))
        return strcmp(name, "clFinish") ? TW_LABEL_LAUNCH : TW_LABEL_DEVICE_WAIT;
    if (strncmp(name, "pthread_", 8) != 0)
        return !*name ? TW_LABEL_THREAD : strncmp(name, "MPI_", 4) ? TW_LABEL_REGION : TW_LABEL_MPI;
    return strstr(name, "lock")      ? TW_LABEL_LOCKING
           : strstr(name, "barrier") ? TW_LABEL_BARRIER
           : strstr(name, "join")    ? TW_LABEL_JOINING
                                     : TW_LABEL_WAITING;
}

static struct tw_path_row *path_for(const char *name)
{
    uint32_t parent = thread.top ? thread.top->row.id : 0;
    for (uint32_t i = 0; i < thread.count; i++)
        if (thread.paths[i].parent == parent && strcmp(thread.names[i], name) == 0)
            return &thread.paths[i];
    struct tw_label_record *label =
        add_chunk(TW_CHUNK_LABEL, sizeof *label + strlen(name), sizeof *label);
    *label = (struct tw_label_record){.id = ++labels, .kind = kind_of(name), .address = 1};
    memcpy(label->name, name, strlen(name) + 1);
    struct tw_path_row *path = need(thread.count < MOST_PATHS ? &thread.paths[thread.count] : NULL);
    thread.names[thread.count++] = name;
    *path = (struct tw_path_row){.row.id = thread.count, .parent = parent, .label = labels};
    return path;
}

static bool is_recording(void)
{
    return thread.in_window && !(process.full_s > 0 && now_s > process.full_s);
}

static uint32_t depth_of(const struct tw_path_row *path)
{
    return path && path->parent ? 1 + depth_of(&thread.paths[path->parent - 1]) : 0;
}

static void begin_chunk(void)
{
    const struct tw_path_row *path = thread.shown;
    uint32_t depth = depth_of(path);
    struct tw_events_head *head =
        need(tw_events_next_chunk(&thread.events, ticks_at(now_s), ticks_at(now_s), depth));
    for (; depth-- > 0; path = &thread.paths[path->parent - 1])
        if (depth < head->listed)
            head->paths[depth] = path->row.id;
}

static void put(enum tw_event_kind kind, const void *payload, size_t size)
{
    uint32_t words[TW_EVENT_MAX_PAYLOAD];
    memcpy(words, payload, size);
    if (!is_recording())
        return;
    if (!tw_events_have_room(&thread.events))
        begin_chunk();
    tw_events_put(&thread.events, kind, ticks_at(now_s), words, size / 4);
}

static void resume(const struct tw_path_row *path)
{
    if (!path->parent)
        return;
    resume(&thread.paths[path->parent - 1]);
    put(TW_EVENT_RESUME, &path->row.id, sizeof path->row.id);
    thread.shown = path;
}

double invented_now(void)
{
    return now_s;
}

void pass_until(double at_s)
{
    if (!thread.in_window && at_s >= process.window_s) {
        now_s = fmax(now_s, process.window_s);
        thread.in_window = true;
        resume(thread.top);
    }
    now_s = fmax(now_s, at_s);
    end_s = fmax(end_s, now_s);
    thread.record->last = ticks_at(now_s);
}

void enter(const char *name)
{
    struct tw_path_row *path = thread.top = path_for(name);
    path->entered = ticks_at(now_s);
    path->totals[0].calls += path->parent != 0;
    if (path->parent && is_recording() &&
        !tw_events_try_enter(&thread.events, path->row.id, path->entered))
        put(TW_EVENT_ENTER, &path->row.id, sizeof path->row.id);
    thread.shown = thread.in_window ? path : NULL;
}

void leave(void)
{
    struct tw_path_row *path = thread.top;
    path->totals[0].ticks += ticks_at(now_s) - path->entered;
    path->entered = 0;
    thread.top = path->parent ? &thread.paths[path->parent - 1] : NULL;
    if (path->parent && is_recording() && !tw_events_try_exit(&thread.events, ticks_at(now_s)))
        put(TW_EVENT_EXIT, "", 0);
    thread.shown = thread.in_window ? thread.top : NULL;
}

void work(const char *name, double seconds)
{
    enter(name);
    pass_until(now_s + seconds);
    leave();
}

/* A send or a receive takes the next number of its channel. Other events repeat the last. */
static uint32_t number_of(enum tw_event_kind kind, int peer, int tag)
{
    static struct channel {
        int peer, tag;
        uint32_t counts[2];
    } channels[MOST_CHANNELS], *end = channels;
    struct channel *channel = channels;
    while (channel < end && (channel->peer != peer || channel->tag != tag))
        channel++;
    if (channel == end)
        *(struct channel *)need(end < channels + MOST_CHANNELS ? end++ : NULL) =
            (struct channel){peer, tag, {0}};
    uint32_t *count = &channel->counts[kind == TW_EVENT_RECEIVED];
    return tw_message_number(*count += kind == TW_EVENT_SEND || kind == TW_EVENT_RECEIVED);
}

void put_message(enum tw_event_kind kind, int peer, int tag, bool pending)
{
    struct tw_message_event message = {
        .peer = peer, .bytes = 8, .communicator = TW_WORLD, .tag = tag, .pending = pending};
    message.number = process.numbers_messages ? number_of(kind, peer, tag) : 0;
    put(kind, &message, sizeof message);
}

void put_numbered(enum tw_event_kind kind, int peer, uint32_t number, uint64_t bytes)
{
    struct tw_message_event message = {
        .peer = peer, .bytes = bytes, .communicator = TW_WORLD, .number = number};
    put(kind, &message, sizeof message);
}

void put_collective(enum tw_event_kind kind, struct tw_collective_event collective)
{
    put(kind, &collective, sizeof collective);
}

void put_token(enum tw_event_kind kind, uint32_t token)
{
    put(kind, &token, sizeof token);
}

void put_polling(double marked_s)
{
    uint64_t marked = marked_s < 0 ? 0 : ticks_at(marked_s);
    put(TW_EVENT_POLLING, &marked, sizeof marked);
}

void send_until(int peer, int tag, double until_s)
{
    enter("MPI_Send");
    put_message(TW_EVENT_SEND, peer, tag, false);
    pass_until(until_s);
    leave();
}

void receive_until(int peer, int tag, double until_s)
{
    enter("MPI_Recv");
    pass_until(until_s);
    put_message(TW_EVENT_RECEIVED, peer, tag, false);
    leave();
}

void allreduce_until(double until_s)
{
    enter("MPI_Allreduce");
    put_collective(TW_EVENT_COLLECTIVE,
                   (struct tw_collective_event){TW_WORLD, collectives++, (uint32_t)process.ranks,
                                                TW_NO_PEER, TW_ALL_TO_ALL, false});
    pass_until(until_s);
    leave();
}

static void end_thread(void)
{
    if (!thread.record || process.killed)
        return;
    while (thread.top)
        leave();
    thread.record->end = ticks_at(now_s);
}

static void begin_thread(uint32_t number, double start_s)
{
    end_thread();
    memset(&thread, 0, sizeof thread);
    now_s = start_s;
    thread.number = number;
    tw_events_init(&thread.events, TW_CHUNK_EVENTS, number, true, 0);
    thread.record = add_chunk(TW_CHUNK_THREAD, sizeof *thread.record, 0);
    thread.record->start = ticks_at(now_s);
    thread.paths =
        add_chunk(TW_CHUNK_PATHS, MOST_PATHS * sizeof *thread.paths, sizeof *thread.paths);
    enter("");
    pass_until(now_s);
}

void invent_thread(double start_s)
{
    begin_thread(threads++, start_s);
}

struct invented_launch launch(double seconds)
{
    enter("clEnqueue");
    struct invented_launch made = {++commands, thread.number, thread.top->row.id, .at_s = now_s};
    put_token(TW_EVENT_LAUNCH, made.number);
    pass_until(now_s + seconds);
    leave();
    return made;
}

void finish_until(struct invented_launch *launch, double until_s)
{
    enter("clFinish");
    launch->waiter_path = thread.top->row.id;
    launch->awaited_s = now_s;
    pass_until(until_s);
    if (until_s > launch->awaited_s)
        put_token(TW_EVENT_WOKEN, tw_device_wait_token(thread.number));
    leave();
}

void invent_queue(double start_s)
{
    begin_thread(TW_FIRST_LANE + queues, start_s);
    snprintf(thread.record->name, sizeof thread.record->name, "queue %u", queues);
    struct tw_queue_record *queue = add_chunk(TW_CHUNK_QUEUE, sizeof *queue, 0);
    *queue = (struct tw_queue_record){thread.number, .index = queues++, .api = "OpenCL",
                                      .device_name = "invented"};
    thread.launches =
        add_chunk(TW_CHUNK_LAUNCHES, MOST_PATHS * sizeof *thread.launches, sizeof *thread.launches);
    thread.blame =
        add_chunk(TW_CHUNK_DEVICE_BLAME, MOST_PATHS * sizeof *thread.blame, sizeof *thread.blame);
}

void run_command(const char *name, const struct invented_launch *launch, double from_s,
                 double seconds)
{
    bool is_copy = kind_of(name) == TW_LABEL_COPY;
    double free_s = now_s, until_s = from_s + seconds;
    uint64_t latency = ticks_at(from_s) - ticks_at(fmax(free_s, launch->at_s));
    struct tw_command_event command = {launch->number, launch->thread, launch->path,
                                       .launched = ticks_at(launch->at_s),
                                       .bytes = is_copy ? 1024 : 0};
    pass_until(from_s);
    enter(name);
    put(TW_EVENT_COMMAND, &command, sizeof command);
    uint32_t path = thread.top->row.id, id = path - 1;
    struct tw_launch_row *row = &thread.launches[id - 1];
    *row = (struct tw_launch_row){
        .row.id = id,
        .path = path,
        .kind = is_copy ? TW_COMMAND_TO_DEVICE : TW_COMMAND_KERNEL,
        .launch_thread = launch->thread,
        .launch_path = launch->path,
        .calls = row->calls + 1,
        .ticks = row->ticks + ticks_at(until_s) - ticks_at(from_s),
        .bytes = row->bytes + command.bytes,
        .idle_ticks = row->idle_ticks + tw_ticks_between(ticks_at(free_s), command.launched),
        .latency_ticks = row->latency_ticks + latency,
        .longest_latency_ticks =
            latency > row->longest_latency_ticks ? latency : row->longest_latency_ticks};
    pass_until(until_s);
    if (launch->waiter_path && launch->awaited_s < until_s) {
        struct tw_device_blame_row *blame = &thread.blame[id - 1];
        *blame = (struct tw_device_blame_row){.row.id = id,
                                              .launch = id,
                                              .waiter_thread = launch->thread,
                                              .waiter_path = launch->waiter_path,
                                              .ticks = blame->ticks + ticks_at(until_s) -
                                                       ticks_at(fmax(from_s, launch->awaited_s))};
        put_token(TW_EVENT_RELEASE, tw_device_wait_token(launch->thread));
    }
    leave();
}

static void write_process(const char *directory, void (*body)(int rank))
{
    char stem[32];
    snprintf(stem, sizeof stem, "rank-%d", process.rank);
    struct tw_header header = {.pid = 1000 + process.rank,
                               .rank = process.ranks ? process.rank : -1,
                               .ranks = process.ranks,
                               .start_unix_ns = 1700000000000000000 + ticks_at(0),
                               .start = {ticks_at(0), ticks_at(0)}};
    tw_sys_init();
    need(tw_file_create(directory, stem, &header) == 0 ? stem : NULL);
    tw_event_space_restart();
    tw_event_space_set_allowance(1ULL << 60);
    tw_file_note(TW_CHUNK_PROPERTY, "program=", "invented");
    tw_file_note(TW_CHUNK_PROPERTY, "host=", process.host ? process.host : "node");
    tw_file_note(TW_CHUNK_PROPERTY, "cpus=", process.cpus ? process.cpus : "0-4095");
    tw_file_note(TW_CHUNK_PROPERTY, "wrapped=", "MPI_Send");
    tw_file_note(TW_CHUNK_PROPERTY, "TRACE_EVENTS=", "none");
    if (process.window_s > 0)
        tw_file_note(TW_CHUNK_PROPERTY, "TRACE_WINDOW=", "1:1000");
    invent_thread(0);
    enter("main");
    body(process.rank);
    end_thread();
    tw_header->latest[0] = (struct tw_clock_pair){ticks_at(end_s), ticks_at(end_s)};
    tw_header->timeline_end = process.full_s > 0 ? ticks_at(process.full_s) : 0;
    tw_header->end = process.killed ? 0 : ticks_at(end_s);
    tw_header->flags |= process.killed ? 0 : TW_SEALED;
}

void invent_process(const char *directory, struct invented invented, void (*body)(int rank))
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        process = invented;
        write_process(directory, body);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        exit(1);
}
