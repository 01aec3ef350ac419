/* How an inline hook reaches C: see arch.h. trampolines.S saves the general registers first. */
#ifndef TW_ARCH_HOOK_CALL_H
#define TW_ARCH_HOOK_CALL_H

#include "arch/arch.h"
#include "common/inline_hook.h"

#define TW_STUB_JUMP_BYTES TW_A64_STUB_BYTES
#define TW_KEEPS_REGISTERS
#define TW_INLINE_HOOK_PARAMETERS                                                                  \
    uintptr_t sp, uintptr_t site, uintptr_t frame_pointer, const struct tw_inline_hook *hook
#define TW_INLINE_HOOK_CALL() ((struct tw_hook_call){sp, site, frame_pointer, hook})

void tw_arch_keep_vectors(TW_INLINE_HOOK_PARAMETERS, tw_slow_path *function);

static inline void tw_arch_call_slow_path(tw_slow_path *function, struct tw_hook_call call)
{
    tw_arch_keep_vectors(call.sp, call.site, call.frame_pointer, call.hook, function);
}

#endif
