/* When each thread spent its time: the run's totals, divided over 64 to 128 intervals of each
 * process's life. It covers the whole run, with or without a timeline. It is exact at the ends of
 * intervals, and taken to be even inside one. Times in ticks are by the clock of the thread's
 * process: see tw_clock_ticks(). */
#ifndef TW_PROFILE_SERIES_H
#define TW_PROFILE_SERIES_H

#include "profile/late_work.h"
#include "profile/tracks.h"

/* A node's estimated_self_s on one thread, up to each of the thread's times. */
struct tw_node_series {
    int node;
    float *seconds;
};

/* A mark's or a counter's count and sum of values on one thread, likewise. */
struct tw_value_series {
    int value; /* in model->series */
    double *count, *sum;
};

/* All are arrays. */
struct tw_thread_series {
    uint64_t *times;              /* its start, the ends of the intervals in its life, its end */
    struct tw_node_series *nodes; /* work that is a trifle of the thread's time is its caller's */
    struct tw_value_series *values;
    struct tw_node_series no_cpu; /* the part of its work in which it was kept off its CPU */
};

struct tw_memory_reading {
    uint64_t ticks;
    double bytes;           /* resident and private */
    double allocated_bytes; /* with what was never touched; 0 if not known */
};

struct tw_process_series {
    struct tw_clock clock;            /* to Unix time */
    double interval_s;                /* 0 if it has no snapshots: too brief, or an older format */
    struct tw_memory_reading *memory; /* an array */
};

struct tw_time_series {
    double start_s;                   /* of the first process, in Unix time */
    struct tw_thread_series *threads; /* one for each of the model's, but only in a shard */
    struct tw_tick_span {
        uint64_t begin, end;
    } * lives; /* the first and last of each one's times */
    struct tw_process_series *processes;
};

/* In a shard: the thread's own time at each node in a span, as a hash map for the caller to
 * hmfree(). A waiting call's node has the time that the thread waited there. */
struct tw_seconds_by_index *tw_series_times(const struct tw_model *model, int thread,
                                            uint64_t from_ticks, uint64_t to_ticks);

/* The same for one of the thread's nodes. */
double tw_series_node_time(const struct tw_thread_series *thread, const struct tw_node_series *node,
                           uint64_t from_ticks, uint64_t to_ticks);

/* A node's time up to a place among the thread's times: see tw_place_among(). */
double tw_node_seconds_at(const struct tw_node_series *node, double place);

/* The thread's ticks to seconds since the run began, by the hosts' times of day. Unlike the aligned
 * clocks, this needs no pass over the events. */
struct tw_clock tw_series_clock(const struct tw_model *model, int thread);

/* From the first thread's start to the last one's end, by those clocks. */
void tw_series_extent(const struct tw_model *model, double *from_s, double *to_s);

/* The longest interval of any process, or 0 if the run has no series. */
double tw_series_interval(const struct tw_model *model);

void tw_time_series_free(struct tw_time_series *series);

#endif
