#include <math.h>

#include "base/units.h"
#include "profile/metrics.h"
#include "text/reports.h"

static void add_amount_cell(struct tw_grid *grid, const struct tw_metric *metric, double amount)
{
    struct tw_number size =
        metric->is_time ? tw_seconds(amount) : tw_count((uint64_t)fmin(fabs(amount), 0x1p63));
    tw_grid_cell(grid, "%s%s", !metric->counted ? "~" : amount < 0 ? "-" : "", size.text);
}

static int by_own_amount(const void *a, const void *b, void *amounts)
{
    int left = *(const int *)a, right = *(const int *)b;
    const struct tw_amount *all = amounts;
    int order = TW_ORDER(all[right].self, all[left].self);
    order = order ? order : TW_ORDER(all[right].total, all[left].total);
    return order ? order : left - right;
}

/* An array of the `top` functions or threads that have the most. */
static int *largest(const struct tw_model *model, const struct tw_metric *metric,
                    enum tw_measured what, int top)
{
    struct tw_amount *amounts = what == TW_PER_FUNCTION ? metric->functions : metric->threads;
    int *order = NULL;
    for (int i = 0; i < arrlen(amounts); i++)
        if (amounts[i].total != 0 &&
            (what != TW_PER_FUNCTION || !metric->counted || model->functions[i].timed))
            arrput(order, i);
    TW_SORT_WITH(order, by_own_amount, amounts);
    if (arrlen(order) > top)
        TW_SHORTEN(order, (size_t)top);
    return order;
}

/* The cells name and where. */
static void add_name_cells(struct tw_grid *grid, const struct tw_model *model,
                           enum tw_measured what, int index)
{
    if (what == TW_PER_FUNCTION) {
        const struct tw_function *function = &model->functions[index];
        tw_grid_cell(grid, "%s%s", function->name, function->retired ? " (retired)" : "");
        tw_text_place_cell(grid, function);
        return;
    }
    const struct tw_process *process = &model->processes[model->threads[index].process];
    tw_grid_cell(grid, "[thread %u]", model->threads[index].number);
    tw_grid_cell(grid, process->rank < 0 ? "pid %d" : "rank %d",
                 process->rank < 0 ? process->pid : process->rank);
}

static void add_rows(struct tw_grid *grid, const struct tw_model *model,
                     const struct tw_metric *metric, enum tw_measured what, int top)
{
    int *order = largest(model, metric, what, top);
    TW_EACH (index, order) {
        struct tw_amount amount = tw_amount_of(metric, what, *index);
        TW_CELL(grid, tw_percent(amount.self, metric->total));
        add_amount_cell(grid, metric, amount.self);
        add_amount_cell(grid, metric, amount.total);
        add_name_cells(grid, model, what, *index);
    }
    arrfree(order);
}

static void print_metric(const struct tw_model *model, const struct tw_terminal *terminal,
                         const struct tw_metric *metric, int top)
{
    static const struct tw_column columns[] = {{"share", false, 1}, {"self", false, 0},
                                               {"total", false, 2}, {"function", true, 0},
                                               {"where", true, 3},  {0}};
    struct tw_grid grid = {columns, NULL};
    char *heading = metric->counted ? tw_format("%s, counted", metric->name)
                                    : tw_format("%s, from %s", metric->name,
                                                tw_counted(metric->samples, "sample").text);
    fputc('\n', terminal->out);
    tw_terminal_paragraph(terminal, TW_BOLD, "", heading);
    add_rows(&grid, model, metric, TW_PER_FUNCTION, top);
    if (tw_host_rows(model) > 1)
        add_rows(&grid, model, metric, TW_PER_THREAD, top);
    tw_grid_print(&grid, terminal);
}

static void print_ratio(const struct tw_model *model, const struct tw_terminal *terminal,
                        const struct tw_ratio *ratio, int top)
{
    static const struct tw_column columns[] = {
        {"total", false, 0}, {"function", true, 0}, {"where", true, 1}, {0}};
    static const enum tw_measured kinds[] = {TW_PER_FUNCTION, TW_PER_THREAD};
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < 1 + (tw_host_rows(model) > 1); i++) {
        int *order = largest(model, ratio->below, kinds[i], top);
        TW_EACH (index, order) {
            tw_grid_cell(&grid, "%.3g", tw_ratio_of(ratio, kinds[i], *index));
            add_name_cells(&grid, model, kinds[i], *index);
        }
        arrfree(order);
    }
    char *heading = tw_format("%s", ratio->name);
    for (char *gap = heading; (gap = strchr(gap, '_'));)
        *gap = ' ';
    heading[0] += 'A' - 'a';
    tw_terminal_heading(terminal, heading);
    tw_grid_print(&grid, terminal);
    free(heading);
}

void tw_text_metrics(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    struct tw_ratio *ratios = tw_ratios(model);
    TW_EACH (metric, model->metrics)
        print_metric(model, terminal, metric, top);
    TW_EACH (ratio, ratios)
        print_ratio(model, terminal, ratio, top);
    arrfree(ratios);
}
