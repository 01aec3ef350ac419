#include "text/focus.h"

#include "base/units.h"
#include "text/reports.h"

static void print_neighbours(const struct tw_model *model, const struct tw_terminal *terminal,
                             const struct tw_focus *focus, bool callers, int top)
{
    static const struct tw_column columns[] = {{"share", false, 1}, {"total", false, 0},
                                               {"calls", false, 2}, {"function", true, 0},
                                               {"where", true, 3},  {0}};
    const struct tw_neighbour *list = callers ? focus->callers : focus->callees;
    const struct tw_function *focused = &model->functions[focus->function];
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(list) && i < top; i++) {
        const struct tw_function *function = &model->functions[list[i].function];
        bool whole = tw_is_fully_timed(callers ? focused : function);
        TW_CELL(&grid, tw_percent(list[i].total_s, focused->times.estimated_inclusive_s));
        tw_grid_cell(&grid, "%s%s", whole ? "" : "~", tw_seconds(list[i].total_s).text);
        tw_grid_cell(&grid, "%s%s", list[i].calls ? tw_count(list[i].calls).text : "-",
                     list[i].calls && !whole ? "+" : "");
        tw_grid_cell(&grid, "%s", function->name);
        tw_text_place_cell(&grid, function);
    }
    tw_grid_section(&grid, terminal,
                    !callers                 ? "Calls"
                    : tw_is_command(focused) ? "Launched from"
                                             : "Called from",
                    arrlen(list) - top);
}

static const char *text_of_line(const struct tw_listing *listings, const struct tw_line *wanted)
{
    TW_EACH (listing, listings)
        TW_EACH (line, listing->lines)
            if (line->number == wanted->line && line->text &&
                strcmp(listing->file, wanted->file) == 0)
                return line->text + strspn(line->text, " ");
    return "";
}

static void print_lines(const struct tw_terminal *terminal, const struct tw_line *lines,
                        const struct tw_listing *listings, int top)
{
    static const struct tw_column columns[] = {
        {"total", false, 0}, {"self", false, 2}, {"line", true, 0}, {"source", true, 1}, {0}};
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(lines) && i < top; i++) {
        tw_grid_cell(&grid, "~%s", tw_seconds(lines[i].total_s).text);
        tw_grid_cell(&grid, "~%s", tw_seconds(lines[i].self_s).text);
        tw_grid_cell(&grid, "%s:%d", basename(lines[i].file), lines[i].line);
        tw_grid_cell(&grid, "%s", text_of_line(listings, &lines[i]));
    }
    tw_terminal_heading(terminal, "Hot lines (CPU time; total has untimed callees too)");
    tw_grid_print(&grid, terminal);
    tw_terminal_left_out(terminal, arrlen(lines) - top);
    if (lines && listings && listings->problem)
        tw_text_warning(terminal, listings->problem);
    if (!lines)
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ",
                              tw_format("None: it has no samples, or was built without -g."));
}

static void print_focus(const struct tw_model *model, const struct tw_terminal *terminal,
                        const struct tw_focus *focus, struct tw_source_finder *sources, int top)
{
    static const struct tw_column columns[] = {
        {"self", false, 0}, {"total", false, 0}, {"calls", false, 1}, {"where", true, 2}, {0}};
    const struct tw_function *function = &model->functions[focus->function];
    struct tw_grid grid = {columns, NULL};
    tw_text_time_cells(&grid, function, &function->times);
    tw_text_place_cell(&grid, function);
    fputc('\n', terminal->out);
    tw_terminal_paragraph(terminal, TW_BOLD, "", tw_format("%s", function->name));
    tw_grid_print(&grid, terminal);
    if (!tw_is_fully_timed(function))
        tw_text_legend(model, terminal);
    print_neighbours(model, terminal, focus, true, top);
    print_neighbours(model, terminal, focus, false, top);
    if (function->kind != TW_KIND_FUNCTION)
        return;
    int *alone = TW_COPY(&focus->function, 1);
    struct tw_listing *listings = tw_list_functions(model, sources, alone);
    tw_text_loops_of(model, terminal, focus->function, top);
    print_lines(terminal, focus->lines, listings, top);
    tw_listings_free(listings);
    arrfree(alone);
}

void tw_focus_text(const struct tw_model *model, const struct tw_focus *focus,
                   struct tw_source_finder *sources, const struct tw_terminal *terminal, int top)
{
    tw_text_title(model, terminal);
    TW_EACH (each, focus)
        print_focus(model, terminal, each, sources, top);
    tw_text_trust(model, terminal);
}
