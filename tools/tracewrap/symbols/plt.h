/* The address of a function with several versions (target_clones) is that of an entry in the
 * procedure linkage table, which has no symbol. That is the address which its hooks are given. */
#ifndef TW_SYMBOLS_PLT_H
#define TW_SYMBOLS_PLT_H

#include "symbols/binary.h"

/* The start of one of the versions, if such an entry starts at the address. Else the address. */
uint64_t tw_past_plt_entry(const struct tw_binary *binary, uint64_t address);

/* The symbol of another module's that the call which returns to that address names, or NULL. */
const char *tw_imported_callee(const struct tw_binary *binary, uint64_t return_address);

/* Where that symbol is, if this module defines it too; else 0. */
uint64_t tw_own_callee(const struct tw_binary *binary, uint64_t return_address);

#endif
