/* The text report's tables of MPI's totals. */
#include "base/units.h"
#include "text/reports.h"

static int by_measured_time(const void *a, const void *b, void *nodes)
{
    int left = *(const int *)a, right = *(const int *)b;
    const struct tw_node *all = nodes;
    int order = TW_ORDER(all[right].times.inclusive_s, all[left].times.inclusive_s);
    return order ? order : left - right;
}

void tw_text_mpi_paths(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"time", false, 0},
                                               {"calls", false, 3},
                                               {"sent", false, 1},
                                               {"received", false, 2},
                                               {"call", true, 0},
                                               {"from", true, 0},
                                               {0}};
    struct tw_grid grid = {columns, NULL};
    int *nodes = NULL;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++)
        if (tw_node_function(model, i)->kind == TW_KIND_MPI && model->nodes[i].times.calls)
            arrput(nodes, i);
    TW_SORT_WITH(nodes, by_measured_time, model->nodes);
    for (int i = 0; i < arrlen(nodes) && i < top; i++) {
        const struct tw_node *node = &model->nodes[nodes[i]];
        struct tw_bytes_moved moved = tw_bytes_of(model->traffic.by_node, nodes[i]);
        TW_CELL(&grid, tw_seconds(node->times.inclusive_s));
        TW_CELL(&grid, tw_count(node->times.calls));
        TW_CELL(&grid, tw_bytes((double)moved.sent));
        TW_CELL(&grid, tw_bytes((double)moved.received));
        tw_grid_cell(&grid, "%s", model->functions[node->function].name);
        tw_grid_cell(&grid, "%s",
                     node->parent == TW_ROOT ? "-" : tw_node_function(model, node->parent)->name);
    }
    arrfree(nodes);
    tw_grid_section(&grid, terminal, "MPI calls by path", 0);
}

static void print_collectives(const struct tw_model *model, const struct tw_terminal *terminal,
                              int top)
{
    static const struct tw_column columns[] = {{"time", false, 0},      {"ranks", false, 2},
                                               {"last rank", false, 0}, {"others waited", false, 1},
                                               {"name", true, 0},       {0}};
    struct tw_grid grid = {columns, NULL};
    struct tw_collective *sorted = tw_sorted_collectives(&model->traffic);
    for (int i = 0; i < arrlen(sorted) && i < top; i++) {
        int last = tw_last_to_arrive(&sorted[i]);
        TW_CELL(&grid, tw_seconds(sorted[i].time.sum_s));
        TW_CELL(&grid, tw_count(sorted[i].key.members));
        tw_grid_cell(&grid, last < 0 ? "-" : "%d", last);
        tw_grid_cell(&grid, "%s",
                     last < 0 ? "-" : tw_seconds(tw_time_behind_last(&sorted[i])).text);
        tw_grid_cell(&grid, "%s", model->functions[sorted[i].key.function].name);
    }
    arrfree(sorted);
    tw_grid_section(&grid, terminal, "Collectives, over the whole run", 0);
}

static void print_sizes(const struct tw_traffic *traffic, const struct tw_terminal *terminal)
{
    static const struct tw_column columns[] = {
        {"at least", false, 0}, {"messages", false, 0}, {"in all", false, 0}, {0}};
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < TW_SIZE_CLASSES; i++) {
        if (!traffic->sizes[i].count)
            continue;
        TW_CELL(&grid, tw_bytes((double)tw_size_class_least(i)));
        TW_CELL(&grid, tw_count(traffic->sizes[i].count));
        TW_CELL(&grid, tw_bytes((double)traffic->sizes[i].bytes));
    }
    tw_grid_section(&grid, terminal, "Message sizes", 0);
}

static int by_bytes(const void *a, const void *b)
{
    const struct tw_messages *left = a, *right = b;
    int order = TW_ORDER(right->bytes, left->bytes);
    order = order ? order : TW_ORDER(left->from, right->from);
    return order ? order : TW_ORDER(left->to, right->to);
}

static void print_pairs(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {
        {"from", false, 0}, {"to", false, 0}, {"messages", false, 0}, {"in all", false, 0}, {0}};
    struct tw_grid grid = {columns, NULL};
    struct tw_messages *pairs = TW_COPY(model->messages, arrlenu(model->messages));
    TW_SORT(pairs, by_bytes);
    for (int i = 0; i < arrlen(pairs) && i < top; i++) {
        tw_grid_cell(&grid, "%d", pairs[i].from);
        tw_grid_cell(&grid, "%d", pairs[i].to);
        TW_CELL(&grid, tw_count(pairs[i].count));
        TW_CELL(&grid, tw_bytes((double)pairs[i].bytes));
    }
    tw_grid_section(&grid, terminal,
                    arrlen(pairs) > top ? "From rank to rank (the busiest)" : "From rank to rank",
                    0);
    arrfree(pairs);
}

void tw_text_spreads(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"min", false, 1},     {"mean", false, 0},
                                               {"max", false, 0},     {"on rank", false, 0},
                                               {"function", true, 0}, {0}};
    const struct tw_traffic *traffic = &model->traffic;
    struct tw_grid grid = {columns, NULL};
    for (int i = 0, shown = 0; traffic->ranks > 1 && i < arrlen(model->ranking) && shown < top;
         i++) {
        const struct tw_function *function = &model->functions[model->ranking[i]];
        struct tw_spread spread = tw_spread_of(traffic, model->ranking[i]);
        if (!spread.ranks || function->kind >= TW_KIND_WAIT)
            continue;
        TW_CELL(&grid, tw_seconds(tw_least_of_all(traffic, &spread)));
        TW_CELL(&grid, tw_seconds(spread.sum_s / traffic->ranks));
        TW_CELL(&grid, tw_seconds(spread.most_s));
        tw_grid_cell(&grid, "%d", spread.most_rank);
        tw_grid_cell(&grid, "%s", function->name);
        shown++;
    }
    tw_grid_section(&grid, terminal, "Self time over ranks", 0);
}

void tw_text_mpi(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    int half = top - top / 2;
    tw_text_mpi_paths(model, terminal, half);
    print_collectives(model, terminal, half);
    print_sizes(&model->traffic, terminal);
    print_pairs(model, terminal, half);
    tw_text_spreads(model, terminal, half);
}
