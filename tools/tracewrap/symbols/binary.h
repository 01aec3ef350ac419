/* A module's ELF file, opened only if it is the very build that ran. Addresses are the file's own.
 */
#ifndef TW_SYMBOLS_BINARY_H
#define TW_SYMBOLS_BINARY_H

#include <elfutils/libdwfl.h>

#include "read/reader.h"

struct tw_binary;

struct tw_symbol {
    uint64_t address, size;
    const char *name;
    int source;         /* tells apart static symbols of different source files; 0 for the others */
    int rank;           /* among aliases, the lowest is shown */
    bool may_be_folded; /* a function of the program's own, and not by its looks a mere alias */
};

/* Prefers the run's own copy. Returns NULL if neither that nor the original is the right build. */
struct tw_binary *tw_binary_open(const struct tw_stored_module *module, const char *run_directory);
void tw_binary_close(struct tw_binary *binary);

/* The function or variable that holds the address, or NULL. */
const struct tw_symbol *tw_binary_symbol(const struct tw_binary *binary, uint64_t address);

/* Of the symbols that are `name` or a copy of it, the one nearest to the address, or NULL. */
const struct tw_symbol *tw_binary_symbol_named(const struct tw_binary *binary, const char *name,
                                               uint64_t address);

/* All the symbols at the address of `symbol`, of which the last is the one to show. */
const struct tw_symbol *tw_binary_aliases(const struct tw_binary *binary,
                                          const struct tw_symbol *symbol, size_t *count);

/* A function may have a version for each kind of processor, among which a resolver chooses as the
 * program starts. If the slot at the address is filled in that way, returns one of the versions. */
const struct tw_symbol *tw_binary_version_in_slot(const struct tw_binary *binary, uint64_t slot);

/* The symbol whose address the loader puts in that slot, or NULL. */
const char *tw_binary_import(const struct tw_binary *binary, uint64_t slot);

/* That symbol's address, if this binary defines it too; else 0. */
uint64_t tw_binary_own_import(const struct tw_binary *binary, uint64_t slot);

/* The name of the section that holds it, or "". */
const char *tw_binary_section(const struct tw_binary *binary, uint64_t address);

/* That many bytes of code at the address, or NULL, as also if the file is not for that EM_ machine.
 */
const uint8_t *tw_binary_code(const struct tw_binary *binary, int machine, uint64_t address,
                              size_t size);

/* The same of anything that is loaded from the file, on any machine. */
const uint8_t *tw_binary_bytes(const struct tw_binary *binary, uint64_t address, size_t size);

int tw_binary_machine(const struct tw_binary *binary);

/* Whether it is one of the system's libraries, which a user does not build. */
bool tw_binary_is_of_system(const struct tw_binary *binary);

struct tw_extent {
    uint64_t start, size;
};

/* The function or cold part that holds the address, by symbols or unwind tables; or zeros. */
struct tw_extent tw_binary_extent(const struct tw_binary *binary, uint64_t address);

/* The start of the function that holds it, from unwind tables; else the address itself. */
uint64_t tw_binary_function_start(const struct tw_binary *binary, uint64_t address);

/* The debug information, or NULL. The system's libraries are left to their symbols. */
Dwarf *tw_binary_dwarf(struct tw_binary *binary, Dwarf_Addr *bias);

#endif
