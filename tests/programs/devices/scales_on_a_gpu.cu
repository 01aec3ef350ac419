/* Copies an array to a GPU, scales it there twenty times, and copies it back. It prints the
 * kernels' time by CUDA's own events, or else why it cannot run. */
#include <cstdio>
#include <nvtx3/nvToolsExt.h>
#include <vector>

#include "trace.h"

const int items = 1 << 20, steps = 20;

__host__ __device__ float scaled(float x)
{
    return x * 0.5f + 1;
}

__global__ void scale(float *data, int turns)
{
    float x = data[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < turns; i++)
        x = scaled(x);
    data[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__attribute__((noinline)) void step(float *data)
{
    scale<<<items / 256, 256>>>(data, 100000);
}

__attribute__((noinline)) void finish(float *host, const float *data)
{
    cudaMemcpy(host, data, items * sizeof(float), cudaMemcpyDeviceToHost);
}

int main()
{
    std::vector<float> host(items);
    float *data = nullptr, milliseconds = 0;
    cudaEvent_t start, end;
    cudaMalloc(&data, items * sizeof(float));
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaMemcpy(data, host.data(), items * sizeof(float), cudaMemcpyHostToDevice);
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, scale); /* which loads it */
    nvtxRangePushA("steps");
    cudaEventRecord(start);
    for (int i = 0; i < steps; i++)
        step(data);
    cudaEventRecord(end);
    nvtxRangePop();
    finish(host.data(), data);
    cudaError_t status = cudaEventElapsedTime(&milliseconds, start, end);
    if (status != cudaSuccess)
        printf("cannot run: %s\n", cudaGetErrorString(status));
    else
        printf("kernels %.9f\nresult %g\n", milliseconds / 1e3, scaled(host[0]));
    return 0;
}
