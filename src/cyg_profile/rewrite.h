/* Turns calls of the hooks into instructions that do nothing. Never blocks: while another thread is
 * rewriting, a site is left for its next call. Bytes that are not such a call are never changed. */
#ifndef TW_CYG_PROFILE_REWRITE_H
#define TW_CYG_PROFILE_REWRITE_H

#include "core/labels.h"

extern bool tw_rewrite_refused;

/* False once the system has refused. */
static inline bool tw_can_rewrite(void)
{
    return !__atomic_load_n(&tw_rewrite_refused, __ATOMIC_RELAXED);
}

/* The call that returns to `hook_site`. */
void tw_rewrite_call(uintptr_t hook_site);

/* The jumps to a hook in a function's own code. Those leave no return address to find them by. */
void tw_rewrite_jumps(struct tw_label *function);

/* For a forked child, in which no other thread is rewriting. */
void tw_rewrite_reset(void);

#endif
