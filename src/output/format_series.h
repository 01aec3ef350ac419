/* The part of the file that says when the time was spent, in bounded space and without events:
 * snapshots of the totals, the durations of repeated calls, and excerpts around slow ones. */
#ifndef TW_OUTPUT_FORMAT_SERIES_H
#define TW_OUTPUT_FORMAT_SERIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/hash.h"

/* ---- Snapshots ----
 *
 * A process's life is cut into at most TW_SERIES_INTERVALS intervals, whose length is a power of
 * two. A thread copies its totals at its first event or sample past the end of an interval. When
 * the length doubles, the snapshots that no longer stand at the end of one are used again. */

#define TW_SERIES_INTERVALS 128

/* log2 of an interval's length, for a process of that age. */
static inline unsigned tw_interval_shift(uint64_t age, unsigned least)
{
    uint64_t length = age / TW_SERIES_INTERVALS;
    unsigned shift = length ? 64 - (unsigned)__builtin_clzll(length) : 0;
    return shift > least ? shift : least;
}

struct tw_snapshot_record {
    uint32_t checksum;       /* see tw_snapshot_checksum(); stored last */
    uint32_t size;           /* of the entries */
    uint64_t from, to;       /* taken at `to`. Since `from`, only the open calls have gone on */
    uint64_t pauses;         /* tw_header.pauses at `to` */
    uint64_t resident_bytes; /* the process's private memory, or 0 if another thread has it */
    uint32_t rows[2];        /* how many paths and rows of samples the thread had, */
    uint8_t least_bits[2];   /* of which those with less time than 1 << this may be left out */
    uint8_t shift;           /* tw_interval_shift() at `to` */
    uint8_t reserved;
    uint32_t allocated_4k; /* with resident_bytes: what it may write, touched or not, in 4 KiB */
    uint8_t entries[];
};
_Static_assert(sizeof(struct tw_snapshot_record) == 56, "the layout is part of the format");

/* An entry is four numbers in LEB128. The first is a row's id << 2 | its kind. */
enum tw_snapshot_entry_kind {
    TW_ENTRY_PATH,      /* ticks with callees, calls, fold_ticks */
    TW_ENTRY_OPEN_PATH, /* the same, of a path whose call is open */
    TW_ENTRY_SAMPLES,   /* runnable_ns and weight, both with the frames further in; 0 */
    TW_ENTRY_VALUE,     /* count, and the bits of sum and last */
};

#define TW_ENTRY_NUMBERS 4
#define TW_SNAPSHOT_VALUES 64 /* a thread's first marks and counters */

/* A record is rewritten in place, so a kill or a copy of the live file may catch half of it. */
static inline uint32_t tw_snapshot_checksum(const struct tw_snapshot_record *record)
{
    size_t size = sizeof *record - offsetof(struct tw_snapshot_record, size) + record->size;
    return (uint32_t)(tw_hash_bytes(TW_HASH_START, &record->size, size) >> 32) | 1;
}

/* ---- Repeated calls: one record for each of a thread's paths that might be its step ---- */

#define TW_STEP_MARKS 128
#define TW_SLOW_CALLS 12

struct tw_timed_call {
    uint64_t ticks;  /* stored last; 0 in a free slot */
    uint64_t number; /* from 0, counting calls in pauses too */
    uint64_t end;
    uint64_t gap; /* since the call before ended, or 0 if that was not seen */
};

/* Marks are spread over both the calls and their time. While there are few calls, each has one. */
struct tw_step_mark {
    struct tw_timed_call call;
    uint64_t calls, ticks; /* the path's totals after it */
};

struct tw_slow_call {
    struct tw_timed_call call;
    uint64_t usual; /* the median of the few calls before it: of ticks, or of ticks and gap */
};

enum tw_slowness {
    TW_SLOW_CALL,   /* the call took long */
    TW_SLOW_PERIOD, /* the call and the gap before it did */
    TW_SLOWNESSES
};

/* Durations are counted in 16 classes to each of 36 powers of two, from 64 ticks up. */
#define TW_DURATION_CLASSES 576U

static inline unsigned tw_duration_class(uint64_t ticks)
{
    if (ticks < 64)
        return 0;
    unsigned power = 63 - (unsigned)__builtin_clzll(ticks);
    unsigned place = (power - 6) * 16 + (unsigned)(ticks >> (power - 4) & 15);
    return place < TW_DURATION_CLASSES ? place : TW_DURATION_CLASSES - 1;
}

static inline uint64_t tw_duration_class_start(unsigned place)
{
    return (uint64_t)(16 + place % 16) << (place / 16 + 2);
}

struct tw_steps_record {
    uint32_t path; /* stored last; 0 while the record is given to another */
    uint32_t reserved;
    struct tw_step_mark marks[TW_STEP_MARKS]; /* in order, but for a kill while they are thinned */
    struct tw_slow_call slow[TW_SLOWNESSES][TW_SLOW_CALLS];
    uint32_t durations[TW_DURATION_CLASSES]; /* short calls are sampled, and scaled up */
};

/* ---- Excerpts: where a thread was at evenly spaced moments of a slow call, on any thread ---- */

#define TW_EXCERPT_POINTS 128

/* With a row of samples: the thread was ready to run, but had no CPU. */
#define TW_POINT_HAS_NO_CPU 0x80000000U

struct tw_excerpt_record {
    uint32_t points;                     /* stored last; 0 while it changes */
    uint32_t shift;                      /* they are 1 << this apart */
    uint64_t first;                      /* the time of the first */
    uint32_t paths[TW_EXCERPT_POINTS];   /* the innermost; 0 in a pause */
    uint32_t samples[TW_EXCERPT_POINTS]; /* the row of the sample that stands for then, or 0 */
};

static inline bool tw_excerpt_is_whole(const struct tw_excerpt_record *record)
{
    return record->points && record->points <= TW_EXCERPT_POINTS && record->shift < 48;
}

#endif
