/* Where in the source each instruction of a function comes from. */
#ifndef TW_SYMBOLS_LOOPS_ORIGINS_H
#define TW_SYMBOLS_LOOPS_ORIGINS_H

#include "symbols/debug_info.h"
#include "symbols/loops/flow_graph.h"

struct tw_position {
    const char *file; /* NULL if it is not known */
    int line;
};

/* The function itself, which is the first, or a call that was inlined into it. */
struct tw_instance {
    int parent; /* an earlier one, or -1 */
    Dwarf_Die die;
    struct tw_position call; /* in the parent */
};

struct tw_code_origin {
    int instance;
    struct tw_position position;
    bool starts_row; /* of the line table. One that does not may have no line of its own */
};

/* The pointers are arrays, which are NULL for code without debug information. */
struct tw_origins {
    struct tw_instance *instances;
    struct tw_code_origin *of; /* by instruction */
    Dwarf_Die unit;
};

struct tw_origins tw_find_origins(struct tw_debug_info *info, Dwarf_Addr bias,
                                  const struct tw_flow_graph *graph);
void tw_origins_free(struct tw_origins *origins);

/* An instruction's place in the source of an instance: its own, or that of the call which it was
 * inlined by. It has none if it is not within that instance. */
struct tw_position tw_position_in(const struct tw_origins *origins, int instruction, int instance);

#endif
