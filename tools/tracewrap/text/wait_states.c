/* The sections of the text report that come from replaying the timelines. */
#include <math.h>

#include "analysis/wait_groups.h"
#include "base/units.h"
#include "profile/wait_analysis.h"
#include "text/reports.h"

static char *thread_name(const struct tw_model *model, int index)
{
    const struct tw_profile_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    if (thread->is_queue && process->rank >= 0)
        return tw_format("rank %d %s", process->rank, thread->name);
    if (thread->is_queue)
        return arrlen(model->processes) > 1 ? tw_format("%d %s", process->pid, thread->name)
                                            : tw_format("%s", thread->name);
    if (process->rank >= 0)
        return tw_format(thread->number ? "rank %d:%u" : "rank %d", process->rank, thread->number);
    return arrlen(model->processes) > 1 ? tw_format("%d:%u", process->pid, thread->number)
                                        : tw_format("thread %u", thread->number);
}

static const char *function_name(const struct tw_model *model, int function)
{
    return function == TW_NONE ? TW_OUTSIDE_NAME : model->functions[function].name;
}

static void print_heading(const struct tw_model *model, const struct tw_terminal *terminal,
                          const char *title)
{
    char *coverage = tw_coverage_text(model->wait_analysis);
    char *heading = tw_format(model->wait_analysis->is_partial ? "%s, %s" : "%s", title, coverage);
    if (model->wait_analysis->is_estimate)
        tw_append(&heading, " (estimated)");
    tw_terminal_heading(terminal, heading);
    free(heading);
    free(coverage);
}

void tw_text_what_if(const struct tw_model *model, const struct tw_terminal *terminal)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    if (!analysis || !analysis->changes)
        return;
    char *changes = tw_format("If");
    TW_EACH (change, analysis->changes)
        tw_append(&changes, "%s %s took %.4g%% as long", change == analysis->changes ? "" : " and",
                  change->name, 100 * change->factor);
    double saved_s = model->run.wall_s - analysis->predicted_wall_s;
    print_heading(model, terminal, "What if");
    tw_terminal_paragraph(terminal, TW_PLAIN, "  ",
                          tw_format("%s, %s would take %s instead of %s: %s %s.", changes,
                                    analysis->is_range ? "that part" : "the run",
                                    tw_seconds(analysis->predicted_wall_s).text,
                                    tw_seconds(model->run.wall_s).text,
                                    tw_percent(fabs(saved_s), model->run.wall_s).text,
                                    saved_s < 0 ? "more" : "less"));
    free(changes);
}

static int by_wait(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_wait_group *)b)->wait_s,
                    ((const struct tw_wait_group *)a)->wait_s);
}

static void add_wait_row(const struct tw_model *model, struct tw_grid *grid,
                         struct tw_wait_group *row)
{
    char *waiters = tw_ranks_text(row->ranks);
    char *culprit = row->key.thread == TW_NONE ? NULL : thread_name(model, row->key.thread);
    TW_CELL(grid, tw_seconds(row->wait_s));
    tw_grid_cell(grid, "%s", row->ranks ? strchr(waiters, ' ') + 1 : "-");
    tw_grid_cell(grid, "%s", function_name(model, row->key.call));
    tw_grid_cell(grid, "%s", tw_wait_kind_name(row->key.kind));
    tw_grid_cell(grid, "%s", culprit ? culprit : "various");
    tw_grid_cell(grid, "%s", culprit ? function_name(model, row->key.work) : "");
    free(waiters);
    free(culprit);
}

void tw_text_waits(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"waited", false, 0},
                                               {"ranks", true, 1},
                                               {"in", true, 0},
                                               {"kind", true, 2},
                                               {"for", true, 0},
                                               {"to finish", true, 0},
                                               {0}};
    struct tw_grid grid = {columns, NULL};
    if (!model->wait_analysis || !model->wait_analysis->replayed)
        return;
    struct tw_wait_group *rows = tw_group_waits(model, !model->wait_analysis->is_range);
    TW_SORT(rows, by_wait);
    TW_EACH (row, rows)
        if (row - rows < top && row->wait_s >= rows->wait_s / 1000)
            add_wait_row(model, &grid, row);
    if (rows)
        print_heading(model, terminal, "Who waited for whom");
    tw_grid_print(&grid, terminal);
    tw_wait_groups_free(rows);
}

static void print_critical_path(const struct tw_model *model, const struct tw_terminal *terminal,
                                int top)
{
    static const struct tw_column columns[] = {{"share", false, 0},
                                               {"self", false, 0},
                                               {"function", true, 0},
                                               {"most of it on", true, 1},
                                               {0}};
    const struct tw_critical_function *critical = model->wait_analysis->critical;
    struct tw_grid grid = {columns, NULL};
    double length_s = 0;
    TW_EACH (entry, critical)
        length_s += entry->time_s;
    for (int i = 0; i < arrlen(critical) && i < top && critical[i].time_s >= length_s / 1000; i++) {
        char *thread = thread_name(model, critical[i].thread);
        TW_CELL(&grid, tw_percent(critical[i].time_s, length_s));
        TW_CELL(&grid, tw_seconds(critical[i].time_s));
        tw_grid_cell(&grid, "%s", function_name(model, critical[i].function));
        tw_grid_cell(&grid, "%s (%s)", thread,
                     tw_percent(critical[i].thread_s, critical[i].time_s).text);
        free(thread);
    }
    if (critical)
        print_heading(model, terminal, "The critical path");
    tw_grid_print(&grid, terminal);
}

void tw_text_balance(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    if (!analysis)
        return;
    const struct tw_efficiency *efficiency = &analysis->efficiency;
    bool by_ranks = model->run.ranks > 1;
    if (efficiency->parties || analysis->misplacements)
        tw_terminal_heading(terminal, "Efficiency and placement");
    if (efficiency->parties)
        tw_terminal_paragraph(
            terminal, TW_PLAIN, "  ",
            tw_format("Parallel efficiency %s over %s: load balance %s, %s %s, not blocked %s.",
                      tw_percent(tw_parallel_efficiency(efficiency), 1).text,
                      tw_counted((uint64_t)efficiency->parties, by_ranks ? "rank" : "thread").text,
                      tw_percent(efficiency->load_balance, 1).text,
                      by_ranks ? "communication" : "synchronisation",
                      tw_percent(efficiency->communication, 1).text,
                      tw_percent(efficiency->unblocked, 1).text));
    const struct tw_pop *pop = &analysis->pop;
    if (efficiency->parties && tw_is_hybrid(pop))
        tw_terminal_paragraph(
            terminal, TW_PLAIN, "  ",
            tw_format(
                "Over all %d threads it is %s: %s from MPI, times %s from %s (load balance %s, "
                "synchronisation %s).",
                pop->workers, tw_percent(tw_pop_product(pop->all), 1).text,
                tw_percent(tw_pop_product(pop->mpi), 1).text,
                tw_percent(tw_pop_product(pop->openmp), 1).text,
                model->openmp.regions ? "OpenMP" : "threads",
                tw_percent(pop->openmp.load_balance, 1).text,
                tw_percent(pop->openmp.communication, 1).text));
    for (int i = 0; i < arrlen(analysis->misplacements) && i < top; i++)
        tw_terminal_paragraph(terminal, TW_ALERT, "  ! ",
                              tw_format("%s", analysis->misplacements[i].text));
}

void tw_text_wait_states(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    if (!analysis)
        return;
    tw_text_waits(model, terminal, top);
    if (analysis->replayed)
        print_critical_path(model, terminal, top);
    if (analysis->clocks > 1 && analysis->clock_error_s > 0)
        tw_terminal_paragraph(terminal, TW_DIM, "  ",
                              tw_format("The run has %d clocks, aligned to within %s.",
                                        analysis->clocks,
                                        tw_seconds(analysis->clock_error_s).text));
    tw_text_balance(model, terminal, top);
}
