/* From time that is summed over threads to the wall time that rests on it. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/wait_analysis.h"

double tw_concurrency(const struct tw_model *model)
{
    return model->run.wall_s > 0 ? fmax(1, model->run.active_s / model->run.wall_s) : 1;
}

/* A thread that sleeps or polls until others are done seems to wait for nobody. The critical path
 * then runs through its sleep, and says nothing about their work. Without samples, sleep looks like
 * work, so only ranks are trusted to wait in calls that are seen. */
static bool is_mostly_work(const struct tw_model *model, double length_s)
{
    double work_s = 0;
    if (!tw_knows_reasons(model) && model->run.ranks < 2 && !model->devices.list)
        return false;
    TW_EACH (entry, model->wait_analysis->critical) {
        const struct tw_function *function =
            entry->function == TW_NONE ? NULL : &model->functions[entry->function];
        if (function && !tw_is_idle_wait(function) &&
            function->times.blocked_s <= function->times.estimated_self_s / 2)
            work_s += entry->time_s;
    }
    return work_s > length_s / 2;
}

double tw_wall_time_in(const struct tw_model *model, const struct tw_function *function)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    double length_s = 0, own_s = 0, self_s = function->times.estimated_self_s;
    TW_EACH (entry, analysis ? analysis->critical : NULL) {
        length_s += entry->time_s;
        own_s += entry->function == function - model->functions ? entry->time_s : 0;
    }
    if (length_s > 0 && !analysis->is_partial && is_mostly_work(model, length_s))
        return fmin(own_s, self_s);
    return self_s / tw_concurrency(model);
}
