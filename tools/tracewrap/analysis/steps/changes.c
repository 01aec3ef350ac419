/* Lasting changes in the time of steps. The steps between two marks are a group, and the groups are
 * split into plateaus so that their distances from the plateaus' medians, with a charge for each
 * plateau, add up to the least. Medians pay no heed to a single slow step. */
#include <math.h>

#include "analysis/steps/parts.h"

enum {
    SHORTEST_PLATEAU = 3 /* groups */
};

static const double least_ratio = 1.25;
static const double least_loss_s = 0.02, least_loss = 0.02; /* of the time of all steps */

struct duration_group {
    uint64_t first, last, count; /* steps */
    double from_s, to_s;
    double mean_s;
    int thread; /* on which they took longest */
};

/* ---- Groups ---- */

/* The thread's ticks in its steps up to that one, or NAN if it has no marks around it. */
static double ticks_up_to(const struct tw_repeated_call *call, uint64_t number)
{
    for (size_t i = 1; i < call->marks; i++) {
        const struct tw_step_mark *after = &call->record->marks[i], *before = after - 1;
        if (before->call.number <= number && number <= after->call.number)
            return (double)before->ticks + (double)(after->ticks - before->ticks) *
                                               (double)(number - before->call.number) /
                                               (double)(after->call.number - before->call.number);
    }
    return NAN;
}

/* Only whole turns of a loop have their mean from the leader's marks alone. */
static struct duration_group group_after(const struct tw_model *model, const struct tw_steps *steps,
                                         const struct tw_step_mark *before)
{
    const struct tw_step_mark *after = before + 1;
    struct tw_clock clock = tw_series_clock(model, steps->leader.thread);
    struct duration_group group = {.first = before->call.number + 1,
                                   .last = after->call.number,
                                   .count = after->calls - before->calls,
                                   .from_s = tw_clock_seconds(&clock, before->call.end),
                                   .to_s = tw_clock_seconds(&clock, after->call.end),
                                   .thread = steps->leader.thread};
    if (steps->are_periods)
        group.mean_s = (group.to_s - group.from_s) / (double)(group.last + 1 - group.first);
    return group;
}

struct duration_groups {
    struct duration_group each[TW_STEP_MARKS];
    size_t count;
};

/* Each group gets the thread's mean, if that is the longest so far. */
static void measure_groups(const struct tw_model *model, const struct tw_repeated_call *call,
                           struct duration_groups *groups)
{
    for (struct duration_group *group = groups->each; group < groups->each + groups->count;
         group++) {
        double mean_s = (ticks_up_to(call, group->last) - ticks_up_to(call, group->first - 1)) *
                        tw_series_clock(model, call->thread).tick_s / (double)group->count;
        if (mean_s > group->mean_s) {
            group->mean_s = mean_s;
            group->thread = call->thread;
        }
    }
}

static void answer_groups(const struct tw_asked *asked, struct tw_packer *packer)
{
    struct duration_groups groups = *(const struct duration_groups *)asked->details;
    struct tw_repeated_call *calls = tw_asked_calls(asked);
    TW_EACH (call, calls)
        measure_groups(asked->model, call, &groups);
    TW_PACK_VALUE(packer, groups);
    arrfree(calls);
}

static void take_groups(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct duration_groups *groups = context, more = {0};
    TW_PACK_VALUE(packer, more);
    for (size_t i = 0; i < groups->count; i++)
        if (more.each[i].mean_s > groups->each[i].mean_s) {
            groups->each[i] = more.each[i];
            groups->each[i].thread += shard->first_thread;
        }
}

/* An array. */
static struct duration_group *find_groups(const struct tw_model *model,
                                          const struct tw_steps *steps)
{
    struct duration_groups all = {0};
    for (size_t i = 1; i < steps->leader.marks; i++)
        all.each[all.count++] = group_after(model, steps, &steps->leader.record->marks[i - 1]);
    if (!steps->are_periods)
        measure_groups(model, &steps->leader, &all);
    if (!steps->are_periods && !steps->are_shared && all.count)
        tw_ask_shards(model,
                      (struct tw_question){answer_groups, take_groups, TW_NONE, steps->node, &all,
                                           sizeof all},
                      &all);
    struct duration_group *groups = NULL;
    for (size_t i = 0; i < all.count; i++)
        if (all.each[i].mean_s > 0)
            arrput(groups, all.each[i]);
    return groups;
}

static double quantile_of(const struct duration_group *groups, size_t from, size_t to, double part)
{
    double *means = NULL;
    for (size_t i = from; i < to; i++)
        arrput(means, groups[i].mean_s);
    double result = means ? tw_quantile(means, part) : NAN;
    arrfree(means);
    return result;
}

static double steps_in(const struct duration_group *groups, size_t from, size_t to)
{
    double steps = 0;
    for (size_t i = from; i < to; i++)
        steps += (double)groups[i].count;
    return steps;
}

/* ---- Plateaus ---- */

/* A plateau must gain more than noise would, and about what a few groups at the least ratio do. */
static double plateau_charge(const double *logs, size_t count)
{
    double *jumps = NULL;
    for (size_t i = 1; i < count; i++)
        arrput(jumps, fabs(logs[i] - logs[i - 1]));
    double noise = jumps ? tw_quantile(jumps, 0.5) : 0;
    arrfree(jumps);
    return fmax(6 * log(least_ratio), 8 * noise);
}

/* Adds to a sorted array, and returns the sum of the distances from its median. */
static double add_and_measure(double **sorted, double value)
{
    size_t at = arrlenu(*sorted), count = at + 1;
    arrput(*sorted, value);
    for (; at > 0 && (*sorted)[at - 1] > value; at--)
        (*sorted)[at] = (*sorted)[at - 1];
    (*sorted)[at] = value;
    double sum = 0;
    for (size_t i = 0; i < count / 2; i++)
        sum += (*sorted)[count - 1 - i] - (*sorted)[i];
    return sum;
}

/* An array: where each plateau begins, and then the number of groups. */
static size_t *split(const struct duration_group *groups)
{
    size_t count = arrlenu(groups), starts[TW_STEP_MARKS + 1] = {0}, *bounds = NULL;
    double costs[TW_STEP_MARKS + 1] = {0}, logs[TW_STEP_MARKS] = {0};
    for (size_t i = 0; i < count; i++)
        logs[i] = log(groups[i].mean_s);
    double charge = plateau_charge(logs, count);
    for (size_t to = 1; to <= count; to++) {
        double *sorted = NULL;
        costs[to] = INFINITY;
        for (size_t from = to; from-- > 0;) {
            double cost = costs[from] + add_and_measure(&sorted, logs[from]) + charge;
            if (to - from >= SHORTEST_PLATEAU && cost < costs[to]) {
                costs[to] = cost;
                starts[to] = from;
            }
        }
        arrfree(sorted);
    }
    for (size_t to = count; to > 0; to = starts[to])
        arrins(bounds, 0, to);
    arrins(bounds, 0, 0);
    return bounds;
}

/* The first steps are groups of one, whose median leaves out every long step, while later groups
 * are means, which have them. So steps that are long now and then would seem to slow down. A rise
 * to wider groups must therefore also show in a quantile of all single steps or, if it has too
 * few steps for that, between means. */
static bool holds_like_for_like(const struct tw_steps *steps, const struct duration_group *groups,
                                const size_t *faster, const size_t *slower, double slow_s)
{
    double fast_steps = steps_in(groups, faster[0], faster[1]), sum_s = 0;
    double slow_steps = steps_in(groups, slower[0], slower[1]);
    if (slow_steps / (double)(slower[1] - slower[0]) <
        2 * fast_steps / (double)(faster[1] - faster[0]))
        return true;
    double part = slow_steps / (double)steps->count;
    if (part > 0.15)
        return (part > 0.55 ? steps->median_s : steps->high_s) > slow_s / 2;
    for (size_t i = faster[0]; i < faster[1]; i++)
        sum_s += groups[i].mean_s * (double)groups[i].count;
    return slow_s >= least_ratio * sum_s / fast_steps;
}

/* Whether two neighbours differ enough to matter, and hardly overlap. */
static bool are_distinct(const struct tw_steps *steps, const struct duration_group *groups,
                         const size_t *bounds)
{
    double before_s = quantile_of(groups, bounds[0], bounds[1], 0.5);
    double after_s = quantile_of(groups, bounds[1], bounds[2], 0.5);
    const size_t *faster = bounds + (after_s < before_s), *slower = bounds + (after_s >= before_s);
    double lost_s = fabs(after_s - before_s) * steps_in(groups, slower[0], slower[1]);
    double fast_s = fmin(before_s, after_s), slow_s = fmax(before_s, after_s);
    return slow_s >= least_ratio * fast_s &&
           holds_like_for_like(steps, groups, faster, slower, slow_s) &&
           lost_s >= fmax(least_loss_s, least_loss * (arrlast(groups).to_s - groups->from_s)) &&
           quantile_of(groups, slower[0], slower[1], 0.25) >
               quantile_of(groups, faster[0], faster[1], 0.75);
}

/* ---- Changes ---- */

/* The longest part of a plateau that has no slow step, which has a cause of its own. */
static struct tw_stretch stretch_of(const struct duration_group *groups, const size_t *bounds)
{
    double median_s = quantile_of(groups, bounds[0], bounds[1], 0.5);
    double most_s = fmax(2 * median_s, quantile_of(groups, bounds[0], bounds[1], 0.75));
    size_t from = bounds[0], to = from + 1;
    for (size_t start = from, i = from; i < bounds[1]; i++)
        if (groups[i].mean_s > most_s) {
            start = i + 1;
        } else if (i + 1 - start >= to - from) {
            from = start;
            to = i + 1;
        }
    return (struct tw_stretch){groups[from].from_s, groups[to - 1].to_s, steps_in(groups, from, to),
                               median_s};
}

/* The change lies in one of the two groups at the bound, whose mean then says where. */
static void place_change(struct tw_step_change *change, const struct duration_group *after)
{
    const struct duration_group *before = after - 1;
    double rise_s = change->after_s - change->before_s;
    double early = fmax(0, fmin(1, (before->mean_s - change->before_s) / rise_s));
    double late = fmax(0, fmin(1, (change->after_s - after->mean_s) / rise_s));
    double steps = round(late * (double)after->count - early * (double)before->count);
    if (after->count == 1 && before->count == 1)
        steps = 0;
    change->number = after->first + (uint64_t)(int64_t)steps;
    change->at_s = after->from_s + steps * (steps > 0 ? change->before_s : change->after_s);
}

static struct tw_step_change change_at(const struct tw_model *model, const struct tw_steps *steps,
                                       const struct duration_group *groups, const size_t *bounds)
{
    struct tw_stretch before = stretch_of(groups, bounds), after = stretch_of(groups, bounds + 1);
    struct tw_step_change change = {.steps = (uint64_t)steps_in(groups, bounds[1], bounds[2]),
                                    .before_s = before.median_s,
                                    .after_s = after.median_s};
    place_change(&change, &groups[bounds[1]]);
    bool is_slower = change.after_s > change.before_s;
    const size_t *slower = bounds + is_slower;
    change.cause = tw_blame_change(model, steps, groups[(slower[0] + slower[1]) / 2].thread,
                                   is_slower ? before : after, is_slower ? after : before);
    return change;
}

void tw_find_step_changes(const struct tw_model *model, struct tw_steps *steps)
{
    struct duration_group *groups = find_groups(model, steps);
    if (!groups)
        return;
    size_t *bounds = split(groups);
    for (ptrdiff_t i = 0; i + 2 < arrlen(bounds); i++)
        if (!are_distinct(steps, groups, &bounds[i])) {
            arrdel(bounds, i + 1);
            i = -1;
        }
    for (ptrdiff_t i = 0; i + 2 < arrlen(bounds); i++)
        arrput(steps->changes, change_at(model, steps, groups, &bounds[i]));
    arrfree(bounds);
    arrfree(groups);
}
