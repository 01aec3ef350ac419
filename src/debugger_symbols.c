/* Defines the variables of debugger.def, which tell a debugger how the runtime is laid out. */
#include "output/file.h"
#include "wrap/locks/counts.h"

/* All are in one section, which a link keeps or drops as a whole. */
#define TW_CONSTANT(name, value)                                                                   \
    __attribute__((weak, section(".data.trace_debug"))) TW_EXPORT uint64_t trace_debug_##name =    \
        (uintptr_t)(value);
#define TW_STRUCT(tag) TW_CONSTANT(sizeof_##tag, sizeof(struct tw_##tag))
#define TW_PLACE(tag, member)                                                                      \
    TW_CONSTANT(offsetof_##tag##_##member, offsetof(struct tw_##tag, member))
#define TW_MEMBER(tag, member)                                                                     \
    TW_PLACE(tag, member)                                                                          \
    TW_CONSTANT(sizeof_##tag##_##member, sizeof(((struct tw_##tag *)0)->member))
#include "debugger.def"
