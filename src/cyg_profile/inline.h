/* The hooks that GCC has inlined: see include/inline_hooks.h. Any register may be live at one.
 *
 * They name their function by text, and do not say where it returns to. So a hook's first call
 * works out a key for the function, and finds its return address in the unwind table. */
#ifndef TW_CYG_PROFILE_INLINE_H
#define TW_CYG_PROFILE_INLINE_H

#include "core/thread.h"
#include "cpu.h"
#include "hook_call.h"

/* Shared by all threads, which can only learn the same. */
struct tw_inline_state {
    uint64_t key;          /* of the label, once the rest is known. 0 again if it is retired */
    int32_t return_offset; /* from the base to where the return address is */
    uint16_t rest_bytes;   /* of the frame, from there on; at least */
    enum __attribute__((packed)) {
        TW_FROM_SP,
        TW_FROM_FRAME_POINTER,
        TW_FROM_NOWHERE,
    } base;
    bool retired;
};
_Static_assert(sizeof(struct tw_inline_state) <= 16, "what a hook sets aside");

/* Stands for a return address that cannot be found. */
#define TW_UNKNOWN_CALL_SITE 1

#define TW_INLINE_OBJECT(hook, member)                                                             \
    ((uintptr_t)(hook) + offsetof(struct tw_inline_hook, member) + (uintptr_t)(hook)->member)

static inline struct tw_inline_state *tw_inline_state(const struct tw_inline_hook *hook)
{
    return (struct tw_inline_state *)TW_INLINE_OBJECT(hook, state);
}

static inline uintptr_t tw_inline_call_site(const struct tw_inline_state *state, uintptr_t sp,
                                            uintptr_t frame_pointer)
{
    if (TW_UNLIKELY(state->base != TW_FROM_SP)) {
        if (state->base == TW_FROM_NOWHERE)
            return TW_UNKNOWN_CALL_SITE;
        sp = frame_pointer;
    }
    return tw_arch_strip_signature(*(const uintptr_t *)(sp + (uintptr_t)state->return_offset));
}

tw_slow_path tw_inline_enter_slowly, tw_inline_exit_slowly;

/* Where each module's entry points lead. */
TW_KEEPS_REGISTERS void tw_inline_enter(TW_INLINE_HOOK_PARAMETERS);
TW_KEEPS_REGISTERS void tw_inline_exit(TW_INLINE_HOOK_PARAMETERS);

#endif
