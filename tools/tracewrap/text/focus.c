#include "text/focus.h"

#include "base/units.h"
#include "common/trim.h"
#include "output/format.h"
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
    tw_grid_section(&grid, terminal, callers ? "Called from" : "Calls", arrlen(list) - top);
}

/* A file that has changed since the run began would show the wrong text. */
static void add_source_cell(struct tw_grid *grid, const struct tw_line *line, double start_s)
{
    struct stat status;
    bool usable = stat(line->file, &status) == 0 && S_ISREG(status.st_mode) &&
                  (double)tw_mtime_ns(&status) / 1e9 <= start_s;
    FILE *file = usable ? fopen(line->file, "re") : NULL;
    char *text = NULL;
    size_t size = 0;
    int number = 0;
    while (file && number < line->line && getline(&text, &size, file) >= 0)
        number++;
    char *valid = tw_valid_copy(number && number == line->line ? tw_trim(text) : "");
    tw_grid_cell(grid, "%s", valid);
    free(valid);
    free(text);
    if (file)
        fclose(file);
}

static void print_lines(const struct tw_model *model, const struct tw_terminal *terminal,
                        const struct tw_line *lines, int top)
{
    static const struct tw_column columns[] = {
        {"total", false, 0}, {"self", false, 2}, {"line", true, 0}, {"source", true, 1}, {0}};
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(lines) && i < top; i++) {
        tw_grid_cell(&grid, "~%s", tw_seconds(lines[i].total_s).text);
        tw_grid_cell(&grid, "~%s", tw_seconds(lines[i].self_s).text);
        tw_grid_cell(&grid, "%s:%d", basename(lines[i].file), lines[i].line);
        add_source_cell(&grid, &lines[i], model->processes[0].start_s);
    }
    tw_terminal_heading(terminal, "Hot lines (CPU time; total has untimed callees too)");
    tw_grid_print(&grid, terminal);
    tw_terminal_left_out(terminal, arrlen(lines) - top);
    if (!lines)
        tw_terminal_paragraph(terminal, TW_PLAIN, "  ",
                              tw_format("None: it has no samples, or was built without -g."));
}

static void print_focus(const struct tw_model *model, const struct tw_terminal *terminal,
                        const struct tw_focus *focus, int top)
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
    if (function->kind == TW_KIND_FUNCTION)
        print_lines(model, terminal, focus->lines, top);
}

void tw_focus_text(const struct tw_model *model, const struct tw_focus *focus,
                   const struct tw_terminal *terminal, int top)
{
    tw_text_title(model, terminal);
    TW_EACH (each, focus)
        print_focus(model, terminal, each, top);
    tw_text_trust(model, terminal);
}
