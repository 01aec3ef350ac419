/* One copy of the live file's changes to the run's directory. For mirror.c, which holds the lock.
 */
#ifndef TW_OUTPUT_COPY_H
#define TW_OUTPUT_COPY_H

#include <stdint.h>

/* What may still be sent. Totals are always sent whole, and may leave these below zero. */
struct tw_copy_budget {
    int64_t bytes, operations;
    int64_t bytes_a_minute, operations_a_minute;
    uint32_t interval_ms; /* until the next copy, if nothing is owed */
};

struct tw_copy_files {
    const char *target;
    int live, manifest;
};

/* With no budget, copies all that has changed. With one, also gives back the scratch space of the
 * events that are safe in the copy. Returns 0, or the errno value for which totals are missing. */
int tw_copy_changes(struct tw_copy_files files, struct tw_copy_budget *budget);

#endif
