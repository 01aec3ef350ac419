/* many_launches THREADS LAUNCHES: each thread launches that many kernels into one queue that they
 * share, and as many into queues of its own, which it makes anew for every ten. */
#include "opencl.h"

static cl_command_queue shared;
static long launches;

static void *work(void *kernel)
{
    for (long done = 0; done < launches; done += 10) {
        cl_command_queue own = new_queue(0);
        for (int i = 0; i < 10; i++) {
            launch(own, kernel, NULL, NULL);
            launch(shared, kernel, NULL, NULL);
        }
        CL(clFinish(own));
        CL(clFinish(shared));
        CL(clReleaseCommandQueue(own));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[8];
    MUST(argc == 3);
    int count = atoi(argv[1]);
    launches = atol(argv[2]);
    set_up_opencl();
    shared = new_queue(0);
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(work, new_kernel("quick", 0));
    for (int i = 0; i < count; i++)
        join_thread(threads[i]);
    return 0;
}
