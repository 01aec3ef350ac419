/* What lib/tracewrap/NAME.so, the wrappers for one MPI, offers the preload library beside them. */
#ifndef TW_PRELOAD_MPI_MODULE_H
#define TW_PRELOAD_MPI_MODULE_H

/* Returns the definition that a caller would have reached without tracewrap. */
typedef void *tw_mpi_finder(const char *name);

/* The name of a pointer to one, which must be set before any wrapper is called. */
#define TW_MPI_FINDER "tracewrap_mpi_finder"

#endif
