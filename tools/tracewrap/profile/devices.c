#include "profile/devices.h"

#include <math.h>

#include "base/containers.h"

const char *tw_direction_name(enum tw_command_kind kind)
{
    static const char *const names[TW_COMMAND_KINDS] = {[TW_COMMAND_TO_DEVICE] = "host_to_device",
                                                        [TW_COMMAND_TO_HOST] = "device_to_host",
                                                        [TW_COMMAND_ON_DEVICE] = "device_to_device",
                                                        [TW_COMMAND_BETWEEN_DEVICES] =
                                                            "peer_to_peer",
                                                        [TW_COMMAND_ON_HOST] = "host_to_host",
                                                        [TW_COMMAND_FILL] = "fill",
                                                        [TW_COMMAND_MAP] = "map",
                                                        [TW_COMMAND_UNMAP] = "unmap",
                                                        [TW_COMMAND_MIGRATE] = "migrate"};
    return names[kind];
}

double tw_busy_seconds(const struct tw_device *device)
{
    return fmin(device->kernel_s + device->transfer_s, device->span_s - device->idle_s);
}

void tw_add_launches(struct tw_launches *sum, const struct tw_launches *more)
{
    sum->calls += more->calls;
    sum->bytes += more->bytes;
    sum->time_s += more->time_s;
    sum->latency_s += more->latency_s;
    sum->first_latency_s += more->first_latency_s;
    sum->launching_s += more->launching_s;
}

static int by_command_time(const void *a, const void *b)
{
    const struct tw_device_command *left = a, *right = b;
    int order = TW_ORDER(right->all.time_s, left->all.time_s);
    return order ? order : left->node - right->node;
}

static int by_launch_site_time(const void *a, const void *b)
{
    const struct tw_launch_site *left = a, *right = b;
    int order = TW_ORDER(right->launches.time_s, left->launches.time_s);
    return order ? order : left->node - right->node;
}

void tw_devices_finish(struct tw_devices *devices)
{
    TW_SORT(devices->commands, by_command_time);
    TW_EACH (command, devices->commands)
        TW_SORT(command->sites, by_launch_site_time);
}

void tw_devices_free(struct tw_devices *devices)
{
    TW_EACH (device, devices->list) {
        free(device->name);
        free(device->api);
    }
    TW_EACH (command, devices->commands)
        arrfree(command->sites);
    arrfree(devices->list);
    arrfree(devices->commands);
}
