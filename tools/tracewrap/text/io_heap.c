/* The text's sections on files and the heap. */
#include <stddef.h>

#include "base/units.h"
#include "text/reports.h"

enum {
    PATHS_PER_FILE = 3,
    NAMES_PER_PATH = 3,
};

/* "f (f.c:3) < g < h": from the function of the user's that has the line, outwards. */
static char *describe(const struct tw_model *model, const struct tw_io_heap_place *place)
{
    int node = place->node;
    for (; place->file && node != TW_ROOT && model->nodes[node].parent != TW_ROOT;
         node = model->nodes[node].parent) {
        const struct tw_function *function = tw_node_function(model, node);
        if (function->file && !tw_is_system_header(function->file) && !tw_is_in_libc(function))
            break;
    }
    char *text =
        tw_name_and_line(node == TW_ROOT ? TW_OUTSIDE_NAME : tw_node_function(model, node)->name,
                         place->file, place->line);
    for (int i = 1; i < NAMES_PER_PATH && node != TW_ROOT && model->nodes[node].parent != TW_ROOT;
         i++) {
        node = model->nodes[node].parent;
        tw_append(&text, " < %s", tw_node_function(model, node)->name);
    }
    return text;
}

static void add_io_cells(struct tw_grid *grid, const struct tw_io_totals *totals)
{
    TW_CELL(grid, tw_seconds(totals->time_s));
    TW_CELL(grid, tw_bytes((double)totals->bytes_read));
    TW_CELL(grid, tw_bytes((double)totals->bytes_written));
    TW_CELL(grid, tw_count(totals->calls));
}

static void print_files(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"time", false, 0},    {"read", false, 1},
                                               {"written", false, 2}, {"calls", false, 3},
                                               {"file", true, 0},     {0}};
    const struct tw_io_file *files = model->io_heap.files;
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(files) && i < top; i++) {
        add_io_cells(&grid, &files[i].totals);
        tw_grid_cell(&grid, "%s", files[i].name);
        for (int j = 0; j < arrlen(files[i].paths) && j < PATHS_PER_FILE; j++) {
            const struct tw_io_path *path = &files[i].paths[j];
            char *caller = describe(model, &path->place);
            add_io_cells(&grid, &path->totals);
            tw_grid_cell(&grid, "  %s in %s", path->call, caller);
            free(caller);
        }
    }
    tw_grid_section(&grid, terminal, "Files", arrlen(files) - top);
}

/* A path ranks by the largest share that it has of any of the totals. */
static double weight(const struct tw_heap_path *path, const struct tw_heap_totals *all)
{
    const struct tw_heap_totals *own = &path->totals;
    const double shares[] = {(double)own->allocations / ((double)all->allocations + 1),
                             (double)own->bytes / ((double)all->bytes + 1),
                             (double)own->peak_bytes / ((double)all->peak_bytes + 1),
                             (double)own->unfreed_bytes / ((double)all->unfreed_bytes + 1)};
    double most = 0;
    for (size_t i = 0; i < sizeof shares / sizeof *shares; i++)
        most = shares[i] > most ? shares[i] : most;
    return most;
}

static int by_weight(const void *a, const void *b, void *all)
{
    return TW_ORDER(weight(b, all), weight(a, all));
}

static void print_heap(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"at peak", false, 0},   {"unfreed", false, 1},
                                               {"allocated", false, 2}, {"blocks", false, 3},
                                               {"path", true, 0},       {0}};
    struct tw_heap_totals all = model->io_heap.heap;
    struct tw_heap_path *paths =
        TW_COPY(model->io_heap.heap_paths, arrlenu(model->io_heap.heap_paths));
    struct tw_grid grid = {columns, NULL};
    if (!paths)
        return;
    TW_SORT_WITH(paths, by_weight, &all);
    for (int i = 0; i < arrlen(paths) && i < top; i++) {
        char *caller = describe(model, &paths[i].place);
        TW_CELL(&grid, tw_bytes((double)paths[i].totals.peak_bytes));
        TW_CELL(&grid, tw_bytes((double)paths[i].totals.unfreed_bytes));
        TW_CELL(&grid, tw_bytes((double)paths[i].totals.bytes));
        TW_CELL(&grid, tw_count(paths[i].totals.allocations));
        tw_grid_cell(&grid, "%s", caller);
        free(caller);
    }
    tw_terminal_heading(terminal, "Heap");
    tw_terminal_paragraph(
        terminal, TW_PLAIN, "  ",
        tw_format("%s allocated in %s. %s %s; %s in %s %s.", tw_bytes((double)all.bytes).text,
                  tw_counted(all.allocations, "block").text,
                  arrlen(model->processes) > 1 ? "The processes' peaks add up to" : "The peak was",
                  tw_bytes((double)all.peak_bytes).text, tw_bytes((double)all.unfreed_bytes).text,
                  tw_counted(all.unfreed_blocks, "block").text,
                  model->run.complete ? "never freed" : "still live"));
    tw_grid_print(&grid, terminal);
    tw_terminal_left_out(terminal, arrlen(paths) - top);
    arrfree(paths);
}

void tw_text_io_heap(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    if (model->io_heap.files)
        print_files(model, terminal, top);
    print_heap(model, terminal, top);
}
