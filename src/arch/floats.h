/* Keeps the runtime's arithmetic out of the program's floating-point state. Signal-safe.
 *
 * Even a conversion can raise FE_INEXACT, which the program may test for or trap. A block that
 * computes with doubles, or calls a library that may, therefore begins with TW_HOLD_FLOATS(). Until
 * the block ends nothing traps and rounding is to nearest; then the program's flags come back.
 * The compiler may move arithmetic past the end, so give a result that is only returned to a
 * volatile variable first. */
#ifndef TW_ARCH_FLOATS_H
#define TW_ARCH_FLOATS_H

#include <fenv.h>

#define TW_HOLD_FLOATS()                                                                           \
    fenv_t held_floats __attribute__((cleanup(tw_arch_restore_floats)));                           \
    tw_arch_hold_floats(&held_floats)

void tw_arch_hold_floats(fenv_t *saved);
void tw_arch_restore_floats(fenv_t *saved);

#endif
