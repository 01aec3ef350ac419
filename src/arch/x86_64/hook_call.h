/* How an inline hook reaches C: see arch.h. Its stub jumps straight there, and the compiler saves
 * just the registers that the fast path uses. */
#ifndef TW_ARCH_HOOK_CALL_H
#define TW_ARCH_HOOK_CALL_H

#include "arch/arch.h"
#include "common/inline_hook.h"

#define TW_STUB_JUMP_BYTES TW_X86_STUB_BYTES
#define TW_KEEPS_REGISTERS __attribute__((no_caller_saved_registers))
#define TW_INLINE_HOOK_PARAMETERS void
#define TW_INLINE_HOOK_CALL()                                                                      \
    tw_arch_hook_call(__builtin_frame_address(0), __builtin_dwarf_cfa(),                           \
                      __builtin_return_address(0))

/* The call ends with the distance to its stub, which retiring leaves as it is. */
static inline struct tw_hook_call tw_arch_hook_call(const uintptr_t *frame, const void *sp,
                                                    const char *site)
{
    int32_t distance;
    __builtin_memcpy(&distance, site - sizeof distance, sizeof distance);
    return (struct tw_hook_call){(uintptr_t)sp, (uintptr_t)site, *frame,
                                 (const void *)(site + distance + TW_STUB_JUMP_BYTES)};
}

/* Unseen by the compiler, which would otherwise save every register on the fast path too. */
static inline void tw_arch_call_slow_path(tw_slow_path *function, struct tw_hook_call call)
{
    __asm__ volatile("call tw_arch_keep_registers"
                     :
                     : "a"(function), "D"(call.sp), "S"(call.site), "d"(call.frame_pointer),
                       "c"(call.hook)
                     : "memory");
}

#endif
