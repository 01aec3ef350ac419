/* Waits for a kernel in each of the ways that CUDA has. Each way has a function, and a kernel named
 * after it. The kernel `beside` runs meanwhile, and no wait needs it. */
#include "gpu.cuh"

KERNEL(beside)
KERNEL(for_stream)
KERNEL(for_event)
KERNEL(for_other_stream)
KERNEL(for_default_stream)
KERNEL(for_blocking_stream)
KERNEL(for_pageable_copy)
KERNEL(for_polling)
KERNEL(for_free)
KERNEL(for_device)

const long each = 100000, bytes = 4096;
static cudaStream_t first, second, blocking;
static cudaEvent_t event;
static char *data, host[bytes];

NAMED void stream()
{
    for_stream<<<1, 1, 0, first>>>(each);
    CUDA(cudaStreamSynchronize(first));
}

NAMED void by_event()
{
    for_event<<<1, 1, 0, first>>>(each);
    CUDA(cudaEventRecord(event, first));
    CUDA(cudaEventSynchronize(event));
}

NAMED void other_stream()
{
    for_other_stream<<<1, 1, 0, first>>>(each);
    CUDA(cudaEventRecord(event, first));
    CUDA(cudaStreamWaitEvent(second, event));
    CUDA(cudaStreamSynchronize(second));
}

/* The default stream waits for all blocking streams, */
NAMED void default_stream()
{
    for_default_stream<<<1, 1, 0, blocking>>>(each);
    CUDA(cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost));
}

/* and they for it. */
NAMED void blocking_stream()
{
    for_blocking_stream<<<1, 1>>>(each);
    CUDA(cudaMemsetAsync(data, 0, bytes, blocking));
    CUDA(cudaStreamSynchronize(blocking));
}

/* A copy to memory that is not pinned blocks, whatever its name says. */
NAMED void pageable_copy()
{
    for_pageable_copy<<<1, 1, 0, first>>>(each);
    CUDA(cudaMemcpyAsync(host, data, bytes, cudaMemcpyDeviceToHost, first));
}

NAMED void polling()
{
    for_polling<<<1, 1, 0, first>>>(each);
    while (cudaStreamQuery(first) == cudaErrorNotReady)
        continue;
}

NAMED void by_free()
{
    for_free<<<1, 1, 0, first>>>(each);
    CUDA(cudaFree(data));
}

NAMED void device()
{
    for_device<<<1, 1, 0, first>>>(each);
    CUDA(cudaDeviceSynchronize());
}

int main()
{
    first = new_stream(), second = new_stream(), blocking = new_stream(cudaStreamDefault);
    cudaStream_t aside = new_stream();
    CUDA(cudaEventCreate(&event));
    CUDA(cudaMalloc(&data, bytes));
    for (auto kernel : {beside, for_stream, for_event, for_other_stream, for_default_stream,
                        for_blocking_stream, for_pageable_copy, for_polling, for_free, for_device})
        load(kernel);
    CUDA(cudaMemset(data, 0, bytes));
    CUDA(cudaDeviceSynchronize());
    beside<<<1, 1, 0, aside>>>(each * 13 / 2);
    stream();
    by_event();
    other_stream();
    default_stream();
    blocking_stream();
    pageable_copy();
    polling();
    by_free();
    device();
    return 0;
}
