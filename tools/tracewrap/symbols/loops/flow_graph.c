#include "symbols/loops/flow_graph.h"

enum {
    MOST_EDGES = 1 << 20,
    DEEPEST_SWITCH = 8
};

static void add_edge(struct tw_flow_graph *graph, int from, int to)
{
    struct tw_edge edge = {from, to, graph->nodes[from].first_out, graph->nodes[to].first_in};
    graph->nodes[from].first_out = graph->nodes[to].first_in = (int)arrlen(graph->edges);
    arrput(graph->edges, edge);
}

static bool add_direct_edges(struct tw_flow_graph *graph)
{
    const struct tw_instruction *all = graph->instructions;
    for (int i = 0; i < arrlen(all); i++) {
        if (all[i].flow <= TW_FLOW_BRANCH && i + 1 < arrlen(all) &&
            all[i + 1].address == all[i].address + all[i].size)
            add_edge(graph, i, i + 1);
        bool jumps = all[i].flow == TW_FLOW_BRANCH || all[i].flow == TW_FLOW_JUMP;
        int target = jumps ? tw_instruction_at(graph, all[i].value) : -1;
        if (target >= 0 && all[target].address != all[i].value)
            return false;
        if (target >= 0)
            add_edge(graph, i, target);
    }
    return true;
}

/* The table of a switch within a switch may be found only by way of the outer one's edges. */
static void add_table_edges(struct tw_flow_graph *graph, struct tw_memory memory)
{
    bool found = true;
    for (int round = 0; found && round < DEEPEST_SWITCH; round++) {
        found = graph->lacks_edges = false;
        for (int i = 0; i < arrlen(graph->instructions); i++) {
            if (graph->instructions[i].flow != TW_FLOW_INDIRECT || graph->nodes[i].first_out >= 0)
                continue;
            int *targets =
                arrlen(graph->edges) < MOST_EDGES ? tw_jump_targets(graph, i, memory) : NULL;
            TW_EACH (target, targets)
                add_edge(graph, i, *target);
            found |= targets != NULL;
            graph->lacks_edges |= !targets;
            arrfree(targets);
        }
    }
}

static void mark_blocks(struct tw_flow_graph *graph)
{
    for (int i = 0; i < arrlen(graph->nodes); i++) {
        const struct tw_edge *in = tw_edge_at(graph, graph->nodes[i].first_in);
        bool continues = in && in->next_in < 0 && in->from == i - 1 &&
                         graph->instructions[i - 1].flow <= TW_FLOW_CALL;
        graph->nodes[i].block = continues ? graph->nodes[i - 1].block : i;
    }
}

bool tw_connect(struct tw_flow_graph *graph, uint64_t entry, struct tw_memory memory)
{
    graph->entry = tw_instruction_at(graph, entry);
    if (graph->entry < 0 || graph->instructions[graph->entry].address != entry)
        return false;
    for (int i = 0; i < arrlen(graph->instructions); i++)
        arrput(graph->nodes, ((struct tw_flow_node){-1, -1, i, -1}));
    if (!add_direct_edges(graph))
        return false;
    add_table_edges(graph, memory);
    mark_blocks(graph);
    return true;
}

void tw_flow_graph_free(struct tw_flow_graph *graph)
{
    TW_EACH (loop, graph->loops)
        arrfree(loop->body);
    arrfree(graph->loops);
    arrfree(graph->instructions);
    arrfree(graph->nodes);
    arrfree(graph->edges);
}
