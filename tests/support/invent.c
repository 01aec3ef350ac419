#include "support/invent.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/events.h"
#include "output/file.h"

enum {
    MOST_PATHS = 32
};

static struct invented process;
static double now_s, end_s;
static uint32_t labels, threads, collectives;
static struct {
    struct tw_thread_record *record;
    struct tw_events events;
    struct tw_path_row *paths, *top;
    const char *names[MOST_PATHS];
    uint32_t count;
    bool in_window;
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
    chunk->thread = threads - 1;
    chunk->detail = (uint32_t)detail;
    tw_chunk_publish(chunk, kind);
    return kind == TW_CHUNK_PATHS ? (char *)chunk + TW_CHUNK_ALIGN : (char *)(chunk + 1);
}

static enum tw_label_kind kind_of(const char *name)
{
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

static void put(enum tw_event_kind kind, const void *payload, size_t size)
{
    uint32_t words[TW_EVENT_MAX_PAYLOAD];
    memcpy(words, payload, size);
    if (!is_recording())
        return;
    if (!tw_events_have_room(&thread.events))
        need(tw_events_next_chunk(&thread.events, ticks_at(now_s), ticks_at(now_s), 0));
    tw_events_put(&thread.events, kind, ticks_at(now_s), words, size / 4);
}

static void resume(const struct tw_path_row *path)
{
    if (!path->parent)
        return;
    resume(&thread.paths[path->parent - 1]);
    put(TW_EVENT_RESUME, &path->row.id, sizeof path->row.id);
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
}

void leave(void)
{
    struct tw_path_row *path = thread.top;
    path->totals[0].ticks += ticks_at(now_s) - path->entered;
    path->entered = 0;
    thread.top = path->parent ? &thread.paths[path->parent - 1] : NULL;
    if (path->parent && is_recording() && !tw_events_try_exit(&thread.events, ticks_at(now_s)))
        put(TW_EVENT_EXIT, "", 0);
}

void work(const char *name, double seconds)
{
    enter(name);
    pass_until(now_s + seconds);
    leave();
}

void put_message(enum tw_event_kind kind, int peer, int tag, bool pending)
{
    struct tw_message_event message = {
        .peer = peer, .bytes = 8, .communicator = TW_WORLD, .tag = tag, .pending = pending};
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

void invent_thread(double start_s)
{
    end_thread();
    memset(&thread, 0, sizeof thread);
    now_s = start_s;
    tw_events_init(&thread.events, TW_CHUNK_EVENTS, threads++, true, 0);
    thread.record = add_chunk(TW_CHUNK_THREAD, sizeof *thread.record, 0);
    thread.record->start = ticks_at(now_s);
    thread.paths =
        add_chunk(TW_CHUNK_PATHS, MOST_PATHS * sizeof *thread.paths, sizeof *thread.paths);
    enter("");
    pass_until(now_s);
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
