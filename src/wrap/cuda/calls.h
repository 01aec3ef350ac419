/* CUPTI's callbacks around the driver's functions, which say who launches what, and who waits. */
#ifndef TW_WRAP_CUDA_CALLS_H
#define TW_WRAP_CUDA_CALLS_H

#include "wrap/cuda/cupti.h"

enum {
    TW_CUDA_CONFIGURED_STREAM = 32 /* the offset of hStream in a CUlaunchConfig */
};

/* A launch of a graph is one command, with this name. */
#define TW_CUDA_GRAPH "[graph]"

/* For a tw_device_call that is made inside a callback. */
extern const char *const tw_cuda_libraries[];

tw_cupti_callback tw_cuda_on_call;

/* Asks for the callbacks of cuda.def. */
void tw_cuda_watch_calls(void *subscriber);

#endif
