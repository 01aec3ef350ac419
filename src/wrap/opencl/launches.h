/* Gets the times of OpenCL's commands.
 *
 * Each command gets an event, the program's or else one of our own, and that event gets a callback.
 * OpenCL keeps an event until its callbacks have run, so no reference is held here, and the counts
 * that the program can ask for stay as they would be. */
#ifndef TW_WRAP_OPENCL_LAUNCHES_H
#define TW_WRAP_OPENCL_LAUNCHES_H

#include "common/limits.h"
#include "core/entries.h"
#include "wrap/opencl/api.h"

struct tw_cl_launch {
    struct tw_device_call call;
    void **event; /* the program's argument, and then the one to pass on */
    void *own_event;
};

/* Around the library's function. `call.bytes` is set between them. */
void tw_cl_launch_begin(struct tw_cl_launch *launch);
void tw_cl_launch_end(struct tw_cl_launch *launch, int32_t status);

struct tw_cl_name {
    char text[TW_MAX_NAME_BYTES + 1];
};

/* Returns `name->text`, which is empty if that is no kernel. */
const char *tw_cl_kernel_name(void *kernel, struct tw_cl_name *name);

#endif
