#include <sys/auxv.h>

#include "arch/arch.h"

/* Many processors' SVE is no wider than Neon. */
const char *tw_arch_wide_vectors(void)
{
    enum {
        HAS_SVE = 1 << 22,
        NEON_BYTES = 16
    };
    if (!(getauxval(AT_HWCAP) & HAS_SVE))
        return "";
    register uint64_t bytes __asm__("x0");
    __asm__ volatile(".inst 0x04bf5020" : "=r"(bytes)); /* rdvl x0, #1 */
    return bytes > NEON_BYTES ? "SVE" : "";
}
