/* offloads LAUNCHES BATCH TURNS: launches a kernel of that many turns, and waits after each batch.
 * Prints the microseconds for each launch. With no arguments, prints the turns that take 100 us. */
#include "programs/devices/opencl.h"

static double microseconds_each(cl_command_queue queue, cl_kernel kernel, long launches, long batch)
{
    double start = now();
    for (long i = 1; i <= launches; i++) {
        launch(queue, kernel, NULL, NULL);
        if (i % batch == 0 || i == launches)
            CL(clFinish(queue));
    }
    return (now() - start) * 1e6 / (double)launches;
}

int main(int argc, char **argv)
{
    set_up_opencl();
    cl_command_queue queue = new_queue(0);
    int turns = argc > 3 ? atoi(argv[3]) : 10000000;
    cl_kernel kernel = new_kernel("quick", 0);
    CL(clSetKernelArg(kernel, 1, sizeof turns, &turns));
    microseconds_each(queue, kernel, 2, 1); /* the driver builds it at the first */
    if (argc > 3) {
        printf("%.3f\n", microseconds_each(queue, kernel, atol(argv[1]), atol(argv[2])));
        return 0;
    }
    double cpu_s = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    microseconds_each(queue, kernel, 20, 20);
    printf("%.0f\n", 20.0 * turns * 100e-6 / (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_s));
    return 0;
}
