#include "wrap/opencl/queues.h"

#include <string.h>

#include "common/limits.h"
#include "core/entries.h"
#include "core/process.h"

enum {
    MOST_PROPERTIES = 15 /* words, with the zero at their end */
};

struct tw_cl_functions tw_cl;

/* An entry outlasts its queue for as long as there is room, since the queue's events may. */
static struct program_queue {
    void *handle;
    int32_t references; /* the program's own */
    bool hides_profiling, has_properties;
    uint8_t property_count;
    uint64_t properties[MOST_PROPERTIES]; /* as the program gave them */
} queues[TW_MAX_QUEUES];
static uint32_t queue_count;

static struct program_queue *find(const void *handle)
{
    for (uint32_t i = 0, count = TW_LOAD(queue_count); handle && i < count; i++)
        if (TW_LOAD(queues[i].handle) == handle)
            return &queues[i];
    return NULL;
}

/* An entry with one reference and no handle, or NULL. */
static struct program_queue *claim(void)
{
    static uint32_t turn;
    for (uint32_t tries = 0; tw_is_recording_here() && tries < TW_MAX_QUEUES; tries++) {
        uint32_t index = TW_ADD(turn, 1) % TW_MAX_QUEUES, count = TW_LOAD(queue_count);
        struct program_queue *queue = &queues[index];
        int32_t none = 0;
        if (!TW_CAS(queue->references, none, 1))
            continue;
        TW_STORE(queue->handle, NULL);
        queue->hides_profiling = queue->has_properties = false;
        while (count <= index && !TW_CAS(queue_count, count, index + 1))
            continue;
        return queue;
    }
    return NULL;
}

static bool lacks_profiling(uint64_t flags)
{
    return !(flags & (TW_CL_QUEUE_PROFILING_ENABLE | TW_CL_QUEUE_ON_DEVICE));
}

static void describe(void *handle, void *device, uint64_t flags)
{
    char name[256] = "";
    tw_cl.clGetDeviceInfo(device, TW_CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    bool is_out_of_order = flags & TW_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    tw_device_queue_open(&(struct tw_queue_description){
        handle, device, "OpenCL", name, is_out_of_order ? TW_QUEUE_OUT_OF_ORDER : 0, NULL});
}

/* Returns `handle`. It and `queue` may be NULL. */
static void *keep(struct program_queue *queue, void *handle, void *device, uint64_t flags)
{
    struct program_queue *earlier = find(handle);
    void *expected = handle;
    if (earlier)
        TW_CAS(earlier->handle, expected, NULL);
    if (queue && !handle)
        TW_STORE(queue->references, 0);
    if (!queue || !handle)
        return handle;
    TW_STORE(queue->handle, handle);
    if (!(flags & TW_CL_QUEUE_ON_DEVICE))
        describe(handle, device, flags);
    return handle;
}

void *tw_cl_create_queue(void *context, void *device, uint64_t flags, int32_t *error)
{
    struct program_queue *queue = claim();
    void *handle = NULL;
    if (queue && lacks_profiling(flags)) {
        handle = tw_cl.clCreateCommandQueue(context, device, flags | TW_CL_QUEUE_PROFILING_ENABLE,
                                            error);
        queue->hides_profiling = handle;
    }
    handle = handle ? handle : tw_cl.clCreateCommandQueue(context, device, flags, error);
    return keep(queue, handle, device, flags);
}

/* Properties are pairs of a name and a value, up to a zero. */
void *tw_cl_create_queue_with(void *context, void *device, const uint64_t *properties,
                              int32_t *error)
{
    struct program_queue *queue = claim();
    size_t words = 0, flags_at = SIZE_MAX;
    for (; properties && properties[words]; words += 2)
        if (properties[words] == TW_CL_QUEUE_PROPERTIES)
            flags_at = words;
    uint64_t flags = flags_at < words ? properties[flags_at + 1] : 0;
    void *handle = NULL;
    if (queue && lacks_profiling(flags) && words < MOST_PROPERTIES) {
        uint64_t changed[MOST_PROPERTIES + 2] = {0};
        for (size_t i = 0; i < words; i++)
            queue->properties[i] = changed[i] = properties[i];
        queue->properties[words] = 0;
        queue->property_count = properties ? (uint8_t)(words + 1) : 0;
        flags_at = flags_at < words ? flags_at : words;
        changed[flags_at] = TW_CL_QUEUE_PROPERTIES;
        changed[flags_at + 1] = flags | TW_CL_QUEUE_PROFILING_ENABLE;
        handle = tw_cl.clCreateCommandQueueWithProperties(context, device, changed, error);
        queue->hides_profiling = queue->has_properties = handle;
    }
    if (!handle)
        handle = tw_cl.clCreateCommandQueueWithProperties(context, device, properties, error);
    return keep(queue, handle, device, flags);
}

static int32_t give_properties(const struct program_queue *queue, size_t size, void *value,
                               size_t *needed)
{
    size_t bytes = queue->property_count * sizeof *queue->properties;
    if (value && size < bytes)
        return TW_CL_INVALID_VALUE;
    if (value)
        memcpy(value, queue->properties, bytes);
    if (needed)
        *needed = bytes;
    return TW_CL_SUCCESS;
}

int32_t tw_cl_get_queue_info(void *handle, uint32_t what, size_t size, void *value, size_t *needed)
{
    const struct program_queue *queue = find(handle);
    size_t changed_size;
    if (queue && queue->has_properties && what == TW_CL_QUEUE_PROPERTIES_ARRAY &&
        tw_cl.clGetCommandQueueInfo(handle, what, 0, NULL, &changed_size) == TW_CL_SUCCESS)
        return give_properties(queue, size, value, needed);
    int32_t result = tw_cl.clGetCommandQueueInfo(handle, what, size, value, needed);
    if (queue && queue->hides_profiling && what == TW_CL_QUEUE_PROPERTIES && value &&
        result == TW_CL_SUCCESS)
        *(uint64_t *)value &= ~(uint64_t)TW_CL_QUEUE_PROFILING_ENABLE;
    return result;
}

int32_t tw_cl_get_profiling_info(void *event, uint32_t what, size_t size, void *value,
                                 size_t *needed)
{
    void *handle = NULL;
    tw_cl.clGetEventInfo(event, TW_CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    const struct program_queue *queue = find(handle);
    return queue && queue->hides_profiling
               ? TW_CL_PROFILING_INFO_NOT_AVAILABLE
               : tw_cl.clGetEventProfilingInfo(event, what, size, value, needed);
}

/* A released queue lives on while it has commands, and the program may get it back from an event.
 * Its entry then counts nothing more. */
void tw_cl_count_reference(void *handle, int change)
{
    struct program_queue *queue = find(handle);
    int32_t references = queue ? TW_LOAD(queue->references) : 0;
    while (references > 0 && !TW_CAS(queue->references, references, references + change))
        continue;
    if (references == 1 && change < 0)
        tw_device_queue_close(handle);
}
