#include "profile/metrics.h"

int tw_metric_for(struct tw_model *model, const char *name, bool counted)
{
    TW_EACH (metric, model->metrics)
        if (metric->counted == counted && strcmp(metric->name, name) == 0)
            return (int)(metric - model->metrics);
    struct tw_metric metric = {.name = tw_format("%s", name),
                               .counted = counted,
                               .is_time = !counted && strcmp(name, "realtime") == 0};
    arrput(model->metrics, metric);
    return (int)arrlen(model->metrics) - 1;
}

static struct tw_amount *reach(struct tw_amount **amounts, ptrdiff_t count)
{
    while (arrlen(*amounts) < count)
        arrput(*amounts, (struct tw_amount){0});
    return *amounts;
}

void tw_metric_add(struct tw_metric *metric, int node, int thread, double amount)
{
    struct tw_amount *of_thread = &reach(&metric->threads, thread + 1)[thread];
    of_thread->self = of_thread->total += amount;
    reach(&metric->nodes, node + 1)[node].self += amount;
    metric->total += amount;
}

void tw_metric_merge(struct tw_metric *metric, const struct tw_metric *more, const int *nodes,
                     int first_thread)
{
    for (ptrdiff_t i = 0; i < arrlen(more->nodes); i++)
        reach(&metric->nodes, nodes[i] + 1)[nodes[i]].self += more->nodes[i].self;
    reach(&metric->threads, first_thread);
    TW_EACH (amount, more->threads)
        arrput(metric->threads, *amount);
    metric->samples += more->samples;
    metric->total += more->total;
}

static void add_to_functions(const struct tw_model *model, struct tw_metric *metric, int node,
                             int *open)
{
    TW_EACH (child, model->nodes[node].children) {
        int function = model->nodes[*child].function;
        metric->functions[function].self += metric->nodes[*child].self;
        if (open[function]++ == 0)
            metric->functions[function].total += metric->nodes[*child].total;
        add_to_functions(model, metric, *child, open);
        open[function]--;
    }
}

void tw_metrics_finish(struct tw_model *model)
{
    TW_EACH (metric, model->metrics) {
        struct tw_amount *nodes = reach(&metric->nodes, arrlen(model->nodes));
        reach(&metric->functions, arrlen(model->functions));
        reach(&metric->threads, arrlen(model->threads));
        for (ptrdiff_t i = arrlen(model->nodes) - 1; i >= 0; i--) {
            nodes[i].total += nodes[i].self;
            if (i != TW_ROOT)
                nodes[model->nodes[i].parent].total += nodes[i].total;
        }
        int *open = tw_zeroed(arrlenu(model->functions), sizeof *open);
        add_to_functions(model, metric, TW_ROOT, open);
        free(open);
    }
}

void tw_metrics_free(struct tw_model *model)
{
    TW_EACH (metric, model->metrics) {
        free(metric->name);
        arrfree(metric->nodes);
        arrfree(metric->functions);
        arrfree(metric->threads);
    }
    arrfree(model->metrics);
}

/* A native event is known by the last part of its name, as in perf::CYCLES. */
static const struct tw_metric *counter_named(const struct tw_model *model, const char *name)
{
    TW_EACH (metric, model->metrics) {
        const char *colon = strrchr(metric->name, ':');
        if (metric->counted && strcasecmp(colon ? colon + 1 : metric->name, name) == 0)
            return metric;
    }
    return NULL;
}

struct tw_ratio *tw_ratios(const struct tw_model *model)
{
    static const char *const known[][3] = {
        {"instructions_per_cycle", "PAPI_TOT_INS", "PAPI_TOT_CYC"},
        {"instructions_per_cycle", "instructions", "cycles"},
        {"flops_per_cycle", "PAPI_FP_OPS", "PAPI_TOT_CYC"},
        {"flops_per_cycle", "PAPI_DP_OPS", "PAPI_TOT_CYC"},
        {"l1_miss_ratio", "PAPI_L1_DCM", "PAPI_L1_DCA"},
        {"l2_miss_ratio", "PAPI_L2_TCM", "PAPI_L2_TCA"},
        {"l3_miss_ratio", "PAPI_L3_TCM", "PAPI_L3_TCA"},
        {"cache_miss_ratio", "cache-misses", "cache-references"},
        {"branch_miss_ratio", "PAPI_BR_MSP", "PAPI_BR_INS"},
        {"branch_miss_ratio", "branch-misses", "branches"},
    };
    struct tw_ratio *ratios = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        struct tw_ratio ratio = {known[i][0], counter_named(model, known[i][1]),
                                 counter_named(model, known[i][2])};
        if (ratio.above && ratio.below && !(ratios && !strcmp(arrlast(ratios).name, ratio.name)))
            arrput(ratios, ratio);
    }
    return ratios;
}
