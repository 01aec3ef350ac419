#include "analysis/openmp.h"

#include <math.h>

#include "analysis/delay.h"
#include "analysis/findings.h"
#include "analysis/units.h"

/* Below these, neither is worth a sentence: shares of the active time, and of the run's length. */
static const double notable_wait = 0.05, notable_serial = 0.2;

bool tw_is_openmp_barrier(const struct tw_lock *lock)
{
    return lock->is_barrier && strncmp(lock->kind, "omp ", 4) == 0;
}

/* For each node, the innermost region that it is in, or TW_NONE. */
static int *regions_of_nodes(const struct tw_model *model)
{
    int *regions = tw_zeroed(arrlenu(model->nodes), sizeof *regions);
    int *by_function = tw_zeroed(arrlenu(model->functions), sizeof *by_function);
    TW_EACH (region, model->openmp.regions)
        by_function[region->function] = (int)(region - model->openmp.regions) + 1;
    regions[TW_ROOT] = TW_NONE;
    for (int i = 1; i < arrlen(model->nodes); i++) {
        int own = by_function[model->nodes[i].function];
        regions[i] = own ? own - 1 : regions[model->nodes[i].parent];
    }
    free(by_function);
    return regions;
}

/* The key with the most seconds, or TW_NONE. Frees the map. */
static int largest(struct tw_seconds_by_index *map, double *seconds)
{
    int key = TW_NONE;
    *seconds = 0;
    for (ptrdiff_t i = 0; i < hmlen(map); i++)
        if (map[i].value > *seconds) {
            key = map[i].key;
            *seconds = map[i].value;
        }
    hmfree(map);
    return key;
}

static void add_up_nodes(struct tw_model *model, const int *regions)
{
    struct tw_seconds_by_index *serial = NULL;
    for (int i = 1; i < arrlen(model->nodes); i++) {
        const struct tw_times *times = &model->nodes[i].times;
        enum tw_function_kind kind = tw_node_function(model, i)->kind;
        struct tw_parallel *region =
            regions[i] == TW_NONE ? NULL : &model->openmp.regions[regions[i]];
        if (region && kind == TW_KIND_BARRIER)
            region->barrier_s += times->self_s;
        if (region && (kind == TW_KIND_BARRIER || kind == TW_KIND_LOCK))
            region->wait_s += times->self_s;
        if (!region && kind != TW_KIND_WAIT && kind != TW_KIND_OVERHEAD)
            tw_add_seconds(&serial, model->nodes[i].function, times->estimated_self_s);
    }
    model->openmp.serial_function = largest(serial, &model->openmp.serial_function_s);
}

static void find_culprit(const struct tw_model *model, const int *regions,
                         struct tw_parallel *region)
{
    struct tw_seconds_by_index *by_node = NULL, *by_thread = NULL;
    int index = (int)(region - model->openmp.regions);
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_BARRIER && regions[wait->node] == index &&
            wait->cause_node != TW_ROOT)
            tw_add_seconds(&by_node, wait->cause_node, wait->wait_s);
    region->cause_node = largest(by_node, &region->caused_s);
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_BARRIER && regions[wait->node] == index &&
            wait->cause_node == region->cause_node)
            tw_add_seconds(&by_thread, wait->cause_thread, wait->wait_s);
    double seconds;
    int thread = largest(by_thread, &seconds);
    region->cause_thread = seconds > 0.75 * region->caused_s ? thread : TW_NONE;
}

static int by_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_parallel *)b)->time_s,
                    ((const struct tw_parallel *)a)->time_s);
}

void tw_openmp_finish(struct tw_model *model)
{
    if (!model->openmp.regions)
        return;
    int *regions = regions_of_nodes(model);
    add_up_nodes(model, regions);
    TW_EACH (region, model->openmp.regions) {
        region->time_s = model->functions[region->function].times.inclusive_s;
        find_culprit(model, regions, region);
    }
    free(regions);
    TW_SORT(model->openmp.regions, by_time);
}

void tw_openmp_free(struct tw_openmp *openmp)
{
    TW_EACH (region, openmp->regions)
        free(region->name);
    arrfree(openmp->regions);
}

/* ---- Findings ---- */

static char *with_place(const struct tw_function *function)
{
    return function->file
               ? tw_format("%s (%s:%d)", function->name, basename(function->file), function->line)
               : tw_format("%s", function->name);
}

static char *culprit_sentence(const struct tw_model *model, const struct tw_parallel *region)
{
    if (region->cause_node == TW_NONE)
        return tw_format("%s", "");
    const struct tw_function *cause = tw_node_function(model, region->cause_node);
    char *work = cause == &model->functions[region->function] ? tw_format("the region's own code")
                                                              : with_place(cause);
    char *who = region->cause_thread == TW_NONE
                    ? tw_format("the last thread")
                    : tw_format("thread %u", model->threads[region->cause_thread].number);
    char *text = tw_format(" For %s of that, %s was still in %s: spread that work more evenly.",
                           tw_seconds(region->caused_s).text, who, work);
    free(work);
    free(who);
    return text;
}

static void find_imbalance(const struct tw_model *model, const struct tw_parallel *region,
                           struct tw_finding **findings)
{
    if (region->barrier_s <= notable_wait * model->run.active_s)
        return;
    char *name = with_place(&model->functions[region->function]);
    char *culprit = culprit_sentence(model, region);
    char *text = tw_format("Threads waited %s (%s of the time) for each other in %s.%s",
                           tw_seconds(region->barrier_s).text,
                           tw_percent(region->barrier_s, model->run.active_s).text, name, culprit);
    const struct tw_function *work = region->cause_node == TW_NONE
                                         ? &model->functions[region->function]
                                         : tw_node_function(model, region->cause_node);
    arrput(*findings, ((struct tw_finding){"imbalance", region->barrier_s, text, .work = work}));
    free(name);
    free(culprit);
}

/* At stake is the time for which the other threads had nothing to do. */
static void find_serial_part(const struct tw_model *model, struct tw_finding **findings)
{
    const struct tw_openmp *openmp = &model->openmp;
    uint32_t threads = 0;
    TW_EACH (region, openmp->regions)
        threads = region->threads > threads ? region->threads : threads;
    if (threads < 2 || openmp->serial_s <= notable_serial * openmp->span_s)
        return;
    char *name = openmp->serial_function_s > openmp->serial_s / 4
                     ? with_place(&model->functions[openmp->serial_function])
                     : NULL;
    char *text = tw_format(
        "The program spends %s (%s of its run) outside parallel regions%s%s. That leaves %s idle.",
        tw_seconds(openmp->serial_s).text, tw_percent(openmp->serial_s, openmp->span_s).text,
        name ? ", most of all in " : "", name ? name : "", tw_counted(threads - 1, "thread").text);
    arrput(*findings,
           ((struct tw_finding){"serial", openmp->serial_s * (threads - 1), text,
                                .work = name ? &model->functions[openmp->serial_function] : NULL}));
    free(name);
}

void tw_find_openmp(const struct tw_model *model, struct tw_finding **findings)
{
    TW_EACH (region, model->openmp.regions)
        find_imbalance(model, region, findings);
    find_serial_part(model, findings);
}
