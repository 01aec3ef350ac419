#include "arch/floats.h"

#include <stdint.h>

/* Writing the control register is slow, and few programs change it. */
void tw_arch_hold_floats(fenv_t *saved)
{
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(status));
    saved->__fpcr = (unsigned)control;
    saved->__fpsr = (unsigned)status;
    if (control)
        __asm__ volatile("msr fpcr, xzr");
}

void tw_arch_restore_floats(fenv_t *saved)
{
    __asm__ volatile("msr fpsr, %0" : : "r"((uint64_t)saved->__fpsr));
    if (saved->__fpcr)
        __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)saved->__fpcr));
}
