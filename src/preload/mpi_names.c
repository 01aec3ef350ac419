/* Redirects the functions of the process's MPI to relays, and keeps track of the real ones. */
#include <dlfcn.h>
#include <string.h>

#include "core/process.h"
#include "preload/choose_mpi.h"
#include "preload/relays.h"
#include "relay.h"
#include "wrap/redirect/redirect.h"

TW_RELAY_BINDER(tw_relay_bind)
#define TW_REAL(name)
#define TW_MPI_NAME(name)                                                                          \
    TW_RELAY(redirected_##name, name, MANY, tw_find_in_mpi)                                        \
    void redirected_##name(void) __attribute__((visibility("hidden")));                            \
    static void *real_##name;
#include "relays.def"
#undef TW_MPI_NAME

static const struct tw_redirection rows[] = {
#define TW_MPI_NAME(name) {#name, redirected_##name, &real_##name},
#include "relays.def"
};

static const struct tw_redirections table = {rows, sizeof rows / sizeof *rows};

static uintptr_t first_mpi; /* an address in it */
static bool has_second_mpi;

struct mpi_traits {
    bool is_mpi, is_own_wrappers;
    bool defines_c_names, defines_fortran_names, calls_pmpi;
};

static struct mpi_traits traits_of(const struct tw_dynamic *library)
{
    struct mpi_traits traits = {0};
    TW_EACH_SYMBOL(symbol, library)
    {
        const char *name = tw_dynamic_name(library, symbol);
        const char *stem = name + (*name == 'P');
        bool is_c = *stem == 'M' && strncmp(stem, "MPI_", 4) == 0;
        if (symbol->st_shndx == SHN_UNDEF) {
            traits.calls_pmpi |= is_c && stem != name;
            continue;
        }
        traits.is_mpi |= is_c && strcmp(name, "PMPI_Comm_rank") == 0;
        traits.is_own_wrappers |= *name == TW_MPI_FINDER[0] && strcmp(name, TW_MPI_FINDER) == 0;
        traits.defines_c_names |= is_c && tw_find_redirection(&table, name);
        traits.defines_fortran_names |=
            *name == 'm' && name[1] == 'p' && tw_find_redirection(&table, name);
    }
    return traits;
}

/* Unloading an MPI frees its relays. */
static bool has_first_mpi(void)
{
    return first_mpi && *tw_find_redirection(&table, "PMPI_Barrier")->real;
}

/* The first definition of each name gets its relay. That may be a tool's, which passes the call on
 * to MPI. A serial stand-in for MPI has handles of its own, which the wrappers could not read, but
 * those of the Fortran bindings read no argument. */
void tw_redirect_mpi(struct tw_dynamic *library)
{
    struct mpi_traits traits = traits_of(library);
    if (traits.is_own_wrappers)
        return;
    if (traits.is_mpi && has_first_mpi()) {
        TW_STORE(has_second_mpi, true);
        tw_leave_unredirected(library, "the process has another MPI library");
        return;
    }
    if (traits.is_mpi)
        TW_STORE(first_mpi, (uintptr_t)library->symbols);
    if (traits.is_mpi || (traits.defines_c_names && traits.calls_pmpi))
        tw_redirect(library, &table, "");
    else if (traits.defines_fortran_names)
        tw_redirect(library, &table, "mpi_");
}

/* The function that the relay of that name stands for, or NULL. Its library then stays loaded. */
static void *find_definition(const char *name)
{
    const struct tw_redirection *row = tw_find_redirection(&table, name);
    void *real = row ? TW_LOAD(*row->real) : NULL;
    Dl_info library;
    if (real && dladdr(real, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return real;
}

/* An address in the MPI library, or NULL if there is none or they cannot be wrapped: with two in
 * the process, the wrappers' own calls might reach the other. */
static const void *only_mpi(void)
{
    if (!TW_LOAD(has_second_mpi))
        return (const void *)TW_LOAD(first_mpi);
    tw_warn("MPI calls are not timed: the process had two MPI libraries at its first MPI call.");
    return NULL;
}

void *tw_find_in_mpi(const char *name)
{
    static void *wrappers;
    static bool chosen;
    void *real = find_definition(name);
    if (!real || !tw_preload_is_in_charge() || !tw_is_recording())
        return real;
    if (!TW_LOAD(chosen)) {
        TW_STORE(wrappers, tw_load_mpi_wrappers(only_mpi(), find_definition));
        TW_STORE(chosen, true);
    }
    void *wrapper = tw_find_mpi_wrapper(wrappers, name);
    return wrapper ? wrapper : real;
}
