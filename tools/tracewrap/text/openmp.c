/* The text report's section on parallel regions. */
#include "base/units.h"
#include "text/reports.h"

static void add_region(struct tw_grid *grid, const struct tw_model *model,
                       const struct tw_parallel *region)
{
    const struct tw_function *function = &model->functions[region->function];
    TW_CELL(grid, tw_seconds(region->wall_s));
    TW_CELL(grid, tw_count(region->instances));
    tw_grid_cell(grid, "%u", region->threads);
    TW_CELL(grid, tw_seconds(region->wait_s));
    TW_CELL(grid, tw_percent(region->barrier_s, region->time_s));
    tw_grid_cell(grid, "%s", region->name);
    tw_text_place_cell(grid, function);
}

void tw_text_openmp(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {
        {"elapsed", false, 0},   {"runs", false, 3},    {"threads", false, 2}, {"waited", false, 1},
        {"imbalance", false, 0}, {"function", true, 0}, {"where", true, 0},    {0}};
    const struct tw_openmp *openmp = &model->openmp;
    struct tw_grid grid = {columns, NULL};
    ptrdiff_t count = arrlen(openmp->regions);
    if (count == 0)
        return;
    for (int i = 0; i < count && i < top; i++)
        add_region(&grid, model, &openmp->regions[i]);
    tw_grid_section(&grid, terminal, "OpenMP regions", count - top);
    if (openmp->span_s > 0)
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ",
                              tw_format("Serial fraction: %s (%s outside these regions).",
                                        tw_percent(openmp->serial_s, openmp->span_s).text,
                                        tw_seconds(openmp->serial_s).text));
}
