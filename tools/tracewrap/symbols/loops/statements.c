/* The branch that repeats a loop mostly has the line of its `for`, `while` or `do`. But a compiler
 * makes a new branch for a vector loop, and may give it no line. The statement is then looked for
 * in the source's text, in another version of the loop, and in the checks that lead to it. */
#include "symbols/loops/statements.h"

#include <limits.h>

#include "symbols/loops/syntax.h"

enum {
    FARTHEST_LINE = 64,    /* from a statement to the first line of its body that has code */
    FARTHEST_CONTROL = 24, /* from the line of a branch to that first line */
    FARTHEST_GUARD = 64,   /* instructions from a check to the loop that it guards */
};

struct statement_search {
    const struct tw_flow_graph *graph;
    const struct tw_origins *origins;
    struct tw_source_cache *sources;
    struct tw_statement *found;
};

/* ---- By the loop's own instructions ---- */

/* A branch that leaves or repeats the loop, and does not owe its line to the body's work. */
static bool is_own_control(const struct statement_search *search, int loop, int node)
{
    const struct tw_flow_graph *graph = search->graph;
    bool controls = false;
    if (graph->nodes[node].loop != loop || graph->instructions[node].flow != TW_FLOW_BRANCH ||
        !search->origins->of[node].position.file)
        return false;
    TW_EACH_EDGE (edge, graph, node, out)
        controls |= edge->to == graph->loops[loop].header || !tw_is_in_loop(graph, edge->to, loop);
    for (; controls && node >= 0 && graph->nodes[node].loop == loop; node--) {
        if (graph->instructions[node].traits & TW_IS_PACKED)
            return false;
        if (search->origins->of[node].starts_row)
            break;
    }
    return controls;
}

static double share_within(const struct statement_search *search, int loop, int instance)
{
    int placed = 0, within = 0;
    TW_EACH (node, search->graph->loops[loop].body) {
        placed += search->origins->of[*node].position.file != NULL;
        within += tw_position_in(search->origins, *node, instance).file != NULL;
    }
    return placed ? (double)within / placed : 1;
}

/* The innermost instance that has all the loop's control, and nearly all else. */
static int instance_of(const struct statement_search *search, int loop)
{
    const struct tw_origins *origins = search->origins;
    int instance = -1;
    TW_EACH (node, search->graph->loops[loop].body) {
        if (!is_own_control(search, loop, *node))
            continue;
        instance = instance < 0 ? origins->of[*node].instance : instance;
        while (instance > 0 && !tw_position_in(origins, *node, instance).file)
            instance = origins->instances[instance].parent;
    }
    double needed = instance < 0 ? 1 : 0.75;
    instance = instance < 0 ? origins->of[search->graph->loops[loop].header].instance : instance;
    while (instance > 0 && share_within(search, loop, instance) < needed)
        instance = origins->instances[instance].parent;
    return instance;
}

/* A body may be partly in an included file. This is the one that most of it is in, by vote. */
static const char *file_of(const struct statement_search *search, int loop, int instance)
{
    const char *file = NULL;
    int lead = 0;
    TW_EACH (node, search->graph->loops[loop].body) {
        const char *its = tw_position_in(search->origins, *node, instance).file;
        file = its && !lead ? its : file;
        lead += !its ? 0 : tw_is_same_file(its, file) ? 1 : -1;
    }
    return file;
}

/* 0 if it is not in the statement's file. */
static int line_in(const struct statement_search *search, int node,
                   const struct tw_statement *statement)
{
    struct tw_position position = tw_position_in(search->origins, node, statement->instance);
    return tw_is_same_file(position.file, statement->file) ? position.line : 0;
}

/* The line that the statement must come after: that of the loop around it, or of its function. */
static int line_above(const struct statement_search *search, int loop,
                      const struct tw_statement *statement)
{
    int parent = search->graph->loops[loop].parent;
    const struct tw_statement *outer = parent < 0 ? NULL : &search->found[parent];
    if (outer && tw_is_in_same_text(outer, statement))
        return outer->line;
    Dwarf_Die die = search->origins->instances[statement->instance].die;
    struct tw_debug_scope scope = tw_debug_scope_of(&die);
    return tw_is_same_file(scope.file, statement->file) ? scope.line - 1 : 0;
}

/* A sorted array of the lines of its instructions. */
static int *lines_of(const struct statement_search *search, int loop,
                     const struct tw_statement *statement)
{
    int *lines = NULL;
    TW_EACH (node, search->graph->loops[loop].body)
        if (line_in(search, *node, statement))
            arrput(lines, line_in(search, *node, statement));
    TW_SORT(lines, tw_compare_ints);
    return lines;
}

/* A few instructions from earlier lines find their way into any loop, and are passed over. */
static struct tw_statement by_instructions(const struct statement_search *search, int loop,
                                           int instance)
{
    struct tw_statement statement = {.instance = instance, .file = file_of(search, loop, instance)};
    int *lines = lines_of(search, loop, &statement), above = line_above(search, loop, &statement);
    if (!lines)
        return statement;
    ptrdiff_t early = arrlen(lines) / 16;
    while (early + 1 < arrlen(lines) && lines[early] <= above)
        early++;
    int control = INT_MAX;
    statement.line = lines[early];
    TW_EACH (node, search->graph->loops[loop].body) {
        int line = line_in(search, *node, &statement), own = search->graph->nodes[*node].loop;
        if (!line || line < lines[early] - FARTHEST_CONTROL || !is_own_control(search, own, *node))
            continue;
        control = own == loop && line < control ? line : control;
        statement.line = line > above && line < statement.line ? line : statement.line;
    }
    statement.is_certain = control <= lines[arrlen(lines) / 3];
    statement.line = statement.is_certain ? control : statement.line;
    statement.end_line = arrlast(lines);
    arrfree(lines);
    return statement;
}

/* ---- By the source's text ---- */

static const struct tw_source_text *text_of(const struct statement_search *search,
                                            const struct tw_statement *statement)
{
    Dwarf_Die unit = search->origins->unit;
    return tw_cached_source(search->sources, tw_debug_directory(&unit), statement->file);
}

/* Whether nearly all of a machine loop has lines that are no later than that. */
static bool ends_by(const struct statement_search *search, int loop,
                    const struct tw_statement *statement, int last)
{
    int placed = 0, after = 0;
    TW_EACH (node, search->graph->loops[loop].body) {
        placed += line_in(search, *node, statement) > 0;
        after += line_in(search, *node, statement) > last;
    }
    return after <= placed / 8;
}

/* Looks upwards from `line` for a loop in the text that holds the machine loop. */
static bool by_text_from(const struct statement_search *search, int loop,
                         struct tw_statement *statement, int line)
{
    const struct tw_source_text *text = text_of(search, statement);
    int parent = search->graph->loops[loop].parent, first = line;
    /* A parent that had no line to go by may have taken this loop's. */
    int above =
        line_above(search, loop, statement) - (parent >= 0 && search->found[parent].is_borrowed);
    int farthest = FARTHEST_LINE + (statement->end_line - statement->line) / 4;
    for (; (line > above || line == statement->line) && first - line < farthest; line--) {
        int last = tw_end_of_loop(text, line);
        if (last && last >= statement->line && ends_by(search, loop, statement, last)) {
            statement->is_borrowed = !statement->is_certain || line != statement->line;
            statement->line = line;
            statement->end_line = statement->end_line < last ? statement->end_line : last;
            statement->is_certain = statement->is_in_text = true;
            return true;
        }
    }
    return false;
}

/* The code of an OpenMP loop has the line of its directive. */
static bool by_text(const struct statement_search *search, int loop, struct tw_statement *statement)
{
    int line = statement->line;
    while (line < statement->end_line && tw_is_directive(text_of(search, statement), line))
        line++;
    return by_text_from(search, loop, statement, line);
}

/* An outer loop whose statement has no code at all is at first taken for the inner one. */
static void separate_from_inner(const struct statement_search *search, int inner)
{
    const struct tw_machine_loop *loops = search->graph->loops;
    struct tw_statement own = search->found[inner], outer = own;
    int top = inner;
    while (loops[top].parent >= 0 && tw_is_same_statement(&search->found[loops[top].parent], &own))
        top = loops[top].parent;
    if (top == inner || !tw_end_of_loop(text_of(search, &own), own.line) ||
        !by_text_from(search, top, &outer, own.line - 1))
        return;
    for (int loop = loops[inner].parent; loop != loops[top].parent; loop = loops[loop].parent)
        search->found[loop].line = outer.line;
}

static bool by_text_further_out(const struct statement_search *search, int loop,
                                struct tw_statement *statement)
{
    for (int instance = statement->instance; instance > 0;) {
        instance = search->origins->instances[instance].parent;
        struct tw_statement outer = by_instructions(search, loop, instance);
        if (outer.file && by_text(search, loop, &outer)) {
            *statement = outer;
            return true;
        }
    }
    return false;
}

/* ---- Without the text ---- */

static bool by_other_version(const struct statement_search *search, int loop,
                             struct tw_statement *statement)
{
    const struct tw_machine_loop *loops = search->graph->loops;
    for (int other = 0; other < arrlen(loops); other++) {
        const struct tw_statement *version = &search->found[other];
        bool is_innermost = !loops[other].has_inner_loops;
        bool may_be_it =
            statement->is_certain
                ? version->is_in_text && is_innermost && tw_is_in_same_text(version, statement)
                : version->is_certain &&
                      (is_innermost || loops[other].parent == loops[loop].parent);
        if (!may_be_it)
            continue;
        int inside = 0;
        TW_EACH (node, loops[loop].body) {
            int line = line_in(search, *node, version);
            inside += line >= version->line && line <= version->end_line;
        }
        if (inside > arrlen(loops[loop].body) * 3 / 4) {
            *statement = *version;
            return true;
        }
    }
    return false;
}

/* The code just before a loop sets it up and checks its count, on the statement's line. */
static void by_guard(const struct statement_search *search, int loop,
                     struct tw_statement *statement)
{
    const struct tw_flow_graph *graph = search->graph;
    int node = graph->loops[loop].header, best = 0, above = line_above(search, loop, statement);
    for (int steps = 0; steps < FARTHEST_GUARD; steps++) {
        int before = -1;
        TW_EACH_EDGE (edge, graph, node, in)
            if (graph->nodes[edge->from].loop == graph->loops[loop].parent &&
                graph->nodes[edge->from].first_in >= 0)
                before = edge->from;
        if (before < 0)
            break;
        node = before;
        int line = line_in(search, node, statement);
        if (graph->instructions[node].flow == TW_FLOW_BRANCH && line < statement->line &&
            line > best)
            best = line;
    }
    if (best > above && statement->line - best <= FARTHEST_LINE)
        statement->line = best;
}

/* ---- All together ---- */

/* A loop of std::accumulate or the like is shown where the program calls that. */
static struct tw_statement first_guess(const struct statement_search *search, int loop)
{
    struct tw_statement statement = by_instructions(search, loop, instance_of(search, loop));
    if (!statement.file)
        return statement;
    struct tw_statement caller = statement;
    while (tw_is_system_header(caller.file) && caller.instance > 0)
        caller = by_instructions(search, loop, search->origins->instances[caller.instance].parent);
    if (caller.instance != statement.instance && caller.file && !tw_is_system_header(caller.file)) {
        caller.is_certain = true;
        return caller;
    }
    if (!by_text(search, loop, &statement) && !statement.is_certain)
        by_text_further_out(search, loop, &statement);
    return statement;
}

struct tw_statement *tw_find_statements(const struct tw_flow_graph *graph,
                                        const struct tw_origins *origins,
                                        struct tw_source_cache *sources)
{
    struct statement_search search = {graph, origins, sources, NULL};
    for (int loop = 0; loop < arrlen(graph->loops); loop++) {
        struct tw_statement statement = origins->of && graph->loops[loop].body
                                            ? first_guess(&search, loop)
                                            : (struct tw_statement){0};
        arrput(search.found, statement);
    }
    TW_EACH (statement, search.found) {
        int loop = (int)(statement - search.found);
        if (statement->file && !statement->is_in_text &&
            !by_other_version(&search, loop, statement) && !statement->is_certain)
            by_guard(&search, loop, statement);
    }
    for (int loop = (int)arrlen(search.found) - 1; loop >= 0; loop--)
        separate_from_inner(&search, loop);
    return search.found;
}
