/* The ranks that a launcher started for one report. Rank 0 loads the run, matches its events and
 * prints. The others are its workers: they read the files (batches.h), and one keeps the chains of
 * work (path_log.h). They need no model. */
#ifndef TW_REPLAY_WORKERS_H
#define TW_REPLAY_WORKERS_H

#include <stdbool.h>

/* Returns only in the first process, and says whether a launcher started it. The others exit when
 * it does. `argv` is the subcommand's, for starting again alone if the others never come. */
bool tw_workers_start(char **argv);

#endif
