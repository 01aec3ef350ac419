/* Puts the program's own modules in the run's directory, so that the run has its names after they
 * are rebuilt or deleted. The system's libraries are left where they are. */
#ifndef TW_CORE_MODULE_ARCHIVE_H
#define TW_CORE_MODULE_ARCHIVE_H

#include "core/modules.h"

/* Makes a hard link, which is all that a hook or signal handler has time for. */
void tw_module_archive_link(struct tw_module *module);

/* Makes a copy, which also survives the file being overwritten in place. Blocks. */
void tw_module_archive_copy(struct tw_module *module);

#endif
