/* What the programs for a real GPU share. Their kernels last as long as they are told to. */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define NAMED __attribute__((noinline))

#define CUDA(call)                                                                                 \
    do {                                                                                           \
        cudaError_t status = (call);                                                               \
        if (status != cudaSuccess) {                                                               \
            fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status));                        \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

__device__ inline long long device_ns()
{
    long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

/* Defines a kernel whose argument is its time in microseconds. */
#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(long microseconds)                                             \
    {                                                                                              \
        for (long long start = device_ns(); device_ns() - start < microseconds * 1000;)            \
            continue;                                                                              \
    }

/* The driver loads a kernel when it is first needed, and waits for all others to do so. */
inline void load(void (*kernel)(long))
{
    cudaFuncAttributes attributes;
    CUDA(cudaFuncGetAttributes(&attributes, kernel));
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking)
{
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline double now()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

/* Prints "NAME SECONDS" for its own lifetime. */
struct stopwatch {
    const char *name;
    double start = now();
    ~stopwatch()
    {
        printf("%s %.9f\n", name, now() - start);
    }
};
