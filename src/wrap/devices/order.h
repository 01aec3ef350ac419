/* Which live commands have to follow which. All here needs the lock of state.h. */
#ifndef TW_WRAP_DEVICES_ORDER_H
#define TW_WRAP_DEVICES_ORDER_H

#include "wrap/devices/state.h"

/* The live command with that key, or NULL. */
struct tw_live_command *tw_find_command(const void *key);

/* Takes the key from any other command. NULL only takes this one's away. */
void tw_command_set_key(struct tw_live_command *command, const void *key);

/* Calls `visit` for the live commands that a call's command or wait follows directly. `queue` is
 * the call's, or NULL. */
void tw_visit_prerequisites(const struct tw_device_call *call, const struct tw_live_queue *queue,
                            void (*visit)(struct tw_live_command *earlier, void *context),
                            void *context);

/* Makes a new command, which is in no list yet, follow those. */
void tw_command_follow(struct tw_live_command *command, const struct tw_device_call *call);

/* The host has seen that a command has ended. If it is not settled soon, a report must be lost. */
void tw_command_expect(struct tw_live_command *command, uint64_t now);

#endif
