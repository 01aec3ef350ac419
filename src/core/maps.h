/* Asks /proc/self/maps which file an address comes from. Unlike the loader's own interfaces, that
 * takes no lock in the process, so it is signal-safe. */
#ifndef TW_CORE_MAPS_H
#define TW_CORE_MAPS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Large: callers keep it off the stack. */
struct tw_mapping {
    uintptr_t start, end; /* of the mapping that holds the address */
    uintptr_t image;      /* where the start of its file is mapped, readable; or 0 */
    char path[PATH_MAX];
    char buffer[2 * PATH_MAX];
};

bool tw_mapping_find(struct tw_mapping *mapping, uintptr_t address);

#endif
