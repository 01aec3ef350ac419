/* Tells a semaphore that serves as a lock from one that hands out work. */
#ifndef TW_READ_SEMAPHORES_H
#define TW_READ_SEMAPHORES_H

#include "read/reader.h"

/* Sets `takes_turns` for the labels of the calls that waited mostly on semaphores for which, in
 * turn, most waiting was for a holder. It never clears one. */
void tw_mark_turn_taking(struct tw_stored_process *process);

#endif
