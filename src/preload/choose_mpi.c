#include "preload/choose_mpi.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/mpi_library.h"
#include "core/process.h"

static const struct built_for {
    const char *name, *identity;
} mpis[] = {
#define TW_MPI(name, identity) {name, identity},
#include "mpis.def"
    {NULL, NULL}};

static const struct link_map *module_of(const void *address)
{
    Dl_info info;
    struct link_map *module = NULL;
    return address && dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

static void identify(char identity[static NAME_MAX], const char *path)
{
    int fd = tw_open(path, O_RDONLY);
    long size = TW_SYS(lseek, fd, 0, SEEK_END);
    long address = size > 0 ? TW_SYS(mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : -1;
    tw_close(fd);
    struct tw_library library = {path, (const char *)address, address < 0 ? 0 : (size_t)size};
    tw_mpi_identity(identity, &library);
    if (library.size)
        tw_unmap((void *)address, library.size);
}

/* Among those that are installed, or else those that tcc-wrap has built for the user. */
static bool find_wrappers(char path[static PATH_MAX], const char *library)
{
    char identity[NAME_MAX];
    identify(identity, library);
    for (const struct built_for *mpi = mpis; mpi->name; mpi++)
        if (strcmp(mpi->identity, identity) == 0)
            return snprintf(path, PATH_MAX, "$ORIGIN/tracewrap/%s.so", mpi->name) > 0;
    if (!tw_mpi_cache(path, identity))
        return false;
    size_t length = strlen(path);
    snprintf(path + length, PATH_MAX - length, "/lib/tracewrap/mpi.so");
    return TW_SYS(faccessat, AT_FDCWD, path, F_OK) == 0;
}

/* Threads that race here get the same handle. */
void *tw_load_mpi_wrappers(const void *in_mpi, tw_mpi_finder find_definition)
{
    const struct link_map *real = module_of(in_mpi);
    char path[PATH_MAX];
    if (!real)
        return NULL;
    if (!find_wrappers(path, real->l_name)) {
        tw_warn("MPI calls are not timed: tracewrap has no wrappers for this MPI yet. Build them "
                "once with `tcc-wrap --trace-build-mpi=%.300s`.",
                real->l_name);
        return NULL;
    }
    void *wrappers = dlopen(path, RTLD_NOW); /* before another MPI can come between */
    tw_mpi_finder **finder = wrappers ? dlsym(wrappers, TW_MPI_FINDER) : NULL;
    if (!finder) {
        tw_warn("MPI calls are not timed: %.300s.", dlerror());
        return NULL;
    }
    *finder = find_definition;
    return wrappers;
}

void *tw_find_mpi_wrapper(void *wrappers, const char *name)
{
    void *wrapper = wrappers ? dlsym(wrappers, name) : NULL;
    dlerror();
    /* For a name that the wrappers lack, dlsym() goes on to MPI's symbol, which is the relay. */
    return wrapper && module_of(wrapper) != module_of(mpis) ? wrapper : NULL;
}
