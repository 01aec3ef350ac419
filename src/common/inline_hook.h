/* What an inline hook leaves in a program. include/inline_hooks.h has the assembly.
 *
 * The hook calls a stub of its own. That jumps to the runtime, and this follows the jump. */
#ifndef TW_COMMON_INLINE_HOOK_H
#define TW_COMMON_INLINE_HOOK_H

#include <stdint.h>

#define __TRACEWRAP_ONLY_MACROS /* NOLINT: the header must keep out of programs' way */
#include "inline_hooks.h"

#define TW_INLINE_HOOK_MARK __TRACEWRAP_MARK

/* How long the jump is. */
enum {
    TW_X86_STUB_BYTES = 6,
    TW_A64_STUB_BYTES = 16
};

/* Each member but the first is the distance from itself to its object. */
struct tw_inline_hook {
    uint32_t mark;
    int32_t state; /* 16 bytes for the runtime, which start as zeros */
    int32_t name;  /* the function's symbol, or in C its name */
    int32_t unit;  /* something that is different for each translation unit */
} __attribute__((packed));

#endif
