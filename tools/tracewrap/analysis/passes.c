#include "analysis/passes.h"

#include "replay/engine.h"

struct passes {
    const struct tw_model *model;
    const char *region;
    int *depths;                   /* by thread */
    struct tw_time_span *coverage; /* an array, if there are gaps */
    double *lengths_s;
};

static bool is_region(const struct passes *passes, int node)
{
    return node != TW_ROOT &&
           strcmp(tw_node_function(passes->model, node)->name, passes->region) == 0;
}

static void begin_pass(void *context, int thread, int node, double at_s)
{
    struct passes *passes = context;
    (void)at_s;
    passes->depths[thread] += is_region(passes, node);
}

static bool is_whole(const struct passes *passes, const struct tw_interval *call)
{
    const struct tw_time_span *span = tw_span_at(passes->coverage, call->begin_s);
    return !passes->coverage || (span && span->from_s < call->begin_s && call->end_s < span->to_s);
}

static void end_pass(void *context, const struct tw_interval *call)
{
    struct passes *passes = context;
    if (is_region(passes, call->node) && --passes->depths[call->thread] == 0 &&
        is_whole(passes, call))
        arrput(passes->lengths_s, call->end_s - call->begin_s);
}

double *tw_pass_lengths(const struct tw_model *model, const char *region)
{
    struct passes passes = {model, region,
                            tw_zeroed(arrlenu(model->threads), sizeof *passes.depths), NULL, NULL};
    if (model->tracks && tw_has_gaps(model)) {
        tw_align_clocks(model);
        passes.coverage = tw_find_coverage(model);
    }
    tw_replay(model,
              &(struct tw_observer){.context = &passes, .enter = begin_pass, .exit = end_pass});
    arrfree(passes.coverage);
    free(passes.depths);
    return passes.lengths_s;
}
