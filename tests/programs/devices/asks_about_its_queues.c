/* Prints all that a program can ask about queues and events that recording has to change. */
#include "opencl.h"

static cl_uint references_to(cl_event event)
{
    cl_uint count;
    CL(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static cl_uint references_to_queue(cl_command_queue queue)
{
    cl_uint count;
    CL(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void show_properties(cl_command_queue queue)
{
    cl_queue_properties flags, list[8];
    size_t size = 99;
    CL(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    cl_int status =
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("flags %lu, list %d of %zu bytes:", flags, status, size);
    for (size_t i = 0; status == CL_SUCCESS && i < size / sizeof *list; i++)
        printf(" %lu", list[i]);
    printf(", in too little room %d\n",
           clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 1, list, NULL));
}

/* The gate keeps the counts still. Afterwards the driver lets go of its own in its own time. */
static void examine(cl_command_queue queue, cl_kernel kernel)
{
    cl_event gate = clCreateUserEvent(context, NULL), event;
    cl_ulong start;
    show_properties(queue);
    launch(queue, kernel, gate, &event);
    launch(queue, kernel, gate, NULL);
    printf("references %u %u %u\n", references_to(gate), references_to(event),
           references_to_queue(queue));
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clFinish(queue));
    for (int i = 0; i < 10; i++) /* each event that was kept would keep its queue */
        launch(queue, kernel, NULL, NULL);
    CL(clFinish(queue));
    for (double since = now(); references_to(event) != 1 || references_to_queue(queue) > 5;)
        MUST(nap(0.001) && now() < since + 30);
    CL(clReleaseCommandQueue(queue));
    printf("profiling %d\n",
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CL(clReleaseEvent(event));
}

static cl_command_queue queue_with(const cl_queue_properties *properties)
{
    return clCreateCommandQueueWithProperties(context, device, properties, NULL);
}

int main(void)
{
    set_up_opencl();
    cl_kernel kernel = new_kernel("quick", 0);
    for (cl_queue_properties flags = 0; flags < 4; flags++) {
        examine(new_queue(flags), kernel);
        examine(queue_with((cl_queue_properties[]){CL_QUEUE_PROPERTIES, flags, 0}), kernel);
    }
    examine(queue_with(NULL), kernel);
    examine(queue_with((cl_queue_properties[]){0}), kernel);
    cl_int error;
    MUST(!clCreateCommandQueue(context, NULL, 0, &error));
    printf("no device %d\n", error);
    MUST(!clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){1, 1, 0},
                                             &error));
    printf("no such property %d\n", error);
    return 0;
}
