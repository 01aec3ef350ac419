#include "wrap/cuda/records.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/entries.h"
#include "wrap/cuda/calls.h"
#include "wrap/cuda/streams.h"

/* A buffer is held back while any of its commands runs, so one that hangs should hold back few. */
enum {
    BUFFER_BYTES = 128 * 1024,
    MOST_RECORDS = BUFFER_BYTES / sizeof(struct tw_cupti_graph), /* which is the smallest */
};

struct decoded_record {
    struct tw_cupti_place place;
    uint32_t correlation;
    struct tw_command_report report;
};

/* CUPTI gets the start of this. */
struct record_buffer {
    uint8_t bytes[BUFFER_BYTES];
    struct decoded_record decoded[MOST_RECORDS];
};

static enum tw_command_kind direction_of(const struct tw_cupti_copy *copy)
{
    if (copy->kind == TW_CUPTI_ACTIVITY_KIND_MEMSET)
        return TW_COMMAND_FILL;
    switch (copy->direction) {
    case TW_CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case TW_CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return TW_COMMAND_TO_DEVICE;
    case TW_CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case TW_CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return TW_COMMAND_TO_HOST;
    case TW_CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return TW_COMMAND_ON_HOST;
    case TW_CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return TW_COMMAND_BETWEEN_DEVICES;
    default:
        return TW_COMMAND_ON_DEVICE;
    }
}

#define DECODED(record, where, ...)                                                                \
    (struct decoded_record)                                                                        \
    {                                                                                              \
        where, (record)->correlation,                                                              \
        {                                                                                          \
            .start_ns = (record)->start, .end_ns = (record)->end, __VA_ARGS__                      \
        }                                                                                          \
    }

/* False for a record of another kind. */
static bool decode(const void *record, struct decoded_record *decoded)
{
    const struct tw_cupti_kernel *kernel = record;
    const struct tw_cupti_copy *copy = record;
    const struct tw_cupti_peer_copy *peer = record;
    const struct tw_cupti_graph *graph = record;
    switch (kernel->kind) {
    case TW_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        *decoded = DECODED(kernel, kernel->place, .kernel = kernel->name);
        return true;
    case TW_CUPTI_ACTIVITY_KIND_MEMCPY:
    case TW_CUPTI_ACTIVITY_KIND_MEMSET:
        *decoded = DECODED(copy, copy->place, .kind = direction_of(copy), .bytes = copy->bytes);
        return true;
    case TW_CUPTI_ACTIVITY_KIND_MEMCPY2:
        *decoded =
            DECODED(peer, peer->place, .kind = TW_COMMAND_BETWEEN_DEVICES, .bytes = peer->bytes);
        return true;
    case TW_CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        *decoded =
            DECODED(graph, ((struct tw_cupti_place){graph->device, graph->context, graph->stream}),
                    .kernel = TW_CUDA_GRAPH);
        return true;
    default:
        return false;
    }
}

static int by_launch(const void *left, const void *right)
{
    const struct decoded_record *a = left, *b = right;
    if (a->correlation != b->correlation)
        return (int32_t)(a->correlation - b->correlation);
    return (a->report.start_ns > b->report.start_ns) - (a->report.start_ns < b->report.start_ns);
}

static uint64_t read_clock(void)
{
    uint64_t ns = 0;
    tw_cupti.GetTimestamp(&ns);
    return ns;
}

/* In order of launch, since a device's idle time before a command is known only once all earlier
 * ones have been reported. */
static void report_all(struct decoded_record *records, size_t count)
{
    qsort(records, count, sizeof *records, by_launch);
    for (struct decoded_record *each = records; each < records + count; each++) {
        each->report.key = tw_cuda_launch_key(each->correlation);
        each->report.queue = tw_cuda_stream_key(each->place);
        /* Its launch has made the queue, which may have been closed since. */
        if (!tw_runtime->device_has_command(each->report.key) &&
            !tw_runtime->device_has_queue(each->report.queue))
            tw_cuda_open_stream(each->place, NULL);
        if (each == records || each->place.device != each[-1].place.device)
            tw_runtime->device_read_clock(tw_cuda_device_key(each->place.device), read_clock);
        tw_runtime->device_report(&each->report);
    }
}

static void give_buffer(uint8_t **bytes, size_t *size, size_t *most_records)
{
    int saved_errno = errno;
    struct record_buffer *buffer =
        mmap(NULL, sizeof *buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *bytes = buffer == MAP_FAILED ? NULL : buffer->bytes;
    *size = *bytes ? BUFFER_BYTES : 0;
    *most_records = 0; /* as many as fit */
    errno = saved_errno;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *bytes, size_t size, size_t used)
{
    int saved_errno = errno;
    struct record_buffer *buffer = (struct record_buffer *)bytes;
    size_t count = 0, dropped = 0;
    (void)size;
    for (void *record = NULL;
         buffer && used && count < MOST_RECORDS &&
         tw_cupti.ActivityGetNextRecord(bytes, used, &record) == TW_CUPTI_SUCCESS;)
        count += decode(record, &buffer->decoded[count]);
    if (buffer) {
        report_all(buffer->decoded, count);
        munmap(buffer, sizeof *buffer);
    }
    if (tw_cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == TW_CUPTI_SUCCESS &&
        dropped)
        tw_runtime->device_warn(NULL, dropped);
    errno = saved_errno;
}

int tw_cuda_watch_records(void)
{
    static const uint32_t kinds[] = {TW_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     TW_CUPTI_ACTIVITY_KIND_MEMCPY, TW_CUPTI_ACTIVITY_KIND_MEMSET,
                                     TW_CUPTI_ACTIVITY_KIND_MEMCPY2};
    int status = tw_cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && status == TW_CUPTI_SUCCESS; i++)
        status = tw_cupti.ActivityEnable(kinds[i]);
    /* Without this, a graph's nodes come one by one, all but the first as if never launched. */
    if (status == TW_CUPTI_SUCCESS)
        tw_cupti.ActivityEnable(TW_CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    return status;
}
