/* The loops of a function, as its source has them. All that a compiler has made of one loop, such
 * as a vector body, a remainder and a version for arrays that overlap, is one loop here. */
#ifndef TW_SYMBOLS_LOOPS_FUNCTION_LOOPS_H
#define TW_SYMBOLS_LOOPS_FUNCTION_LOOPS_H

#include "symbols/loops/function_code.h"
#include "symbols/loops/statements.h"

struct tw_source_loop {
    struct tw_statement statement;
    int parent;       /* or -1. It may be in a function that this one's was inlined into */
    int depth;        /* among the loops of its own function, from 1 */
    uint64_t address; /* of its first version's header */
    bool has_hook;    /* in any version, run or not */
};

/* How a function was compiled, as far as that is known. */
struct tw_compilation {
    bool by_gcc, by_clang;
    bool is_unoptimised;
    bool is_below_o3; /* GCC then vectorises only the simplest loops, or before GCC 12 none */
};

/* The pointers are arrays. */
struct tw_function_loops {
    struct tw_flow_graph graph;
    struct tw_origins origins;
    struct tw_source_loop *loops;
    int *loop_of; /* by instruction: the innermost, or -1 */
    struct tw_compilation compilation;
};

/* What there is to know about one binary. `debug_info` may be empty. */
struct tw_loop_sources {
    struct tw_code_reader *code;
    struct tw_debug_info *debug_info;
    Dwarf_Addr dwarf_bias;
    struct tw_source_cache *texts;
};

struct tw_function_loops tw_find_function_loops(const struct tw_loop_sources *sources,
                                                struct tw_extent function);
void tw_function_loops_free(struct tw_function_loops *found);

/* compilation.c. `producer` is DWARF's, or NULL. */
struct tw_compilation tw_compilation_of(const struct tw_flow_graph *graph, const char *producer);

#endif
