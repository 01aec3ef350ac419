/* Which functions, inlined ones too, an address is in, according to DWARF. */
#ifndef TW_SYMBOLS_DEBUG_INFO_H
#define TW_SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdw.h>
#include <stdbool.h>

struct tw_debug_info;

/* Its strings last as long as the Dwarf, and may be NULL. */
struct tw_debug_scope {
    const char *name, *linkage_name;
    const char *directory; /* against which a relative file is meant */
    const char *file;      /* where the function is defined */
    int line;
    const char *at_directory;
    const char *at_file; /* where in it the address is, or the call that the address is inside */
    int at_line;
    Dwarf_Off origin; /* the same for all copies of a function in one compilation */
    bool is_cxx, by_clang;
};

/* Does not take over `dwarf`, which may be NULL. */
struct tw_debug_info *tw_debug_info_open(Dwarf *dwarf);
void tw_debug_info_close(struct tw_debug_info *info);

/* An array, from the outermost function in. NULL if nothing is known. */
struct tw_debug_scope *tw_debug_info_scopes(struct tw_debug_info *info, Dwarf_Addr address);

/* Finds the function whose machine code holds the address, and the unit that has its lines. */
bool tw_debug_info_function(struct tw_debug_info *info, Dwarf_Addr address, Dwarf_Die *unit_die,
                            Dwarf_Die *function_die);

/* An array, for the caller to free: the functions that are defined in the source file which the
 * code at the address was compiled from, with or without code of their own. */
struct tw_debug_scope *tw_debug_info_neighbours(struct tw_debug_info *info, Dwarf_Addr address);

/* Of a function or an inlined call. The scope has no `at_file`. */
struct tw_debug_scope tw_debug_scope_of(Dwarf_Die *die);
const char *tw_debug_producer(Dwarf_Die *die);

/* The file of an inlined call, or NULL. */
const char *tw_debug_call_site(Dwarf_Die *die, int *line);

/* Against which a unit's relative files are meant, or NULL. */
const char *tw_debug_directory(Dwarf_Die *unit);

#endif
