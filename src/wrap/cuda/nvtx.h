/* What the back end needs of NVTX. tests/cuda.bats calls it through the real headers. */
#ifndef TW_WRAP_CUDA_NVTX_H
#define TW_WRAP_CUDA_NVTX_H

#include <stdint.h>

/* Each module that uses NVTX calls this once, in the library that NVTX_INJECTION64_PATH names. */
__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));

#endif
