/* What each instrumented module tells the runtime about itself. */
#include "cpu.h"
#include "cyg_profile/hooks.h"

/* The linker defines these if the module has any wrappers. */
extern const struct tw_call __start_tw_calls[] __attribute__((weak, visibility("hidden")));
extern const struct tw_call __stop_tw_calls[] __attribute__((weak, visibility("hidden")));

#if TW_HAS_FENTRY
extern void (*tw_fentry_targets[])(void);
__attribute__((visibility("hidden"))) void __fentry__(void), __return__(void);
#endif

const struct tw_attachment tw_this_module = {
    .hooks[0] = (uintptr_t)__cyg_profile_func_enter,
    .hooks[1] = (uintptr_t)__cyg_profile_func_exit,
#if TW_HAS_FENTRY
    .hooks[2] = (uintptr_t)__fentry__,
    .hooks[3] = (uintptr_t)__return__,
    .fentry_targets = tw_fentry_targets,
#endif
    .calls = __start_tw_calls,
    .calls_end = __stop_tw_calls,
};
