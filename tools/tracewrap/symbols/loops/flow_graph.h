/* Which instruction of a function can follow which, and the loops that this makes. Instructions are
 * referred to by index, and -1 is none. */
#ifndef TW_SYMBOLS_LOOPS_FLOW_GRAPH_H
#define TW_SYMBOLS_LOOPS_FLOW_GRAPH_H

#include "base/containers.h"
#include "symbols/loops/instructions.h"

/* Where jump tables are read from. `read` gives NULL for bytes that are not there. */
struct tw_memory {
    const uint8_t *(*read)(const void *context, uint64_t address, size_t size);
    const void *context;
};

struct tw_edge {
    int from, to;
    int next_out, next_in; /* edges with the same `from`, and with the same `to` */
};

struct tw_flow_node {
    int first_out, first_in; /* edges */
    int block;               /* the first instruction of its basic block */
    int loop;                /* the innermost that it is in */
};

/* A loop comes after its parent. */
struct tw_machine_loop {
    int parent, header;
    int *body;         /* a sorted array of its instructions, with those of inner loops */
    bool is_irregular; /* it has several entries, or is repeated by an indirect jump */
    bool has_inner_loops;
};

/* The pointers are arrays. */
struct tw_flow_graph {
    struct tw_instruction *instructions; /* sorted by address */
    struct tw_flow_node *nodes;          /* one for each of those */
    struct tw_edge *edges;
    struct tw_machine_loop *loops;
    int entry;
    bool lacks_edges; /* of an indirect jump whose table was not found */
};

#define TW_EACH_EDGE(edge, graph, node, way)                                                       \
    for (const struct tw_edge *edge = tw_edge_at(graph, (graph)->nodes[node].first_##way); edge;   \
         edge = tw_edge_at(graph, (edge)->next_##way))

static inline const struct tw_edge *tw_edge_at(const struct tw_flow_graph *graph, int index)
{
    return index < 0 ? NULL : &graph->edges[index];
}

/* The instruction that holds the address. */
static inline int tw_instruction_at(const struct tw_flow_graph *graph, uint64_t address)
{
    int last = (int)TW_COUNT_UP_TO(graph->instructions, address, address) - 1;
    return last >= 0 && address - graph->instructions[last].address < graph->instructions[last].size
               ? last
               : -1;
}

/* Given the instructions, adds nodes and edges. Fails if the entry or the target of a jump is in
 * the middle of an instruction, which shows that data was taken for code. */
bool tw_connect(struct tw_flow_graph *graph, uint64_t entry, struct tw_memory memory);

void tw_flow_graph_free(struct tw_flow_graph *graph);

/* jump_tables.c: an array of the targets of an indirect jump, or NULL if they are not known. */
int *tw_jump_targets(const struct tw_flow_graph *graph, int jump, struct tw_memory memory);

/* machine_loops.c: adds the loops of a connected graph. */
void tw_find_machine_loops(struct tw_flow_graph *graph);

static inline bool tw_is_in_loop(const struct tw_flow_graph *graph, int instruction, int loop)
{
    int inner = graph->nodes[instruction].loop;
    while (inner > loop)
        inner = graph->loops[inner].parent;
    return inner == loop;
}

#endif
