/* A program without MPI that loads a library with it, as Python does. -DLIBRARY builds that. */
#ifdef LIBRARY
#include <mpi.h>
#include <stddef.h>

int exchange(void)
{
    int one = 1, ranks;
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 5; i++)
        MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return ranks;
}
#else
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *library = dlopen("./library.so", RTLD_NOW | RTLD_LOCAL);
    int (*exchange)(void) = library ? dlsym(library, "exchange") : NULL;
    if (!exchange)
        return 1;
    printf("%d ranks\n", exchange());
    return 0;
}
#endif
