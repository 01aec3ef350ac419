/* How a program that a recorded one starts finds its run. The usual way is TRACE_PARENT_RUN. For a
 * program that is given another environment, the process that began the run also shows it in
 * /proc, and leaves a link when it calls exec. For start-up only, but for the last. */
#ifndef TW_OUTPUT_PARENT_RUN_H
#define TW_OUTPUT_PARENT_RUN_H

#include <inttypes.h>
#include <stdbool.h>

#include "common/settings.h"

/* The empty file by which a run's directory is known to be that id's. */
#define TW_MARKER_FORMAT "id-%016" PRIx64

/* Writes the run to join to `run`, of PATH_MAX bytes. A program that was given another
 * TRACE_OUTPUT or TRACE_RUN_NAME wants a run of its own. */
bool tw_parent_run_find(char *run, const struct tw_settings *settings);

void tw_parent_run_export(const char *run, const struct tw_settings *settings);

void tw_parent_run_show(const char *run, uint64_t id);

/* Before an exec, and after one that failed. Signal-safe. */
void tw_parent_run_executing(bool executing);

#endif
