/* goes_wrong HOW: launches three kernels that work, and then meets the trouble that is named. */
#include <string.h>

#include "opencl.h"
#include "trace.h"

static cl_command_queue queue;
static cl_kernel quick;
static double began;

KEEP static void three_kernels(void)
{
    for (int i = 0; i < 3; i++)
        launch(queue, quick, NULL, NULL);
    CL(clFinish(queue));
}

static void refused(void)
{
    const size_t one = 1;
    cl_kernel unset = clCreateKernel(program, "slow", NULL);
    cl_event event = NULL;
    for (int i = 0; i < 2; i++)
        printf("%d ", clEnqueueNDRangeKernel(queue, unset, 1, NULL, &one, &one, 0, NULL, &event));
    printf("%d ", clEnqueueNDRangeKernel(NULL, quick, 1, NULL, &one, &one, 0, NULL, NULL));
    printf("%d ", clEnqueueReadBufferRect(queue, NULL, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL));
    printf("%d %d %p\n", clWaitForEvents(1, NULL), clFinish(NULL), (void *)event);
    three_kernels();
}

/* PoCL calls no callback for a command that fails. */
static void failed(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(queue, new_kernel("slow", 0), gate, NULL);
    CL(clSetUserEventStatus(gate, -1));
    clFinish(queue);
    three_kernels();
}

static void paused(void)
{
    trace_stop();
    double stopped = now();
    three_kernels();
    nap(0.3);
    double paused_s = now() - stopped;
    trace_start();
    three_kernels();
    tell("recorded", now() - began - paused_s);
}

/* The driver's threads are not in the child, so it can only give commands. */
static void forked(void)
{
    pid_t child = fork();
    if (child == 0) {
        launch(queue, quick, clCreateUserEvent(context, NULL), NULL);
        _exit(0);
    }
    MUST(status_of(child) == 0);
    three_kernels();
}

KEEP static void hang(void)
{
    launch(queue, quick, NULL, NULL);
    launch(queue, new_kernel("endless", 0), NULL, NULL);
    launch(queue, quick, NULL, NULL);
    clFinish(queue);
}

int main(int argc, char **argv)
{
    const struct trouble {
        const char *name;
        void (*meet)(void);
    } troubles[] = {{"refused", refused}, {"failed", failed}, {"paused", paused},
                    {"forked", forked},   {"hangs", hang},    {0}};
    set_up_opencl();
    queue = new_queue(0);
    quick = new_kernel("quick", 0);
    began = now();
    three_kernels();
    for (const struct trouble *trouble = troubles; trouble->name; trouble++)
        if (argc == 2 && strcmp(argv[1], trouble->name) == 0)
            trouble->meet();
    return 0;
}
