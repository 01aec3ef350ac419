/* Hooks after inlining. The processor's trampolines call these with the address of the function's
 * return slot, and the address that the hook returns to. */
#ifndef TW_CYG_PROFILE_FENTRY_H
#define TW_CYG_PROFILE_FENTRY_H

#include "core/process.h"
#include "core/thread.h"

extern const struct tw_part tw_fentry_part;

/* These use general registers only. They return false if the slow path has to follow. */
bool tw_fentry_try_enter(uintptr_t sp, uintptr_t hook_site);
bool tw_fentry_try_return(uintptr_t sp, uintptr_t hook_site);

void tw_fentry_enter_slowly(uintptr_t sp, uintptr_t hook_site);
void tw_fentry_return_slowly(uintptr_t sp, uintptr_t hook_site);

/* The hooks name no function. An entry is known by its hook's site, and a return by its sp. */
static inline struct tw_frame tw_fentry_frame(uintptr_t sp, uintptr_t hook_site)
{
    return (struct tw_frame){
        .sp = sp, .exit_key = sp, .call_site = *(const uintptr_t *)sp, .hook_site = hook_site};
}

#endif
