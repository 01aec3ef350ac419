/* These are in libm. A program that has not linked it can neither see flags nor turn traps on. */
#include "arch/floats.h"

#pragma weak feholdexcept
#pragma weak fesetenv

void tw_arch_hold_floats(fenv_t *saved)
{
    if (feholdexcept && fesetenv)
        feholdexcept(saved);
}

void tw_arch_restore_floats(fenv_t *saved)
{
    if (feholdexcept && fesetenv)
        fesetenv(saved);
}
