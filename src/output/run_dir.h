/* Finds or makes the directory that all processes of a run share. For start-up only. */
#ifndef TW_OUTPUT_RUN_DIR_H
#define TW_OUTPUT_RUN_DIR_H

#include <stdbool.h>

#include "common/settings.h"

/* Returns 0 or an errno value. Sets *inherited if a parent process began the run. Programs that
 * this one starts join the run: see parent_run.h. */
int tw_run_dir_open(const struct tw_settings *settings, const char *program, bool *inherited);

/* Absolute; empty until the directory is open. Signal-safe. */
const char *tw_run_dir(void);

/* Writes the absolute form of `directory` to `path`, of PATH_MAX bytes, and makes it and its
 * parents. Returns 0 or an errno value. */
int tw_make_directory(char *path, const char *directory);

#endif
