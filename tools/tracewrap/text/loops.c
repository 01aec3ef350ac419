/* The table of loops. */
#include "profile/loops.h"

#include <math.h>

#include "base/units.h"
#include "profile/metrics.h"
#include "text/reports.h"

enum {
    FIXED_COLUMNS = 5,
    MOST_METRICS = 3
};

static void add_loop_row(struct tw_grid *grid, const struct tw_model *model,
                         const struct tw_loop *loop, const int *metrics, double time_s)
{
    char *place = tw_loop_place(loop), *summary = tw_loop_summary(loop);
    TW_CELL(grid, tw_percent(time_s, model->run.active_s));
    tw_grid_cell(grid, "~%s", tw_seconds(time_s).text);
    tw_grid_cell(grid, "%s", place);
    tw_grid_cell(grid, "%s", model->functions[loop->function].name);
    tw_grid_cell(grid, "%s", summary);
    TW_EACH (metric, metrics) {
        double amount = *metric < arrlen(loop->events) ? loop->events[*metric] : 0;
        tw_grid_cell(grid, "~%s",
                     model->metrics[*metric].is_time
                         ? tw_seconds(amount).text
                         : tw_count((uint64_t)fmin(amount, 0x1p63)).text);
    }
    free(place);
    free(summary);
}

/* An array of those that are sampled, which alone have addresses. */
static int *add_metric_columns(const struct tw_model *model, struct tw_column *columns)
{
    int *metrics = NULL;
    TW_EACH (metric, model->metrics)
        if (!metric->counted && metric->samples && arrlen(metrics) < MOST_METRICS) {
            columns[FIXED_COLUMNS + arrlen(metrics)] = (struct tw_column){metric->name, false, 1};
            arrput(metrics, (int)(metric - model->metrics));
        }
    return metrics;
}

static int by_own_loop_time(const void *a, const void *b)
{
    const struct tw_loop *left = a, *right = b;
    return TW_ORDER(right->own.time_s, left->own.time_s);
}

void tw_text_loops(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    struct tw_column columns[FIXED_COLUMNS + MOST_METRICS + 1] = {{"share", false, 0},
                                                                  {"time", false, 2},
                                                                  {"loop", true, 0},
                                                                  {"in", true, 3},
                                                                  {"code", true, TW_KEEP_WHOLE}};
    struct tw_grid grid = {columns, NULL};
    struct tw_loop *loops = NULL;
    int *metrics = add_metric_columns(model, columns);
    TW_EACH (loop, model->loops)
        if (loop->own.time_s > model->run.active_s / 200)
            arrput(loops, *loop);
    TW_SORT(loops, by_own_loop_time);
    for (int i = 0; i < arrlen(loops) && i < top; i++)
        add_loop_row(&grid, model, &loops[i], metrics, loops[i].own.time_s);
    tw_grid_section(&grid, terminal, "Loops (CPU time, without inner loops)", arrlen(loops) - top);
    arrfree(loops);
    arrfree(metrics);
}

void tw_text_loops_of(const struct tw_model *model, const struct tw_terminal *terminal,
                      int function, int top)
{
    struct tw_column columns[FIXED_COLUMNS + MOST_METRICS + 1] = {{"share", false, 2},
                                                                  {"total", false, 0},
                                                                  {"loop", true, 0},
                                                                  {"in", true, 3},
                                                                  {"code", true, TW_KEEP_WHOLE}};
    struct tw_grid grid = {columns, NULL};
    int *metrics = add_metric_columns(model, columns), count = 0;
    /* By chance, samples can find more time in a loop than its function was measured to take. */
    double most_s = model->functions[function].times.estimated_inclusive_s;
    TW_EACH (loop, model->loops)
        if (loop->function == function && count++ < top)
            add_loop_row(&grid, model, loop, metrics, fmin(loop->total_s, most_s));
    tw_grid_section(&grid, terminal, "Loops (CPU time, with inner loops and untimed callees)",
                    count - top);
    arrfree(metrics);
    tw_text_missing_decoder(terminal);
}

void tw_text_missing_decoder(const struct tw_terminal *terminal)
{
    if (tw_missing_decoder)
        tw_terminal_paragraph(
            terminal, TW_DIM, "",
            tw_format("This tracewrap shows no loops. Install %s, and run make again.",
                      tw_missing_decoder));
}
