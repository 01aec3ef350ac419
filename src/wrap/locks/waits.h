/* Waits that another thread ends by an act of its own: a signal, its arrival at a barrier, or its
 * exit. That thread leaves word of where it was, and the waiter charges its whole wait there. */
#ifndef TW_WRAP_LOCKS_WAITS_H
#define TW_WRAP_LOCKS_WAITS_H

#include "core/process.h"

extern const struct tw_part tw_waits_part;

#endif
