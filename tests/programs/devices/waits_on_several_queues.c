/* Waits for commands through other commands, and beside ones that it does not need. A native kernel
 * holds until it is let go, so the order is certain. */
#include <semaphore.h>

#include "opencl.h"

static cl_command_queue first, second, unordered;
static cl_kernel slow, quick;
static sem_t let_go;

UNHOOKED void hold(void *unused)
{
    (void)unused;
    while (sem_wait(&let_go) != 0)
        continue;
}

static void held_kernel(void *unused)
{
    hold(unused);
}

KEEP static void through_another_queue(void)
{
    cl_event done, marker;
    launch(first, slow, NULL, &done);
    CL(clEnqueueMarkerWithWaitList(first, 0, NULL, &marker));
    launch(second, quick, marker, NULL);
    CL(clFinish(second));
    tell("through_another_queue", seconds_of(done));
}

KEEP static void beside_a_longer_one(cl_command_queue for_longer, cl_command_queue for_awaited)
{
    cl_event done;
    CL(clEnqueueNativeKernel(for_longer, held_kernel, &done, 1, 0, NULL, NULL, 0, NULL, NULL));
    launch(for_awaited, slow, NULL, &done);
    CL(clWaitForEvents(1, &done));
    sem_post(&let_go);
}

KEEP static void behind_a_barrier(void)
{
    cl_event done;
    launch(unordered, slow, NULL, NULL);
    CL(clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL));
    launch(unordered, quick, NULL, &done);
    CL(clWaitForEvents(1, &done));
}

KEEP static void dawdle(void)
{
    tell("dawdle", nap(0.1));
}

KEEP static void behind_a_gate(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(first, quick, gate, NULL);
    dawdle();
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clFinish(first));
}

int main(void)
{
    set_up_opencl();
    sem_init(&let_go, 0, 0);
    first = new_queue(CL_QUEUE_PROFILING_ENABLE);
    second = new_queue(0);
    unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    slow = new_kernel("slow", 80);
    quick = new_kernel("quick", 0);
    through_another_queue();
    behind_a_barrier();
    behind_a_gate();
    beside_a_longer_one(first, second);
    CL(clFinish(first));
    beside_a_longer_one(unordered, unordered);
    CL(clFinish(unordered));
    return 0;
}
