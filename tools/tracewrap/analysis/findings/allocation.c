/* The finding that the allocator takes much of the time. Samples show that, with no wrappers. */
#include "analysis/findings/finder.h"
#include "profile/late_work.h"
#include "profile/steps.h"

/* What one thread allocates while the others idle counts in full. */
static double wall_time_in_allocator(const struct tw_model *model)
{
    double *inside_s = tw_zeroed(arrlenu(model->functions), sizeof *inside_s), wall_s = 0;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++)
        if (model->nodes[i].times.estimated_self_s > 0 && tw_allocator_entry(model, i) != TW_NONE)
            inside_s[model->nodes[i].function] += model->nodes[i].times.estimated_self_s;
    TW_EACH (function, model->functions)
        if (inside_s[function - model->functions] > 0)
            wall_s += tw_wall_time_in(model, function) * inside_s[function - model->functions] /
                      function->times.estimated_self_s;
    free(inside_s);
    return wall_s;
}

void tw_find_allocation(struct tw_finder *finder)
{
    const double shortest_s = 0.05;
    const struct tw_model *model = finder->model;
    const struct tw_steps *steps = tw_steps_of(model);
    double *by_caller = tw_zeroed(arrlenu(model->functions) + 1, sizeof *by_caller);
    double all_s = 0, in_steps_s = 0, most_s = 0;
    const struct tw_function *most = NULL;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++) {
        if (tw_allocator_entry(model, i) != i)
            continue;
        int caller = tw_program_node(model, i);
        double time_s = model->nodes[i].times.estimated_inclusive_s;
        if (caller == TW_ROOT || model->nodes[i].parent == TW_ROOT ||
            tw_is_wait(tw_node_function(model, tw_own_code(model, model->nodes[i].parent))))
            continue;
        all_s += time_s;
        in_steps_s += steps && tw_is_under(model, i, steps->node) ? time_s : 0;
        if ((by_caller[model->nodes[caller].function] += time_s) > most_s) {
            most_s = by_caller[model->nodes[caller].function];
            most = tw_node_function(model, caller);
        }
    }
    free(by_caller);
    double gain_s = all_s < shortest_s ? 0 : fmin(all_s, wall_time_in_allocator(model));
    if (gain_s <= TW_NOTABLE_WAIT * model->run.wall_s)
        return;
    TW_FIND(((struct tw_finding){TW_FINDING_ALLOCATION, .time_s = all_s, .gain_s = gain_s,
                                 .work = most}),
            "when", in_steps_s > all_s / 2 ? ", step after step" : "");
}
