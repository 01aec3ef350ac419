#include "analysis/run_times.h"

#include <math.h>

#include "analysis/passes.h"
#include "base/units.h"
#include "profile/lookup.h"

/* One side's measurements. All are arrays: the last by pass, and the others by run. */
struct side_times {
    double *time_s, *work_s, *no_cpu_s, *pass_s;
};

/* Sets run->region, or returns a message for the caller to free. */
static char *find_region(struct tw_compared_run *run, const char *name)
{
    char *problem = NULL, *error = NULL;
    int *found = tw_look_up(run->model, name, &problem);
    TW_EACH (index, found) {
        const struct tw_function *function = &run->model->functions[*index];
        if (!run->region && function->times.calls && tw_is_fully_timed(function))
            run->region = function;
    }
    const char *directory = run->model->run.directory;
    if (problem)
        error = tw_format("--region, in %s: %s", directory, problem);
    else if (!run->region)
        error = tw_format("the run %s has no region or timed function \"%s\"", directory, name);
    free(problem);
    arrfree(found);
    return error;
}

/* Over the run or its region. All but no_cpu_s leave out waits, in which threads may spin. */
static struct tw_times add_up_work(const struct tw_compared_run *run)
{
    const struct tw_model *model = run->model;
    struct tw_times sum = {0};
    bool *counts = tw_zeroed(arrlenu(model->nodes), sizeof *counts);
    counts[TW_ROOT] = !run->region;
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_function *function = tw_node_function(model, node);
        const struct tw_times *times = &model->nodes[node].times;
        counts[node] = counts[model->nodes[node].parent] ||
                       (run->region && strcmp(function->name, run->region->name) == 0);
        sum.no_cpu_s += counts[node] ? times->no_cpu_s * run->scale : 0;
        if (!counts[node] || tw_is_wait(function))
            continue;
        sum.self_s += (times->estimated_self_s - times->no_cpu_s) * run->scale;
        sum.blocked_s +=
            (tw_is_command(function) ? times->estimated_self_s : times->blocked_s) * run->scale;
    }
    free(counts);
    return sum;
}

static char *add_run_time(struct tw_comparison *result, struct tw_compared_run *run,
                          struct side_times *side)
{
    const struct tw_run *about = &run->model->run;
    double time_s = about->wall_s;
    if (run->index > 0 && about->ranks != result->ranks[run->side])
        return tw_format("the runs of one side must have the same number of ranks, and %s does not",
                         about->directory);
    if (result->by_cpu && isnan(run->model->threads->running_s))
        return tw_format("--cpu needs samples of CPU time, and the run %s has none",
                         about->directory);
    result->ranks[run->side] = about->ranks;
    result->is_incomplete |= !about->complete;
    if (!about->complete)
        arrput(result->warnings, tw_format("The run %s is incomplete.", about->directory));
    char *error = result->region ? find_region(run, result->region) : NULL;
    if (run->region) {
        double *lengths_s = result->by_cpu ? NULL : tw_pass_lengths(run->model, run->region->name);
        TW_EACH (length_s, lengths_s)
            arrput(side->pass_s, *length_s);
        arrfree(lengths_s);
        time_s = run->region->times.inclusive_s / (double)run->region->times.calls;
        result->passes[run->side] += run->region->times.calls;
        run->scale = fmax(1, about->ranks) / (double)run->region->times.calls;
    }
    struct tw_times work = add_up_work(run);
    arrput(side->time_s, result->by_cpu ? fmax(0, work.self_s - work.blocked_s) : time_s);
    arrput(side->work_s, work.self_s);
    arrput(side->no_cpu_s, work.no_cpu_s);
    return error;
}

/* Waiting for a CPU must account for most of the change. On a busy machine, more work brings more
 * such waiting with it, and that part is the work's. */
static void judge_lack_of_cpu(struct tw_comparison *result)
{
    const double *time_s = result->time_s, *no_cpu_s = result->no_cpu_s;
    enum tw_side slower = time_s[TW_NEW] > time_s[TW_BASE] ? TW_NEW : TW_BASE, faster = !slower;
    double change_s = time_s[slower] - time_s[faster];
    double same_work = fmin(1, result->work_s[faster] / result->work_s[slower]);
    result->lacked_cpu = !result->by_cpu && change_s > time_s[faster] / 100 &&
                         no_cpu_s[slower] * same_work - no_cpu_s[faster] > change_s / 2;
    for (int side = 0; side < TW_SIDES && !result->by_cpu; side++)
        if (no_cpu_s[side] > result->work_s[side] / 10 &&
            !(result->lacked_cpu && side == (int)slower))
            arrput(result->warnings,
                   tw_format(
                       "The %s runs had no CPU for %s, beside %s of work, which may hide a change. "
                       "--cpu leaves that time out.",
                       side == TW_BASE ? "base" : "new", tw_seconds(no_cpu_s[side]).text,
                       tw_seconds(result->work_s[side]).text));
}

char *tw_compare_run_times(struct tw_comparison *result, struct tw_model *const sides[TW_SIDES],
                           struct tw_compared_run **runs)
{
    struct side_times times[TW_SIDES] = {0}, *base = &times[TW_BASE], *new = &times[TW_NEW];
    char *error = NULL;
    for (int side = 0; side < TW_SIDES; side++) {
        result->runs[side] = (int)arrlen(sides[side]);
        for (int i = 0; i < result->runs[side] && !error; i++) {
            struct tw_compared_run run = {&sides[side][i], side, i, 1, NULL};
            error = add_run_time(result, &run, &times[side]);
            arrput(*runs, run);
        }
        result->time_s[side] = tw_median(times[side].time_s);
        result->work_s[side] = tw_median(times[side].work_s);
        result->no_cpu_s[side] = tw_median(times[side].no_cpu_s);
        result->median_pass_s[side] = tw_median(times[side].pass_s);
    }
    /* Runs differ by more than the passes of one run do, so where there are enough, they decide. */
    result->evidence = tw_test_difference(base->time_s, new->time_s);
    if (result->evidence == TW_UNTESTED)
        result->evidence = tw_test_totals(base->pass_s, new->pass_s);
    result->work_evidence = tw_test_difference(base->work_s, new->work_s);
    judge_lack_of_cpu(result);
    for (int side = 0; side < TW_SIDES; side++) {
        arrfree(times[side].time_s);
        arrfree(times[side].work_s);
        arrfree(times[side].no_cpu_s);
        arrfree(times[side].pass_s);
    }
    return error;
}
