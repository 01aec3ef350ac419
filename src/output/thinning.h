/* Decides which chunks of events to keep once the timeline has used all its space: those of the
 * start, of the latest moments, of a few slow steps, and of a fair sample of the time between.
 *
 * The start gets 1/16 of the space. The latest moments get 1/8, and up to 3/8 if the last 150 ms
 * need it. Each of four slow steps gets up to 1/20, which for a larger one is its end. The sample
 * gets the rest. Times are ns of the time of day. Lock-free and signal-safe. */
#ifndef TW_OUTPUT_THINNING_H
#define TW_OUTPUT_THINNING_H

#include <stdbool.h>
#include <stdint.h>

/* What is known of a finished chunk. */
struct tw_chunk_age {
    uint64_t begin_ns, end_ns;
    uint64_t event_bytes, sample_bytes; /* how many the process had finished by then */
    bool has_samples;
};

enum tw_chunk_worth {
    TW_NOT_WANTED,
    TW_WANTED,
    TW_LATEST, /* goes last of all */
};

/* For a new file. */
void tw_thinning_restart(void);

/* The first call says when the timeline began, which with a window is late in the run. */
void tw_thinning_start(uint64_t now_ns);

/* Counts a chunk that has just been finished, and fills in its numbers of bytes. */
void tw_thinning_count(struct tw_chunk_age *age, uint64_t size, uint64_t allowance);

enum tw_chunk_worth tw_thinning_worth(const struct tw_chunk_age *age, uint64_t now_ns,
                                      uint64_t allowance);

/* Halves the sample, unless another thread has changed it since tw_thinning_level() gave `level`.
 * Returns false if it can be no smaller. */
uint32_t tw_thinning_level(void);
bool tw_thinning_raise(uint32_t level, uint64_t now_ns);

/* For how long a chunk should last, so as to hold little more than the sample asks for. */
uint64_t tw_thinning_chunk_ns(uint64_t now_ns, uint64_t allowance);

/* Whether a slow step of that length is among the longest so far; and keeps a span for one. */
bool tw_thinning_would_keep(uint64_t length_ns);
void tw_thinning_keep(uint64_t length_ns, uint64_t from_ns, uint64_t to_ns);

#endif
