/* launches LAUNCHES BATCH MICROSECONDS: launches a kernel of that length, and waits after each
 * batch. Prints the microseconds for each launch. */
#include "programs/devices/gpu.cuh"

KERNEL(work)

static double microseconds_each(long launches, long batch, long microseconds)
{
    double start = now();
    for (long i = 1; i <= launches; i++) {
        work<<<1, 1>>>(microseconds);
        if (i % batch == 0 || i == launches)
            CUDA(cudaDeviceSynchronize());
    }
    return (now() - start) * 1e6 / launches;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    microseconds_each(2, 1, 0); /* the driver starts at the first */
    printf("%.3f\n", microseconds_each(atol(argv[1]), atol(argv[2]), atol(argv[3])));
    return 0;
}
