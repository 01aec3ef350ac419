/* Recording to a network file system, where a shared mapping can stall a hook. The live file is
 * then in node-local scratch storage, and a helper process copies its changes to the run's
 * directory as pace.h allows, at once on SIGTERM, and a last time when its writer is gone. A
 * process does what a thread could not: it outlives a crash, and leaves the program with the
 * threads that it made itself. */
#ifndef TW_OUTPUT_MIRROR_H
#define TW_OUTPUT_MIRROR_H

#include <stdbool.h>

bool tw_is_network_directory(const char *directory);

/* Starts mirroring the open file into `directory`. Returns 0 or an errno value. */
int tw_mirror_start(const char *directory, const char *stem);

bool tw_mirror_is_active(void);

/* For a forked child, whose parent's mirror is not its own. */
void tw_mirror_forget(void);

/* Copies now, in the calling thread. Does nothing without a mirror. */
void tw_mirror_flush(void);

#endif
