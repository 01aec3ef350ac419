/* The libraries that come with the system. */
#ifndef TW_COMMON_SYSTEM_LIBRARY_H
#define TW_COMMON_SYSTEM_LIBRARY_H

#include <stdbool.h>
#include <string.h>

/* The loader finds these untold. A run keeps no copy of one, unless it was linked with tracewrap.
 */
static inline bool tw_is_system_library(const char *path)
{
    return strncmp(path, "/usr/lib", 8) == 0 || strncmp(path, "/lib", 4) == 0;
}

#endif
