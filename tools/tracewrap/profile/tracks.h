/* What the model keeps of each file, so that its events can be read later and given their nodes. */
#ifndef TW_PROFILE_TRACKS_H
#define TW_PROFILE_TRACKS_H

#include "profile/model.h"
#include "read/reader.h"

/* Turns a process's ticks into seconds since the run began. */
struct tw_clock {
    uint64_t origin;
    double origin_s, tick_s;
};

static inline double tw_clock_seconds(const struct tw_clock *clock, uint64_t ticks)
{
    return clock->origin_s + (double)(int64_t)(ticks - clock->origin) * clock->tick_s;
}

/* The other way round. */
uint64_t tw_clock_ticks(const struct tw_clock *clock, double at_s);

/* A mark or a counter. */
struct tw_value_label {
    uint32_t key; /* its id in the file */
    bool is_counter;
    char *name;
};

/* One for each of the model's processes. */
struct tw_recording {
    char *path;        /* or NULL, and then */
    const char *bytes; /* these, which are borrowed */
    size_t size;
    struct tw_header header;
    uint64_t end;
    double tick_s;
    bool running;
    bool windowed;       /* its timeline need not begin where the process did */
    double window_end_s; /* from its start */
    struct tw_gap {
        uint64_t begin, end;
    } * gaps; /* an array, in no order: where thinning took events from one of its streams */
    struct tw_clock clock;
    int domain; /* processes that read one and the same clock have one number */
    struct tw_value_label *value_labels; /* a hash map */
};

/* A row of samples that found an untimed callee, to which time is moved from its path. */
struct tw_track_sample {
    uint32_t key; /* the row's id */
    uint32_t path;
    int node;
    double stretch; /* time on or waiting for a CPU, for each second on it */
};

/* One for each of the model's threads. */
struct tw_track {
    struct tw_stored_events *events, *sample_events; /* arrays */
    int *nodes;                                      /* by path id; TW_NONE if it has none */
    struct tw_track_sample *samples;                 /* a hash map */
    uint64_t start, end;                             /* end is 0 if the thread did not reach it */
    uint64_t cut;                                    /* when its timeline ran out of room, or 0 */
    double starting_s, joining_s;                    /* in MPI_Init and MPI_Finalize; in joins */
};

struct tw_tracks {
    struct tw_recording *recordings;
    struct tw_track *tracks;
    int domains;          /* 0 until tw_align_clocks() */
    double clock_error_s; /* NAN if some clock is bound by nothing but the time of day */
    double tolerance_s;   /* by how much a message may still seem to arrive before it was sent */
};

/* Whether some timeline leaves out events before its end: for a window, a pause or thinning. */
bool tw_skips_events(const struct tw_tracks *tracks);

/* What a thread's value event is of, or NULL. */
const struct tw_value_label *tw_value_label(const struct tw_model *model, int thread, uint32_t id);

void tw_tracks_free(struct tw_tracks *tracks);

#endif
