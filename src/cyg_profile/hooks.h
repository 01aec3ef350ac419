/* The functions that compilers call. hooks.c defines them for the runtime, and stubs.c for shared
 * libraries. */
#ifndef TW_CYG_PROFILE_HOOKS_H
#define TW_CYG_PROFILE_HOOKS_H

#include "core/entries.h"

TW_EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
TW_EXPORT void __cyg_profile_func_exit(void *function, void *call_site);

/* The arguments of tw_function_enter() and _exit(), for use inside those two. */
#define TW_HOOK_ARGUMENTS                                                                          \
    (uintptr_t) function, (uintptr_t)call_site, (uintptr_t)__builtin_dwarf_cfa(),                  \
        (uintptr_t)__builtin_return_address(0)

#endif
