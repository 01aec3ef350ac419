#include "symbols/loops/function_loops.h"

static bool is_inside(const struct tw_source_loop *loops, int inner, int outer)
{
    while (inner >= 0 && inner != outer)
        inner = loops[inner].parent;
    return inner == outer;
}

/* Returns the index of the loop that it is a version of. */
static int add_version(struct tw_function_loops *found, struct tw_statement statement,
                       uint64_t address)
{
    TW_EACH (loop, found->loops)
        if (tw_is_same_statement(&loop->statement, &statement)) {
            if (statement.end_line > loop->statement.end_line)
                loop->statement.end_line = statement.end_line;
            return (int)(loop - found->loops);
        }
    arrput(found->loops, ((struct tw_source_loop){statement, .parent = -1, .address = address}));
    return (int)arrlen(found->loops) - 1;
}

/* The first pass of an outer loop may be peeled off, so the deepest version tells the nesting. A
 * compiler may also have exchanged the two. */
static void nest(struct tw_source_loop *loops, int inner, int outer)
{
    if (tw_is_in_same_text(&loops[inner].statement, &loops[outer].statement) &&
        loops[inner].statement.line < loops[outer].statement.line) {
        int former = inner;
        inner = outer;
        outer = former;
        if (loops[outer].parent < 0 && !is_inside(loops, loops[inner].parent, outer))
            loops[outer].parent = loops[inner].parent;
    }
    if (!is_inside(loops, outer, inner) && is_inside(loops, outer, loops[inner].parent))
        loops[inner].parent = outer;
}

/* An instruction of a later loop that strayed into this one must not stretch it. */
static void settle_extent(struct tw_source_loop *loops, int index)
{
    struct tw_statement *own = &loops[index].statement;
    TW_EACH (other, loops)
        if (tw_is_in_same_text(own, &other->statement) && other->statement.line > own->line &&
            other->statement.line <= own->end_line &&
            !is_inside(loops, (int)(other - loops), index))
            own->end_line = other->statement.line - 1;
    for (int outer = index; outer >= 0; outer = loops[outer].parent)
        loops[index].depth += loops[outer].statement.instance == own->instance;
}

/* A remainder is often unrolled into straight code, which only its lines show to be the loop's. */
static int deepen_by_line(const struct tw_function_loops *found, int instruction, int innermost)
{
    TW_EACH (loop, found->loops) {
        const struct tw_statement *statement = &loop->statement;
        struct tw_position position =
            tw_position_in(&found->origins, instruction, statement->instance);
        if (position.line >= statement->line && position.line <= statement->end_line &&
            tw_is_same_file(position.file, statement->file) &&
            is_inside(found->loops, (int)(loop - found->loops), innermost))
            innermost = (int)(loop - found->loops);
    }
    return innermost;
}

/* Not every cycle is a loop of the source. Where each case of an interpreter jumps to any other,
 * what is left without one case is still a cycle, and so on. */
static bool is_in_source(const struct tw_machine_loop *loop, const struct tw_statement *statement)
{
    if (!loop->body || statement->is_in_text)
        return loop->body;
    if (loop->parent >= 0 && loop->is_irregular)
        return false;
    return !statement->file || statement->is_certain || !loop->has_inner_loops;
}

static void join_versions(struct tw_function_loops *found, const struct tw_statement *statements)
{
    const struct tw_flow_graph *graph = &found->graph;
    int *source_of = NULL; /* by machine loop */
    TW_EACH (loop, graph->loops) {
        const struct tw_statement *statement = &statements[loop - graph->loops];
        int outer = source_of && loop->parent >= 0 ? source_of[loop->parent] : -1;
        int own = is_in_source(loop, statement)
                      ? add_version(found, *statement, graph->instructions[loop->header].address)
                      : outer;
        arrput(source_of, own);
        if (outer >= 0 && found->loops)
            nest(found->loops, own, outer);
    }
    for (int i = 0; i < arrlen(found->loops); i++)
        settle_extent(found->loops, i);
    for (int i = 0; found->loops && source_of && i < arrlen(graph->nodes); i++) {
        int loop = graph->nodes[i].loop < 0 ? -1 : source_of[graph->nodes[i].loop];
        unsigned hooks = TW_IS_HOOK | (found->compilation.by_clang ? 0 : TW_CALLS_HOOKED);
        if (loop >= 0 && graph->instructions[i].traits & hooks)
            found->loops[loop].has_hook = true;
        arrput(found->loop_of, found->origins.of ? deepen_by_line(found, i, loop) : loop);
    }
    arrfree(source_of);
}

struct tw_function_loops tw_find_function_loops(const struct tw_loop_sources *sources,
                                                struct tw_extent function)
{
    enum {
        MOST_LOOPS = 1024 /* each is compared with each instruction */
    };
    struct tw_function_loops found = {.graph = tw_read_function(sources->code, function)};
    if (!found.graph.instructions)
        return found;
    Dwarf_Die unit, die;
    bool is_described = tw_debug_info_function(sources->debug_info,
                                               function.start - sources->dwarf_bias, &unit, &die);
    found.compilation =
        tw_compilation_of(&found.graph, is_described ? tw_debug_producer(&die) : NULL);
    if (!found.graph.loops || arrlen(found.graph.loops) > MOST_LOOPS)
        return found;
    found.origins = tw_find_origins(sources->debug_info, sources->dwarf_bias, &found.graph);
    struct tw_statement *statements =
        tw_find_statements(&found.graph, &found.origins, sources->texts);
    join_versions(&found, statements);
    arrfree(statements);
    return found;
}

void tw_function_loops_free(struct tw_function_loops *found)
{
    tw_flow_graph_free(&found->graph);
    tw_origins_free(&found->origins);
    arrfree(found->loops);
    arrfree(found->loop_of);
}
