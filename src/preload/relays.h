/* A relay is a function that jumps, with its arguments untouched, to one that is found at run time.
 *
 * The preload library is linked from the archive's own wrappers, renamed from __wrap_NAME to NAME,
 * and each __real_NAME is a relay to the next definition. MPI's functions are redirected to relays
 * too, since which wrappers suit them is known only once an MPI is loaded. No relay is exported.
 * All here may take the loader's lock. */
#ifndef TW_PRELOAD_RELAYS_H
#define TW_PRELOAD_RELAYS_H

#include "core/entries.h"

struct tw_relay {
    void *target;
    const char *name;
    void *(*find)(const char *name); /* returns NULL if there is no such function */
};

/* Sets the target and returns it. Without one, ends the process as the loader would have. */
void *tw_relay_bind(struct tw_relay *relay);

/* Binds the C library's relays, so that signal handlers and children of vfork() need not. */
void tw_relays_bind_early(void);

/* The two kinds of `find`; the second is in mpi_names.c. */
void *tw_find_in_libc(const char *name);
void *tw_find_in_mpi(const char *name);

/* Whether this library's runtime is the process's. If not, its wrappers only pass calls on. */
static inline bool tw_preload_is_in_charge(void)
{
    tw_connect();
    return __atomic_load_n(&tw_runtime, __ATOMIC_ACQUIRE);
}

#endif
