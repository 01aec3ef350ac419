#include "preload/relays.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "output/sys.h"
#include "relay.h"

TW_RELAY_BINDER(tw_relay_bind)
#define TW_REAL(name) TW_RELAY(__real_##name, name, hidden, tw_find_in_libc)
#define TW_MPI_NAME(name) TW_RELAY(name, name, default, tw_find_in_mpi)
#include "relays.def"

extern struct tw_relay __start_tw_relays[] __attribute__((visibility("hidden")));
extern struct tw_relay __stop_tw_relays[] __attribute__((visibility("hidden")));

/* Before glibc 2.36, dlsym() gives the oldest version of a function here, not the default. */
void *tw_find_in_libc(const char *name)
{
    static const char prefix[] = "pthread_cond_";
    void *found = strncmp(name, prefix, strlen(prefix)) == 0 && !strstr(name, "clock")
                      ? dlvsym(RTLD_NEXT, name, TW_CONDITION_VERSION)
                      : NULL;
    void *next = dlsym(RTLD_NEXT, name);
    Dl_info versioned, plain;
    if (!next)
        dlerror();
    /* Another tool's wrapper has no version, and must not be passed over. */
    bool same_library = found && dladdr(found, &versioned) && dladdr(next, &plain) &&
                        versioned.dli_fbase == plain.dli_fbase;
    return same_library ? found : next;
}

void *tw_relay_bind(struct tw_relay *relay)
{
    int saved_errno = errno;
    void *target = relay->find(relay->name);
    if (!target) {
        dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
                program_invocation_name, relay->name);
        _exit(127);
    }
    TW_STORE(relay->target, target);
    errno = saved_errno;
    return target;
}

void tw_relays_bind_early(void)
{
    for (struct tw_relay *relay = __start_tw_relays; relay < __stop_tw_relays; relay++) {
        void *target = relay->find == tw_find_in_libc ? tw_find_in_libc(relay->name) : NULL;
        if (target)
            TW_STORE(relay->target, target);
    }
}

/* ---- libgomp's wrappers find the real functions in their constructors, or else when called. A
 * look-up that fails allocates from the program, so without OpenMP the early ones are left out. */

static bool putting_off;

static int is_openmp(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(module->dlpi_name, "libgomp") || strstr(module->dlpi_name, "libomp") ||
           strstr(module->dlpi_name, "libiomp");
}

__attribute__((constructor(101))) static void before_their_constructors(void)
{
    putting_off = !dl_iterate_phdr(is_openmp, NULL);
}

__attribute__((constructor(102))) static void after_their_constructors(void)
{
    putting_off = false;
}

void *tw_find_in_openmp(void *scope, const char *name)
{
    return putting_off ? NULL : dlsym(scope, name);
}
