#include "wrap/cuda/calls.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "output/sys.h"
#include "wrap/cuda/streams.h"
#include "wrap/wrapper.h"

enum cuda_shape {
    TIMED,
    BEGINS_CAPTURE,
    DESTROYS_STREAM,
    AWAITS_DEVICE,
    MAY_AWAIT_DEVICE,
    AWAITS_STREAM,
    AWAITS_EVENT,
    FOLLOWS_EVENT,
    RECORDS_EVENT,
    LAUNCHES,
    LAUNCHES_AS_CONFIGURED,
    LAUNCHES_GRAPH,
    COPIES_LATER, /* to its first parameter from its second, unless either is pageable memory */
    BLOCKS,
    MAY_BLOCK, /* a copy from pageable memory returns once it is staged; one on a device at once */
};

static const uint32_t actions_of[] = {
    [AWAITS_DEVICE] = TW_WAITS | TW_AFTER_DEVICE,
    [MAY_AWAIT_DEVICE] = TW_WAITS | TW_AFTER_DEVICE | TW_MAY_LEAVE_EARLY,
    [AWAITS_STREAM] = TW_WAITS | TW_AFTER_QUEUE,
    [AWAITS_EVENT] = TW_WAITS,
    [FOLLOWS_EVENT] = TW_MARKS,
    [RECORDS_EVENT] = TW_MARKS,
    [LAUNCHES] = TW_LAUNCHES,
    [LAUNCHES_AS_CONFIGURED] = TW_LAUNCHES,
    [LAUNCHES_GRAPH] = TW_LAUNCHES,
    [COPIES_LATER] = TW_LAUNCHES,
    [BLOCKS] = TW_LAUNCHES | TW_WAITS,
    [MAY_BLOCK] = TW_LAUNCHES | TW_WAITS | TW_MAY_LEAVE_EARLY,
};

enum {
    NO_STREAM = -1,
    MOST_CALLBACKS = 2048,
    PER_THREAD_STREAM = 2, /* the handle CU_STREAM_PER_THREAD */
    NON_BLOCKING = 1,      /* the flag CU_STREAM_NON_BLOCKING */
    MEMORY_TYPE = 2,       /* CU_POINTER_ATTRIBUTE_MEMORY_TYPE */
};

static const struct driver_function {
    struct tw_call call, waiting_call;
    const char *version; /* NULL: any */
    enum cuda_shape shape;
    enum tw_command_kind kind;
    int stream_at;
} functions[] = {
#define ROW(name, version, shape, kind, stream_at)                                                 \
    {{#name, (shape) >= LAUNCHES ? TW_LABEL_LAUNCH : TW_LABEL_CALL, NULL},                         \
     {#name, TW_LABEL_DEVICE_WAIT, NULL},                                                          \
     version,                                                                                      \
     shape,                                                                                        \
     TW_COMMAND_##kind,                                                                            \
     stream_at},
#define TW_CUDA(name, shape, kind) ROW(name, NULL, shape, kind, NO_STREAM)
#define TW_CUDA_ON(name, version, shape, kind, at) ROW(name, #version, shape, kind, at)
#include "wrap/cuda/cuda.def"
};

static struct callback_meaning {
    const struct driver_function *function;
    bool has_own_default_stream; /* the program was compiled with one for each thread */
} callbacks[MOST_CALLBACKS];

const char *const tw_cuda_libraries[] = {"libcupti.", "libcuda.", NULL};

static bool has_captured;

/* Only the outermost of the driver's calls is recorded. */
static __thread struct open_driver_call {
    unsigned depth;
    const void *event;
    struct tw_device_call call;
} open_call;

/* `name` may go on with a version, and then with _ptsz or _ptds. */
static bool is_named(const struct driver_function *function, const char *name)
{
    size_t length = strlen(function->call.name);
    if (strncmp(name, function->call.name, length) != 0 || (name[length] && name[length] != '_'))
        return false;
    const char *version = name + length, *suffix = strstr(version, "_pt");
    size_t version_length = suffix ? (size_t)(suffix - version) : strlen(version);
    return !function->version || (strlen(function->version) == version_length &&
                                  strncmp(version, function->version, version_length) == 0);
}

void tw_cuda_watch_calls(void *subscriber)
{
    for (uint32_t id = 1; id < MOST_CALLBACKS; id++) {
        const char *name = NULL;
        tw_cupti.GetCallbackName(TW_CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
        for (size_t i = 0; name && i < sizeof functions / sizeof *functions; i++) {
            if (!is_named(&functions[i], name))
                continue;
            callbacks[id] = (struct callback_meaning){&functions[i], strstr(name, "_pt")};
            tw_cupti.EnableCallback(true, subscriber, TW_CUPTI_CB_DOMAIN_DRIVER_API, id);
        }
    }
}

static const void *pointer_at(const void *parameters, int offset)
{
    return parameters ? *(const void *const *)((const char *)parameters + offset) : NULL;
}

/* NULL is the default stream. */
static const void *stream_of(const struct driver_function *function, const void *parameters)
{
    if (function->shape == LAUNCHES_AS_CONFIGURED)
        return pointer_at(pointer_at(parameters, 0), TW_CUDA_CONFIGURED_STREAM);
    return function->stream_at == NO_STREAM ? NULL : pointer_at(parameters, function->stream_at);
}

/* What such a stream is given goes into a graph, and does not run now. */
static bool is_capturing(const void *stream, bool has_own_default)
{
    int status = 0;
    if (!stream && has_own_default)
        stream = (const void *)PER_THREAD_STREAM;
    return stream && TW_LOAD(has_captured) && tw_cupti.cuStreamIsCapturing &&
           tw_cupti.cuStreamIsCapturing(stream, &status) == 0 && status != 0;
}

/* The legacy default stream, unless this one was made to be independent of that. */
static const void *default_queue_of(const void *stream, void *context, struct tw_cupti_place place)
{
    unsigned flags = 0;
    if (stream && tw_cupti.cuStreamGetFlags)
        tw_cupti.cuStreamGetFlags(stream, &flags);
    return flags & NON_BLOCKING ||
                   tw_cupti.GetStreamIdEx(context, NULL, false, &place.stream) != TW_CUPTI_SUCCESS
               ? NULL
               : tw_cuda_stream_key(place);
}

/* Sets the call's device and queue. Returns false if it has no bearing on what they run. */
static bool find_place(struct tw_device_call *call, const struct callback_meaning *meaning,
                       const struct tw_cupti_call *told)
{
    const struct driver_function *function = meaning->function;
    const void *stream = stream_of(function, told->parameters);
    struct tw_cupti_place place;
    if (function->shape == AWAITS_EVENT)
        return true;
    if (tw_cupti.GetDeviceId(told->context, &place.device) != TW_CUPTI_SUCCESS)
        return false;
    call->device = tw_cuda_device_key(place.device);
    if (actions_of[function->shape] & TW_AFTER_DEVICE)
        return true;
    if (tw_cupti.GetContextId(told->context, &place.context) != TW_CUPTI_SUCCESS ||
        tw_cupti.GetStreamIdEx(told->context, stream, meaning->has_own_default_stream,
                               &place.stream) != TW_CUPTI_SUCCESS ||
        is_capturing(stream, meaning->has_own_default_stream))
        return false;
    call->queue = tw_cuda_stream_key(place);
    if (actions_of[function->shape] && !tw_runtime->device_has_queue(call->queue))
        tw_cuda_open_stream(place, default_queue_of(stream, told->context, place));
    return true;
}

static bool is_pageable(const void *pointer)
{
    unsigned type = 0;
    return tw_cupti.cuPointerGetAttributes &&
           tw_cupti.cuPointerGetAttributes(1, &(int){MEMORY_TYPE}, &(void *){&type}, pointer) ==
               0 &&
           !type;
}

static enum cuda_shape shape_of_copy(enum tw_command_kind kind, const void *parameters)
{
    if (kind != TW_COMMAND_TO_DEVICE && is_pageable(pointer_at(parameters, 0)))
        return BLOCKS;
    if (kind != TW_COMMAND_TO_HOST && is_pageable(pointer_at(parameters, sizeof(void *))))
        return MAY_BLOCK;
    return LAUNCHES;
}

static void describe(struct tw_device_call *call, const struct callback_meaning *meaning,
                     const struct tw_cupti_call *told)
{
    const struct driver_function *function = meaning->function;
    enum cuda_shape shape = function->shape;
    if (shape == BEGINS_CAPTURE)
        TW_STORE(has_captured, true);
    if (shape < DESTROYS_STREAM || !find_place(call, meaning, told))
        return;
    if (shape == COPIES_LATER)
        shape = shape_of_copy(function->kind, told->parameters);
    call->actions = actions_of[shape];
    if (shape == MAY_AWAIT_DEVICE || call->actions == TW_LAUNCHES)
        call->when_waiting = &function->waiting_call;
    else if (call->actions & TW_WAITS)
        call->site.call = &function->waiting_call;
    call->kind = function->kind;
    if (shape == DESTROYS_STREAM)
        tw_runtime->device_queue_close(call->queue);
    if (shape == AWAITS_EVENT || shape == FOLLOWS_EVENT) {
        open_call.event = pointer_at(told->parameters, shape == FOLLOWS_EVENT ? sizeof(void *) : 0);
        call->events = &open_call.event;
        call->event_count = 1;
    }
    if (shape == RECORDS_EVENT)
        call->key = pointer_at(told->parameters, 0);
    if (call->actions & TW_LAUNCHES)
        call->key = tw_cuda_launch_key(told->correlation);
    if (call->actions & TW_LAUNCHES && call->kind == TW_COMMAND_KERNEL)
        call->kernel = shape == LAUNCHES_GRAPH ? TW_CUDA_GRAPH : told->kernel;
}

static void finish(struct tw_device_call *call, int result)
{
    char error[120];
    const char *name = NULL;
    if (result && call->command) {
        if (tw_cupti.cuGetErrorName)
            tw_cupti.cuGetErrorName(result, &name);
        snprintf(error, sizeof error, "%s (%d)", name ? name : "an error", result);
    }
    if (call->command)
        tw_runtime->device_launched(call, result ? error : NULL);
    tw_runtime->device_call_end(call, !result);
}

void tw_cuda_on_call(void *own, uint32_t domain, uint32_t id, const void *data)
{
    const struct tw_cupti_call *told = data;
    (void)own;
    if (domain != TW_CUPTI_CB_DOMAIN_DRIVER_API || id >= MOST_CALLBACKS || !callbacks[id].function)
        return;
    int saved_errno = errno;
    if (told->site != TW_CUPTI_API_ENTER) {
        if (open_call.depth && --open_call.depth == 0)
            finish(&open_call.call, *told->result);
    } else if (open_call.depth++ == 0) {
        open_call.call = (struct tw_device_call){
            {&callbacks[id].function->call, (uintptr_t)__builtin_return_address(0), TW_WRAPPER_SP},
            .driver_libraries = tw_cuda_libraries};
        describe(&open_call.call, &callbacks[id], told);
        tw_runtime->device_call_begin(&open_call.call);
    }
    errno = saved_errno;
}
