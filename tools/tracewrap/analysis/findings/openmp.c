/* Findings about parallel regions: imbalance, overhead, and the serial code between them. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/late_work.h"

/* The share of the run's length below which serial code is not worth a sentence. */
static const double notable_serial = 0.15;

/* Waking a team and gathering it again takes some microseconds, which this much work hides. */
static const double enough_work_s = 20e-6;

/* Whether that is the innermost region on the node's path. */
static bool is_in_region(const struct tw_model *model, int node, const struct tw_parallel *region)
{
    for (; node != TW_ROOT; node = model->nodes[node].parent)
        TW_EACH (each, tw_node_function(model, node)->is_construct ? model->openmp.regions : NULL)
            if (each->function == model->nodes[node].function)
                return each == region;
    return false;
}

/* Each process that has the region runs a team of its own. */
static double all_threads(const struct tw_model *model, const struct tw_parallel *region)
{
    return fmax(1, region->threads) * fmax(1, model->run.ranks);
}

static void find_imbalance(struct tw_finder *finder, const struct tw_parallel *region)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *function = &model->functions[region->function];
    const struct tw_function *cause =
        region->cause_node == TW_NONE ? function : tw_node_function(model, region->cause_node);
    struct tw_wait *waits = NULL;
    double wait_s = region->barrier_s;
    if (wait_s <= TW_NOTABLE_WAIT * model->run.active_s)
        return;
    TW_EACH (wait, model->waits) {
        if (wait->kind != TW_WAIT_BARRIER || !is_in_region(model, wait->node, region))
            continue;
        if (wait->reason == TW_REASON_NO_CPU)
            wait_s -= wait->wait_s;
        else if (wait->cause_node == region->cause_node && wait->cause_thread != TW_NONE)
            arrput(waits, *wait);
    }
    if (wait_s <= TW_NOTABLE_WAIT * model->run.active_s) {
        arrfree(waits);
        return;
    }
    struct tw_culprits culprits = tw_find_culprits(model, waits);
    struct tw_finding finding = {TW_FINDING_LATE_THREAD,
                                 culprits.reason,
                                 wait_s,
                                 wait_s / all_threads(model, region),
                                 .ranks = culprits.ranks,
                                 .threads = culprits.threads,
                                 .work = cause};
    finding.is_tuning = culprits.is_jitter && tw_is_noise(&finding);
    if (finding.is_tuning)
        finding.kind = TW_FINDING_THREAD_JITTER;
    const char *work = cause == function ? "the region's own code" : tw_phrase_name(finder, cause);
    TW_FIND(finding, "place", TW_PHRASE("for each other in %s", tw_phrase_name(finder, function)),
            "blame", tw_phrase_latecomer(finder, &finding, culprits.wait_s, work));
}

/* The time that a region's work takes, if all its threads share it evenly. */
static double work_in(const struct tw_parallel *region)
{
    return fmax(0, region->time_s - region->wait_s) / region->threads;
}

static bool is_small(const struct tw_parallel *region)
{
    return region->threads > 1 && region->instances >= 100 &&
           work_in(region) < enough_work_s * (double)region->instances;
}

/* They have one cure, and each alone may be too little to notice, so they are one finding. */
static bool find_small_regions(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    struct tw_finding finding = {.kind = TW_FINDING_SMALL_REGIONS};
    uint64_t count = 0, runs = 0;
    double work_s = 0, lost_s = 0, most_s = 0;
    TW_EACH (region, model->openmp.regions) {
        if (!is_small(region))
            continue;
        /* Waiting for locks in the region is another matter. */
        double own_s = fmax(0, region->wall_s - work_in(region) -
                                   (region->wait_s - region->barrier_s) / region->threads);
        count++;
        runs += region->instances;
        work_s += work_in(region);
        lost_s += own_s;
        finding.time_s += own_s * region->threads;
        finding.work = own_s > most_s ? &model->functions[region->function] : finding.work;
        most_s = fmax(most_s, own_s);
    }
    finding.gain_s = lost_s / fmax(1, model->run.ranks);
    if (runs < 1000 || finding.gain_s <= TW_NOTABLE_WAIT * model->run.wall_s)
        return false;
    TW_FIND(finding, "others",
            count > 1 ? TW_PHRASE(" and %s run", tw_counted(count - 1, "other region").text)
                      : " runs",
            "count", tw_count(runs).text, "work", tw_seconds(work_s / (double)runs).text, "lost",
            tw_seconds(lost_s / (double)runs).text);
    return true;
}

/* The time outside regions by node, with callees', less that in MPI or waiting for a device, which
 * `away_s` gets. */
static double *serial_times(const struct tw_model *model, double *away_s)
{
    size_t count = arrlenu(model->nodes);
    double *serial_s = tw_zeroed(count, sizeof *serial_s);
    bool *is_parallel = tw_zeroed(count, sizeof *is_parallel);
    for (int i = TW_ROOT + 1; i < (int)count; i++) {
        const struct tw_function *function = tw_node_function(model, i);
        is_parallel[i] = is_parallel[model->nodes[i].parent] || function->is_construct;
        if (!is_parallel[i] && (function->kind == TW_KIND_MPI || function->kind == TW_KIND_DEVICE))
            *away_s += model->nodes[i].times.estimated_self_s;
        else if (!is_parallel[i] && function->kind < TW_KIND_WAIT && !tw_is_command(function))
            serial_s[i] = model->nodes[i].times.estimated_self_s;
    }
    for (size_t i = count - 1; i > TW_ROOT; i--)
        serial_s[model->nodes[i].parent] += serial_s[i];
    free(is_parallel);
    return serial_s;
}

/* At stake is the time for which the other threads had nothing to do. */
static void find_serial_part(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_openmp *openmp = &model->openmp;
    uint32_t threads = 0;
    TW_EACH (region, openmp->regions)
        threads = region->threads > threads ? region->threads : threads;
    if (threads < 2)
        return;
    double away_s = 0, *by_node = serial_times(model, &away_s),
           serial_s = openmp->serial_s - away_s;
    int node = tw_own_code(model, tw_main_part(model, by_node));
    bool is_named = node != TW_ROOT && by_node[node] > serial_s / 4;
    free(by_node);
    if (serial_s <= notable_serial * (openmp->span_s - away_s))
        return;
    double idle_s = serial_s * (threads - 1);
    struct tw_finding finding = {TW_FINDING_SERIAL,
                                 is_named ? tw_reason_under(model, node) : TW_REASON_WORK, idle_s,
                                 idle_s / threads / fmax(1, model->run.ranks),
                                 .work = is_named ? tw_node_function(model, node) : NULL};
    if (is_named) {
        arrput(finding.threads, 0);
        if (model->run.ranks > 1 &&
            finding.work->slowest_rank_s > 0.75 * finding.work->times.estimated_self_s &&
            finding.work->slowest_rank_s > 0)
            arrput(finding.ranks, finding.work->slowest_rank);
    }
    TW_FIND(finding, "serial", tw_seconds(serial_s).text, "part",
            tw_percent(serial_s, openmp->span_s).text, "work",
            is_named ? TW_PHRASE(", most of all in %s", tw_phrase_name(finder, finding.work)) : "",
            "idle", tw_counted(threads - 1, "thread").text);
}

void tw_find_openmp(struct tw_finder *finder)
{
    bool are_too_small = find_small_regions(finder);
    TW_EACH (region, finder->model->openmp.regions)
        if (!are_too_small || !is_small(region))
            find_imbalance(finder, region);
    find_serial_part(finder);
}
