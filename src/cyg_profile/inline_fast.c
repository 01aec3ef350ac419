/* Compiled to use no vector register, so it may call only what is inlined into it. */
#include "cyg_profile/inline.h"

#include "cyg_profile/functions.h"
#include "cyg_profile/rewrite.h"

/* Where code cannot be rewritten, a hook with nothing to do must at least return early. */
static inline bool is_idle_for_good(const struct tw_inline_state *state)
{
    return !tw_can_rewrite() && (TW_LOAD(state->retired) || !tw_hooks_are_on());
}

void tw_inline_enter(TW_INLINE_HOOK_PARAMETERS)
{
    const struct tw_hook_call call = TW_INLINE_HOOK_CALL();
    const struct tw_inline_state *state = tw_inline_state(call.hook);
    uint64_t key = TW_LOAD(state->key);
    if (TW_LIKELY(key)) {
        uintptr_t call_site = tw_inline_call_site(state, call.sp, call.frame_pointer);
        if (TW_LIKELY(tw_try_call(key, tw_function_frame(key, call_site, call.sp, call.site))))
            return;
    }
    if (!is_idle_for_good(state))
        tw_arch_call_slow_path(tw_inline_enter_slowly, call);
}

void tw_inline_exit(TW_INLINE_HOOK_PARAMETERS)
{
    const struct tw_hook_call call = TW_INLINE_HOOK_CALL();
    const struct tw_inline_state *state = tw_inline_state(call.hook);
    uint64_t key = TW_LOAD(state->key);
    /* An inline hook is never jumped to, which is all that its two sites would be compared for. */
    if (TW_LIKELY(key && tw_function_try_exit(key, 0, call.sp, TW_UNKNOWN_CALL_SITE)))
        return;
    if (!is_idle_for_good(state))
        tw_arch_call_slow_path(tw_inline_exit_slowly, call);
}
