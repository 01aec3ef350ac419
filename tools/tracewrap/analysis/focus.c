#include "analysis/focus.h"

#include "profile/lookup.h"
#include "profile/own_code.h"

static void add_neighbour(struct tw_neighbour **list, int function, const struct tw_times *times,
                          bool outermost)
{
    ptrdiff_t i = 0;
    while (i < arrlen(*list) && (*list)[i].function != function)
        i++;
    if (i == arrlen(*list))
        arrput(*list, (struct tw_neighbour){.function = function});
    (*list)[i].calls += times->calls;
    (*list)[i].total_s += outermost ? times->estimated_inclusive_s : 0;
}

/* Whether the same call, from one function to another, is open further out. */
static bool is_repeated(const struct tw_node *nodes, const struct tw_node *call)
{
    for (int above = call->parent; above != TW_ROOT; above = nodes[above].parent)
        if (nodes[above].function == call->function &&
            nodes[nodes[above].parent].function == nodes[call->parent].function)
            return true;
    return false;
}

static int by_time(const void *a, const void *b)
{
    const struct tw_neighbour *left = a, *right = b;
    int order = TW_ORDER(right->total_s, left->total_s);
    return order ? order : left->function - right->function;
}

static int by_line_time(const void *a, const void *b)
{
    const struct tw_line *left = a, *right = b;
    int order = TW_ORDER(right->total_s, left->total_s);
    return order ? order : TW_ORDER(left->line, right->line);
}

/* Each compilation that has a copy of a function brings lines of its own. */
static void add_line(struct tw_line **lines, const struct tw_line *line)
{
    TW_EACH (twin, *lines)
        if (twin->line == line->line && strcmp(twin->file, line->file) == 0) {
            twin->self_s += line->self_s;
            twin->total_s += line->total_s;
            return;
        }
    arrput(*lines, *line);
}

/* A kernel's or a copy's callers are the functions that launch it. */
static void add_launchers(const struct tw_model *model, struct tw_focus *focus)
{
    TW_EACH (command, model->devices.commands) {
        if (model->nodes[command->node].function != focus->function)
            continue;
        TW_EACH (site, command->sites) {
            int launcher = tw_launcher_of(model, site->node);
            struct tw_times times = {.calls = site->launches.calls,
                                     .estimated_inclusive_s = site->launches.time_s};
            if (launcher != TW_ROOT)
                add_neighbour(&focus->callers, model->nodes[launcher].function, &times, true);
        }
    }
}

static struct tw_focus focus_on(const struct tw_model *model, int function)
{
    struct tw_focus focus = {.function = function};
    TW_EACH (node, model->nodes) {
        if (node->parent == TW_NONE || node->parent == TW_ROOT)
            continue;
        int caller = model->nodes[node->parent].function;
        if (node->function == function)
            add_neighbour(&focus.callers, caller, &node->times, !is_repeated(model->nodes, node));
        if (caller == function)
            add_neighbour(&focus.callees, node->function, &node->times,
                          !is_repeated(model->nodes, node));
    }
    add_launchers(model, &focus);
    TW_EACH (line, model->lines)
        if (line->function == function)
            add_line(&focus.lines, line);
    TW_SORT(focus.callers, by_time);
    TW_SORT(focus.callees, by_time);
    TW_SORT(focus.lines, by_line_time);
    return focus;
}

/* A region is named after a symbol. That may have parameters or a Fortran underscore which the
 * function's name lacks, and for a Fortran program it is MAIN__. */
static bool is_written_in(const struct tw_model *model, const struct tw_parallel *region, int host)
{
    const struct tw_function *function = &model->functions[host];
    const char *file = model->functions[region->function].file;
    if (strcmp(region->name, function->name) == 0)
        return !file || !function->file || strcmp(file, function->file) == 0;
    bool is_called = false;
    TW_EACH (node, model->nodes)
        is_called |=
            node->function == region->function && model->nodes[node->parent].function == host;
    char *bare = tw_bare_name(function->name);
    bool is_its_symbol = strstr(region->name, bare) || strcmp(region->name, "MAIN__") == 0;
    free(bare);
    return is_called && is_its_symbol;
}

struct tw_focus *tw_focus_on(const struct tw_model *model, const char *name, char **error)
{
    int *found = tw_look_up(model, name, error);
    struct tw_focus *focus = NULL;
    TW_EACH (index, found)
        arrput(focus, focus_on(model, *index));
    TW_EACH (region, model->openmp.regions) {
        bool belongs = false;
        TW_EACH (index, found)
            belongs |= is_written_in(model, region, *index);
        if (belongs)
            arrput(focus, focus_on(model, region->function));
    }
    arrfree(found);
    return focus;
}

void tw_focus_free(struct tw_focus *focus)
{
    TW_EACH (each, focus) {
        arrfree(each->callers);
        arrfree(each->callees);
        arrfree(each->lines);
    }
    arrfree(focus);
}
