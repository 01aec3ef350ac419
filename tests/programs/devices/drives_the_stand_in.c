/* Calls CUDA's driver as stand_in_driver.c understands it. With `hang` it then hangs. With
 * `implicit` it only makes calls that wait without saying so. */
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <string.h>

#include "support/must.h"

#define CU(call) MUST((call) == CUDA_SUCCESS)
#define LAUNCH(name, microseconds, stream)                                                         \
    cuLaunchKernel((CUfunction)(name), microseconds, 1, 1, 1, 1, 1, 0, stream, NULL, NULL)
#define FIRST ((CUstream)16)
#define SECOND ((CUstream)32)
#define THIRD ((CUstream)48)
#define BLOCKING ((CUstream)64)

KEEP static void through_another_stream(void)
{
    uint64_t event;
    CU(LAUNCH("beside", 150000, THIRD));
    CU(LAUNCH("_Z5solvePfi", 100000, FIRST));
    CU(cuEventRecord((CUevent)&event, FIRST));
    CU(cuStreamWaitEvent(SECOND, (CUevent)&event, 0));
    CU(cuLaunchKernelEx(&(CUlaunchConfig){1000, .hStream = SECOND}, (CUfunction) "tidy", NULL,
                        NULL));
    CU(cuStreamSynchronize(SECOND));
}

KEEP static void on_an_event(void)
{
    uint64_t event;
    CU(LAUNCH("awaited", 100000, FIRST));
    CU(cuEventRecord((CUevent)&event, FIRST));
    CU(LAUNCH("beside", 50000, FIRST));
    CU(cuEventSynchronize((CUevent)&event));
}

KEEP static void copy(void)
{
    CU(cuMemcpyAsync(1, 0, 1001, FIRST));
    CU(cuMemcpyAsync(1, 1, 1002, FIRST));
    CU(cuMemcpyPeerAsync(1, NULL, 1, NULL, 1003, FIRST));
    CU(cuMemsetD8Async(1, 1, 1004, FIRST));
    CU(cuMemcpyDtoH(NULL, 1, 1005));
}

KEEP static void use_a_graph(void)
{
    CU(cuStreamBeginCapture(FIRST, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CU(LAUNCH("captured", 1000, FIRST));
    CU(cuStreamEndCapture(FIRST, NULL));
    CU(cuGraphLaunch(NULL, FIRST));
}

KEEP static void dawdle(void)
{
    tell("dawdle", nap(0.1));
}

KEEP static void wait_implicitly(void)
{
    char pageable[8];
    CU(cuMemFree(1));
    CU(LAUNCH("beside", 200000, THIRD));
    CU(LAUNCH("for_default_stream", 50000, BLOCKING));
    CU(cuMemcpyDtoH(NULL, 1, 1));
    CU(LAUNCH("for_blocking_stream", 50000, NULL));
    CU(cuMemcpyDtoHAsync(NULL, 1, 1, BLOCKING));
    CU(cuStreamSynchronize(BLOCKING));
    CU(LAUNCH("for_pageable_copy", 50000, FIRST));
    CU(cuMemcpyDtoHAsync(pageable, 1, 1, FIRST));
    CU(LAUNCH("for_free", 100000, FIRST));
    CU(cuMemFree(1));
    for (int i = 0; i < 500; i++)
        CU(LAUNCH("for_room", 2000, FIRST));
    CU(cuCtxSynchronize());
}

int main(int argc, char **argv)
{
    CU(cuInit(0));
    if (argc > 1 && strcmp(argv[1], "implicit") == 0) {
        wait_implicitly();
        return 0;
    }
    through_another_stream();
    on_an_event();
    CU(cuCtxSynchronize());
    dawdle();
    copy();
    use_a_graph();
    MUST(LAUNCH("empty", 0, FIRST) == CUDA_ERROR_INVALID_VALUE);
    CU(cuLaunchGrid((CUfunction) "unwatched", 1000, 1));
    CU(cuCtxSynchronize());
    pid_t child = fork();
    if (child == 0)
        exit(0);
    MUST(status_of(child) == 0);
    if (argc > 1) {
        CU(LAUNCH("endless", 1000000000, SECOND));
        CU(cuStreamSynchronize(SECOND));
    }
    return 0;
}
