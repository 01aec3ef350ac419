/* Findings about the functions and the region that take the most time. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/late_work.h"

/* The share of the run's active time below which a function is not worth a sentence. */
static const double notable = 0.10;

/* With no sleep at all, the run would still last as long as its busiest thread works. */
static double most_gain_from_waking(const struct tw_model *model)
{
    double busiest_s = 0;
    TW_EACH (thread, model->threads)
        if (thread->count <= 1)
            busiest_s = fmax(busiest_s, thread->running_s + thread->descheduled_s);
    return model->run.wall_s - busiest_s;
}

/* A sleep or I/O is the doing of the function that spends the most in it. */
static void blame_caller(const struct tw_model *model, struct tw_finding *finding)
{
    struct tw_seconds_by_index *by_caller = NULL;
    const struct tw_function *call = finding->work;
    double most_s = 0;
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        if (tw_node_function(model, node) != call)
            continue;
        int caller = model->nodes[tw_own_code(model, node)].function;
        tw_add_seconds(&by_caller, caller, model->nodes[node].times.estimated_self_s);
        if (hmget(by_caller, caller) > most_s) {
            most_s = hmget(by_caller, caller);
            finding->work = &model->functions[caller];
        }
    }
    hmfree(by_caller);
    if (finding->work == call)
        return;
    finding->kind = TW_FINDING_BLOCKED_IN_CALL;
    finding->gain_s *= most_s / finding->time_s;
    finding->time_s = most_s;
}

static void describe_function(struct tw_finder *finder, const struct tw_function *function)
{
    const struct tw_model *model = finder->model;
    const struct tw_times *times = &function->times;
    struct tw_finding finding = {TW_FINDING_FUNCTION, .time_s = times->estimated_self_s,
                                 .gain_s = tw_wall_time_in(model, function), .work = function};
    /* A few milliseconds may fall between two samples. */
    if (times->blocked_s > 0.75 * (times->estimated_self_s - times->no_cpu_s) &&
        times->blocked_s > 0.05) {
        /* What it spent without a CPU has a finding of its own. */
        double own_s = times->estimated_self_s - times->no_cpu_s;
        if (tw_is_held_up_by_commands(model, function) ||
            (finder->findings && own_s < notable * model->run.active_s / 2))
            return;
        finding.kind = TW_FINDING_BLOCKED;
        finding.reason = TW_REASON_BLOCKED;
        finding.gain_s =
            fmin(finding.gain_s * times->blocked_s / finding.time_s, most_gain_from_waking(model));
        double own_part = own_s / finding.time_s;
        if (function->kind == TW_KIND_CALL)
            blame_caller(model, &finding);
        finding.time_s *= own_part;
        TW_FIND(finding, "call", function->name);
        return;
    }
    if (times->system_s > (finding.time_s - times->no_cpu_s) / 2 && times->system_s > 0)
        finding.reason = TW_REASON_KERNEL;
    else if (!tw_knows_reasons(model))
        finding.reason = TW_REASON_UNKNOWN;
    if (function->kind == TW_KIND_CALL || (function->module && strstr(function->module, ".so") &&
                                           (!function->file || tw_is_in_libc(function))))
        finding.kind = TW_FINDING_LIBRARY_FUNCTION;
    if (finding.gain_s < 0.1 * finding.time_s / tw_concurrency(model))
        finding.kind = TW_FINDING_FUNCTION_WITH_SLACK;
    finding.is_tuning = true;
    bool is_exact = tw_is_fully_timed(function) && times->calls && function->kind != TW_KIND_CALL;
    TW_FIND(finding, "about", is_exact ? "" : "about ", "how",
            is_exact ? TW_PHRASE(" in its own code, over %s", tw_counted(times->calls, "call").text)
                     : tw_phrase_main_caller(finder, function));
}

/* A function's own time in calls that `above` made, directly or not. */
static double time_under(const struct tw_model *model, const struct tw_function *function,
                         const struct tw_function *above)
{
    bool *is_under = tw_zeroed(arrlenu(model->nodes), sizeof *is_under);
    double time_s = 0;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++) {
        is_under[i] = is_under[model->nodes[i].parent] || tw_node_function(model, i) == above;
        if (is_under[i] && tw_node_function(model, i) == function)
            time_s += model->nodes[i].times.estimated_self_s;
    }
    free(is_under);
    return time_s;
}

static double waiting_caused_by(const struct tw_model *model, const struct tw_function *function)
{
    double wait_s = 0;
    TW_EACH (wait, model->waits)
        if (wait->cause_node > TW_ROOT && tw_node_function(model, wait->cause_node) == function &&
            !tw_is_waiting_for_work(wait) && wait->reason != TW_REASON_NO_CPU)
            wait_s += wait->wait_s;
    return wait_s;
}

/* Whether the finding is about waste that the function causes, itself or as a large part of what
 * is blamed. */
static bool explains(const struct tw_model *model, const struct tw_finding *finding,
                     const struct tw_function *function)
{
    if (finding->kind == TW_FINDING_LONG_COPIES)
        return function->kind == TW_KIND_TRANSFER;
    if (finding->kind == TW_FINDING_SMALL_LAUNCHES && finding->call == function)
        return true;
    if (finding->kind == TW_FINDING_SLOW_LAUNCH)
        return false;
    if (!finding->work || (finding->is_tuning && finding->kind != TW_FINDING_IDLE_DEVICE) ||
        finding->kind == TW_FINDING_BLOCKED || finding->kind == TW_FINDING_BLOCKED_IN_CALL ||
        finding->reason == TW_REASON_NO_CPU)
        return false;
    if (finding->kind == TW_FINDING_ALLOCATION)
        return tw_is_in_allocator(model, function);
    if (finding->work == function)
        return true;
    double under_s = time_under(model, function, finding->work);
    double work_s = finding->work->times.estimated_inclusive_s;
    /* Of work that all do and one does more of, the largest part need not be the uneven one. */
    bool all_is_cause = finding->kind == TW_FINDING_LOCK || finding->time_s > 0.7 * work_s;
    if (function->kind == TW_KIND_CALL && finding->reason == TW_REASON_BLOCKED)
        return under_s > function->times.estimated_self_s / 2;
    return under_s > function->times.estimated_self_s / 2 &&
           ((all_is_cause && under_s > work_s / 2) ||
            waiting_caused_by(model, function) > finding->time_s / 4);
}

/* The function may have other callers too. */
static const char *share_under(struct tw_finder *finder, const struct tw_function *function,
                               const struct tw_function *caller)
{
    double all_s = function->times.estimated_self_s;
    double under_s = caller ? time_under(finder->model, function, caller) : 0;
    if (!(under_s > 0) || under_s > 0.95 * all_s)
        return tw_phrase_share(finder, all_s);
    return TW_PHRASE("%s, of %s in all", tw_seconds(under_s).text, tw_phrase_share(finder, all_s));
}

/* Such a function and what it causes are one finding, with the gain of the better cure. */
static bool add_to_its_finding(struct tw_finder *finder, const struct tw_function *function)
{
    struct tw_finding *best = NULL;
    TW_EACH (finding, finder->findings)
        if ((!best || finding->gain_s > best->gain_s) && explains(finder->model, finding, function))
            best = finding;
    if (!best)
        return false;
    if (best->kind == TW_FINDING_LONG_COPIES || best->kind == TW_FINDING_SMALL_LAUNCHES)
        return true;
    double tuning_s = TW_TUNING_SAVES * tw_wall_time_in(finder->model, function);
    const char *share = tw_phrase_share(finder, function->times.estimated_self_s);
    bool is_more_than_waiting =
        tuning_s > best->gain_s ||
        (best->kind == TW_FINDING_LOCK && function->times.estimated_self_s > best->time_s);
    if (best->work == function && is_more_than_waiting)
        tw_append(&best->text, " In all, that function takes %s.", share);
    else if (best->work != function && best->kind != TW_FINDING_ALLOCATION &&
             best->kind != TW_FINDING_PAGE_FAULTS)
        tw_append(&best->text, " %s, %s takes %s.",
                  strstr(best->text, " Under it, ") ? "Beside that" : "Under it",
                  tw_phrase_name(finder, function), share_under(finder, function, best->work));
    best->is_tuning |= tuning_s > best->gain_s;
    best->gain_s = fmax(best->gain_s, tuning_s);
    return true;
}

static void find_hot_functions(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        double time_s = function->times.estimated_self_s;
        if (time_s <= 0 || (finder->findings && time_s < notable * model->run.active_s))
            return;
        if ((tw_is_own_work(function) || function->kind == TW_KIND_CALL) &&
            !add_to_its_finding(finder, function))
            describe_function(finder, function);
        else if (tw_is_command(function) && !add_to_its_finding(finder, function))
            tw_describe_command(finder, function);
    }
}

/* The innermost region that holds most of the time says more than one around everything. */
static void find_dominant_region(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *found = NULL;
    TW_EACH (function, model->functions) {
        double time_s = function->times.estimated_inclusive_s;
        if (function->kind == TW_KIND_REGION && time_s > model->run.active_s / 2 &&
            function->times.estimated_self_s < time_s / 2 &&
            (!found || time_s < found->times.estimated_inclusive_s))
            found = function;
    }
    double time_s = found ? found->times.estimated_inclusive_s : INFINITY;
    if (!found || time_s > model->run.active_s)
        return;
    if (found->times.calls <= model->run.threads && time_s > 0.9 * model->run.active_s)
        return; /* one pass around everything tells nothing */
    TW_FIND(((struct tw_finding){TW_FINDING_REGION, .time_s = time_s,
                                 .gain_s = time_s / tw_concurrency(model), .is_tuning = true,
                                 .work = found}),
            "passes", tw_counted(found->times.calls, "pass").text);
}

void tw_find_hot_code(struct tw_finder *finder)
{
    find_hot_functions(finder);
    find_dominant_region(finder);
}
