#include "wrap/devices/clocks.h"

#include "arch/floats.h"
#include "core/clock.h"
#include "output/file.h"

enum {
    RATE_BITS = 28 /* of the fraction, in ticks per ns */
};

/* The rate is known the better, the older the process is. So it is found anew as that age doubles.
 */
static void follow_rate(uint64_t now)
{
    if (now < tw_devices->rate_due)
        return;
    TW_HOLD_FLOATS();
    struct tw_clock_pair start = tw_header->start, present = tw_clock_pair();
    uint64_t ticks = tw_ticks_between(start.ticks, present.ticks) + 1;
    double rate = (double)ticks / (double)(tw_ticks_between(start.ns, present.ns) + 1);
    TW_STORE(tw_devices->rate, (uint64_t)((tw_clock_is_counter ? rate : 1) * (1 << RATE_BITS)));
    tw_devices->rate_due = present.ticks + ticks;
}

uint64_t tw_ticks_in_ns(uint64_t ns)
{
    follow_rate(0);
    uint64_t rate = tw_devices->rate;
    return (ns >> RATE_BITS) * rate + ((ns & ((1 << RATE_BITS) - 1)) * rate >> RATE_BITS);
}

static uint64_t ticks_at(const struct tw_device_clock *clock, uint64_t ns)
{
    return ns >= clock->ns ? clock->ticks + tw_ticks_in_ns(ns - clock->ns)
                           : tw_ticks_between(tw_ticks_in_ns(clock->ns - ns), clock->ticks);
}

void tw_device_clock_bound(struct tw_device_clock *clock, uint64_t ns, uint64_t from, uint64_t to)
{
    follow_rate(from);
    uint64_t ticks = clock->ticks ? ticks_at(clock, ns) : UINT64_MAX;
    if (ticks < from || ticks > to)
        *clock = (struct tw_device_clock){ns, ticks < from ? from : to};
}

struct tw_command_span tw_command_span(const struct tw_live_command *command)
{
    struct tw_device_clock *clock = &command->queue->device->clock;
    uint64_t earliest = tw_later_of(command->launched, tw_header->start.ticks);
    if (command->launch_ns)
        tw_device_clock_bound(clock, command->launch_ns, earliest, command->accepted);
    tw_device_clock_bound(clock, command->start_ns, earliest, command->ended_by);
    tw_device_clock_bound(clock, command->end_ns, earliest, command->ended_by);
    uint64_t start = tw_later_of(earliest, ticks_at(clock, command->start_ns));
    return (struct tw_command_span){start, tw_later_of(start, ticks_at(clock, command->end_ns))};
}
