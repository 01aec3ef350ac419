/* A loop is a set of instructions that can all reach each other. Without the edges back to its
 * header, it falls into its inner loops. Unlike a search by dominators, this also finds a loop that
 * is entered in the middle, as optimised ones often are. */
#include "symbols/loops/flow_graph.h"

enum {
    DEEPEST_LOOP = 32
};

/* A node's state in Tarjan's search for strongly connected components. */
struct visit {
    int order, lowest; /* order 0: not visited */
    int edge;          /* the next to follow */
    bool is_pending;   /* in no component yet */
};

struct loop_search {
    struct tw_flow_graph *graph;
    struct visit *visits;
    int *path, *pending; /* arrays that serve as stacks */
    int visited;
    int parent; /* the loop that is searched, or -1 */
};

static void enter(struct loop_search *search, int node)
{
    search->visited++;
    search->visits[node] = (struct visit){search->visited, search->visited,
                                          search->graph->nodes[node].first_out, true};
    arrput(search->path, node);
    arrput(search->pending, node);
}

static bool may_follow(const struct loop_search *search, int to)
{
    const struct tw_flow_graph *graph = search->graph;
    return graph->nodes[to].loop == search->parent &&
           (search->parent < 0 || to != graph->loops[search->parent].header);
}

/* The component that was first reached at `header` is complete. */
static void close_component(struct loop_search *search, int header)
{
    struct tw_flow_graph *graph = search->graph;
    struct tw_machine_loop loop = {.parent = search->parent, .header = header};
    if (arrlast(search->pending) == header) {
        search->visits[arrpop(search->pending)].is_pending = false;
        return;
    }
    do {
        arrput(loop.body, arrpop(search->pending));
        search->visits[arrlast(loop.body)].is_pending = false;
        graph->nodes[arrlast(loop.body)].loop = (int)arrlen(graph->loops);
    } while (arrlast(loop.body) != header);
    TW_SORT(loop.body, tw_compare_ints);
    if (loop.parent >= 0)
        graph->loops[loop.parent].has_inner_loops = true;
    arrput(graph->loops, loop);
}

static void search_from(struct loop_search *search, int start)
{
    for (enter(search, start); arrlen(search->path) > 0;) {
        int node = arrlast(search->path);
        struct visit *visit = &search->visits[node];
        if (visit->edge < 0) {
            (void)arrpop(search->path);
            if (visit->lowest == visit->order)
                close_component(search, node);
            else if (visit->lowest < search->visits[arrlast(search->path)].lowest)
                search->visits[arrlast(search->path)].lowest = visit->lowest;
            continue;
        }
        const struct tw_edge *edge = &search->graph->edges[visit->edge];
        const struct visit *next = &search->visits[edge->to];
        visit->edge = edge->next_out;
        if (!may_follow(search, edge->to))
            continue;
        if (!next->order)
            enter(search, edge->to);
        else if (next->is_pending && next->order < visit->lowest)
            visit->lowest = next->order;
    }
}

/* Code that no known edge reaches is padding, handles exceptions, or is the target of a jump whose
 * table is unknown. In the last case a loop that it joins would lack a part, and so is dropped. */
static bool may_lack_a_part(const struct loop_search *search, int loop)
{
    const struct tw_flow_graph *graph = search->graph;
    bool is_joined = false, leads_to_unknown = false;
    TW_EACH (node, graph->lacks_edges ? graph->loops[loop].body : NULL) {
        TW_EACH_EDGE (edge, graph, *node, in)
            is_joined |= !search->visits[edge->from].order &&
                         graph->instructions[edge->from].flow != TW_FLOW_NEXT;
        TW_EACH_EDGE (edge, graph, *node, out) {
            int last = edge->to;
            while (last + 1 < arrlen(graph->nodes) &&
                   graph->nodes[last + 1].block == graph->nodes[edge->to].block)
                last++;
            leads_to_unknown |= graph->nodes[edge->to].loop != loop &&
                                graph->instructions[last].flow == TW_FLOW_INDIRECT &&
                                graph->nodes[last].first_out < 0;
        }
    }
    return is_joined && leads_to_unknown;
}

static bool is_irregular(const struct loop_search *search, int loop)
{
    const struct tw_flow_graph *graph = search->graph;
    TW_EACH (node, graph->loops[loop].body)
        TW_EACH_EDGE (edge, graph, *node, in) {
            bool is_inside = graph->nodes[edge->from].loop == loop;
            if (*node == graph->loops[loop].header
                    ? is_inside && graph->instructions[edge->from].flow == TW_FLOW_INDIRECT
                    : !is_inside && search->visits[edge->from].order)
                return true;
        }
    return false;
}

static int depth_of(const struct tw_flow_graph *graph, int loop)
{
    int depth = 0;
    for (; loop >= 0; loop = graph->loops[loop].parent)
        depth++;
    return depth;
}

void tw_find_machine_loops(struct tw_flow_graph *graph)
{
    struct loop_search search = {graph, tw_zeroed(arrlenu(graph->nodes), sizeof *search.visits),
                                 .parent = -1};
    search_from(&search, graph->entry);
    for (int loop = 0; loop < arrlen(graph->loops); loop++) {
        int *body = graph->loops[loop].body;
        graph->loops[loop].is_irregular = is_irregular(&search, loop);
        if (graph->loops[loop].parent < 0 && may_lack_a_part(&search, loop)) {
            TW_EACH (node, body)
                graph->nodes[*node].loop = -1;
            arrfree(graph->loops[loop].body);
        } else if (depth_of(graph, loop) < DEEPEST_LOOP) {
            TW_EACH (node, body)
                search.visits[*node].order = 0;
            search.parent = loop;
            search_from(&search, graph->loops[loop].header);
        }
    }
    arrfree(search.path);
    arrfree(search.pending);
    free(search.visits);
}
