/* Compiled to use no vector register, so it may call only what is inlined into it. */
#include "cyg_profile/fentry.h"

#include "cyg_profile/functions.h"
#include "cyg_profile/rewrite.h"

/* Where code cannot be rewritten, a hook with nothing to do must at least return early. */
static bool is_idle_for_good(void)
{
    return !tw_can_rewrite() && !tw_hooks_are_on();
}

bool tw_fentry_try_enter(uintptr_t sp, uintptr_t hook_site)
{
    if (tw_try_call(hook_site, tw_fentry_frame(sp, hook_site)))
        return true;
    const struct tw_label *label =
        tw_can_rewrite() ? NULL : tw_label_find(TW_LABEL_FUNCTION, hook_site);
    return (label && TW_LOAD(label->retired)) || is_idle_for_good();
}

bool tw_fentry_try_return(uintptr_t sp, uintptr_t hook_site)
{
    struct tw_thread *thread = tw_self;
    (void)hook_site;
    if (!tw_thread_try_acquire(thread, sp))
        return is_idle_for_good();
    bool done = thread->top->exit_key == sp ? tw_stack_try_exit(thread)
                                            : thread->top->sp > sp && !tw_can_rewrite();
    tw_thread_release(thread);
    return done;
}
