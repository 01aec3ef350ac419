/* The keys by which the runtime knows CUDA's devices, streams and launches. An event's key is its
 * handle, which is even. */
#ifndef TW_WRAP_CUDA_STREAMS_H
#define TW_WRAP_CUDA_STREAMS_H

#include "wrap/cuda/cupti.h"

static inline const void *tw_cuda_device_key(uint32_t device)
{
    return (const void *)((uintptr_t)device + 1);
}

static inline const void *tw_cuda_stream_key(struct tw_cupti_place place)
{
    return (const void *)(uintptr_t)((uint64_t)place.context << 33 | (uint64_t)place.stream << 1 |
                                     1);
}

static inline const void *tw_cuda_launch_key(uint32_t correlation)
{
    return (const void *)((uintptr_t)correlation << 1 | 1);
}

/* Makes a queue of a new stream. `default_queue` is as in tw_queue_description. */
void tw_cuda_open_stream(struct tw_cupti_place place, const void *default_queue);

#endif
