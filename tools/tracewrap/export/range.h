/* The part of the timeline that --rank, --from, --to and --min-duration leave, for a writer.
 *
 * Times are whole nanoseconds since the run began. Each thread's calls and waits come in order and
 * nest. The rest comes when it is known, which for the sender of a message is much later. */
#ifndef TW_EXPORT_RANGE_H
#define TW_EXPORT_RANGE_H

#include "export/export.h"
#include "profile/tracks.h"
#include "replay/replay.h"

struct tw_slice {
    int thread, node;
    int64_t begin_ns, end_ns;
};

/* At least one end is shown, or within the time and on a rank that were asked for. */
struct tw_range_message {
    uint64_t number; /* from 1 */
    struct tw_message_end {
        int thread, node, rank;
        int64_t at_ns;
        bool in_time, shown;
    } from, to;
    uint64_t bytes;
    uint32_t communicator;
    int32_t tag;
    const struct tw_matched_message *matched;
};

/* From the entry of a call to the start of the kernel or copy that it launched, which is shown. */
struct tw_range_launch {
    uint64_t number; /* from 1, and unlike any message's */
    struct tw_message_end from, to;
    uint64_t bytes;
};

/* Any function may be NULL. */
struct tw_range_writer {
    void *context;
    void (*begin)(void *context, int thread, int node, int64_t at_ns);
    void (*end)(void *context, const struct tw_slice *call);
    void (*wait)(void *context, const struct tw_slice *span, enum tw_wait_kind kind, int by_thread);
    void (*value)(void *context, int thread, const struct tw_value_label *label, double value,
                  int64_t at_ns);
    void (*message)(void *context, const struct tw_range_message *message);
    /* Comes just before the `begin` of its command. */
    void (*launch)(void *context, const struct tw_range_launch *launch);
    void (*gap)(void *context, const struct tw_slice *span); /* thinning left no events in it */
    /* `members` is an array, and has the ranks that are not shown too. */
    void (*collective)(void *context, const struct tw_collective_event *event,
                       const struct tw_slice *members);
};

void tw_replay_range(const struct tw_export *export, const struct tw_range_writer *writer);

static inline bool tw_shows_process(const struct tw_export *export, int process)
{
    return export->selection.rank == TW_EVERY ||
           export->selection.rank == export->model->processes[process].rank;
}

static inline bool tw_shows_thread(const struct tw_export *export, int thread)
{
    return tw_shows_process(export, export->model->threads[thread].process);
}

#endif
