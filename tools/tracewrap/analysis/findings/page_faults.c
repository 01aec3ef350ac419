/* The finding about a function that spends its time being given fresh pages. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/late_work.h"

/* Of the run's active time; and a few samples' worth. */
static const double notable = 0.10, shortest_s = 0.03;

/* Clearing a huge page takes less. Longer means that the kernel was busy with something else. */
static const double dearest_fault_s = 0.002;

struct faulting {
    double fault_s, faults, wall_s;
};

/* The count comes from samples. */
static uint64_t to_three_digits(double count)
{
    double unit = pow(10, fmax(0, floor(log10(count)) - 2));
    return (uint64_t)(round(count / unit) * unit);
}

void tw_find_page_faults(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    double least_s = fmax(shortest_s, notable * model->run.active_s);
    struct faulting *all = tw_zeroed(arrlenu(model->functions), sizeof *all);
    struct tw_seconds_by_index *on_wall = NULL; /* the part of a function's time that is */
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_times *times = &model->nodes[node].times;
        const struct tw_function *function = tw_node_function(model, node);
        int index = model->nodes[node].function;
        if (!(times->fault_s > 0) || tw_starts_or_ends_mpi(function))
            continue;
        if (hmgeti(on_wall, index) < 0)
            tw_add_seconds(&on_wall, index,
                           tw_wall_time_in(model, function) / function->times.estimated_self_s);
        /* On a busy machine, faults bring their part of the waiting for a CPU with them. */
        double running_s = times->estimated_self_s - times->blocked_s;
        double fault_s =
            times->fault_s * running_s / fmax(times->fault_s, running_s - times->no_cpu_s);
        struct faulting *asker = &all[model->nodes[tw_program_node(model, node)].function];
        asker->fault_s += fault_s;
        asker->faults += times->faults;
        asker->wall_s += fault_s * hmget(on_wall, index);
    }
    TW_EACH (function, model->functions) {
        const struct faulting *own = &all[function - model->functions];
        if (own->fault_s < least_s || own->fault_s > dearest_fault_s * own->faults)
            continue;
        TW_FIND(((struct tw_finding){TW_FINDING_PAGE_FAULTS, TW_REASON_KERNEL, own->fault_s,
                                     own->wall_s, .work = function}),
                "faults", tw_counted(to_three_digits(own->faults), "page fault").text, "calls",
                tw_is_fully_timed(function) && function->times.calls > 1
                    ? TW_PHRASE(" in %s", tw_counted(function->times.calls, "call").text)
                    : "");
    }
    hmfree(on_wall);
    free(all);
}
