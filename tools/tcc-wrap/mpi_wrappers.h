/* Finds the wrappers for an MPI library among the installed ones and the user's, or builds them. */
#ifndef TW_TCC_WRAP_MPI_WRAPPERS_H
#define TW_TCC_WRAP_MPI_WRAPPERS_H

#include "common/mpi_library.h"
#include "tcc-wrap/words.h"

struct tw_mpi_wrappers {
    const char *archive, *exports, *fortran; /* paths */
    const char **functions;                  /* NULL if there are no wrappers */
};

/* It is empty if the file cannot be read. */
struct tw_library tw_library_map(const char *path);

/* `compiler` is a command that may link that MPI by itself, as mpicc does, or is empty. Says why,
 * if there are no wrappers and none can be built. */
struct tw_mpi_wrappers tw_mpi_wrappers_for(const struct tw_library *library,
                                           const struct tw_words *compiler);

bool tw_has_installed_mpi_wrappers(void);

/* For --trace-build-mpi. Returns the exit status. */
int tw_build_mpi_wrappers(const char *path);

#endif
