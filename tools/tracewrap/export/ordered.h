/* The cut timeline a thread at a time, and each thread strictly in order of time. The replay gives
 * neither, so everything goes through a file first. */
#ifndef TW_EXPORT_ORDERED_H
#define TW_EXPORT_ORDERED_H

#include "export/range.h"

enum tw_step_kind {
    TW_STEP_ENTER,
    TW_STEP_LEAVE,
    TW_STEP_VALUE,
    TW_STEP_SEND,
    TW_STEP_RECEIVE,
    /* Viewers pair messages by the order of the receives. So one that was overtaken takes its place
     * with this step, just before the receive that overtook it, and has the same `request`. */
    TW_STEP_RECEIVE_REQUEST,
    TW_STEP_COLLECTIVE_BEGIN,
    TW_STEP_COLLECTIVE_END,
    /* In the call that launches a kernel or a copy, and in that itself, with the same `request`. */
    TW_STEP_LAUNCH,
    TW_STEP_GAP_BEGIN,
    TW_STEP_GAP_END,
};

struct tw_step {
    int64_t at_ns;
    enum tw_step_kind kind;
    int node; /* for a collective, of the call that began it */
    union {
        struct {
            const struct tw_value_label *label;
            double value;
        };
        struct {
            uint32_t communicator;
            int32_t peer; /* or root */
            int32_t tag;
            uint64_t bytes;   /* or, for a collective, a number that its two steps share */
            uint64_t request; /* of a receive or a launch, or 0 */
        };
    };
};

struct tw_ordered;

/* Replays the timeline, into a file beside export->path. A message is left out unless both of its
 * ends are in the time that was asked for. `unshown` is told of the members of collectives that
 * get no steps. */
struct tw_ordered *tw_ordered_new(const struct tw_export *export,
                                  void (*unshown)(void *context, uint32_t communicator, int rank),
                                  void *context);

/* Once for each thread at most. */
void tw_ordered_walk(struct tw_ordered *ordered, int thread,
                     void (*take)(void *context, const struct tw_step *step), void *context);

void tw_ordered_free(struct tw_ordered *ordered);

#endif
