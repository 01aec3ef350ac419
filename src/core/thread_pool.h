/* Hands out thread states, and keeps their number and that of their records bounded. Lock-free.
 *
 * Each of a process's first TW_MAX_SINGLE_THREADS threads has a record of its own, and its state is
 * wiped for the next thread. The state of a later one is parked when it ends. The next thread with
 * the same start function goes on in it, under the same number and adding to the same totals. */
#ifndef TW_CORE_THREAD_POOL_H
#define TW_CORE_THREAD_POOL_H

#include "core/thread.h"

/* Forgets all states. */
void tw_thread_pool_init(void);

/* A parked state, or else one with the next thread number; for tw_thread_begin() or
 * tw_thread_unclaim(). `start_function` may be 0. Returns NULL if there is no memory. */
struct tw_thread *tw_thread_claim(uintptr_t start_function);
void tw_thread_unclaim(struct tw_thread *thread);

/* Whether a child process gets the state as it is, or zeroed. */
void tw_thread_set_inheritable(struct tw_thread *thread, bool inheritable);

#endif
