/* Which runtimes a link uses, itself or through the shared libraries that it names. */
#ifndef TW_TCC_WRAP_USES_H
#define TW_TCC_WRAP_USES_H

#include "tcc-wrap/command.h"

struct tw_uses {
    bool gomp, libomp, kokkos, opencl;
    const char *gomp_archive; /* if libgomp is linked from one */
};

struct tw_uses tw_find_uses(const struct tw_command *command);

#endif
