/* The median and spread of steps. Up to 128 steps, each is known. Past that, a histogram gives the
 * class that a quantile lies in, which is at most 6% wide, and the marks give the place in it. */
#include <math.h>

#include "analysis/steps/parts.h"

static int by_value(const void *a, const void *b)
{
    return TW_ORDER(*(const double *)a, *(const double *)b);
}

double tw_quantile(double *values, double part)
{
    TW_SORT(values, by_value);
    double place = part * (double)(arrlen(values) - 1), below = values[(size_t)place];
    return below + (place - floor(place)) * (values[(size_t)ceil(place)] - below);
}

/* Of the calls that speak for all. */
struct durations {
    double counts[TW_DURATION_CLASSES];
    uint64_t *marked; /* an array: the ticks of those that have a mark */
};

static void add_call(struct durations *durations, const struct tw_repeated_call *call)
{
    for (size_t class = 0; call->record && class < TW_DURATION_CLASSES; class ++)
        durations->counts[class] += call->record->durations[class];
    for (size_t i = 0; call->record && i < call->marks; i++)
        arrput(durations->marked, call->record->marks[i].call.ticks);
}

static void pack_durations(struct tw_packer *packer, struct durations *durations)
{
    TW_PACK_VALUE(packer, durations->counts);
    TW_PACK_ARRAY(packer, durations->marked);
}

static void answer_durations(const struct tw_asked *asked, struct tw_packer *packer)
{
    struct tw_repeated_call *calls = tw_asked_calls(asked);
    struct durations durations = {0};
    TW_EACH (call, calls)
        add_call(&durations, call);
    pack_durations(packer, &durations);
    arrfree(durations.marked);
    arrfree(calls);
}

static void take_durations(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct durations *sum = context, more = {0};
    (void)shard;
    pack_durations(packer, &more);
    for (size_t class = 0; class < TW_DURATION_CLASSES; class ++)
        sum->counts[class] += more.counts[class];
    TW_EACH (ticks, more.marked)
        arrput(sum->marked, *ticks);
    arrfree(more.marked);
}

/* The duration at that part of the way through a class. */
static double ticks_in_class(const struct durations *durations, unsigned class, double place)
{
    double *known = NULL, count = durations->counts[class];
    TW_EACH (ticks, durations->marked)
        if (tw_duration_class(*ticks) == class)
            arrput(known, (double)*ticks);
    double start = (double)tw_duration_class_start(class);
    double width = (double)tw_duration_class_start(class + 1) - start;
    double ticks = known && (double)arrlen(known) >= fmin(count, 4)
                       ? tw_quantile(known, count > 1 ? place / (count - 1) : 0.5)
                       : start + width * (place + 0.5) / count;
    arrfree(known);
    return ticks;
}

static double ticks_at_rank(const struct durations *durations, double rank)
{
    unsigned class = 0;
    while (class + 1 < TW_DURATION_CLASSES && rank >= durations->counts[class])
        rank -= durations->counts[class ++];
    return ticks_in_class(durations, class, rank);
}

static double call_quantile(const struct durations *durations, double part)
{
    double all = 0;
    for (size_t class = 0; class < TW_DURATION_CLASSES; class ++)
        all += durations->counts[class];
    if (all == 0)
        return NAN;
    double rank = part * (all - 1), below = ticks_at_rank(durations, floor(rank));
    return below + (rank - floor(rank)) * (ticks_at_rank(durations, ceil(rank)) - below);
}

/* Where a mark's own gap was not seen, the mean since the mark before stands in. */
static double period_quantile(const struct tw_steps *steps, double part)
{
    double *periods = NULL;
    for (size_t i = 1; i < steps->leader.marks; i++) {
        const struct tw_timed_call *call = &steps->leader.record->marks[i].call,
                                   *before = &steps->leader.record->marks[i - 1].call;
        arrput(periods, call->gap ? (double)tw_step_ticks(steps, call)
                                  : (double)(call->end - before->end) /
                                        (double)(call->number - before->number));
    }
    double ticks = periods ? tw_quantile(periods, part) : NAN;
    arrfree(periods);
    return ticks;
}

static double quantile(const struct tw_steps *steps, const struct durations *durations, double part)
{
    return steps->are_periods ? period_quantile(steps, part) : call_quantile(durations, part);
}

/* Threads that share the steps out count together. Else the one with the most time speaks. */
void tw_measure_steps(const struct tw_model *model, struct tw_steps *steps)
{
    struct durations durations = {0};
    if (steps->are_shared && !steps->are_periods)
        tw_ask_shards(
            model,
            (struct tw_question){answer_durations, take_durations, TW_NONE, .node = steps->node},
            &durations);
    else
        add_call(&durations, &steps->leader);
    double tick_s = tw_series_clock(model, steps->leader.thread).tick_s;
    steps->low_s = quantile(steps, &durations, 0.1) * tick_s;
    steps->median_s = quantile(steps, &durations, 0.5) * tick_s;
    steps->high_s = quantile(steps, &durations, 0.9) * tick_s;
    arrfree(durations.marked);
}
