#include "wrap/opencl/launches.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "output/sys.h"

static uint64_t time_of(void *event, uint32_t moment)
{
    uint64_t ns = 0;
    return tw_cl.clGetEventProfilingInfo(event, moment, sizeof ns, &ns, NULL) == TW_CL_SUCCESS ? ns
                                                                                               : 0;
}

static void report_end(void *event, int32_t status, void *unused)
{
    struct tw_command_report report = {.key = event};
    (void)unused;
    if (status == TW_CL_COMPLETE) {
        report.launch_ns = time_of(event, TW_CL_PROFILING_COMMAND_QUEUED);
        report.start_ns = time_of(event, TW_CL_PROFILING_COMMAND_START);
        report.end_ns = time_of(event, TW_CL_PROFILING_COMMAND_END);
    }
    tw_device_report(&report);
}

void tw_cl_launch_begin(struct tw_cl_launch *launch)
{
    tw_device_call_begin(&launch->call);
    if (launch->call.command && launch->call.actions & TW_LAUNCHES && !launch->event)
        launch->event = &launch->own_event;
}

static const char *error_name(int32_t status)
{
#define CASE(name, value)                                                                          \
    case value:                                                                                    \
        return "CL_" #name;
    switch (status) {
        TW_EACH_CL_ERROR(CASE)
    default:
        return "an error";
    }
}

static void refuse(struct tw_cl_launch *launch, int32_t status)
{
    char error[80];
    snprintf(error, sizeof error, "%s (%d)", error_name(status), status);
    tw_device_launched(&launch->call, error);
}

static void watch(struct tw_cl_launch *launch)
{
    int saved_errno = errno;
    void *event = launch->event ? *launch->event : NULL;
    launch->call.key = event;
    tw_device_launched(&launch->call, NULL);
    if (launch->call.actions & TW_LAUNCHES &&
        tw_cl.clSetEventCallback(event, TW_CL_COMPLETE, report_end, NULL) != TW_CL_SUCCESS)
        report_end(event, TW_CL_INVALID_VALUE, NULL);
    errno = saved_errno;
}

void tw_cl_launch_end(struct tw_cl_launch *launch, int32_t status)
{
    if (launch->call.command && status == TW_CL_SUCCESS)
        watch(launch);
    else if (launch->call.command)
        refuse(launch, status);
    if (launch->own_event)
        tw_cl.clReleaseEvent(launch->own_event);
    tw_device_call_end(&launch->call, status == TW_CL_SUCCESS);
}

/* OpenCL gives a name whole or not at all. */
static void cut_long_name(void *kernel, struct tw_cl_name *name)
{
    size_t size = 0;
    tw_cl.clGetKernelInfo(kernel, TW_CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *whole = size > sizeof name->text ? tw_map(size) : NULL;
    name->text[0] = name->text[sizeof name->text - 1] = '\0';
    if (!whole)
        return;
    tw_cl.clGetKernelInfo(kernel, TW_CL_KERNEL_FUNCTION_NAME, size, whole, NULL);
    memcpy(name->text, whole, sizeof name->text - 1);
    tw_unmap(whole, size);
}

const char *tw_cl_kernel_name(void *kernel, struct tw_cl_name *name)
{
    if (tw_cl.clGetKernelInfo(kernel, TW_CL_KERNEL_FUNCTION_NAME, sizeof name->text, name->text,
                              NULL) != TW_CL_SUCCESS)
        cut_long_name(kernel, name);
    return name->text;
}
