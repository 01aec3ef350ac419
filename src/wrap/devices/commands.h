/* A command's life, from its launch until it is settled. All here needs the lock of state.h. */
#ifndef TW_WRAP_DEVICES_COMMANDS_H
#define TW_WRAP_DEVICES_COMMANDS_H

#include "wrap/devices/state.h"

/* Who launches a command. `ticks` is 0 if that was not seen. */
struct tw_launcher {
    uint32_t thread, path;
    uint64_t ticks;
};

/* The call's command, marker or gate. NULL past the limits. */
struct tw_live_command *tw_command_new(const struct tw_device_call *call,
                                       struct tw_live_queue *queue, struct tw_launcher launcher);

/* Each of these three may settle the command, which frees it. */
void tw_command_accept(struct tw_live_command *command, uint64_t now);
void tw_command_refuse(struct tw_live_command *command, uint64_t now);
void tw_command_report(struct tw_live_command *command, const struct tw_command_report *report,
                       uint64_t now);

/* Gives up on the reports that overdue commands are waiting for, or on all that are missing. */
void tw_commands_give_up_overdue(uint64_t now);
void tw_commands_give_up_all(void);

#endif
