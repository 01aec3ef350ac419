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

/* Threads that share the steps out count together. Else the one with the most time speaks. */
static size_t speaking_calls(const struct tw_steps *steps)
{
    size_t count = 0;
    while (count < (steps->are_shared ? arrlenu(steps->calls) : 1) && steps->calls[count].record)
        count++;
    return count;
}

/* The duration at that part of the way through a class. */
static double ticks_in_class(const struct tw_steps *steps, unsigned class, double count,
                             double place)
{
    double *known = NULL;
    TW_EACH (call, steps->calls)
        for (size_t i = 0; (size_t)(call - steps->calls) < speaking_calls(steps) && i < call->marks;
             i++)
            if (tw_duration_class(call->record->marks[i].call.ticks) == class)
                arrput(known, (double)call->record->marks[i].call.ticks);
    double start = (double)tw_duration_class_start(class);
    double width = (double)tw_duration_class_start(class + 1) - start;
    double ticks = known && (double)arrlen(known) >= fmin(count, 4)
                       ? tw_quantile(known, count > 1 ? place / (count - 1) : 0.5)
                       : start + width * (place + 0.5) / count;
    arrfree(known);
    return ticks;
}

static double ticks_at_rank(const struct tw_steps *steps, const double *counts, double rank)
{
    unsigned class = 0;
    while (class + 1 < TW_DURATION_CLASSES && rank >= counts[class])
        rank -= counts[class ++];
    return ticks_in_class(steps, class, counts[class], rank);
}

static double call_quantile(const struct tw_steps *steps, double part)
{
    double counts[TW_DURATION_CLASSES] = {0}, all = 0;
    for (size_t i = 0, speaking = speaking_calls(steps); i < speaking; i++)
        for (size_t class = 0; class < TW_DURATION_CLASSES; class ++) {
            counts[class] += steps->calls[i].record->durations[class];
            all += steps->calls[i].record->durations[class];
        }
    if (all == 0)
        return NAN;
    double rank = part * (all - 1), below = ticks_at_rank(steps, counts, floor(rank));
    return below + (rank - floor(rank)) * (ticks_at_rank(steps, counts, ceil(rank)) - below);
}

/* Where a mark's own gap was not seen, the mean since the mark before stands in. */
static double period_quantile(const struct tw_steps *steps, double part)
{
    double *periods = NULL;
    for (size_t i = 1; i < steps->calls->marks; i++) {
        const struct tw_timed_call *call = &steps->calls->record->marks[i].call,
                                   *before = &steps->calls->record->marks[i - 1].call;
        arrput(periods, call->gap ? (double)tw_step_ticks(steps, call)
                                  : (double)(call->end - before->end) /
                                        (double)(call->number - before->number));
    }
    double ticks = periods ? tw_quantile(periods, part) : NAN;
    arrfree(periods);
    return ticks;
}

void tw_measure_steps(const struct tw_model *model, struct tw_steps *steps)
{
    double (*quantile)(const struct tw_steps *, double) =
        steps->are_periods ? period_quantile : call_quantile;
    double tick_s = tw_series_clock(model, steps->calls->thread).tick_s;
    steps->low_s = quantile(steps, 0.1) * tick_s;
    steps->median_s = quantile(steps, 0.5) * tick_s;
    steps->high_s = quantile(steps, 0.9) * tick_s;
}
