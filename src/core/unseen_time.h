/* Finds CPU time that no recorded thread used: that of threads which began out of the runtime's
 * sight and never reached a hook. It compares the kernel's clock of the process with those of the
 * threads, so it needs no samples. The result is TW_UNSEEN_CPU_NS. */
#ifndef TW_CORE_UNSEEN_TIME_H
#define TW_CORE_UNSEEN_TIME_H

#include "core/process.h"

/* The last part, so that what the others do at a thread's end counts as that thread's. */
extern const struct tw_part tw_unseen_time_part;

/* Compares once a second at most, so that a killed run has a result too. Signal-safe. */
void tw_unseen_time_follow(void);

#endif
