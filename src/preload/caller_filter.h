/* Under the real names, the lock wrappers get every caller's calls. This keeps some unrecorded. */
#ifndef TW_PRELOAD_CALLER_FILTER_H
#define TW_PRELOAD_CALLER_FILTER_H

#include "core/entries.h"

/* Makes `entries` pass over calls that MPI, OpenMP and devices' drivers make for their own ends,
 * whose time belongs to the call that the program made. It passes over all calls from other
 * modules' wrappers too, since those go on to this library's. */
void tw_filter_lock_callers(struct tw_entries *entries);

#endif
