/* Steps of work on the host, a copy and a kernel, each waited for. The arguments say how much:
 *
 *     offloaded_steps STEPS HOST_MS COPIED_BYTES KERNEL KERNEL_MS
 *
 * With MPI, rank 1's kernel takes four times as long, and the ranks meet after each step. It prints
 * the host's time, and the kernel's by the queue's own profiling. */
#include <stdlib.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "opencl.h"

static cl_command_queue queue;
static double host_s, kernel_s;

KEEP static void prepare(double seconds)
{
    host_s += burn(seconds);
}

KEEP static void upload(cl_mem buffer, const void *data, size_t bytes)
{
    CL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

KEEP static void solve(cl_kernel kernel)
{
    cl_event event;
    launch(queue, kernel, NULL, &event);
    CL(clFinish(queue));
    kernel_s += seconds_of(event);
    CL(clReleaseEvent(event));
}

int main(int count, char **arguments)
{
    MUST(count == 6);
    long steps = strtol(arguments[1], NULL, 10);
    double host_ms = strtod(arguments[2], NULL), kernel_ms = strtod(arguments[5], NULL);
    size_t bytes = strtoul(arguments[3], NULL, 10);
    void *data = calloc(bytes + 1, 1);
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    set_up_opencl();
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel kernel = new_kernel(arguments[4], rank == 1 ? 4 * kernel_ms : kernel_ms);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes + 1, NULL, NULL);
    for (long step = 0; step < steps; step++) {
        if (host_ms > 0)
            prepare(host_ms / 1000);
        if (bytes)
            upload(buffer, data, bytes);
        solve(kernel);
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
    tell("host", host_s);
    tell("kernel", kernel_s);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    free(data);
    return 0;
}
