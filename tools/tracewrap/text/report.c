/* The whole report, and those of its tables that have no file of their own. */
#include <math.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "base/units.h"
#include "text/reports.h"
#include "text/status.h"

static void add_longest_cell(struct tw_grid *grid, const struct tw_function *function)
{
    bool is_known = function->longest_s > 0 && tw_is_fully_timed(function);
    tw_grid_cell(grid, "%s", is_known ? tw_seconds(function->longest_s).text : "-");
}

void tw_text_functions(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {
        {"share", false, 0},   {"self", false, 0},    {"total", false, 2}, {"calls", false, 1},
        {"longest", false, 4}, {"function", true, 0}, {"where", true, 3},  {0}};
    struct tw_grid grid = {columns, NULL};
    int count = 0;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        bool listed = function->kind < TW_KIND_WAIT &&
                      (function->times.calls || function->times.estimated_inclusive_s > 0);
        if (!listed || count++ >= top)
            continue;
        TW_CELL(&grid, tw_percent(function->times.estimated_self_s, model->run.active_s));
        tw_text_time_cells(&grid, function, &function->times);
        add_longest_cell(&grid, function);
        tw_grid_cell(&grid, "%s", function->name);
        tw_text_place_cell(&grid, function);
    }
    tw_grid_section(&grid, terminal, "Where the time went", 0);
    tw_text_legend(model, terminal);
}

static int by_inclusive_time(const void *a, const void *b, void *functions)
{
    const struct tw_function *all = functions;
    return TW_ORDER(all[*(const int *)b].times.inclusive_s, all[*(const int *)a].times.inclusive_s);
}

static void print_kind(const struct tw_model *model, const struct tw_terminal *terminal, int top,
                       enum tw_function_kind kind, const char *heading)
{
    static const struct tw_column plain[] = {{"time", false, 0}, {"calls", false, 1},
                                             {"each", false, 2}, {"longest", false, 3},
                                             {"name", true, 0},  {0}};
    static const struct tw_column with_bytes[] = {{"time", false, 0},
                                                  {"calls", false, 1},
                                                  {"each", false, 3},
                                                  {"longest", false, 4},
                                                  {"sent", false, 2},
                                                  {"name", true, 0},
                                                  {0}};
    struct tw_grid grid = {kind == TW_KIND_MPI ? with_bytes : plain, NULL};
    int *chosen = NULL;
    TW_EACH (function, model->functions)
        if (function->kind == kind && (function->times.calls || function->times.inclusive_s > 0))
            arrput(chosen, (int)(function - model->functions));
    TW_SORT_WITH(chosen, by_inclusive_time, model->functions);
    for (int i = 0; i < arrlen(chosen) && i < top; i++) {
        const struct tw_times *times = &model->functions[chosen[i]].times;
        TW_CELL(&grid, tw_seconds(times->inclusive_s));
        TW_CELL(&grid, tw_count(times->calls));
        tw_grid_cell(&grid, "%s",
                     times->calls ? tw_seconds(times->inclusive_s / (double)times->calls).text
                                  : "-");
        add_longest_cell(&grid, &model->functions[chosen[i]]);
        if (kind == TW_KIND_MPI)
            TW_CELL(&grid,
                    tw_bytes((double)tw_bytes_of(model->traffic.by_function, chosen[i]).sent));
        tw_grid_cell(&grid, "%s", model->functions[chosen[i]].name);
    }
    tw_grid_section(&grid, terminal, heading, arrlen(chosen) - top);
    arrfree(chosen);
}

/* Under each lock come the few places that caused most of its waiting. */
static void add_holders(struct tw_grid *grid, const struct tw_model *model,
                        const struct tw_lock *lock)
{
    enum {
        MOST_HOLDERS = 3
    };
    for (int i = 0; i < arrlen(lock->holders) && i < MOST_HOLDERS; i++) {
        const struct tw_holder *holder = &lock->holders[i];
        if (holder->caused_wait_s < lock->wait_s / 20 || holder->node == TW_ROOT)
            continue;
        const char *name = tw_node_function(model, holder->node)->name;
        char *place = tw_name_and_line(name, holder->file, holder->line);
        TW_CELL(grid, tw_seconds(holder->caused_wait_s));
        for (int blank = 0; blank < 3; blank++)
            tw_grid_cell(grid, "%s", "");
        const struct tw_function *caller = tw_holder_caller(model, lock, holder);
        tw_grid_cell(grid, "  %s %s%s", lock->is_barrier || !lock->contention_s ? "for" : "held in",
                     place, caller ? "," : "");
        free(place);
        if (!caller)
            continue;
        for (int blank = 0; blank < 4; blank++)
            tw_grid_cell(grid, "%s", "");
        tw_grid_cell(grid, "    under %s", caller->name);
    }
}

static void print_locks(const struct tw_model *model, const struct tw_terminal *terminal, int top,
                        bool for_work, const char *heading)
{
    static const struct tw_column columns[] = {{"waited", false, 0}, {"taken", false, 2},
                                               {"waits", false, 1},  {"kind", true, 3},
                                               {"name", true, 0},    {0}};
    struct tw_grid grid = {columns, NULL};
    int count = 0;
    TW_EACH (index, model->lock_ranking) {
        const struct tw_lock *lock = &model->locks[*index];
        if (for_work != (lock->waits_for_work && lock->contention_s <= lock->wait_s / 2) ||
            count++ >= top)
            continue;
        TW_CELL(&grid, tw_seconds(lock->wait_s));
        TW_CELL(&grid, tw_count(lock->acquisitions));
        /* OpenMP's workers do not count their waits at a region's end. */
        tw_grid_cell(&grid, "%s",
                     lock->contended || !lock->wait_s ? tw_count(lock->contended).text : "-");
        tw_grid_cell(&grid, "%s", lock->kind);
        tw_grid_cell(&grid, "%s", lock->name);
        add_holders(&grid, model, lock);
    }
    tw_grid_section(&grid, terminal, heading, count - top);
}

void tw_text_series(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    static const struct tw_column columns[] = {{"count", false, 0},
                                               {"last", false, 1},
                                               {"min", false, 3},
                                               {"mean", false, 4},
                                               {"max", false, 2},
                                               {"name", true, 0},
                                               {0}};
    const struct tw_series *series = model->series;
    struct tw_grid grid = {columns, NULL};
    for (int i = 0; i < arrlen(series) && i < top; i++) {
        double values[] = {series[i].last, series[i].min, series[i].sum / (double)series[i].count,
                           series[i].max};
        TW_CELL(&grid, tw_count(series[i].count));
        for (size_t j = 0; j < sizeof values / sizeof *values; j++)
            tw_grid_cell(&grid, series[i].is_counter && !isnan(values[j]) ? "%.4g" : "-",
                         values[j]);
        tw_grid_cell(&grid, "%s", series[i].name);
    }
    tw_grid_section(&grid, terminal, "Marks and counters", arrlen(series) - top);
}

static void add_state_cells(struct tw_grid *grid, const struct tw_profile_thread *thread)
{
    static const char *const awaited[] = {[TW_KIND_MPI] = "MPI",
                                          [TW_KIND_LOCK] = "locks",
                                          [TW_KIND_BARRIER] = "barriers",
                                          [TW_KIND_WAIT] = "work",
                                          [TW_KIND_DEVICE] = "devices"};
    const double sampled_s[] = {thread->running_s, thread->descheduled_s, thread->blocked_s};
    for (size_t i = 0; i < sizeof sampled_s / sizeof *sampled_s; i++)
        tw_grid_cell(grid, isnan(sampled_s[i]) ? "-" : "~%s",
                     tw_percent(sampled_s[i], thread->time_s).text);
    size_t most = TW_KIND_MPI;
    for (size_t i = most; i <= TW_KIND_DEVICE; i++)
        most = thread->waiting_s[i] > thread->waiting_s[most] ? i : most;
    TW_CELL(grid, tw_percent(thread->wait_s, thread->time_s));
    tw_grid_cell(grid, "%s", thread->wait_s > 0 ? awaited[most] : "");
}

/* Rows that add threads up follow their main thread, or a thousand others would hide them. Queues
 * come last. */
static int sums_first(const void *a, const void *b)
{
    const struct tw_profile_thread *left = a, *right = b;
    int order = TW_ORDER(left->is_queue, right->is_queue);
    order = order ? order : TW_ORDER(left->process, right->process);
    order = order ? order : TW_ORDER(left->number > 0, right->number > 0);
    order = order ? order : TW_ORDER(right->count, left->count);
    return order ? order : TW_ORDER(left->number, right->number);
}

void tw_text_threads(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    const struct tw_column columns[] = {
        {"thread", false, 0},      {"time", false, 0},    {"running", false, 1},
        {"descheduled", false, 3}, {"blocked", false, 5}, {"waiting", false, 2},
        {"for", true, 4},          {"name", true, 6},     {0}};
    struct tw_grid grid = {columns, NULL};
    int rows = tw_host_rows(model);
    if (rows < 2 && !(model->threads && model->threads[0].name[0]))
        return;
    struct tw_profile_thread *threads = TW_COPY(model->threads, arrlenu(model->threads));
    TW_SORT(threads, sums_first);
    for (int i = 0; i < rows && i < top; i++) {
        const struct tw_profile_thread *thread = &threads[i];
        const struct tw_process *process = &model->processes[thread->process];
        if (model->run.ranks && process->rank < 0)
            tw_grid_cell(&grid, "pid %d:%u", process->pid, thread->number);
        else if (arrlen(model->processes) > 1)
            tw_grid_cell(&grid, "%d:%u", model->run.ranks ? process->rank : process->pid,
                         thread->number);
        else
            tw_grid_cell(&grid, "%u", thread->number);
        TW_CELL(&grid, tw_seconds(thread->time_s));
        add_state_cells(&grid, thread);
        tw_grid_cell(&grid, "%s", thread->name);
    }
    arrfree(threads);
    tw_grid_section(&grid, terminal,
                    arrlen(model->processes) == 1 ? "Threads"
                    : model->run.ranks            ? "Threads (rank:thread)"
                                                  : "Threads (pid:thread)",
                    rows - top);
}

void tw_text_regions(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    print_kind(model, terminal, top, TW_KIND_REGION, "Regions");
}

void tw_text_device_waits(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    print_kind(model, terminal, top, TW_KIND_DEVICE, "Waits for devices");
}

void tw_text_locks(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    print_locks(model, terminal, top, false, "Locks and barriers");
}

void tw_text_awaited(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    print_locks(model, terminal, top, true, "What idle threads waited for");
}

void tw_report_all(const struct tw_model *model, const struct tw_terminal *terminal, int top)
{
    struct tw_finding *findings = tw_find(model);
    tw_text_title(model, terminal);
    tw_status_lead(model, terminal);
    tw_text_what_if(model, terminal);
    tw_text_finding(model, terminal, findings, 1);
    for (int i = 1; i < arrlen(findings); i++)
        tw_text_finding(model, terminal, &findings[i], i + 1);
    tw_findings_free(findings);
    tw_text_functions(model, terminal, top);
    tw_text_trust(model, terminal);
    tw_text_loops(model, terminal, top);
    tw_text_steps(model, terminal, top);
    tw_text_wait_states(model, terminal, top);
    tw_text_devices(model, terminal, top);
    tw_text_idle_devices(model, terminal, top);
    tw_text_device_waits(model, terminal, top);
    tw_text_regions(model, terminal, top);
    tw_text_openmp(model, terminal, top);
    tw_text_locks(model, terminal, top);
    print_kind(model, terminal, top, TW_KIND_MPI, "MPI calls");
    tw_text_mpi(model, terminal, top);
    print_kind(model, terminal, top, TW_KIND_WAIT, "Idle waits (not counted in shares)");
    tw_text_awaited(model, terminal, top);
    tw_text_metrics(model, terminal, top);
    tw_text_io_heap(model, terminal, top);
    tw_text_series(model, terminal, top);
    tw_text_threads(model, terminal, top);
    fputc('\n', terminal->out);
    tw_terminal_paragraph(terminal, TW_DIM, "", tw_format("Run: %s", model->run.directory));
}
