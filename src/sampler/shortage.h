/* Notes in a thread's record what may explain its lack of a CPU: its affinity, its priority, and
 * its cgroup's quota. A thread that is never short of one pays nothing. Signal-safe. */
#ifndef TW_SAMPLER_SHORTAGE_H
#define TW_SAMPLER_SHORTAGE_H

#include "output/format.h"

/* For the calling thread. */
void tw_note_shortage(struct tw_thread_record *record);

/* At the start of a process, forked or not. */
void tw_forget_shortage(void);

#endif
