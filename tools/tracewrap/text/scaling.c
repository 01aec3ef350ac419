#include "text/scaling.h"

#include <math.h>

#include "base/units.h"

enum {
    MOST_SIZES = 8 /* columns of efficiencies */
};

static void add_noise_cell(struct tw_grid *grid, double noise_s)
{
    tw_grid_cell(grid, "%s", isnan(noise_s) ? "" : tw_seconds(noise_s).text);
}

static void print_losses(const struct tw_scaling *scaling, const struct tw_terminal *terminal,
                         int top)
{
    static const struct tw_column columns[] = {{"lost", false, 0}, {"noise", false, 2},
                                               {"kind", true, 0},  {"function", true, 0},
                                               {"where", true, 1}, {0}};
    struct tw_grid grid = {columns, NULL};
    double least_s = arrlast(scaling->sizes).wall_s / 200, rest_s = scaling->lost_s;
    int shown = 0;
    TW_EACH (loss, scaling->losses) {
        if (loss->kind == TW_LOSS_OTHER || fabs(loss->lost_s) < least_s || shown == top)
            continue;
        const struct tw_scaled_function *function = loss->function;
        tw_grid_cell(&grid, "%s%s", loss->lost_s < 0 ? "-" : "",
                     tw_seconds(fabs(loss->lost_s)).text);
        add_noise_cell(&grid, loss->noise_s);
        tw_grid_cell(&grid, "%s", loss->lost_s < 0 ? "a gain" : tw_loss_kind_name(loss->kind));
        tw_grid_cell(&grid, "%s", tw_loss_name(loss));
        if (function && function->file)
            tw_grid_cell(&grid, "%s:%d", basename(function->file), function->line);
        else
            tw_grid_cell(&grid, "%s", "");
        rest_s -= loss->lost_s;
        shown++;
    }
    if (!shown)
        return;
    tw_grid_section(&grid, terminal, "Wall time lost in the largest run, against perfect scaling",
                    0);
    tw_terminal_paragraph(terminal, TW_DIM, "  ",
                          tw_format("With %s%s in all else, that makes %s%s.",
                                    rest_s < 0 ? "-" : "", tw_seconds(fabs(rest_s)).text,
                                    scaling->lost_s < 0 ? "-" : "",
                                    tw_seconds(fabs(scaling->lost_s)).text));
}

static void print_sizes(const struct tw_scaling *scaling, const struct tw_terminal *terminal)
{
    static const struct tw_column columns[] = {
        {"ranks", false, 0}, {"threads", false, 0},  {"runs", false, 3},  {"wall", false, 0},
        {"noise", false, 2}, {"speed-up", false, 0}, {"ideal", false, 1}, {0}};
    struct tw_grid grid = {columns, NULL};
    TW_EACH (size, scaling->sizes) {
        TW_CELL(&grid, tw_count((uint64_t)size->runs->pop.ranks));
        TW_CELL(&grid, tw_count((uint64_t)tw_threads_of_each(&size->runs->pop)));
        TW_CELL(&grid, tw_count((uint64_t)size->count));
        TW_CELL(&grid, tw_seconds(size->wall_s));
        add_noise_cell(&grid, size->noise_s);
        tw_grid_cell(&grid, "%.2f", size->speedup);
        tw_grid_cell(&grid, "%.4g", size->ideal);
    }
    tw_grid_section(&grid, terminal, scaling->is_weak ? "Weak scaling" : "Strong scaling", 0);
}

/* Of many sizes, the largest are shown. */
static void print_efficiencies(const struct tw_scaling *scaling, const struct tw_terminal *terminal)
{
    struct tw_column columns[MOST_SIZES + 2] = {{"ranks x threads", true, 0}};
    struct tw_scaling_factor *factors[MOST_SIZES];
    struct tw_number titles[MOST_SIZES];
    int count = arrlen(scaling->sizes) < MOST_SIZES ? (int)arrlen(scaling->sizes) : MOST_SIZES;
    for (int i = 0; i < count; i++) {
        const struct tw_size *size = &arrlast(scaling->sizes) - (count - 1 - i);
        snprintf(titles[i].text, sizeof titles[i].text, "%dx%d", size->runs->pop.ranks,
                 tw_threads_of_each(&size->runs->pop));
        columns[i + 1] = (struct tw_column){titles[i].text, false, count - 1 - i};
        factors[i] = tw_scaling_factors(size->runs, size->count);
    }
    struct tw_grid grid = {columns, NULL};
    for (int row = 0; count > 0 && row < arrlen(factors[0]); row++) {
        bool applies = false;
        for (int i = 0; i < count; i++)
            applies |= !isnan(factors[i][row].value);
        if (!applies)
            continue;
        tw_grid_cell(&grid, "%*s%s", factors[0][row].level, "", factors[0][row].title);
        for (int i = 0; i < count; i++)
            tw_grid_cell(&grid, "%s",
                         isnan(factors[i][row].value) ? "-"
                                                      : tw_percent(factors[i][row].value, 1).text);
    }
    tw_grid_section(&grid, terminal, "Efficiency, by the POP centre's definitions", 0);
    for (int i = 0; i < count; i++)
        arrfree(factors[i]);
}

void tw_print_scaling(const struct tw_scaling *scaling, const struct tw_terminal *terminal, int top)
{
    tw_terminal_paragraph(terminal, TW_BOLD, "", tw_scaling_text(scaling));
    TW_EACH (warning, scaling->warnings)
        tw_terminal_paragraph(terminal, TW_ALERT, "! ", tw_format("%s", *warning));
    print_losses(scaling, terminal, top);
    print_sizes(scaling, terminal);
    if (isnan(scaling->sizes->noise_s) || isnan(arrlast(scaling->sizes).noise_s))
        tw_terminal_paragraph(terminal, TW_DIM, "  ",
                              tw_format("Several runs of a size would show its noise."));
    print_efficiencies(scaling, terminal);
}
