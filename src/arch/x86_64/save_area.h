#ifndef TW_ARCH_SAVE_AREA_H
#define TW_ARCH_SAVE_AREA_H

/* What xsave writes, up to AVX-512, and then a line with a flag that the area is in use. */
#define TW_SAVE_AREA_BYTES (2688 + 64)

#endif
