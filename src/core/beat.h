/* What the parts of a thread's history (see history.h) scale their time and space by. */
#ifndef TW_CORE_BEAT_H
#define TW_CORE_BEAT_H

#include "output/sys.h"

struct tw_beat {
    unsigned shift; /* a beat is 1 << this ticks: between 180 and 360 us */
    int threads;    /* that are alive */
};

/* The more threads there are, the less each may keep. */
static inline unsigned tw_by_threads(const struct tw_beat *beat, unsigned up_to_16,
                                     unsigned up_to_256, unsigned beyond)
{
    int threads = TW_LOAD(beat->threads);
    return threads <= 16 ? up_to_16 : threads <= 256 ? up_to_256 : beyond;
}

#endif
