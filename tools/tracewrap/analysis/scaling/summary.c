/* Reduces a run to each function's work and its time on the critical path. */
#include <math.h>

#include "analysis/brief_names.h"
#include "analysis/scaling/scaling.h"
#include "analysis/wait_states.h"
#include "profile/metrics.h"
#include "profile/own_code.h"
#include "profile/spent.h"

struct run_summary {
    const struct tw_model *model;
    struct tw_scaled_run *run;
    ptrdiff_t *entries; /* by function: 1 + its index in the run's */
};

static struct tw_scaled_function *entry_for(struct run_summary *summary, int node)
{
    const struct tw_model *model = summary->model;
    int index = model->nodes[tw_program_code(model, node)].function;
    const struct tw_function *function = index == TW_NONE
                                             ? &(struct tw_function){.name = TW_OUTSIDE_NAME}
                                             : &model->functions[index];
    ptrdiff_t *entry = &summary->entries[index + 1];
    if (*entry)
        return &summary->run->functions[*entry - 1];
    char *key =
        tw_format("%s %s:%d", function->name, function->file ? basename(function->file) : "",
                  function->is_construct ? function->line : 0);
    double with_cpu_s = function->times.estimated_self_s - function->times.no_cpu_s;
    if (shgeti(summary->run->functions, key) < 0) {
        struct tw_scaled_function fresh = {
            key,
            tw_format("%s", function->name),
            tw_brief_name(function),
            tw_valid_copy(function->file),
            function->line,
            tw_is_wait(function),
            function->kind == TW_KIND_DEVICE,
            .calls = tw_is_fully_timed(function) ? (double)function->times.calls : 0,
            .rank = -1};
        fresh.rank = function->slowest_rank_s > 0.9 * with_cpu_s ? function->slowest_rank : -1;
        shputs(summary->run->functions, fresh);
    }
    *entry = shgeti(summary->run->functions, key) + 1;
    free(key);
    return &summary->run->functions[*entry - 1];
}

/* In code that mostly sleeps, samples are too few to place that time, and it is left as sleep. */
static double without_cpu(const struct tw_model *model, int node)
{
    const struct tw_times *times = &model->nodes[node].times;
    bool sleeps = node != TW_ROOT && !tw_is_wait(tw_node_function(model, node)) &&
                  times->blocked_s > times->estimated_self_s / 2;
    return sleeps ? 0 : fmin(times->no_cpu_s, times->estimated_self_s);
}

static const struct tw_metric *find_instructions(const struct tw_model *model)
{
    TW_EACH (metric, model->metrics)
        if (strcmp(metric->name, "PAPI_TOT_INS") == 0 || strcmp(metric->name, "instructions") == 0)
            return metric;
    return NULL;
}

static void add_work(struct run_summary *summary)
{
    const struct tw_model *model = summary->model;
    const struct tw_metric *instructions = find_instructions(model);
    bool *is_parallel = tw_zeroed(arrlenu(model->nodes), sizeof *is_parallel);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_times *times = &model->nodes[node].times;
        struct tw_scaled_function *entry = entry_for(summary, node);
        double work_s = times->estimated_self_s - without_cpu(model, node);
        is_parallel[node] =
            is_parallel[model->nodes[node].parent] || tw_node_function(model, node)->is_construct;
        if (entry->is_wait)
            continue;
        entry->work_s += work_s;
        entry->single_s += model->openmp.regions && !is_parallel[node] &&
                                   !tw_is_command(tw_node_function(model, node))
                               ? work_s
                               : 0;
        entry->instructions += instructions ? instructions->nodes[node].self : 0;
    }
    free(is_parallel);
}

static void add_critical(struct run_summary *summary, int node, double seconds)
{
    const struct tw_times *times = &summary->model->nodes[node].times;
    double part = times->estimated_self_s > 0
                      ? without_cpu(summary->model, node) / times->estimated_self_s
                      : 0;
    entry_for(summary, node)->critical_s += seconds * (1 - part);
    summary->run->no_cpu_s += seconds * part;
}

static void keep_most(void *context, int thread, const struct tw_spent *times)
{
    double *most_s = context;
    (void)thread;
    TW_EACH (spent, times)
        most_s[spent->key] = fmax(most_s[spent->key], tw_spent_seconds(spent));
}

/* By node, the most that one thread has. Without samples that is known only by rank. */
static double *most_on_one_thread(const struct tw_model *model, int workers)
{
    double *most_s = tw_zeroed(arrlenu(model->nodes), sizeof *most_s);
    tw_visit_spent(model, NULL, keep_most, most_s);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_function *function = tw_node_function(model, node);
        double self_s = model->nodes[node].times.estimated_self_s;
        double by_rank_s = function->slowest_rank_s > 0
                               ? self_s * function->slowest_rank_s /
                                     function->times.estimated_self_s * model->run.ranks
                               : 0;
        most_s[node] = fmax(most_s[node], fmax(self_s, by_rank_s) / workers);
    }
    return most_s;
}

/* Each function holds the run up by its busiest thread's excess over the mean, as far as there is
 * waiting for that to explain. What is left of the waiting stays with the calls that waited. */
static void estimate_critical_path(struct run_summary *summary)
{
    const struct tw_model *model = summary->model;
    int workers = summary->run->pop.workers;
    double *most_s = most_on_one_thread(model, workers);
    double spare_s = model->run.wall_s, excess_s = 0, waiting_s = 0;
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_function *function = tw_node_function(model, node);
        double mean_s = model->nodes[node].times.estimated_self_s / workers;
        bool is_work = !tw_is_wait(function) || tw_starts_mpi(function);
        spare_s -= is_work ? mean_s : 0;
        excess_s += tw_is_wait(function) ? 0 : most_s[node] - mean_s;
        waiting_s += is_work ? 0 : mean_s;
    }
    double of_excess = excess_s > 0 ? fmin(1, fmax(0, spare_s) / excess_s) : 0;
    double of_waiting = waiting_s > 0 ? fmin(1, fmax(0, spare_s - excess_s) / waiting_s) : 0;
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_function *function = tw_node_function(model, node);
        double mean_s = model->nodes[node].times.estimated_self_s / workers;
        add_critical(summary, node,
                     !tw_is_wait(function)     ? mean_s + of_excess * (most_s[node] - mean_s)
                     : tw_starts_mpi(function) ? mean_s
                                               : mean_s * of_waiting);
    }
    free(most_s);
}

/* Threads that are not waited for in any wrapped call leave a path that is all one wait. */
static bool has_critical_path(const struct tw_model *model)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    double idle_s = 0;
    TW_EACH (entry, analysis->critical)
        if (entry->function != TW_NONE && model->functions[entry->function].kind == TW_KIND_WAIT)
            idle_s += entry->time_s;
    return analysis->critical && !analysis->is_partial && idle_s < model->run.wall_s / 2;
}

static void split_communication(struct tw_model *model, struct tw_pop *pop)
{
    double gain_s = pop->ranks > 1 ? tw_gain_of_ideal_network(model) : NAN;
    if (isnan(gain_s) || !(pop->runtime_s > 0))
        return;
    double most_s = fmin(pop->most_outside_mpi_s, pop->runtime_s);
    double ideal_s = fmin(pop->runtime_s, fmax(most_s, pop->runtime_s - gain_s));
    pop->serialisation = most_s / ideal_s;
    pop->transfer = ideal_s / pop->runtime_s;
}

char *tw_add_scaled_run(struct tw_scaling *scaling, struct tw_model *model)
{
    const struct tw_run *about = &model->run;
    if (!about->complete)
        return tw_format(
            "the run %s is incomplete, so its time says nothing about scaling; leave it "
            "out, or see `tracewrap status`",
            about->directory);
    char *error =
        tw_analyse_waits(model, (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY}, NULL);
    if (error || !model->wait_analysis->pop.workers || !(about->wall_s > 0))
        return error ? error : tw_format("the run %s has recorded no time", about->directory);
    struct tw_scaled_run run = {
        tw_valid_copy(about->directory), tw_format("%s", about->program), .wall_s = about->wall_s,
        .has_critical_path = has_critical_path(model), .pop = model->wait_analysis->pop};
    struct run_summary summary = {model, &run,
                                  tw_zeroed(arrlenu(model->functions) + 1, sizeof(ptrdiff_t))};
    sh_new_arena(run.functions);
    TW_EACH (function, model->functions)
        if (!run.main_file && function->file && strcmp(function->name, "main") == 0)
            run.main_file = tw_format("%s", basename(function->file));
    add_work(&summary);
    TW_EACH (share, run.has_critical_path ? model->wait_analysis->critical_nodes : NULL)
        add_critical(&summary, share->key, share->value);
    if (!run.has_critical_path)
        estimate_critical_path(&summary);
    double rest_s = run.wall_s - run.no_cpu_s;
    for (ptrdiff_t i = 0; i < shlen(run.functions); i++)
        rest_s -= run.functions[i].critical_s;
    entry_for(&summary, TW_ROOT)->critical_s += rest_s;
    split_communication(model, &run.pop);
    free(summary.entries);
    arrput(scaling->runs, run);
    return NULL;
}
