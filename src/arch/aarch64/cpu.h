#ifndef TW_ARCH_CPU_H
#define TW_ARCH_CPU_H

#include <stdint.h>

#define TW_HAS_LINK_REGISTER 1
#define TW_SAVE_AREA_BYTES 0
#define TW_HAS_FENTRY 0
#define TW_HAS_INLINE_HOOKS 1
#define TW_VDSO_CLOCK "__kernel_clock_gettime"

/* See counter.c. */
extern unsigned tw_arch_counter_shift __attribute__((visibility("hidden")));

/* An ISB would keep the reading from being taken a little early, but would stall every hook until
 * all that went before it was done. x86-64 reads its counter unfenced too. */
static inline uint64_t tw_arch_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count << tw_arch_counter_shift;
}

/* XPACLRI, which does nothing on a processor that does not sign. */
static inline uintptr_t tw_arch_strip_signature(uintptr_t return_address)
{
    __asm__("mov x30, %0; hint 7; mov %0, x30" : "+r"(return_address) : : "x30");
    return return_address;
}

#endif
