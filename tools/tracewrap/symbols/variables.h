/* Names a part of a static variable as the source would, from DWARF's types. */
#ifndef TW_SYMBOLS_VARIABLES_H
#define TW_SYMBOLS_VARIABLES_H

#include "symbols/binary.h"

struct tw_variables;

/* Reads where all of the binary's variables are. */
struct tw_variables *tw_variables_open(struct tw_binary *binary);
void tw_variables_close(struct tw_variables *variables);

/* What selects the object of `size` bytes at `offset` in the variable at `address`, such as
 * "[3].lock", for the caller to free. NULL if the variable's type is not known. */
char *tw_variable_part(struct tw_variables *variables, uint64_t address, uint64_t offset,
                       uint64_t size);

#endif
