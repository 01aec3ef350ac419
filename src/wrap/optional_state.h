/* The process-wide state of the families that most programs do not use. Lock-free. */
#ifndef TW_WRAP_OPTIONAL_STATE_H
#define TW_WRAP_OPTIONAL_STATE_H

#include <stddef.h>

/* *memory, mapped if need be. A child process finds it zeroed. NULL if there is none. */
void *tw_family_memory(void **memory, size_t size);

#endif
