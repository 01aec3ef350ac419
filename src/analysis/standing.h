/* The part of the model that says where the threads of unfinished processes stand. */
#ifndef TW_ANALYSIS_STANDING_H
#define TW_ANALYSIS_STANDING_H

#include <stdbool.h>
#include <stdint.h>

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
};

struct tw_standing {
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
};

#endif
