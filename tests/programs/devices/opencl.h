/* Sets OpenCL up for the test programs. They share one source of kernels, so that the driver's
 * cache spares them its compiler. Being in a header, none of this gets hooks. */
#ifndef TESTS_PROGRAMS_DEVICES_OPENCL_H
#define TESTS_PROGRAMS_DEVICES_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "support/must.h"

#define CL(call) MUST((call) == CL_SUCCESS)

enum {
    BUFFER_BYTES = 1 << 20,
    TURNS_PER_MS = 500000, /* roughly */
};

static cl_device_id device;
static cl_context context;
static cl_program program;

/* Each kernel takes a buffer and a number of turns. `endless` ends only with the process. */
UNHOOKED void set_up_opencl(void)
{
    const char *source =
        "#define SPIN(name, goes_on) kernel void name(global volatile float *data, int turns) { "
        "\\\n"
        "    float x = data[0]; for (int i = 0; goes_on; i++) data[1] = x = x * 0.5f + 1; }\n"
        "SPIN(quick, i < turns) SPIN(slow, i < turns) SPIN(endless, data[2] == 0)\n";
    cl_platform_id platform;
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    MUST(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    MUST(program = clCreateProgramWithSource(context, 1, &source, NULL, NULL));
    CL(clBuildProgram(program, 1, &device, "", NULL, NULL));
}

UNHOOKED cl_command_queue new_queue(cl_command_queue_properties flags)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, flags, NULL);
    MUST(queue);
    return queue;
}

UNHOOKED cl_mem new_buffer(void)
{
    static char zeros[BUFFER_BYTES];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BUFFER_BYTES, zeros, NULL);
    MUST(buffer);
    return buffer;
}

/* With a buffer of its own. */
UNHOOKED cl_kernel new_kernel(const char *name, double milliseconds)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem buffer = new_buffer();
    int turns = (int)(milliseconds * TURNS_PER_MS);
    CL(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CL(clSetKernelArg(kernel, 1, sizeof turns, &turns));
    return kernel;
}

/* `after` and `event` may be NULL. */
UNHOOKED void launch(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *event)
{
    const size_t one = 1;
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, after != NULL,
                              after ? &after : NULL, event));
}

/* By the queue's own profiling. */
UNHOOKED double seconds_of(cl_event event)
{
    cl_ulong start, end;
    CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    return (double)(end - start) / 1e9;
}

#endif
