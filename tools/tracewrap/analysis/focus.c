#include "analysis/focus.h"

#include "common/spelling.h"
#include "common/trim.h"

enum match {
    EXACTLY,
    LOOSELY,
    IN_PART
};

static bool matches(const char *name, const char *wanted, enum match match)
{
    size_t length = strlen(wanted);
    if (match == LOOSELY)
        return strncasecmp(name, wanted, length) == 0 && (!name[length] || name[length] == '(');
    return match == EXACTLY ? strcmp(name, wanted) == 0 : strcasestr(name, wanted) != NULL;
}

/* The body of a region has no times or lines of its own, so the region stands for it. */
static void add_found(int **found, const struct tw_model *model, int function)
{
    int construct = model->functions[function].construct;
    function = construct == TW_NONE ? function : construct;
    TW_EACH (known, *found)
        if (*known == function)
            return;
    arrput(*found, function);
}

static char *explain(const struct tw_model *model, const char *name, const int *found)
{
    if (found)
        return tw_format("%td functions have \"%s\" in their names, such as %s and %s; give one in "
                         "full",
                         arrlen(found), name, model->functions[found[0]].name,
                         model->functions[found[1]].name);
    struct tw_nearest nearest = {.typed = name};
    TW_EACH (index, model->ranking)
        tw_nearest_consider(&nearest, model->functions[*index].name);
    if (nearest.name)
        return tw_format("the run has no function \"%s\"; did you mean %s?", name, nearest.name);
    return tw_format("the run has no function \"%s\": it was neither timed nor sampled", name);
}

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
    TW_EACH (line, model->lines)
        if (line->function == function)
            add_line(&focus.lines, line);
    TW_SORT(focus.callers, by_time);
    TW_SORT(focus.callees, by_time);
    TW_SORT(focus.lines, by_line_time);
    return focus;
}

struct tw_focus *tw_focus_on(const struct tw_model *model, const char *name, char **error)
{
    char *copy = tw_format("%s", name);
    int *found = NULL;
    enum match match = EXACTLY;
    name = tw_trim(copy);
    for (; !found && match <= IN_PART; match++)
        TW_EACH (index, model->ranking)
            if (matches(model->functions[*index].name, name, match))
                add_found(&found, model, *index);
    struct tw_focus *focus = NULL;
    if (!found || (match > IN_PART && arrlen(found) > 1))
        *error = explain(model, name, found);
    else
        TW_EACH (index, found)
            arrput(focus, focus_on(model, *index));
    arrfree(found);
    free(copy);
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
