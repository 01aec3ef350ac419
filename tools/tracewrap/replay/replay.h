/* Replays a run's timelines side by side, matching each wait with what ended it.
 *
 * Times are seconds since the run began, on one clock for all hosts. Threads and nodes are the
 * model's indices. Memory follows the threads, the call paths and the messages in flight, not the
 * events, and only a few hundred files are open at once. */
#ifndef TW_REPLAY_REPLAY_H
#define TW_REPLAY_REPLAY_H

#include "output/format.h"
#include "profile/model.h"

/* A thread's stay at a node. */
struct tw_interval {
    int thread, node;
    double begin_s, end_s;
};

/* The first receive to complete with a later message of the same sender, communicator and tag. */
struct tw_overtaking {
    uint64_t serial; /* of that message; 0 if there was none */
    uint32_t ahead;  /* by how many messages */
    double at_s;
};

/* From the entry of the call that sent it to the exit of the call that received it. */
struct tw_matched_message {
    int from_thread, from_node, to_thread, to_node;
    double sent_s, received_s; /* never in the other order */
    uint64_t bytes;
    uint32_t communicator;
    int32_t tag;
    uint64_t serial; /* counts those of the replay, from 1 */
    uint32_t place;  /* among those of its sender, communicator and tag; 0 if not known */
    struct tw_overtaking overtaken;
    bool by_number; /* else by its place in the order, which a gap can shift */
};

struct tw_matched_collective {
    struct tw_collective_event event;
    struct tw_interval *members; /* an array of those that were recorded */
};

/* From the entry of the call that launched a kernel or a copy to its start on a queue. */
struct tw_matched_launch {
    int from_thread, from_node, to_thread, to_node;
    double launched_s, started_s; /* never in the other order */
    uint64_t bytes;
};

/* The first part of a call, up to the moment at which `by_thread` did what it was waiting for. */
struct tw_wait_interval {
    enum tw_wait_kind kind;
    struct tw_interval waiting;
    int by_thread;
};

/* Any function may be NULL. Each thread's entries and exits come in order and pair up: calls that
 * are open at the end are closed. Threads are interleaved only roughly by time. What is passed
 * lasts only for the call. */
struct tw_observer {
    void *context;
    void (*enter)(void *context, int thread, int node, double at_s);
    void (*exit)(void *context, const struct tw_interval *call);
    /* A mark or a counter; `label` is its id in the file of the thread's process. */
    void (*value)(void *context, int thread, uint32_t label, double value, double at_s);
    void (*message)(void *context, const struct tw_matched_message *message);
    void (*collective)(void *context, const struct tw_matched_collective *collective);
    void (*launch)(void *context, const struct tw_matched_launch *launch); /* before its entry */
    void (*wait)(void *context, const struct tw_wait_interval *wait);
    /* At the end, in order of time: where the critical path runs. The node is TW_NONE. Asking for
     * this takes memory for each step of the path from one thread to another. */
    void (*critical)(void *context, const struct tw_interval *stretch);
    /* Thinning took the thread's events of this time. Its calls have ended before, and those that
     * were open afterwards begin again. The node is TW_NONE. */
    void (*gap)(void *context, const struct tw_interval *gap);
};

/* Aligns the clocks, if that has not been done, and shows the whole timeline to the observer. */
void tw_replay(const struct tw_model *model, const struct tw_observer *observer);

#endif
