/* The shapes of the wrappers for OpenCL. Each makes wrap_NAME, and most real_NAME for the
 * library's own function. The wrappers have no names outside: see redirect.h. */
#ifndef TW_WRAP_OPENCL_SHAPES_H
#define TW_WRAP_OPENCL_SHAPES_H

#include "core/process.h"
#include "wrap/opencl/launches.h"
#include "wrap/opencl/memory.h"
#include "wrap/opencl/queues.h"
#include "wrap/wrapper.h"

/* Starts the definition of a wrapper. */
#define TW_CL_WRAPPER(type, name, parameters)                                                      \
    static type(*real_##name) parameters;                                                          \
    static type wrap_##name parameters

#define TW_CL_SITE(name, kind)                                                                     \
    ({                                                                                             \
        static const struct tw_call call = {#name, kind, NULL};                                    \
        TW_THIS_SITE;                                                                              \
    })

/* The body of a wrapper whose call has no command. The rest are members of a tw_device_call. */
#define TW_CL_FRAMED(type, name, kind, real_call, succeeded, ...)                                  \
    struct tw_device_call device_call = {TW_CL_SITE(name, kind), __VA_ARGS__};                     \
    tw_device_call_begin(&device_call);                                                            \
    type result = real_call;                                                                       \
    tw_device_call_end(&device_call, succeeded);                                                   \
    return result

/* A call that may take long, or start the driver's threads. */
#define TW_CL_TIMED(name, type, parameters, arguments)                                             \
    TW_CL_WRAPPER(type, name, parameters)                                                          \
    {                                                                                              \
        TW_CL_FRAMED(type, name, TW_LABEL_CALL, real_##name arguments, true, .actions = 0);        \
    }

#define TW_CL_WAIT(name, parameters, arguments, ...)                                               \
    TW_CL_WRAPPER(int32_t, name, parameters)                                                       \
    {                                                                                              \
        TW_CL_FRAMED(int32_t, name, TW_LABEL_DEVICE_WAIT, real_##name arguments,                   \
                     result == TW_CL_SUCCESS, __VA_ARGS__);                                        \
    }

/* The library's own function goes to `tw_cl`, and `own` takes its place. */
#define TW_CL_NEW_QUEUE(name, own, properties_type)                                                \
    static void *wrap_##name(void *context, void *device, properties_type properties,              \
                             int32_t *error)                                                       \
    {                                                                                              \
        TW_CL_FRAMED(void *, name, TW_LABEL_CALL, own(context, device, properties, error), true,   \
                     .actions = 0);                                                                \
    }

#define TW_CL_QUERY(name, own)                                                                     \
    static int32_t wrap_##name(void *object, uint32_t what, size_t size, void *value,              \
                               size_t *needed)                                                     \
    {                                                                                              \
        return own(object, what, size, value, needed);                                             \
    }

/* It goes to `tw_cl`, and has no wrapper. */
#define TW_CL_CALLED(name)

/* `before` is done first. */
#define TW_CL_NOTED(name, type, parameters, arguments, before)                                     \
    TW_CL_WRAPPER(type, name, parameters)                                                          \
    {                                                                                              \
        before;                                                                                    \
        return real_##name arguments;                                                              \
    }

/* ---- Commands. Their parameters are those between the queue and the list of events. ---- */

#define TW_CL_ENQUEUE_PARAMETERS(parameters)                                                       \
    void *queue, TW_UNPACK parameters, uint32_t count, const void *const *list, void **event
#define TW_CL_ENQUEUE_ARGUMENTS(arguments) queue, TW_UNPACK arguments, count, list, launch.event

/* The return of a blocking write says only that the host's memory may be used again. */
static inline uint32_t tw_cl_blocking_actions(enum tw_command_kind kind)
{
    return TW_WAITS | (kind == TW_COMMAND_TO_DEVICE ? TW_MAY_LEAVE_EARLY : 0);
}

#define TW_CL_BEGIN(name, blocks, command_kind, kernel_name)                                       \
    enum tw_command_kind kind = command_kind;                                                      \
    struct tw_cl_launch launch = {                                                                 \
        {(blocks) ? TW_CL_SITE(name, TW_LABEL_DEVICE_WAIT) : TW_CL_SITE(name, TW_LABEL_LAUNCH),    \
         TW_LAUNCHES | ((blocks) ? tw_cl_blocking_actions(kind) : 0), queue, .events = list,       \
         .event_count = count, .kind = kind, .kernel = kernel_name},                               \
        .event = event};                                                                           \
    tw_cl_launch_begin(&launch)

#define TW_CL_END(status, size)                                                                    \
    if ((status) == TW_CL_SUCCESS)                                                                 \
        launch.call.bytes = (size);                                                                \
    tw_cl_launch_end(&launch, status)

#define TW_CL_COMMAND(name, parameters, arguments, kind, blocks, size, kernel_name)                \
    TW_CL_WRAPPER(int32_t, name, (TW_CL_ENQUEUE_PARAMETERS(parameters)))                           \
    {                                                                                              \
        TW_CL_BEGIN(name, blocks, kind, kernel_name);                                              \
        int32_t status = real_##name(TW_CL_ENQUEUE_ARGUMENTS(arguments));                          \
        TW_CL_END(status, size);                                                                   \
        return status;                                                                             \
    }

#define TW_CL_COPY(name, kind, blocks, size, parameters, arguments)                                \
    TW_CL_COMMAND(name, parameters, arguments, kind, blocks, size, NULL)

#define TW_CL_KERNEL(name, parameters, arguments)                                                  \
    TW_CL_WRAPPER(int32_t, name, (TW_CL_ENQUEUE_PARAMETERS(parameters)))                           \
    {                                                                                              \
        struct tw_cl_name text;                                                                    \
        TW_CL_BEGIN(name, false, TW_COMMAND_KERNEL, tw_cl_kernel_name(kernel, &text));             \
        int32_t status = real_##name(TW_CL_ENQUEUE_ARGUMENTS(arguments));                          \
        tw_cl_launch_end(&launch, status);                                                         \
        return status;                                                                             \
    }

#define TW_CL_MAP(name, size, parameters, arguments)                                               \
    TW_CL_WRAPPER(void *, name, (TW_CL_ENQUEUE_PARAMETERS(parameters), int32_t * error))           \
    {                                                                                              \
        int32_t own_error, *status = error ? error : &own_error;                                   \
        TW_CL_BEGIN(name, blocking, TW_COMMAND_MAP, NULL);                                         \
        void *start = real_##name(TW_CL_ENQUEUE_ARGUMENTS(arguments), status);                     \
        TW_CL_END(*status, tw_cl_mapped(start, size));                                             \
        return start;                                                                              \
    }

/* A command that only orders others. Here the parameters are all of them. */
#define TW_CL_MARKER(name, more_actions, list, count, event_place, parameters, arguments)          \
    TW_CL_WRAPPER(int32_t, name, parameters)                                                       \
    {                                                                                              \
        struct tw_cl_launch launch = {{TW_CL_SITE(name, TW_LABEL_CALL), TW_MARKS | (more_actions), \
                                       queue, .events = (list), .event_count = (count)},           \
                                      .event = (event_place)};                                     \
        tw_cl_launch_begin(&launch);                                                               \
        int32_t status = real_##name arguments;                                                    \
        tw_cl_launch_end(&launch, status);                                                         \
        return status;                                                                             \
    }

/* One that hands objects over to a graphics library, or takes them back. */
#define TW_CL_SHARING(name)                                                                        \
    TW_CL_MARKER(name, 0, list, count, event,                                                      \
                 (TW_CL_ENQUEUE_PARAMETERS((uint32_t number, void *const *objects))),              \
                 (queue, number, objects, count, list, event))

/* ---- Shapes of one function each ---- */

/* MPI looks for devices whether or not the program wants any. */
#define TW_CL_PLATFORMS(name)                                                                      \
    TW_CL_WRAPPER(int32_t, name, (uint32_t most, void *platforms, void *count))                    \
    {                                                                                              \
        static bool said;                                                                          \
        struct tw_device_call device_call = {TW_CL_SITE(name, TW_LABEL_CALL), .actions = 0};       \
        tw_device_call_begin(&device_call);                                                        \
        int32_t status = real_##name(most, platforms, count);                                      \
        if (status == TW_CL_PLATFORM_NOT_FOUND_KHR && device_call.framed)                          \
            tw_warn_once(&said, "OpenCL found no driver, so no kernel ran. Its loader looks for "  \
                                "them in /etc/OpenCL/vendors.");                                   \
        tw_device_call_end(&device_call, true);                                                    \
        return status;                                                                             \
    }

#define TW_CL_NEW_USER_EVENT(name)                                                                 \
    TW_CL_WRAPPER(void *, name, (void *context, int32_t *error))                                   \
    {                                                                                              \
        void *event = NULL;                                                                        \
        struct tw_cl_launch launch = {{TW_CL_SITE(name, TW_LABEL_CALL), .actions = TW_MAKES_GATE}, \
                                      .event = &event};                                            \
        tw_cl_launch_begin(&launch);                                                               \
        event = real_##name(context, error);                                                       \
        tw_cl_launch_end(&launch, event ? TW_CL_SUCCESS : TW_CL_INVALID_VALUE);                    \
        return event;                                                                              \
    }

#define TW_CL_SET_USER_EVENT(name)                                                                 \
    TW_CL_WRAPPER(int32_t, name, (const void *event, int32_t status))                              \
    {                                                                                              \
        TW_CL_FRAMED(int32_t, name, TW_LABEL_CALL, real_##name(event, status), true,               \
                     TW_OPENS_GATE, .events = &event, .event_count = 1);                           \
    }

#define TW_CL_ALLOCATE_SHARED(name)                                                                \
    TW_CL_WRAPPER(void *, name, (void *context, uint64_t flags, size_t size, uint32_t alignment))  \
    {                                                                                              \
        void *start = real_##name(context, flags, size, alignment);                                \
        tw_cl_allocated_shared(start, size);                                                       \
        return start;                                                                              \
    }

#endif
