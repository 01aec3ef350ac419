/* Passes on the calls that arrive under MPI's own names. */
#include <dlfcn.h>
#include <errno.h>

#include "wrap/mpi/shapes.h"

void *tw_mpi_look_up(struct tw_mpi_next *next)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, next->name);
    __atomic_store_n(&next->address, address, __ATOMIC_RELEASE);
    errno = saved_errno;
    return address;
}

typedef void fortran_binding(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                             void *, void *, void *, void *, void *, void *, void *);

void tw_mpi_fortran(struct tw_mpi_next *next, const struct tw_call *function,
                    uintptr_t return_address, uintptr_t sp, void *const *words, size_t count)
{
    void *w[TW_FORTRAN_WORDS] = {0};
    for (size_t i = 0; i < count; i++)
        w[i] = words[i];
    fortran_binding *real = tw_mpi_next(next);
    const struct tw_site site = {function, return_address, sp};
    struct tw_mpi_thread *self = tw_runtime ? tw_runtime->mpi_enter(&site, true) : NULL;
    real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13],
         w[14], w[15]);
    if (self)
        tw_runtime->mpi_leave(self, &site, &(struct tw_mpi_ending){0});
}
