/* Redirects the functions of the process's MPI to relays, and keeps track of the real ones. */
#ifndef TW_PRELOAD_MPI_NAMES_H
#define TW_PRELOAD_MPI_NAMES_H

/* The function that the relay of that name stands for, or NULL. Its library then stays loaded.
 * Takes the loader's lock. */
void *tw_mpi_definition(const char *name);

/* An address in the MPI library, or NULL if there is none or they cannot be wrapped: with two in
 * the process, the wrappers' own calls might reach the other. */
const void *tw_only_mpi(void);

#endif
