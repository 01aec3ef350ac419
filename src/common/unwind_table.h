/* Finds a function's start without symbols, from the sorted table in .eh_frame_hdr. Signal-safe.
 */
#ifndef TW_COMMON_UNWIND_TABLE_H
#define TW_COMMON_UNWIND_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tw_unwind_table {
    const void *bytes; /* the PT_GNU_EH_FRAME segment */
    size_t size;
    uint64_t address; /* where that segment is, in the terms that callers use for code */
};

/* Gives the start of the last function at or before `address`, and where .eh_frame describes it. */
bool tw_unwind_table_find(const struct tw_unwind_table *table, uint64_t address, uint64_t *start,
                          uint64_t *description);

#endif
