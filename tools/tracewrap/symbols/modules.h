/* The binaries of a run's modules, each opened once however many processes loaded it. */
#ifndef TW_SYMBOLS_MODULES_H
#define TW_SYMBOLS_MODULES_H

#include "symbols/binary.h"
#include "symbols/debug_info.h"

struct tw_open_module {
    struct tw_stored_module stored; /* a copy of the first one that led to it */
    struct tw_binary *binary;       /* NULL if it is no file, or cannot be found */
    struct tw_debug_info *debug_info;
    struct tw_variables *variables; /* made on first use */
    Dwarf_Addr dwarf_bias;
    bool has_dwarf;
};

struct tw_modules;

struct tw_modules *tw_modules_new(const char *run_directory);
void tw_modules_free(struct tw_modules *modules);

/* The result lasts as long as `modules`. */
struct tw_open_module *tw_open_module(struct tw_modules *modules,
                                      const struct tw_stored_module *module);

#endif
