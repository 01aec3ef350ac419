/* A queue's part of the file: see output/format_devices.h. All here needs the lock of state.h. */
#ifndef TW_WRAP_DEVICES_LANES_H
#define TW_WRAP_DEVICES_LANES_H

#include "wrap/devices/clocks.h"

struct tw_lane {
    struct tw_thread thread;
    struct tw_lane *next;
    struct tw_queue_record *record;
    struct tw_table launches, blame;
    uint64_t end_ns; /* of its latest command, on the device's clock */
};

/* Gives the queue its first lane, from that time on, if it has none. False if there is no room. */
bool tw_lanes_begin(struct tw_live_queue *queue, uint64_t start);

/* A command as it lies in a lane. */
struct tw_placed_command {
    struct tw_lane *lane;
    struct tw_launch_row *row; /* NULL if the command could not be counted */
    struct tw_command_span span;
    bool is_open; /* on the timeline */
};

/* The two halves of writing a command. Between them, tw_lane_wake() tells of each thread that
 * waited until its end. */
struct tw_placed_command tw_lane_enter(const struct tw_live_command *command,
                                       struct tw_command_span span);
void tw_lane_wake(const struct tw_placed_command *placed, uint32_t thread);
void tw_lane_leave(const struct tw_placed_command *placed);

void tw_lane_blame(const struct tw_placed_command *placed, uint32_t thread, uint32_t path,
                   uint64_t ticks);

/* Says for `status` that `count` commands have not ended, of which this is the oldest. */
void tw_describe_pending(struct tw_pending_command *pending, uint32_t count,
                         const struct tw_live_command *oldest);

#endif
