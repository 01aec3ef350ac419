/* What a program's link needs for OpenMP and for Kokkos. A shared library needs nothing: the
 * program records for it. */
#ifndef TW_TCC_WRAP_OPENMP_H
#define TW_TCC_WRAP_OPENMP_H

#include "tcc-wrap/link.h"
#include "tcc-wrap/uses.h"

/* Adds flags that must come before the runtime's archive. */
void tw_add_openmp_flags(struct tw_link *link, const struct tw_command *command,
                         struct tw_uses uses);

#endif
