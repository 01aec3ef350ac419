/* The time-stamp counter, which only the kernel can tell to be steady. */
#include "arch/arch.h"

const char *const tw_arch_counter_name = "tsc";
const bool tw_arch_counter_is_required = false;

void tw_arch_counter_init(void)
{
}
