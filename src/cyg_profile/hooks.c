#include "cyg_profile/hooks.h"

#include "cyg_profile/functions.h"

/* A static program's ifunc resolvers run before there is thread-local storage. */
static bool has_started(void)
{
    return __builtin_expect(tw_runtime != NULL, true);
}

/* If another module's runtime is in use, this one has no threads, and every call gets here. */
__attribute__((noinline)) static void enter_slowly(uintptr_t function, uintptr_t call_site,
                                                   uintptr_t sp, uintptr_t hook_site)
{
    if (tw_runtime == tw_own_runtime)
        tw_function_enter_slowly(function, call_site, sp, hook_site);
    else
        tw_runtime->function_enter(function, call_site, sp, hook_site);
}

__attribute__((noinline)) static void exit_slowly(uintptr_t function, uintptr_t call_site,
                                                  uintptr_t sp, uintptr_t hook_site)
{
    if (tw_runtime == tw_own_runtime)
        tw_function_exit_slowly(function, call_site, sp, hook_site);
    else
        tw_runtime->function_exit(function, call_site, sp, hook_site);
}

void __cyg_profile_func_enter(void *function, void *call_site)
{
    if (has_started() && !tw_try_call((uintptr_t)function, tw_function_frame(TW_HOOK_ARGUMENTS)))
        enter_slowly(TW_HOOK_ARGUMENTS);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    if (has_started() && !tw_function_try_exit(TW_HOOK_ARGUMENTS))
        exit_slowly(TW_HOOK_ARGUMENTS);
}
