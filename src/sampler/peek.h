/* Reads memory that may not be there. The kernel does the copying, so a bad address is an error and
 * never a fault, even while another thread unmaps it. Signal-safe. */
#ifndef TW_SAMPLER_PEEK_H
#define TW_SAMPLER_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TW_WINDOW_BYTES = 2048 /* divides the size of a page */
};

/* A copy of the block that was read last. */
struct tw_window {
    int thread_id; /* of the caller: the process's own id is of no use once its thread has ended */
    uintptr_t start;
    uint8_t bytes[TW_WINDOW_BYTES];
};

/* To be called before the first read, and whenever the memory may have changed. */
static inline void tw_window_reset(struct tw_window *window, int thread_id)
{
    window->thread_id = thread_id;
    window->start = 1;
}

bool tw_peek(struct tw_window *window, uintptr_t address, void *out, size_t size);

#endif
