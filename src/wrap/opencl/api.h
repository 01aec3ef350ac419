/* What the wrappers need of OpenCL's interface, so that the build needs none of its headers.
 * Every object is a pointer. tests/opencl.bats compares the numbers with Khronos's. */
#ifndef TW_WRAP_OPENCL_API_H
#define TW_WRAP_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

// clang-format off
/* Each is CL_NAME there. */
#define TW_EACH_CL_CONSTANT(row) \
    row(SUCCESS, 0) row(COMPLETE, 0) row(PROFILING_INFO_NOT_AVAILABLE, -7) \
    row(INVALID_VALUE, -30) row(QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) \
    row(QUEUE_PROFILING_ENABLE, 2) row(QUEUE_ON_DEVICE, 4) row(DEVICE_NAME, 0x102b) \
    row(QUEUE_PROPERTIES, 0x1093) row(QUEUE_PROPERTIES_ARRAY, 0x1098) row(MEM_SIZE, 0x1102) \
    row(IMAGE_ELEMENT_SIZE, 0x1111) row(KERNEL_FUNCTION_NAME, 0x1190) \
    row(EVENT_COMMAND_QUEUE, 0x11d0) row(PROFILING_COMMAND_QUEUED, 0x1280) \
    row(PROFILING_COMMAND_START, 0x1282) row(PROFILING_COMMAND_END, 0x1283) \
    row(PLATFORM_NOT_FOUND_KHR, -1001)

/* The errors that a launch is likely to get. */
#define TW_EACH_CL_ERROR(row) \
    row(MEM_OBJECT_ALLOCATION_FAILURE, -4) row(OUT_OF_RESOURCES, -5) row(OUT_OF_HOST_MEMORY, -6) \
    row(MEM_COPY_OVERLAP, -8) row(MAP_FAILURE, -12) row(MISALIGNED_SUB_BUFFER_OFFSET, -13) \
    row(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) row(INVALID_VALUE, -30) \
    row(INVALID_CONTEXT, -34) row(INVALID_MEM_OBJECT, -38) row(INVALID_PROGRAM_EXECUTABLE, -45) \
    row(INVALID_KERNEL, -48) row(INVALID_KERNEL_ARGS, -52) row(INVALID_WORK_DIMENSION, -53) \
    row(INVALID_WORK_GROUP_SIZE, -54) row(INVALID_WORK_ITEM_SIZE, -55) \
    row(INVALID_GLOBAL_OFFSET, -56) row(INVALID_EVENT_WAIT_LIST, -57) \
    row(INVALID_OPERATION, -59) row(INVALID_GLOBAL_WORK_SIZE, -63)
// clang-format on

#define TW_CL_CONSTANT(name, value) TW_CL_##name = (value),
enum {
    TW_EACH_CL_CONSTANT(TW_CL_CONSTANT)
};

typedef int32_t tw_cl_query(void *object, uint32_t what, size_t size, void *value, size_t *needed);
typedef void tw_cl_callback(void *event, int32_t status, void *data);

/* The library's functions that are called other than by their own wrappers. */
struct tw_cl_functions {
    tw_cl_query *clGetCommandQueueInfo, *clGetDeviceInfo, *clGetEventInfo, *clGetEventProfilingInfo,
        *clGetImageInfo, *clGetKernelInfo, *clGetMemObjectInfo;
    void *(*clCreateCommandQueue)(void *context, void *device, uint64_t flags, int32_t *error);
    void *(*clCreateCommandQueueWithProperties)(void *context, void *device,
                                                const uint64_t *properties, int32_t *error);
    int32_t (*clSetEventCallback)(void *event, int32_t status, tw_cl_callback *callback,
                                  void *data);
    int32_t (*clReleaseEvent)(void *event);
};

extern struct tw_cl_functions tw_cl;

#endif
