/* What a shared library has in place of a runtime. It takes no thread-local storage, of which
 * libraries loaded by dlopen() have little to share. */
#include "cyg_profile/hooks.h"

#include <stddef.h>

const struct tw_entries *const tw_own_runtime = NULL;

void __cyg_profile_func_enter(void *function, void *call_site)
{
    TW_TELL(function_enter, TW_HOOK_ARGUMENTS);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    TW_TELL(function_exit, TW_HOOK_ARGUMENTS);
}
