/* CUPTI's activity records, which say when each kernel and copy ran. They come in buffers, on one
 * of CUPTI's threads or on the one that flushes. */
#ifndef TW_WRAP_CUDA_RECORDS_H
#define TW_WRAP_CUDA_RECORDS_H

#include "wrap/cuda/cupti.h"

/* Asks for the records. Returns CUPTI's status. */
int tw_cuda_watch_records(void);

#endif
