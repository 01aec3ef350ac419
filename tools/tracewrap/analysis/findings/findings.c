#include "analysis/findings/findings.h"

#include "analysis/findings/finder.h"
#include "profile/wait_analysis.h"

enum {
    MOST_FINDINGS = 3
};

/* The share of the run's active time below which a function is not worth a sentence. */
static const double notable = 0.10;

/* Neither hooks nor samples see a retired function sleep, so that time stays with its caller. */
static const char *retired_callees(struct tw_finder *finder, const struct tw_function *function)
{
    const struct tw_model *model = finder->model;
    TW_EACH (node, model->nodes) {
        if (node->parent == TW_NONE || node->parent == TW_ROOT ||
            tw_node_function(model, node->parent) != function)
            continue;
        const struct tw_function *callee = &model->functions[node->function];
        if (callee->retired && callee != function)
            return TW_PHRASE(
                " That may include retired callees such as %s; TRACE_BUDGET=unlimited tells "
                "them apart.",
                tw_phrase_name(finder, callee));
    }
    return "";
}

static void describe_function(struct tw_finder *finder, const struct tw_function *function)
{
    const struct tw_times *times = &function->times;
    const char *name = tw_phrase_name(finder, function),
               *time = tw_phrase_share(finder, times->estimated_self_s);
    /* A few milliseconds may fall between two samples. */
    if (times->blocked_s > 0.75 * times->estimated_self_s && times->blocked_s > 0.05)
        TW_FIND(
            "blocked", times->estimated_self_s,
            "%s spends %s mostly off the CPU: asleep, in I/O, descheduled, or in a wait that is "
            "not wrapped.%s",
            name, time, retired_callees(finder, function));
    else if (tw_is_fully_timed(function) && times->calls)
        TW_FIND("function", times->estimated_self_s, "%s takes %s in its own code, over %s.", name,
                time, tw_counted(times->calls, "call").text);
    else
        TW_FIND("function", times->estimated_self_s, "%s takes about %s%s.", name, time,
                tw_phrase_main_caller(finder, function));
    tw_finding_is_about(finder, function, NULL, NULL);
}

static void find_hot_functions(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        double time_s = function->times.estimated_self_s;
        if (time_s <= 0 || (finder->findings && time_s < notable * model->run.active_s))
            return;
        if (tw_is_own_work(function) && *index != finder->explained)
            describe_function(finder, function);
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
    if (!found || found->times.estimated_inclusive_s > model->run.active_s)
        return;
    if (found->times.calls <= model->run.threads &&
        found->times.estimated_inclusive_s > 0.9 * model->run.active_s)
        return; /* one pass around everything tells nothing */
    TW_FIND("region", found->times.estimated_inclusive_s, "Region \"%s\" holds %s, over %s.",
            found->name, tw_phrase_share(finder, found->times.estimated_inclusive_s),
            tw_counted(found->times.calls, "pass").text);
    tw_finding_is_about(finder, found, NULL, NULL);
}

static int by_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_finding *)b)->time_s, ((const struct tw_finding *)a)->time_s);
}

struct tw_finding *tw_find(const struct tw_model *model)
{
    struct tw_finder finder = {.model = model, .explained = TW_NONE};
    tw_find_locks(&finder);
    tw_find_mpi(&finder);
    tw_find_openmp(&finder);
    find_hot_functions(&finder);
    find_dominant_region(&finder);
    TW_SORT(finder.findings, by_time);
    while (arrlen(finder.findings) > MOST_FINDINGS)
        free(arrpop(finder.findings).text);
    tw_find_over_time(&finder); /* no table of totals would show these, so they always have room */
    TW_SORT(finder.findings, by_time);
    TW_EACH (finding, finder.findings)
        if (model->wait_analysis && model->wait_analysis->is_range)
            finding->text =
                tw_format("%s This is %s.", tw_phrase_keep(&finder, finding->text),
                          tw_phrase_keep(&finder, tw_coverage_text(model->wait_analysis)));
    tw_free_texts(finder.scraps);
    return finder.findings;
}

void tw_findings_free(struct tw_finding *findings)
{
    TW_EACH (finding, findings)
        free(finding->text);
    arrfree(findings);
}
