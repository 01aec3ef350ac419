/* What every wrapper is made of.
 *
 * Each family NAME has a table, NAME.def, whose rows start at the left margin with a macro from
 * NAME.h and the function's name. The build makes one archive member of each row, so that any
 * subset of the --wrap flags links, and lists the names for tcc-wrap. */
#ifndef TW_WRAP_WRAPPER_H
#define TW_WRAP_WRAPPER_H

#include <stddef.h>

#include "core/entries.h"

/* Starts the definition of a wrapper. It is weak, so that a program's own wrapper wins. */
#define TW_WRAPPER(result, name, parameters)                                                       \
    result __real_##name parameters;                                                               \
    __attribute__((weak)) TW_EXPORT result __wrap_##name parameters;                               \
    result __wrap_##name parameters

#define TW_WRAPPER_SP ((uintptr_t)__builtin_dwarf_cfa())

/* Declares `site` in a wrapper. */
#define TW_SITE(name, kind, lock_kind)                                                             \
    static struct tw_call call                                                                     \
        __attribute__((section("tw_calls"), aligned(8))) = {#name, kind, lock_kind};               \
    const struct tw_site site = {&call, (uintptr_t)__builtin_return_address(0), TW_WRAPPER_SP}

#endif
