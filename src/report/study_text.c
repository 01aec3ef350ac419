/* The sections of the text report that come from replaying the timelines. */
#include <math.h>

#include "analysis/study.h"
#include "analysis/units.h"
#include "report/reports.h"

static char *thread_name(const struct tw_model *model, int index)
{
    const struct tw_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    if (process->rank >= 0)
        return tw_format(thread->number ? "rank %d:%u" : "rank %d", process->rank, thread->number);
    return arrlen(model->processes) > 1 ? tw_format("%d:%u", process->pid, thread->number)
                                        : tw_format("thread %u", thread->number);
}

static const char *function_name(const struct tw_model *model, int function)
{
    return function == TW_NONE ? TW_OUTSIDE_NAME : model->functions[function].name;
}

static void print_heading(const struct tw_model *model, const struct tw_page *page,
                          const char *title)
{
    char *coverage = tw_coverage_text(model->study);
    char *heading = tw_format(model->study->is_partial ? "%s, %s" : "%s", title, coverage);
    tw_page_heading(page, heading);
    free(heading);
    free(coverage);
}

void tw_text_what_if(const struct tw_model *model, const struct tw_page *page)
{
    const struct tw_study *study = model->study;
    if (!study || !study->changes)
        return;
    char *changes = tw_format("If");
    TW_EACH (change, study->changes)
        tw_append(&changes, "%s %s took %.4g%% as long", change == study->changes ? "" : " and",
                  change->name, 100 * change->factor);
    double saved_s = model->run.wall_s - study->predicted_wall_s;
    print_heading(model, page, "What if");
    tw_page_paragraph(page, TW_PLAIN, "  ",
                      tw_format("%s, %s would take %s instead of %s: %s %s.", changes,
                                study->is_range ? "that part" : "the run",
                                tw_seconds(study->predicted_wall_s).text,
                                tw_seconds(model->run.wall_s).text,
                                tw_percent(fabs(saved_s), model->run.wall_s).text,
                                saved_s < 0 ? "more" : "less"));
    free(changes);
}

/* Waits at one call for one piece of work, over all the ranks that waited. */
struct row {
    struct row_key {
        int kind, call, thread, work;
    } key;
    double wait_s;
    int *ranks;
};

static int by_wait(const void *a, const void *b)
{
    return TW_ORDER(((const struct row *)b)->wait_s, ((const struct row *)a)->wait_s);
}

static struct row *gather_rows(const struct tw_model *model)
{
    struct row *map = NULL, *rows = NULL;
    TW_EACH (wait, model->waits) {
        if (!tw_is_mpi_wait(wait->kind) && !model->study->is_range)
            continue;
        struct row_key key = {(int)wait->kind, model->nodes[wait->node].function,
                              wait->cause_thread, model->nodes[wait->cause_node].function};
        if (hmgeti(map, key) < 0)
            hmputs(map, (struct row){.key = key});
        struct row *row = hmgetp(map, key);
        row->wait_s += wait->wait_s;
        if (model->processes[wait->process].rank >= 0)
            arrput(row->ranks, model->processes[wait->process].rank);
    }
    for (ptrdiff_t i = 0; i < hmlen(map); i++)
        arrput(rows, map[i]);
    hmfree(map);
    TW_SORT(rows, by_wait);
    return rows;
}

static void add_wait_row(const struct tw_model *model, struct tw_grid *grid, struct row *row)
{
    size_t kept = 0;
    TW_SORT(row->ranks, tw_compare_ints);
    TW_EACH (rank, row->ranks)
        if (!kept || *rank != row->ranks[kept - 1])
            row->ranks[kept++] = *rank;
    TW_SHORTEN(row->ranks, kept);
    char *waiters = tw_ranks_text(row->ranks);
    char *culprit = row->key.thread == TW_NONE ? NULL : thread_name(model, row->key.thread);
    tw_grid_cell(grid, "%s", tw_seconds(row->wait_s).text);
    tw_grid_cell(grid, "%s", kept ? strchr(waiters, ' ') + 1 : "-");
    tw_grid_cell(grid, "%s", function_name(model, row->key.call));
    tw_grid_cell(grid, "%s", tw_wait_kind_name((enum tw_wait_kind)row->key.kind));
    tw_grid_cell(grid, "%s", culprit ? culprit : "various");
    tw_grid_cell(grid, "%s", culprit ? function_name(model, row->key.work) : "");
    free(waiters);
    free(culprit);
}

static void print_waits(const struct tw_model *model, const struct tw_page *page, int top)
{
    static const struct tw_column columns[] = {{"waited", false, 0},
                                               {"ranks", true, 1},
                                               {"in", true, 0},
                                               {"kind", true, 2},
                                               {"for", true, 0},
                                               {"to finish", true, 0},
                                               {0}};
    struct tw_grid grid = {columns, NULL};
    struct row *rows = gather_rows(model);
    TW_EACH (row, rows) {
        if (row - rows < top && row->wait_s >= rows->wait_s / 1000)
            add_wait_row(model, &grid, row);
        arrfree(row->ranks);
    }
    if (rows)
        print_heading(model, page, "Who waited for whom");
    tw_grid_print(&grid, page);
    arrfree(rows);
}

static void print_critical_path(const struct tw_model *model, const struct tw_page *page, int top)
{
    static const struct tw_column columns[] = {{"share", false, 0},
                                               {"self", false, 0},
                                               {"function", true, 0},
                                               {"most of it on", true, 1},
                                               {0}};
    const struct tw_critical_function *critical = model->study->critical;
    struct tw_grid grid = {columns, NULL};
    double length_s = 0;
    TW_EACH (entry, critical)
        length_s += entry->time_s;
    for (int i = 0; i < arrlen(critical) && i < top && critical[i].time_s >= length_s / 1000; i++) {
        char *thread = thread_name(model, critical[i].thread);
        tw_grid_cell(&grid, "%s", tw_percent(critical[i].time_s, length_s).text);
        tw_grid_cell(&grid, "%s", tw_seconds(critical[i].time_s).text);
        tw_grid_cell(&grid, "%s", function_name(model, critical[i].function));
        tw_grid_cell(&grid, "%s (%s)", thread,
                     tw_percent(critical[i].thread_s, critical[i].time_s).text);
        free(thread);
    }
    if (critical)
        print_heading(model, page, "The critical path");
    tw_grid_print(&grid, page);
}

static void print_balance(const struct tw_model *model, const struct tw_page *page, int top)
{
    const struct tw_study *study = model->study;
    const struct tw_efficiency *efficiency = &study->efficiency;
    bool by_ranks = model->run.ranks > 1;
    if (efficiency->parties || study->misplacements)
        tw_page_heading(page, "Efficiency and placement");
    if (efficiency->parties)
        tw_page_paragraph(
            page, TW_PLAIN, "  ",
            tw_format("Parallel efficiency %s over %s: load balance %s, %s %s.",
                      tw_percent(efficiency->load_balance * efficiency->communication, 1).text,
                      tw_counted((uint64_t)efficiency->parties, by_ranks ? "rank" : "thread").text,
                      tw_percent(efficiency->load_balance, 1).text,
                      by_ranks ? "communication" : "synchronisation",
                      tw_percent(efficiency->communication, 1).text));
    for (int i = 0; i < arrlen(study->misplacements) && i < top; i++)
        tw_page_paragraph(page, TW_ALERT, "  ! ", tw_format("%s", study->misplacements[i].text));
}

void tw_text_study(const struct tw_model *model, const struct tw_page *page, int top)
{
    const struct tw_study *study = model->study;
    if (!study)
        return;
    if (study->replayed) {
        print_waits(model, page, top);
        print_critical_path(model, page, top);
    }
    if (study->clocks > 1 && study->clock_error_s > 0)
        tw_page_paragraph(page, TW_DIM, "  ",
                          tw_format("The run has %d clocks, aligned to within %s.", study->clocks,
                                    tw_seconds(study->clock_error_s).text));
    print_balance(model, page, top);
}
