/* Turns profiling on in the program's queues, and hides that from the program. Lock-free. */
#ifndef TW_WRAP_OPENCL_QUEUES_H
#define TW_WRAP_OPENCL_QUEUES_H

#include "wrap/opencl/api.h"

/* Each takes the place of the library's function. */
void *tw_cl_create_queue(void *context, void *device, uint64_t flags, int32_t *error);
void *tw_cl_create_queue_with(void *context, void *device, const uint64_t *properties,
                              int32_t *error);
tw_cl_query tw_cl_get_queue_info, tw_cl_get_profiling_info;

/* The program takes a reference to a queue (1), or is about to give one up (-1). */
void tw_cl_count_reference(void *queue, int change);

#endif
