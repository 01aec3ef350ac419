/* uses_a_gpu WAY: one of the ways in main() to use a GPU, well or badly. */
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "gpu.cuh"

KERNEL(quick)
KERNEL(slow)
KERNEL(endless)

extern "C" __global__ void faulty(int *nowhere)
{
    *nowhere = 1;
}

NAMED void solve(long microseconds)
{
    slow<<<1, 1>>>(microseconds);
    CUDA(cudaDeviceSynchronize());
}

NAMED void prepare(double seconds)
{
    stopwatch watch{"prepare"};
    for (volatile long turns = 0; now() < watch.start + seconds;)
        while (++turns % 100000)
            continue;
}

NAMED void four_quick_ones(cudaStream_t stream = nullptr)
{
    for (int i = 0; i < 4; i++)
        quick<<<1, 1, 0, stream>>>(1000);
    CUDA(cudaStreamSynchronize(stream));
}

NAMED void slow_kernel()
{
    for (int i = 0; i < 20; i++) {
        prepare(0.005);
        solve(100000);
    }
}

NAMED void starved()
{
    for (int i = 0; i < 20; i++) {
        prepare(0.1);
        solve(5000);
    }
}

NAMED void small_launches()
{
    for (int i = 0; i < 200000; i++)
        solve(0);
}

/* The driver's queue fills up, so launches block. */
NAMED void runs_ahead()
{
    for (int i = 0; i < 20000; i++)
        slow<<<1, 1>>>(100);
    CUDA(cudaDeviceSynchronize());
}

NAMED void every_copy()
{
    static char pageable[1 << 22];
    char *a, *b, *pinned;
    CUDA(cudaMalloc(&a, sizeof pageable));
    CUDA(cudaMalloc(&b, sizeof pageable));
    CUDA(cudaMallocHost(&pinned, sizeof pageable));
    for (size_t bytes : {size_t(8), size_t(1000), sizeof pageable}) {
        for (char *host : {pageable, pinned}) {
            CUDA(cudaMemcpy(a, host, bytes, cudaMemcpyHostToDevice));
            CUDA(cudaMemcpyAsync(a, host, bytes, cudaMemcpyDefault));
            CUDA(cudaMemcpy(host, a, bytes, cudaMemcpyDefault));
            CUDA(cudaMemcpyAsync(host, a, bytes, cudaMemcpyDeviceToHost));
            for (int i = 0; i < 2; i++)
                printf("host_to_device %zu\ndevice_to_host %zu\n", bytes, bytes);
        }
        CUDA(cudaMemcpy(b, a, bytes, cudaMemcpyDeviceToDevice));
        CUDA(cudaMemset(a, 0, bytes));
        printf("device_to_device %zu\nfill %zu\n", bytes, bytes);
    }
    CUDA(cudaMemcpy2D(a, 512, pageable, 256, 100, 30, cudaMemcpyHostToDevice));
    printf("host_to_device 3000\n");
    CUDA(cudaDeviceSynchronize());
}

/* Copies that give the device nothing to do. */
NAMED void idle_copies()
{
    char *a, from[8] = "", to[8];
    CUDA(cudaMalloc(&a, sizeof from));
    for (int i = 0; i < 4; i++) {
        CUDA(cudaMemcpy(a, from, 0, cudaMemcpyHostToDevice));
        CUDA(cudaMemsetAsync(a, 0, 0));
        CUDA(cudaMemcpy(to, from, sizeof from, cudaMemcpyDefault));
        solve(1000);
    }
}

NAMED void managed()
{
    char *data;
    CUDA(cudaMallocManaged(&data, 1 << 20));
    memset(data, 1, 1 << 20);
    CUDA(cudaMemset(data, 0, 1 << 20));
    CUDA(cudaMemcpy(data, data + 4096, 4096, cudaMemcpyDefault));
    four_quick_ones();
}

NAMED void graph()
{
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t ready;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    quick<<<1, 1, 0, stream>>>(1000);
    slow<<<1, 1, 0, stream>>>(20000);
    CUDA(cudaStreamEndCapture(stream, &captured));
    CUDA(cudaGraphInstantiate(&ready, captured, nullptr, nullptr, 0));
    for (int i = 0; i < 50; i++) {
        CUDA(cudaGraphLaunch(ready, stream));
        CUDA(cudaStreamSynchronize(stream));
    }
}

NAMED void threads()
{
    std::vector<std::thread> all;
    for (int i = 0; i < 4; i++)
        all.emplace_back([] {
            for (int turn = 0; turn < 500; turn++) {
                cudaStream_t own = new_stream();
                for (cudaStream_t stream : {own, cudaStreamPerThread, cudaStreamLegacy})
                    quick<<<1, 1, 0, stream>>>(5);
                CUDA(cudaStreamSynchronize(own));
                CUDA(cudaStreamDestroy(own));
            }
            CUDA(cudaDeviceSynchronize());
        });
    for (std::thread &each : all)
        each.join();
}

NAMED void refused()
{
    slow<<<1, 1, 1 << 30>>>(0);
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    four_quick_ones();
}

NAMED void faults()
{
    four_quick_ones();
    faulty<<<1, 1>>>(nullptr);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

NAMED void resets()
{
    four_quick_ones();
    CUDA(cudaDeviceReset());
    four_quick_ones();
    CUDA(cudaDeviceReset());
}

/* A child may use CUDA only if its parent has not yet. */
NAMED void forks()
{
    for (bool uses_cuda : {true, false}) {
        if (fork() == 0) {
            if (uses_cuda)
                four_quick_ones();
            exit(0);
        }
        int status;
        wait(&status);
        four_quick_ones();
        printf("child %d\n", status);
        fflush(stdout);
    }
}

NAMED void leaves_early()
{
    load(slow);
    four_quick_ones();
    slow<<<1, 1>>>(500000);
}

NAMED void hangs()
{
    load(endless);
    four_quick_ones();
    endless<<<1, 1>>>(20000000);
    CUDA(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
#define WAY(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }
    const struct {
        const char *name;
        void (*run)();
    } ways[] = {WAY(slow_kernel), WAY(starved),      WAY(small_launches), WAY(runs_ahead),
                WAY(every_copy),  WAY(idle_copies),  WAY(managed),        WAY(graph),
                WAY(threads),     WAY(refused),      WAY(faults),         WAY(resets),
                WAY(forks),       WAY(leaves_early), WAY(hangs)};
    for (const auto &way : ways)
        if (argc == 2 && strcmp(argv[1], way.name) == 0) {
            way.run();
            return 0;
        }
    return 2;
}
