#include "base/units.h"
#include "text/reports.h"

/* Past this depth the indentation stops, and the depth is given as a number. */
enum {
    DEEPEST_INDENT = 12
};

struct tree {
    const struct tw_model *model;
    struct tw_grid grid;
    bool *shown;
};

/* What a library does inside a wrapped call is in the JSON, but is noise here. */
static bool is_worth_showing(const struct tw_model *model, int index)
{
    const struct tw_node *node = &model->nodes[index];
    return node->timed || node->times.estimated_inclusive_s > 0 || node->times.inclusive_s > 0 ||
           (node->children && is_worth_showing(model, node->children[0]));
}

/* Returns how many paths are left out. */
static ptrdiff_t choose_nodes(struct tree *tree, int top)
{
    int *order = NULL;
    for (int i = TW_ROOT + 1; i < arrlen(tree->model->nodes); i++)
        if (is_worth_showing(tree->model, i))
            arrput(order, i);
    TW_SORT_WITH(order, tw_compare_nodes, tree->model->nodes);
    for (int i = 0; i < arrlen(order) && i < top; i++)
        tree->shown[order[i]] = true;
    ptrdiff_t left_out = arrlen(order) - top;
    arrfree(order);
    return left_out;
}

static void add_children(struct tree *tree, int parent)
{
    TW_EACH (index, tree->model->nodes[parent].children) {
        const struct tw_node *node = &tree->model->nodes[*index];
        struct tw_function function = *tw_node_function(tree->model, *index);
        if (!tree->shown[*index])
            continue;
        function.timed = node->timed;
        tw_text_time_cells(&tree->grid, &function, &node->times);
        if (node->depth <= DEEPEST_INDENT)
            tw_grid_cell(&tree->grid, "%*s%s", node->depth - 1, "", function.name);
        else
            tw_grid_cell(&tree->grid, "%*d %s", DEEPEST_INDENT - 1, node->depth, function.name);
        tw_text_place_cell(&tree->grid, &function);
        add_children(tree, *index);
    }
}

void tw_report_tree(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"self", false, 2},  {"total", false, 0},
                                               {"calls", false, 1}, {"function", true, 0},
                                               {"where", true, 3},  {0}};
    struct tree tree = {model, {columns, NULL}, tw_zeroed(arrlenu(model->nodes), sizeof(bool))};
    ptrdiff_t left_out = choose_nodes(&tree, top);
    add_children(&tree, TW_ROOT);
    tw_text_title(model, terminal);
    tw_terminal_heading(terminal, "Call tree");
    tw_grid_print(&tree.grid, terminal);
    if (left_out > 0)
        tw_terminal_paragraph(terminal, TW_DIM, "  ",
                              tw_format("and %s; --top N shows more",
                                        tw_counted((uint64_t)left_out, "smaller path").text));
    tw_text_legend(model, terminal);
    tw_text_trust(model, terminal);
    free(tree.shown);
}
