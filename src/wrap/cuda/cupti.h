/* What the back end needs of CUPTI, so that the build needs none of NVIDIA's headers. The records
 * are given as far as they are read; each new version of one has kept those members in place.
 * tests/cuda.bats compares all this with the real headers. */
#ifndef TW_WRAP_CUDA_CUPTI_H
#define TW_WRAP_CUDA_CUPTI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
/* Each is CUPTI_NAME there. */
#define TW_EACH_CUPTI_CONSTANT(row) \
    row(SUCCESS, 0) row(ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, 39) row(API_ENTER, 0) \
    row(CB_DOMAIN_DRIVER_API, 1) row(ACTIVITY_FLAG_FLUSH_FORCED, 1) row(ACTIVITY_KIND_MEMCPY, 1) \
    row(ACTIVITY_KIND_MEMSET, 2) row(ACTIVITY_KIND_CONCURRENT_KERNEL, 10) \
    row(ACTIVITY_KIND_MEMCPY2, 22) row(ACTIVITY_KIND_GRAPH_TRACE, 51) \
    row(ACTIVITY_MEMCPY_KIND_HTOD, 1) row(ACTIVITY_MEMCPY_KIND_DTOH, 2) \
    row(ACTIVITY_MEMCPY_KIND_HTOA, 3) row(ACTIVITY_MEMCPY_KIND_ATOH, 4) \
    row(ACTIVITY_MEMCPY_KIND_HTOH, 9) row(ACTIVITY_MEMCPY_KIND_PTOP, 10)
// clang-format on

#define TW_CUPTI_CONSTANT(name, value) TW_CUPTI_##name = (value),
enum {
    TW_EACH_CUPTI_CONSTANT(TW_CUPTI_CONSTANT)
};

struct tw_cupti_call {
    uint32_t site;
    const char *function;
    const void *parameters;
    const int *result;
    const char *kernel;
    void *context;
    uint32_t context_uid;
    uint64_t *own;
    uint32_t correlation;
};

struct tw_cupti_place {
    uint32_t device, context, stream;
};

struct tw_cupti_kernel {
    uint32_t kind, unread_settings[3];
    uint64_t start, end, completed;
    struct tw_cupti_place place;
    uint32_t unread_sizes[10], correlation;
    int64_t grid;
    const char *name;
};

/* Also a fill, which has no `direction`. */
struct tw_cupti_copy {
    uint32_t kind;
    uint8_t direction, unread[3];
    uint64_t bytes, start, end;
    struct tw_cupti_place place;
    uint32_t correlation;
};

struct tw_cupti_peer_copy {
    uint32_t kind, unread;
    uint64_t bytes, start, end;
    struct tw_cupti_place place;
    uint32_t unread_peers[4], correlation;
};

struct tw_cupti_graph {
    uint32_t kind, correlation;
    uint64_t start, end;
    uint32_t device, graph, context, stream;
};

typedef void tw_cupti_callback(void *own, uint32_t domain, uint32_t id, const void *call);
typedef void tw_cupti_buffer_wanted(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void tw_cupti_buffer_full(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                  size_t used);

// clang-format off
/* Each is cuptiNAME, and returns a status. */
#define TW_EACH_CUPTI_FUNCTION(row) \
    row(Subscribe, (void **subscriber, tw_cupti_callback *callback, void *own)) \
    row(Unsubscribe, (void *subscriber)) \
    row(EnableCallback, (uint32_t on, void *subscriber, uint32_t domain, uint32_t id)) \
    row(GetCallbackName, (uint32_t domain, uint32_t id, const char **name)) \
    row(GetResultString, (int status, const char **text)) \
    row(GetTimestamp, (uint64_t *ns)) \
    row(GetDeviceId, (void *context, uint32_t *id)) \
    row(GetContextId, (void *context, uint32_t *id)) \
    row(GetStreamIdEx, (void *context, const void *stream, uint8_t per_thread, uint32_t *id)) \
    row(ActivityEnable, (uint32_t kind)) \
    row(ActivityRegisterCallbacks, (tw_cupti_buffer_wanted *wanted, tw_cupti_buffer_full *full)) \
    row(ActivityGetNextRecord, (uint8_t *buffer, size_t used, void **record)) \
    row(ActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *count)) \
    row(ActivityFlushAll, (uint32_t flags))
// clang-format on

/* The driver's own functions may be NULL. */
struct tw_cupti {
#define TW_CUPTI_MEMBER(name, parameters) int(*name) parameters;
    TW_EACH_CUPTI_FUNCTION(TW_CUPTI_MEMBER)
    int (*cuDeviceGetName)(char *name, int size, int device);
    int (*cuGetErrorName)(int error, const char **name);
    int (*cuPointerGetAttributes)(unsigned count, int *attributes, void **values,
                                  const void *pointer);
    int (*cuStreamGetFlags)(const void *stream, unsigned *flags);
    int (*cuStreamIsCapturing)(const void *stream, int *status);
};

extern struct tw_cupti tw_cupti;

/* Fills that in, or leaves a warning and returns false. */
bool tw_cupti_load(void);

/* Leaves the warning "CUDA's kernels and copies are not recorded: ...". */
void tw_cuda_give_reason(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
