/* At the first MPI call, loads the wrappers that were built for the MPI that the process has. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/process.h"
#include "preload/mpi_module.h"
#include "preload/mpi_names.h"
#include "preload/relays.h"

static const struct built_for {
    const char *name, *soname;
} mpis[] = {
#define TW_MPI(name, soname) {name, soname},
#include "mpis.def"
    {NULL, NULL}};

static const struct link_map *module_of(const void *address)
{
    Dl_info info;
    struct link_map *module = NULL;
    return address && dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ? module : NULL;
}

static const char *suitable_wrappers(const struct link_map *real)
{
    for (const struct built_for *mpi = mpis; mpi->name; mpi++) {
        void *library = dlopen(mpi->soname, RTLD_LAZY | RTLD_NOLOAD);
        if (library && module_of(dlsym(library, "PMPI_Comm_rank")) == real)
            return mpi->name;
    }
    return NULL;
}

/* Threads that race here get the same handle. */
static void *load_wrappers(void)
{
    const struct link_map *real = module_of(tw_only_mpi());
    const char *name = real ? suitable_wrappers(real) : NULL;
    if (!name) {
        if (real)
            tw_warn("MPI calls are not timed: tracewrap has no wrappers for %.200s. Build it with "
                    "`make MPICC=...` for this MPI.",
                    real->l_name);
        return NULL;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "$ORIGIN/tracewrap/%s.so", name);
    void *wrappers = dlopen(path, RTLD_NOW); /* before another MPI can come between */
    tw_mpi_finder **finder = wrappers ? dlsym(wrappers, TW_MPI_FINDER) : NULL;
    if (!finder) {
        tw_warn("MPI calls are not timed: %.300s.", dlerror());
        return NULL;
    }
    *finder = tw_mpi_definition;
    return wrappers;
}

void *tw_find_in_mpi(const char *name)
{
    static void *wrappers;
    static bool chosen;
    void *real = tw_mpi_definition(name);
    if (!real || !tw_preload_is_in_charge() || !tw_is_recording())
        return real;
    if (!TW_LOAD(chosen)) {
        TW_STORE(wrappers, load_wrappers());
        TW_STORE(chosen, true);
    }
    void *wrapper = wrappers ? dlsym(wrappers, name) : NULL;
    dlerror();
    /* For a name that the wrappers lack, dlsym() goes on to MPI's symbol, which is the relay. */
    return wrapper && module_of(wrapper) != module_of(mpis) ? wrapper : real;
}
