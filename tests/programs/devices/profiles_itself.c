/* Launches two kernels from two functions, and prints their times by its queue's own profiling. */
#include "opencl.h"

enum {
    STEPS = 20,
    SMALL_PER_STEP = 5
};

static cl_command_queue queue;
static cl_event slow_events[STEPS], quick_events[STEPS][SMALL_PER_STEP];

KEEP static void solve(cl_kernel kernel, int step)
{
    launch(queue, kernel, NULL, &slow_events[step]);
}

KEEP static void smooth(cl_kernel kernel, int step)
{
    for (int i = 0; i < SMALL_PER_STEP; i++)
        launch(queue, kernel, NULL, &quick_events[step][i]);
}

int main(void)
{
    set_up_opencl();
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel slow = new_kernel("slow", 10), quick = new_kernel("quick", 0.1);
    for (int step = 0; step < STEPS; step++) {
        solve(slow, step);
        smooth(quick, step);
        CL(clFinish(queue));
    }
    for (int step = 0; step < STEPS; step++) {
        tell("slow", seconds_of(slow_events[step]));
        for (int i = 0; i < SMALL_PER_STEP; i++)
            tell("quick", seconds_of(quick_events[step][i]));
    }
    return 0;
}
