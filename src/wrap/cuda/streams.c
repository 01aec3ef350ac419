#include "wrap/cuda/streams.h"

#include <stdio.h>

#include "core/entries.h"

void tw_cuda_open_stream(struct tw_cupti_place place, const void *default_queue)
{
    char name[96] = "";
    if (!tw_cupti.cuDeviceGetName ||
        tw_cupti.cuDeviceGetName(name, sizeof name - 1, (int)place.device) != 0)
        snprintf(name, sizeof name, "GPU %u", place.device);
    tw_runtime->device_queue_open(
        &(struct tw_queue_description){tw_cuda_stream_key(place), tw_cuda_device_key(place.device),
                                       "CUDA", name, TW_QUEUE_REPORTS_LATE, default_queue});
}
