/* Doubles use SSE, so the x87 unit's state is left alone. */
#include "arch/floats.h"

void tw_arch_hold_floats(fenv_t *saved)
{
    enum {
        ALL_MASKED = 0x1f80,
        FLAGS = 0x3f
    };
    saved->__mxcsr = __builtin_ia32_stmxcsr();
    if ((saved->__mxcsr & ~FLAGS) != ALL_MASKED)
        __builtin_ia32_ldmxcsr(ALL_MASKED);
}

void tw_arch_restore_floats(fenv_t *saved)
{
    if (__builtin_ia32_stmxcsr() != saved->__mxcsr)
        __builtin_ia32_ldmxcsr(saved->__mxcsr);
}
