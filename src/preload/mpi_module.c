#include "preload/mpi_module.h"

__attribute__((visibility("default"))) tw_mpi_finder *tracewrap_mpi_finder;

/* The wrappers ask for RTLD_NEXT, which from a library that dlopen() loaded would miss MPI's
 * Fortran bindings and other PMPI tools. */
void *__wrap_dlsym(void *scope, const char *name);
void *__wrap_dlsym(void *scope, const char *name)
{
    (void)scope;
    return tracewrap_mpi_finder(name);
}
