/* A run's wall time is the sum of its functions' times on the critical path. A function's loss is
 * what it has there beyond perfect scaling of what it had in the smallest run. That divides into
 * the growth of its work, and the growth of what the path has beyond an even share of that work. */
#include <math.h>

#include "analysis/scaling/scaling.h"

/* Of the largest run's wall time: a loss that is not listed. */
static const double trifle = 0.002;

/* A function's means over the runs of one size. */
struct mean_function {
    const struct tw_scaled_function *any; /* NULL if none has it */
    double work_s, critical_s, single_s, calls, instructions;
    double variance; /* of the mean of critical_s; NAN for one run */
    double workers, ranks;
};

static struct mean_function mean_of(const struct tw_size *size, const char *key)
{
    struct mean_function mean = {.workers = size->runs->pop.workers,
                                 .ranks = size->runs->pop.ranks};
    double squares = 0, count = size->count;
    for (int i = 0; i < size->count; i++) {
        struct tw_scaled_function *functions = size->runs[i].functions;
        const struct tw_scaled_function *own = shgetp_null(functions, key);
        if (!own)
            continue;
        mean.any = own;
        mean.work_s += own->work_s / count;
        mean.critical_s += own->critical_s / count;
        mean.single_s += own->single_s / count;
        mean.calls += own->calls / count;
        mean.instructions += own->instructions / count;
        squares += own->critical_s * own->critical_s / count;
    }
    mean.variance =
        count > 1 ? fmax(0, squares - mean.critical_s * mean.critical_s) / (count - 1) : NAN;
    return mean;
}

/* Only a count of instructions tells for sure. `scale` takes the smaller size's work to what the
 * larger one's would be if nothing grew. */
static enum tw_loss_kind kind_of_growth(const struct mean_function *small,
                                        const struct mean_function *large, double scale,
                                        bool is_weak)
{
    double growth = large->work_s / (scale * small->work_s), more = large->workers / small->workers;
    if (!isfinite(growth))
        return TW_LOSS_MORE_WORK;
    if (small->instructions > 0 && large->instructions > 0)
        return large->instructions / (scale * small->instructions) - 1 > (growth - 1) / 2
                   ? TW_LOSS_MORE_WORK
                   : TW_LOSS_SLOWER_WORK;
    double calls_of_each = small->calls > 0 ? large->calls / (more * small->calls) : 0;
    bool is_undivided = growth >= (is_weak ? fmin(2, 0.75 * more + 0.25) : 0.75 * more + 0.25);
    return is_undivided || calls_of_each > 1.1 ? TW_LOSS_MORE_WORK : TW_LOSS_SLOWER_WORK;
}

/* What the path has beyond an even share because only one thread, or one of each rank, works. */
static double serial_excess(const struct mean_function *function)
{
    double excess_s = function->critical_s - function->work_s / function->workers;
    bool is_one_ranks =
        function->any && function->any->rank >= 0 && function->workers == function->ranks;
    if (is_one_ranks || function->critical_s >= 0.9 * function->work_s)
        return excess_s;
    return fmin(fmax(0, excess_s),
                function->single_s * (1 / function->ranks - 1 / function->workers));
}

/* A small part of another kind is mostly chance, and goes with the main one. */
static void add_parts(struct tw_scaling *scaling, struct tw_scaling_loss whole, double *parts_s)
{
    int main = 0;
    for (int kind = 1; kind < TW_LOSS_KINDS; kind++)
        main = fabs(parts_s[kind]) > fabs(parts_s[main]) ? kind : main;
    for (int kind = 0; kind < TW_LOSS_KINDS; kind++)
        if (kind != main &&
            (parts_s[kind] * parts_s[main] < 0 || fabs(parts_s[kind]) < fabs(parts_s[main]) / 3)) {
            parts_s[main] += parts_s[kind];
            parts_s[kind] = 0;
        }
    for (int kind = 0; kind < TW_LOSS_KINDS; kind++) {
        whole.kind = kind;
        whole.lost_s = parts_s[kind];
        if (fabs(whole.lost_s) > trifle * arrlast(scaling->sizes).wall_s)
            arrput(scaling->losses, whole);
    }
}

/* `ideal` takes a wall time of the smallest size to that of the largest. */
static void add_function(struct tw_scaling *scaling, const char *key, double ideal)
{
    struct mean_function small = mean_of(scaling->sizes, key),
                         large = mean_of(&arrlast(scaling->sizes), key);
    double scale = ideal * large.workers / small.workers, parts_s[TW_LOSS_KINDS] = {0};
    double lost_s = large.critical_s - ideal * small.critical_s;
    struct tw_scaling_loss loss = {large.any ? large.any : small.any,
                                   .noise_s = sqrt(large.variance + ideal * ideal * small.variance),
                                   .growth = large.work_s / (scale * small.work_s)};
    if (!loss.function)
        return;
    if (loss.function->is_wait) {
        parts_s[loss.function->waits_for_device ? TW_LOSS_DEVICE : TW_LOSS_COMMUNICATION] = lost_s;
    } else {
        double grown_s = (large.work_s - scale * small.work_s) / large.workers;
        parts_s[kind_of_growth(&small, &large, scale, scaling->is_weak)] = grown_s;
        parts_s[TW_LOSS_SERIAL] = serial_excess(&large) - ideal * serial_excess(&small);
        parts_s[TW_LOSS_IMBALANCE] = lost_s - grown_s - parts_s[TW_LOSS_SERIAL];
    }
    add_parts(scaling, loss, parts_s);
}

static double mean_without_cpu(const struct tw_size *size)
{
    double sum_s = 0;
    for (int i = 0; i < size->count; i++)
        sum_s += size->runs[i].no_cpu_s;
    return sum_s / size->count;
}

static int by_loss(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_scaling_loss *)b)->lost_s,
                    ((const struct tw_scaling_loss *)a)->lost_s);
}

void tw_find_losses(struct tw_scaling *scaling)
{
    const struct tw_size *ends[] = {scaling->sizes, &arrlast(scaling->sizes)};
    double ideal = scaling->is_weak ? 1 : 1 / ends[1]->ideal;
    struct {
        char *key;
        bool value;
    } *keys = NULL;
    for (int end = 0; end < 2; end++)
        for (const struct tw_scaled_run *run = ends[end]->runs;
             run < ends[end]->runs + ends[end]->count; run++)
            for (ptrdiff_t i = 0; i < shlen(run->functions); i++)
                shput(keys, run->functions[i].key, true);
    for (ptrdiff_t i = 0; i < shlen(keys); i++)
        add_function(scaling, keys[i].key, ideal);
    shfree(keys);
    double parts_s[TW_LOSS_KINDS] = {[TW_LOSS_NO_CPU] = mean_without_cpu(ends[1]) -
                                                        ideal * mean_without_cpu(ends[0])};
    add_parts(scaling, (struct tw_scaling_loss){.noise_s = NAN}, parts_s);
    double rest_s = scaling->lost_s = ends[1]->wall_s - ideal * ends[0]->wall_s;
    TW_EACH (loss, scaling->losses)
        rest_s -= loss->lost_s;
    arrput(scaling->losses, ((struct tw_scaling_loss){NULL, TW_LOSS_OTHER, rest_s, NAN, NAN}));
    TW_SORT(scaling->losses, by_loss);
}
