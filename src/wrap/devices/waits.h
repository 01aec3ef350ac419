/* A thread's wait for commands, and the blame for it. All here needs the lock of state.h.
 *
 * A wait claims the live commands that it needs, directly or through others. Once it has ended and
 * they are all settled, in either order, its time is shared out among them. */
#ifndef TW_WRAP_DEVICES_WAITS_H
#define TW_WRAP_DEVICES_WAITS_H

#include "wrap/devices/lanes.h"

/* For the call that is the top frame of an acquired thread. NULL if there is nothing to wait for.
 */
struct tw_device_wait *tw_device_wait_begin(struct tw_thread *thread,
                                            const struct tw_device_call *call,
                                            const struct tw_live_queue *queue);

/* `is_complete`: all that it claimed has ended. */
void tw_device_wait_end(struct tw_device_wait *wait, uint64_t now, bool is_complete);

/* A command is being settled. `placed` is NULL if it is not written. */
void tw_settle_claims(struct tw_live_command *command, const struct tw_placed_command *placed);

#endif
