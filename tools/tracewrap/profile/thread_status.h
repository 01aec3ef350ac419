/* The part of the model that says what each thread of an unfinished process is doing. */
#ifndef TW_PROFILE_THREAD_STATUS_H
#define TW_PROFILE_THREAD_STATUS_H

#include <stdbool.h>
#include <stdint.h>

#include "output/format.h"

/* A lock that a thread holds, and the place that took it. */
struct tw_hold {
    uint64_t address;
    bool reading;
    int node;
    char *file;
    int line;
};

enum tw_awaiting {
    TW_AWAITS_NOTHING,
    TW_AWAITS_LOCK,
    TW_AWAITS_THREAD,
    TW_AWAITS_OTHERS, /* whichever thread of its process signals, posts or arrives */
    TW_AWAITS_MPI,
    TW_AWAITS_DEVICE,
};

/* The oldest of the unfinished kernels and copies that a thread waits for. */
struct tw_awaited_command {
    uint32_t count; /* of them all; if 0, the rest is not set */
    int function;
    int site; /* the node of the call that launched it, or TW_ROOT */
    char *queue;
    double age_s;        /* since its launch */
    bool may_have_ended; /* its driver reports late */
};

struct tw_thread_status {
    int thread;
    uint64_t handle;
    bool ended;
    int node;
    uint64_t since; /* in its process's ticks; tells one call from the next */
    double for_s;
    enum tw_awaiting awaited;
    bool has_time_limit, reading;
    int lock;         /* or TW_NONE */
    uint64_t address; /* of that lock, or the handle of the thread awaited */
    struct tw_hold *holds;
    struct tw_awaited *operations; /* of its MPI call */
    bool any_will_do, operations_unlisted;
    struct tw_awaited_command command;
};

/* What an unfinished rank has done that others may be waiting for. */
struct tw_rank_state {
    int rank, ranks, process;
    bool multiple;           /* MPI_THREAD_MULTIPLE */
    bool has_unseen_threads; /* and one that might call MPI is not among the statuses */
    int64_t posted_receives;
    struct tw_peer_state {
        int key; /* a rank */
        uint64_t sent, received;
        int largest_class; /* of what was sent */
    } * peers;             /* hash maps */
    struct tw_communicator_state {
        uint32_t key; /* its number */
        uint32_t begun;
        int members;
        int32_t *ranks; /* NULL: member i is rank i */
    } * communicators;
};

void tw_thread_statuses_free(struct tw_thread_status *statuses, struct tw_rank_state *states);

#endif
