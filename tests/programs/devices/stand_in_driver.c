/* Stands in for libcuda.so.1 and libcupti.so, which need a GPU. It is compiled with NVIDIA's
 * headers, so its callbacks, parameters and records have the real layouts. A command "runs" for a
 * planted time, on a clock far from the host's, and its record comes at the next flush after its
 * end.
 *
 * STAND_IN=busy refuses the subscriber, STAND_IN=dropping claims five dropped records, and
 * STAND_IN=spinning waits without sleeping. */
#include <cupti.h>
#include <dlfcn.h>
#include <string.h>

#include "support/must.h"

enum {
    MOST_RECORDS = 1024,
    QUEUE_DEPTH = 300, /* a launch waits for the command that many before it */
    STREAMS = 5,
    BLOCKING = 4, /* the one stream that is ordered with the default stream */
    CONTEXT = 3,
    FIRST_STREAM = 7,
    COPY_NS = 1000000,
};

union record {
    CUpti_Activity any;
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemcpyPtoP4 peer;
    CUpti_ActivityMemset4 fill;
    CUpti_ActivityGraphTrace2 graph;
};

static struct waiting_record {
    union record record;
    uint64_t end;
    int is_delivered;
} records[MOST_RECORDS];
static size_t record_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static CUpti_CallbackFunc callback;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static char wants_call[CUPTI_DRIVER_TRACE_CBID_SIZE], wants_kind[CUPTI_ACTIVITY_KIND_COUNT];
static uint64_t busy_until[STREAMS];
static uint32_t correlation;
static CUstream capturing;

static int is_set_to(const char *behaviour)
{
    const char *value = getenv("STAND_IN");
    return value && strcmp(value, behaviour) == 0;
}

static uint64_t device_now(void)
{
    return (uint64_t)(now() * 1e9) + 1700000000000000000;
}

/* A stream's handle is a multiple of 16. */
static size_t index_of(CUstream stream)
{
    return (uintptr_t)stream / 16;
}

/* ---- CUPTI ---- */

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
                           void *data)
{
    *subscriber = data;
    callback = function;
    return is_set_to("busy") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

#define SUCCEEDS(name, parameters, effect)                                                         \
    CUptiResult name parameters                                                                    \
    {                                                                                              \
        effect;                                                                                    \
        return CUPTI_SUCCESS;                                                                      \
    }

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
SUCCEEDS(cuptiUnsubscribe, (CUpti_SubscriberHandle subscriber), callback = NULL)
SUCCEEDS(cuptiEnableCallback,
         (uint32_t on, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
          CUpti_CallbackId id),
         wants_call[id] = on && domain == CUPTI_CB_DOMAIN_DRIVER_API)
SUCCEEDS(cuptiGetResultString, (CUptiResult status, const char **text), *text = "an error")
SUCCEEDS(cuptiGetTimestamp, (uint64_t * ns), *ns = device_now())
SUCCEEDS(cuptiGetDeviceId, (CUcontext context, uint32_t *id), *id = 0)
SUCCEEDS(cuptiGetContextId, (CUcontext context, uint32_t *id), *id = CONTEXT)
SUCCEEDS(cuptiGetStreamIdEx, (CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id),
         *id = FIRST_STREAM + index_of(stream))
SUCCEEDS(cuptiActivityEnable, (CUpti_ActivityKind kind), wants_kind[kind] = 1)
SUCCEEDS(cuptiActivityRegisterCallbacks,
         (CUpti_BuffersCallbackRequestFunc request, CUpti_BuffersCallbackCompleteFunc complete),
         (request_buffer = request, complete_buffer = complete))
SUCCEEDS(cuptiActivityGetNumDroppedRecords, (CUcontext context, uint32_t stream, size_t *count),
         static int times;
         *count = is_set_to("dropping") && !times++ ? 5 : 0)

/* callback_names.def is made from the header's enumeration. */
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    static const char *const names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
#define CALLBACK(name) [CUPTI_DRIVER_TRACE_CBID_##name] = #name,
#include "callback_names.def"
    };
    *name = id < CUPTI_DRIVER_TRACE_CBID_SIZE ? names[id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

/* The latest comes first, since CUPTI promises no order. */
CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    uint8_t *buffer;
    size_t size, most, used = 0;
    request_buffer(&buffer, &size, &most);
    MUST(buffer && (uintptr_t)buffer % 8 == 0);
    pthread_mutex_lock(&lock);
    uint64_t present = device_now();
    for (struct waiting_record *each = records + record_count; each-- > records;)
        if (!each->is_delivered && each->end <= present) {
            MUST(used + sizeof each->record <= size);
            memcpy(buffer + used, &each->record, sizeof each->record);
            used += sizeof each->record;
            each->is_delivered = 1;
        }
    pthread_mutex_unlock(&lock);
    complete_buffer(NULL, 0, buffer, size, used);
    return CUPTI_SUCCESS;
}

/* ---- The driver ---- */

static void tell_tool(CUpti_CallbackId id, CUpti_CallbackData *data, CUpti_ApiCallbackSite site)
{
    data->callbackSite = site;
    if (callback && wants_call[id])
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, data);
}

/* The body of a function. The rest are its parameters. */
#define CALL(name, symbol, effect, ...)                                                            \
    CUresult result = CUDA_SUCCESS;                                                                \
    CUpti_CallbackData data = {.functionName = #name,                                              \
                               .functionParams = __VA_ARGS__,                                      \
                               .functionReturnValue = &result,                                     \
                               .symbolName = (symbol),                                             \
                               .correlationId = ++correlation};                                    \
    tell_tool(CUPTI_DRIVER_TRACE_CBID_##name, &data, CUPTI_API_ENTER);                             \
    effect;                                                                                        \
    tell_tool(CUPTI_DRIVER_TRACE_CBID_##name, &data, CUPTI_API_EXIT);                              \
    return result

static void keep(union record record, uint64_t end)
{
    pthread_mutex_lock(&lock);
    MUST(record_count < MOST_RECORDS);
    if (wants_kind[record.any.kind])
        records[record_count++] = (struct waiting_record){record, end, 0};
    pthread_mutex_unlock(&lock);
}

static uint64_t later_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t next_start(size_t stream)
{
    uint64_t others = stream == 0 || stream == BLOCKING ? busy_until[BLOCKING - stream] : 0;
    return later_of(device_now(), later_of(busy_until[stream], others));
}

#define RUN(member, activity, stream, ns, ...)                                                     \
    ({                                                                                             \
        uint64_t *until = &busy_until[index_of(stream)], start = next_start(index_of(stream));     \
        *until = start + (ns);                                                                     \
        keep((union record){.member = {CUPTI_ACTIVITY_KIND_##activity, .start = start,             \
                                       .end = *until, .contextId = CONTEXT,                        \
                                       .streamId = FIRST_STREAM + index_of(stream),                \
                                       .correlationId = correlation, __VA_ARGS__}},                \
             *until);                                                                              \
    })

static void wait_until(uint64_t end)
{
    for (uint64_t present; (present = device_now()) < end;)
        if (!is_set_to("spinning"))
            nap((double)(end - present) / 1e9);
}

/* A function is its name, and its grid is its time in microseconds. */
static CUresult run_kernel(CUfunction function, unsigned grid, CUstream stream)
{
    if (record_count >= QUEUE_DEPTH)
        wait_until(records[record_count - QUEUE_DEPTH].end);
    if (grid && !(stream && stream == capturing))
        RUN(kernel, CONCURRENT_KERNEL, stream, grid * 1000ULL, .name = (const char *)function);
    return grid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned flags)
{
    const char *tool = getenv("CUDA_INJECTION64_PATH");
    if (tool)
        MUST(((int (*)(void))dlsym(dlopen(tool, RTLD_NOW), "InitializeInjection"))());
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    snprintf(name, (size_t)size, "stand-in %d", device);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    *name = error == CUDA_ERROR_INVALID_VALUE ? "CUDA_ERROR_INVALID_VALUE" : NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    *status = stream == capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    *flags = index_of(stream) == BLOCKING ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    return CUDA_SUCCESS;
}

/* Address 0 is the host's pinned memory, 1 is the device's, and any other is pageable. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    MUST(count == 1 && *attributes == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
    *(unsigned *)*values = address == 0   ? CU_MEMORYTYPE_HOST
                           : address == 1 ? CU_MEMORYTYPE_DEVICE
                                          : 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    CALL(cuStreamBeginCapture_v2, NULL, capturing = stream,
         &(cuStreamBeginCapture_v2_params){stream, mode});
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    CALL(cuStreamEndCapture, NULL, capturing = NULL, &(cuStreamEndCapture_params){stream, graph});
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream)
{
    CALL(cuGraphLaunch, NULL, RUN(graph, GRAPH_TRACE, stream, COPY_NS, .graphId = 1),
         &(cuGraphLaunch_params){graph, stream});
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void **arguments, void **extra)
{
    CALL(cuLaunchKernel, (const char *)function, result = run_kernel(function, x, stream),
         &(cuLaunchKernel_params){function, x, y, z, block_x, block_y, block_z, shared, stream,
                                  arguments, extra});
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    CALL(cuLaunchKernelEx_ptsz, (const char *)function,
         result = run_kernel(function, config->gridDimX, config->hStream),
         &(cuLaunchKernelEx_ptsz_params){config, function, arguments, extra});
}

/* The back end does not watch this one. */
CUresult cuLaunchGrid(CUfunction function, int width, int height)
{
    CALL(cuLaunchGrid, (const char *)function, result = run_kernel(function, width, NULL),
         &(cuLaunchGrid_params){function, width, height});
}

#define COPY(stream, direction, size)                                                              \
    RUN(copy, MEMCPY, stream, COPY_NS, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_##direction,         \
        .bytes = (size))

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    CALL(cuMemcpyDtoHAsync_v2, NULL,
         (COPY(stream, DTOH, size), wait_until(to ? busy_until[index_of(stream)] : 0)),
         &(cuMemcpyDtoHAsync_v2_params){to, from, size, stream});
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    CALL(cuMemcpyAsync, NULL, from ? COPY(stream, DTOD, size) : COPY(stream, HTOD, size),
         &(cuMemcpyAsync_params){to, from, size, stream});
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    CALL(cuMemcpyDtoH_v2, NULL, (COPY(NULL, DTOH, size), wait_until(busy_until[0])),
         &(cuMemcpyDtoH_v2_params){to, from, size});
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t size, CUstream stream)
{
    CALL(cuMemcpyPeerAsync, NULL, RUN(peer, MEMCPY2, stream, COPY_NS, .bytes = size),
         &(cuMemcpyPeerAsync_params){to, to_context, from, from_context, size, stream});
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream)
{
    CALL(cuMemsetD8Async, NULL, RUN(fill, MEMSET, stream, COPY_NS, .value = byte, .bytes = size),
         &(cuMemsetD8Async_params){to, byte, size, stream});
}

/* An event is the address of a uint64_t. */
CUresult cuEventRecord(CUevent event, CUstream stream)
{
    CALL(cuEventRecord, NULL, *(uint64_t *)event = busy_until[index_of(stream)],
         &(cuEventRecord_params){event, stream});
}

CUresult cuEventSynchronize(CUevent event)
{
    CALL(cuEventSynchronize, NULL, wait_until(*(uint64_t *)event),
         &(cuEventSynchronize_params){event});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    uint64_t *until = &busy_until[index_of(stream)], end = *(uint64_t *)event;
    CALL(cuStreamWaitEvent, NULL, *until = end > *until ? end : *until,
         &(cuStreamWaitEvent_params){stream, event, flags});
}

CUresult cuStreamSynchronize(CUstream stream)
{
    CALL(cuStreamSynchronize, NULL, wait_until(busy_until[index_of(stream)]),
         &(cuStreamSynchronize_params){stream});
}

static void wait_for_all(void)
{
    for (size_t i = 0; i < STREAMS; i++)
        wait_until(busy_until[i]);
}

CUresult cuCtxSynchronize(void)
{
    CALL(cuCtxSynchronize, NULL, wait_for_all(), NULL);
}

CUresult cuMemFree(CUdeviceptr address)
{
    CALL(cuMemFree_v2, NULL, wait_for_all(), &(cuMemFree_v2_params){address});
}
// NOLINTEND(misc-unused-parameters)
