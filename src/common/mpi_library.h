/* Tells MPI libraries apart, so that each gets wrappers that were built for it. */
#ifndef TW_COMMON_MPI_LIBRARY_H
#define TW_COMMON_MPI_LIBRARY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The whole file of a shared library or an archive. It may be damaged, or something else. */
struct tw_library {
    const char *path;
    const char *bytes;
    size_t size;
};

bool tw_library_is_archive(const struct tw_library *library);
bool tw_library_defines(const struct tw_library *library, const char *symbol);

/* Every MPI defines this. Profiling tools and stand-ins for serial builds do not. */
#define TW_IN_EVERY_MPI "PMPI_Comm_rank"

/* The soname and the number of PMPI_ functions, as in "libmpi.so.40-432". The soname alone stands
 * for the ABI, but stays when a release adds functions. An archive has its file's name and size.
 * mk/probe_mpi.sh gives the same answer. */
void tw_mpi_identity(char identity[static NAME_MAX], const struct tw_library *library);

/* Where the user's own wrappers for that MPI are kept, laid out like an installation with one MPI
 * named "mpi". False if the user has no home. */
bool tw_mpi_cache(char directory[static PATH_MAX], const char *identity);

#endif
