#include "wrap/devices/queues.h"

#include <string.h>

#include "core/process.h"

struct tw_live_device *tw_find_device(const void *key)
{
    for (uint32_t i = 0; i < tw_devices->device_count; i++)
        if (tw_devices->devices[i].key == key)
            return &tw_devices->devices[i];
    return NULL;
}

struct tw_live_queue *tw_find_queue(const void *key)
{
    for (uint32_t i = 0; key && i < tw_devices->queue_count; i++)
        if (tw_devices->queues[i].key == key)
            return &tw_devices->queues[i];
    return NULL;
}

static struct tw_live_device *device_for(const struct tw_queue_description *description)
{
    struct tw_live_device *device = tw_find_device(description->device);
    if (device || tw_devices->device_count == TW_MAX_DEVICES)
        return device;
    device = &tw_devices->devices[tw_devices->device_count++];
    device->key = description->device;
    strncpy(device->api, description->api, sizeof device->api - 1);
    strncpy(device->name, description->device_name, sizeof device->name - 1);
    return device;
}

/* Reports may still be to come. */
static bool has_run_dry(const struct tw_live_queue *queue)
{
    const struct tw_live_command *command = queue->commands.last;
    while (command && command->ended_by)
        command = command->follows_queue ? NULL : command->links[TW_OF_QUEUE].previous;
    return !command;
}

/* A closed queue that has run dry is used again, so that a program may make one for every step. */
static struct tw_live_queue *unused_queue(struct tw_live_device *device, uint32_t flags)
{
    struct tw_live_queue *queue = tw_devices->queues;
    for (; queue < tw_devices->queues + tw_devices->queue_count; queue++)
        if (!queue->key && queue->device == device && queue->flags == flags && has_run_dry(queue))
            return queue;
    if (tw_devices->queue_count == TW_MAX_QUEUES)
        return NULL;
    tw_devices->queue_count++;
    *queue = (struct tw_live_queue){.device = device, .index = device->queues++, .flags = flags};
    return queue;
}

static void close_queue(const void *key)
{
    struct tw_live_queue *queue = tw_find_queue(key);
    if (queue)
        queue->key = NULL;
}

bool tw_device_queue_open(const struct tw_queue_description *description)
{
    static bool said;
    if (!tw_is_recording_here() || !tw_devices_lock())
        return false;
    close_queue(description->queue);
    struct tw_live_device *device = device_for(description);
    struct tw_live_queue *queue = device ? unused_queue(device, description->flags) : NULL;
    if (queue) {
        queue->key = description->queue;
        queue->default_queue = description->default_queue;
        queue->settled_barrier = (struct tw_predecessor){0};
    }
    tw_devices_unlock();
    if (!queue && !TW_SWAP(said, true))
        tw_warn("The program uses more than %d devices or %d queues at once. The kernels and "
                "copies of the others are missing.",
                TW_MAX_DEVICES, TW_MAX_QUEUES);
    return queue;
}

bool tw_device_has_queue(const void *queue)
{
    if (!tw_devices_lock())
        return false;
    bool found = tw_find_queue(queue);
    tw_devices_unlock();
    return found;
}

void tw_device_queue_close(const void *queue)
{
    if (!tw_devices_lock())
        return;
    close_queue(queue);
    tw_devices_unlock();
}
