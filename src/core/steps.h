/* The durations of a thread's repeated calls. Which of them is the program's step is for the reader
 * to say, so the paths with the most time are all watched. A watched call takes the slow path if it
 * lasts half a beat, and shorter ones are sampled. history.c calls this. */
#ifndef TW_CORE_STEPS_H
#define TW_CORE_STEPS_H

#include "core/beat.h"
#include "core/thread.h"
#include "output/format_series.h"

enum {
    TW_MOST_WATCHED = 32,
    TW_RECENT_CALLS = 5,
};

struct tw_watch {
    struct tw_path *path;
    struct tw_steps_record *record;
    struct tw_timed_call before; /* the longest call before the watch began */
    struct tw_timed_call previous;
    uint64_t counted;              /* calls that the record's durations stand for */
    uint64_t stride, stride_ticks; /* between marks, at most */
    unsigned marks;
    unsigned until_sample; /* the call that takes this to 0 stands for the short ones */
    struct tw_recent_calls {
        uint64_t count;
        uint64_t ticks[TW_RECENT_CALLS];
    } recent[TW_SLOWNESSES];
};

struct tw_steps_state {
    uint64_t next_round;
    unsigned count;
    struct tw_watch watches[TW_MOST_WATCHED];
};

/* For a new process. */
void tw_steps_reset(void);

void tw_steps_begin(struct tw_steps_state *steps);

/* At a beat: begins to watch open calls that deserve it, and asks for samples of short ones. */
void tw_steps_review(struct tw_thread *thread, struct tw_steps_state *steps,
                     const struct tw_beat *beat, uint64_t now);

/* For a watched path whose totals include the call. Returns whether it asked for an excerpt. */
bool tw_steps_add_call(struct tw_path *path, const struct tw_beat *beat, struct tw_timed_call call);

#endif
