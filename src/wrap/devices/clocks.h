/* Turns a device's times into the host's ticks.
 *
 * A command cannot begin before its launch, nor end after the host has heard of its end. The offset
 * between the clocks is moved just enough to keep each such bound, so it closes in on the true one
 * and follows any drift. All here needs the lock of state.h. */
#ifndef TW_WRAP_DEVICES_CLOCKS_H
#define TW_WRAP_DEVICES_CLOCKS_H

#include "wrap/devices/state.h"

struct tw_command_span {
    uint64_t start, end;
};

uint64_t tw_ticks_in_ns(uint64_t ns);

/* The device's clock showed `ns` at some moment between two of the host's. */
void tw_device_clock_bound(struct tw_device_clock *clock, uint64_t ns, uint64_t from, uint64_t to);

/* Of a command whose times have been reported. */
struct tw_command_span tw_command_span(const struct tw_live_command *command);

#endif
