/* What /proc says of this process and of those above it. For start-up only, on one thread. */
#ifndef TW_OUTPUT_ANCESTORS_H
#define TW_OUTPUT_ANCESTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TW_MOST_ANCESTORS = 16
};

/* 0 if there is none in sight. */
long tw_parent_of(long pid);

/* A hash that is this process's alone, on any host and at any time, and that outlasts exec. */
uint64_t tw_process_signature(long pid);

/* The first 4 KB of /proc/PID/NAME, ended with a NUL. Any other call here overwrites them. */
char *tw_read_proc_file(long pid, const char *name, size_t *length);

/* Whether that process began with this one's value of the variable. False if it cannot be read. */
bool tw_shares_variable(long pid, const char *name);

#endif
