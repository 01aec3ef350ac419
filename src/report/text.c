#include <string.h>

#include "analysis/findings.h"
#include "analysis/units.h"
#include "report/reports.h"

struct report {
    const struct tw_model *model;
    const struct tw_page *page;
    int top;
};

#define CELL(number) tw_grid_cell(&grid, "%s", (number).text)

/* A table that shows the first `top` of `count` rows. */
static void print_section(const struct report *report, const char *heading, struct tw_grid *grid,
                          ptrdiff_t count)
{
    if (count == 0)
        return;
    tw_page_heading(report->page, heading);
    tw_grid_print(grid, report->page);
    if (count > report->top)
        tw_page_paragraph(report->page, TW_DIM, "  ",
                          tw_format("and %s more; --top N shows more",
                                    tw_count((uint64_t)(count - report->top)).text));
}

static void print_findings(const struct report *report)
{
    struct tw_finding *findings = tw_find(report->model);
    tw_page_heading(report->page, "What to look at");
    TW_EACH (finding, findings) {
        char lead[32];
        snprintf(lead, sizeof lead, "  %td. ", finding - findings + 1);
        tw_page_paragraph(report->page, TW_PLAIN, lead, tw_format("%s", finding->text));
    }
    if (!findings)
        tw_page_paragraph(report->page, TW_PLAIN, "  ",
                          tw_format("Nothing: the run has no timed work and no samples of any."));
    tw_findings_free(findings);
}

static void print_functions(const struct report *report)
{
    static const struct tw_column columns[] = {{"share", false, 0},
                                               {"self", false, 0},
                                               {"total", false, 2},
                                               {"calls", false, 1},
                                               {"function", true, 0},
                                               {"where", true, 3},
                                               {0}};
    const struct tw_model *model = report->model;
    struct tw_grid grid = {columns, NULL};
    int count = 0;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        bool listed = function->kind <= TW_KIND_LOCK &&
                      (function->times.calls || function->times.estimated_inclusive_s > 0);
        if (!listed || count++ >= report->top)
            continue;
        CELL(tw_percent(function->times.estimated_self_s, model->run.active_s));
        tw_text_time_cells(&grid, function, &function->times);
        tw_grid_cell(&grid, "%s", function->name);
        tw_text_place_cell(&grid, function);
    }
    print_section(report, "Where the time went", &grid, count < report->top ? count : report->top);
    tw_text_legend(model, report->page);
}

static int by_inclusive_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_function *)b)->times.inclusive_s,
                    ((const struct tw_function *)a)->times.inclusive_s);
}

static void print_kind(const struct report *report, enum tw_function_kind kind, const char *heading)
{
    static const struct tw_column plain[] = {
        {"time", false, 0}, {"calls", false, 1}, {"each", false, 2}, {"name", true, 0}, {0}};
    static const struct tw_column with_bytes[] = {{"time", false, 0}, {"calls", false, 1},
                                                  {"each", false, 3}, {"sent", false, 2},
                                                  {"name", true, 0},  {0}};
    struct tw_grid grid = {kind == TW_KIND_MPI ? with_bytes : plain, NULL};
    struct tw_function *chosen = NULL;
    TW_EACH (function, report->model->functions)
        if (function->kind == kind && (function->times.calls || function->times.inclusive_s > 0))
            arrput(chosen, *function);
    TW_SORT(chosen, by_inclusive_time);
    for (int i = 0; i < arrlen(chosen) && i < report->top; i++) {
        const struct tw_times *times = &chosen[i].times;
        CELL(tw_seconds(times->inclusive_s));
        CELL(tw_count(times->calls));
        tw_grid_cell(&grid, "%s",
                     times->calls ? tw_seconds(times->inclusive_s / (double)times->calls).text
                                  : "-");
        if (kind == TW_KIND_MPI)
            CELL(tw_bytes((double)chosen[i].bytes_sent));
        tw_grid_cell(&grid, "%s", chosen[i].name);
    }
    print_section(report, heading, &grid, arrlen(chosen));
    arrfree(chosen);
}

static void print_locks(const struct report *report)
{
    static const struct tw_column columns[] = {{"waited", false, 0},
                                               {"acquired", false, 2},
                                               {"contended", false, 1},
                                               {"lock", true, 0},
                                               {0}};
    const struct tw_lock *locks = report->model->locks;
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(locks) && i < report->top; i++) {
        CELL(tw_seconds(locks[i].wait_s));
        CELL(tw_count(locks[i].acquisitions));
        CELL(tw_count(locks[i].contended));
        tw_grid_cell(&grid, "%s", locks[i].name);
    }
    print_section(report, "Locks", &grid, arrlen(locks));
}

static void print_series(const struct report *report)
{
    static const struct tw_column columns[] = {{"count", false, 0},
                                               {"last", false, 1},
                                               {"min", false, 3},
                                               {"mean", false, 4},
                                               {"max", false, 2},
                                               {"name", true, 0},
                                               {0}};
    const struct tw_series *series = report->model->series;
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(series) && i < report->top; i++) {
        double values[] = {series[i].last, series[i].min, series[i].sum / (double)series[i].count,
                           series[i].max};
        CELL(tw_count(series[i].count));
        for (size_t j = 0; j < sizeof values / sizeof *values; j++)
            tw_grid_cell(&grid, series[i].is_counter ? "%.4g" : "-", values[j]);
        tw_grid_cell(&grid, "%s", series[i].name);
    }
    print_section(report, "Marks and counters", &grid, arrlen(series));
}

static void print_threads(const struct report *report)
{
    const struct tw_model *model = report->model;
    const struct tw_column columns[] = {{model->run.ranks ? "rank" : "pid", false, 3},
                                        {"thread", false, 0},
                                        {"time", false, 0},
                                        {"on CPU", false, 1},
                                        {"in waits", false, 2},
                                        {"name", true, 4},
                                        {0}};
    struct tw_grid grid = {columns, NULL};
    if (arrlen(model->threads) < 2 && !(model->threads && model->threads[0].name[0]))
        return;
    for (int i = 0; i < arrlen(model->threads) && i < report->top; i++) {
        const struct tw_thread *thread = &model->threads[i];
        const struct tw_process *process = &model->processes[thread->process];
        tw_grid_cell(&grid, "%d", model->run.ranks ? process->rank : process->pid);
        CELL(tw_count(thread->number));
        CELL(tw_seconds(thread->time_s));
        tw_grid_cell(&grid, model->run.samples ? "~%s" : "-", tw_seconds(thread->sampled_s).text);
        CELL(tw_seconds(thread->wait_s));
        tw_grid_cell(&grid, "%s", thread->name);
    }
    print_section(report, "Threads", &grid, arrlen(model->threads));
}

void tw_report_text(const struct tw_model *model, const struct tw_page *page, int top)
{
    const struct report report = {model, page, top};
    tw_text_title(model, page);
    print_findings(&report);
    print_functions(&report);
    tw_text_trust(model, page);
    print_kind(&report, TW_KIND_REGION, "Regions");
    print_locks(&report);
    print_kind(&report, TW_KIND_MPI, "MPI calls");
    print_kind(&report, TW_KIND_WAIT, "Idle waits (not counted in shares)");
    print_series(&report);
    print_threads(&report);
    fputc('\n', page->out);
    tw_page_paragraph(page, TW_DIM, "", tw_format("Run: %s", model->run.directory));
}
