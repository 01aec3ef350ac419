/* Finds out whether a launcher started several processes for one report, and joins them. */
#ifndef TW_PARALLEL_LAUNCH_H
#define TW_PARALLEL_LAUNCH_H

#include <stdbool.h>

/* Returns only in the first process, and says whether a launcher started it. The others become its
 * workers (workers.h), and exit when it does. `argv` is the subcommand's, for starting again alone
 * if the others never come. */
bool tw_join_launch(char **argv);

#endif
