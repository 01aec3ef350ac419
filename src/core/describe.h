/* Records what a reader needs to know about the process: who, where, and with which settings. */
#ifndef TW_CORE_DESCRIBE_H
#define TW_CORE_DESCRIBE_H

#include "core/entries.h"

/* Writes HOST-PID, the stem of the process's file name. */
void tw_describe_stem(char *stem, size_t size);

/* A header for a new file. */
struct tw_header tw_describe_header(void);

void tw_describe_process(void);

/* Lists the wrappers that a module was linked with. */
void tw_describe_wrappers(const struct tw_attachment *module);

#endif
