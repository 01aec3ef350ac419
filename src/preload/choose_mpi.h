/* At the first MPI call, loads the wrappers that were built for the MPI that the process has. Both
 * take the loader's lock. */
#ifndef TW_PRELOAD_CHOOSE_MPI_H
#define TW_PRELOAD_CHOOSE_MPI_H

#include "preload/mpi_module.h"

/* A handle on the wrappers for the library that holds that address; or NULL, after a warning. */
void *tw_load_mpi_wrappers(const void *in_mpi, tw_mpi_finder find_definition);

/* NULL if the handle is, or has no such wrapper. */
void *tw_find_mpi_wrapper(void *wrappers, const char *name);

#endif
