/* What every wrapper is made of.
 *
 * Each family NAME has a table, NAME/NAME.def, whose rows start at the left margin with a macro
 * from NAME/shapes.h and the function's name. The build makes one archive member of each row, so
 * that any subset of the --wrap flags links, and lists the names for tcc-wrap. */
#ifndef TW_WRAP_WRAPPER_H
#define TW_WRAP_WRAPPER_H

#include <stddef.h>

#include "core/entries.h"

/* A wrapper is weak, so that a program's own wins. */
#define TW_DECLARE_WRAPPER(result, name, parameters)                                               \
    result __real_##name parameters;                                                               \
    __attribute__((weak)) TW_EXPORT result __wrap_##name parameters

/* Starts the definition of a wrapper. */
#define TW_WRAPPER(result, name, parameters)                                                       \
    TW_DECLARE_WRAPPER(result, name, parameters);                                                  \
    result __wrap_##name parameters

/* Takes the parentheses off a row's parameters or arguments. */
#define TW_UNPACK(...) __VA_ARGS__

#define TW_WRAPPER_SP ((uintptr_t)__builtin_dwarf_cfa())

/* Beside a call in which the thread may be cancelled. It has the unwinder tell the runtime when it
 * passes this function, before the program's clean-up handlers run. It is no instruction, and
 * unlike pthread_cleanup_push() it leaves nothing behind for a longjmp() to invalidate. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define TW_MAY_BE_CANCELLED() __asm__ volatile(".cfi_personality 0x1b, tw_wrapper_personality")
#else
#define TW_MAY_BE_CANCELLED() (void)0
#endif

/* Describes the wrapped function, inside its wrapper. TW_THIS_SITE is then the present call. */
#define TW_NAMED_CALL(text, kind, lock_kind)                                                       \
    static struct tw_call call                                                                     \
        __attribute__((section("tw_calls"), aligned(8))) = {text, kind, lock_kind}
#define TW_CALL(name, kind, lock_kind) TW_NAMED_CALL(#name, kind, lock_kind)
#define TW_THIS_SITE                                                                               \
    ((struct tw_site){&call, (uintptr_t)__builtin_return_address(0), TW_WRAPPER_SP})

/* Both at once, as the variable `site`. */
#define TW_SITE(name, kind, lock_kind)                                                             \
    TW_CALL(name, kind, lock_kind);                                                                \
    const struct tw_site site = TW_THIS_SITE

#endif
