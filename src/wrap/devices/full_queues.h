/* Launches that wait for room in their queue. All here needs the lock of state.h.
 *
 * A driver holds a limited number of commands. A host that is that far ahead of its device spends
 * its time in launches, each of which returns when some much earlier command ends. The driver does
 * not say so, nor which. So a queue is taken to be full while its launches are often slow and many
 * of its commands are not known to have ended. Its launches are then waits for whatever it runs. */
#ifndef TW_WRAP_DEVICES_FULL_QUEUES_H
#define TW_WRAP_DEVICES_FULL_QUEUES_H

#include "wrap/devices/lanes.h"

bool tw_queue_is_full(const struct tw_live_queue *queue);

/* A command has just been accepted. */
void tw_note_launch_time(const struct tw_live_command *command);

/* For the launch that is the top frame of an acquired thread. May return NULL. */
struct tw_room_wait *tw_room_wait_begin(const struct tw_thread *thread,
                                        struct tw_live_queue *queue);
void tw_room_wait_end(struct tw_room_wait *wait, uint64_t now);

/* A command is being settled. `placed` is NULL if it is not written. */
void tw_settle_room_waits(const struct tw_live_command *command,
                          const struct tw_placed_command *placed);

#endif
