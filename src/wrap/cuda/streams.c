#include "wrap/cuda/streams.h"

#include <stdio.h>

#include "core/entries.h"

const void *tw_cuda_open_stream(struct tw_cupti_place place)
{
    const void *key = tw_cuda_stream_key(place);
    if (tw_runtime->device_has_queue(key))
        return key;
    char name[96] = "";
    if (!tw_cupti.cuDeviceGetName ||
        tw_cupti.cuDeviceGetName(name, sizeof name - 1, (int)place.device) != 0)
        snprintf(name, sizeof name, "GPU %u", place.device);
    tw_runtime->device_queue_open(&(struct tw_queue_description){
        key, tw_cuda_device_key(place.device), "CUDA", name, TW_QUEUE_REPORTS_LATE});
    return key;
}
