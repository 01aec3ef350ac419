/* Finds the definition that a wrapper under a function's real name hides. Takes the loader's lock.
 */
#ifndef TW_WRAP_LOOKUP_H
#define TW_WRAP_LOOKUP_H

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* As dlsym(), but leaves no message for the program's dlerror(). Before glibc 2.36, RTLD_NEXT gives
 * a function's oldest version, so one that has several needs its `version`. */
static inline void *tw_look_up(void *scope, const char *name, const char *version)
{
    void *next = dlsym(scope, name);
    void *versioned = next && version ? dlvsym(scope, name, version) : next;
    if (!versioned)
        dlerror();
    /* Another tool's wrapper has no version, and must not be passed over. */
    Dl_info first, second;
    bool same_library = versioned && versioned != next && dladdr(next, &first) &&
                        dladdr(versioned, &second) && first.dli_fbase == second.dli_fbase;
    return same_library ? versioned : next;
}

/* Without any definition, the plain build would have been stopped by the loader in the same way. */
__attribute__((noreturn)) static inline void tw_end_as_undefined(const char *name)
{
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
            program_invocation_name, name);
    _exit(127);
}

#endif
