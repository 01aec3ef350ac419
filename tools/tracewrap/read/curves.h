/* How a thread's totals grew over its life, from its snapshots.
 *
 * A snapshot may leave out rows with little time. Such a row is taken to have grown like the time
 * that its nearest listed caller does not pass on to listed callees. */
#ifndef TW_READ_CURVES_H
#define TW_READ_CURVES_H

#include "read/reader.h"

/* The ends of a process's intervals. Edge i is at start + (i << shift). */
struct tw_edges {
    uint64_t start, end;
    unsigned shift;
    uint64_t *paused;  /* an array: ticks in pauses before each edge */
    double *resident;  /* likewise: bytes of private memory, or NAN */
    double *allocated; /* likewise, with what was never touched; or 0 */
};

/* `end` is when the process was last known to live. */
struct tw_edges tw_edges_find(const struct tw_stored_process *process, uint64_t end);
void tw_edges_free(struct tw_edges *edges);

/* A curve has a number for each of the thread's `times`. It rises from 0 to 1. */
struct tw_row_curves {
    const double *time;  /* a path's own ticks, or a row of samples' own runnable_ns */
    const double *count; /* its calls, or its weight */
};

/* A mark's or a counter's totals at each of those times, or NULL if they were not kept. */
struct tw_value_curves {
    double *count, *sum, *last;
};

struct tw_curves {
    uint64_t *times; /* an array: the thread's start, the edges in its life, and its end */
    struct tw_row_curves *paths, *samples; /* one for each of the thread's rows */
    struct tw_value_curves *values;        /* likewise */
    double **rising, **summed;             /* arrays: each curve once, and the values' totals */
    double *ticks;                         /* each path's total, with its open call */
    void **blocks;                         /* an array of what there is to free */
};

struct tw_curves tw_curves_make(struct tw_stored_process *process,
                                const struct tw_stored_thread *thread,
                                const struct tw_edges *edges);
void tw_curves_free(struct tw_curves *curves);

/* Makes them the curves of the part of the thread's life that lies between two times. */
void tw_curves_clip(struct tw_curves *curves, uint64_t from, uint64_t to);

/* A place among `times`: the index of one, plus the part of the way to the next. */
double tw_place_among(const uint64_t *times, uint64_t ticks);

static inline double tw_curve_at(const double *curve, double place)
{
    size_t index = (size_t)place;
    double part = place - (double)index;
    return part > 0 ? curve[index] + part * (curve[index + 1] - curve[index]) : curve[index];
}

#endif
