/* Findings about parallel regions' imbalance, and about the serial fraction. */
#include "analysis/findings/finder.h"

/* The share of the run's length below which that is not worth a sentence. */
static const double notable_serial = 0.2;

static const char *blame(struct tw_finder *finder, const struct tw_parallel *region)
{
    const struct tw_model *model = finder->model;
    if (region->cause_node == TW_NONE)
        return "";
    const struct tw_function *cause = tw_node_function(model, region->cause_node);
    const char *work = cause == &model->functions[region->function] ? "the region's own code"
                                                                    : tw_phrase_name(finder, cause);
    const char *who = region->cause_thread == TW_NONE
                          ? "the last thread"
                          : TW_PHRASE("thread %u", model->threads[region->cause_thread].number);
    return TW_PHRASE(" %s, %s was still in %s: spread that work more evenly.",
                     tw_phrase_part(finder, region->caused_s, region->barrier_s), who, work);
}

static void find_imbalance(struct tw_finder *finder, const struct tw_parallel *region)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *function = &model->functions[region->function];
    if (region->barrier_s <= TW_NOTABLE_WAIT * model->run.active_s)
        return;
    TW_FIND(
        "imbalance", region->barrier_s, "Threads waited %s for each other in %s.%s",
        tw_phrase_share(finder, region->barrier_s),
        tw_phrase_keep(finder, tw_name_and_line(function->name, function->file, function->line)),
        blame(finder, region));
    tw_finding_is_about(finder,
                        region->cause_node == TW_NONE ? function
                                                      : tw_node_function(model, region->cause_node),
                        NULL, NULL);
}

/* At stake is the time for which the other threads had nothing to do. */
static void find_serial_part(struct tw_finder *finder)
{
    const struct tw_openmp *openmp = &finder->model->openmp;
    uint32_t threads = 0;
    TW_EACH (region, openmp->regions)
        threads = region->threads > threads ? region->threads : threads;
    if (threads < 2 || openmp->serial_s <= notable_serial * openmp->span_s)
        return;
    const struct tw_function *work = openmp->serial_function_s > openmp->serial_s / 4
                                         ? &finder->model->functions[openmp->serial_function]
                                         : NULL;
    TW_FIND(
        "serial", openmp->serial_s * (threads - 1),
        "The program spends %s (%s of its run) outside parallel regions%s. That leaves %s idle.",
        tw_seconds(openmp->serial_s).text, tw_percent(openmp->serial_s, openmp->span_s).text,
        work ? TW_PHRASE(", most of all in %s", tw_phrase_name(finder, work)) : "",
        tw_counted(threads - 1, "thread").text);
    tw_finding_is_about(finder, work, NULL, NULL);
}

void tw_find_openmp(struct tw_finder *finder)
{
    TW_EACH (region, finder->model->openmp.regions)
        find_imbalance(finder, region);
    find_serial_part(finder);
}
