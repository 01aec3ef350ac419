#include "analysis/intervals.h"

#include <math.h>

#include "read/curves.h"

/* Of an interval's time. A function with less is not listed. */
static const double least_share = 0.005;

struct sums {
    double *function_s;
    struct tw_interval_value *values;
};

static void add_thread(const struct tw_model *model, int thread,
                       struct tw_interval_totals *interval, struct sums sums)
{
    const struct tw_thread_series *series = &model->time_series->threads[thread];
    struct tw_clock clock = tw_series_clock(model, thread);
    double from = tw_place_among(series->times, tw_clock_ticks(&clock, interval->from_s));
    double to = tw_place_among(series->times, tw_clock_ticks(&clock, interval->to_s));
    if (from >= to)
        return;
    TW_EACH (node, series->nodes) {
        if (node->node == TW_ROOT)
            continue;
        double seconds = tw_node_seconds_at(node, to) - tw_node_seconds_at(node, from);
        const struct tw_function *function = tw_node_function(model, node->node);
        sums.function_s[function - model->functions] += seconds;
        *(tw_is_idle_wait(function) ? &interval->idle_s
          : tw_is_wait(function)    ? &interval->wait_s
                                    : &interval->work_s) += seconds;
    }
    TW_EACH (value, series->values) {
        sums.values[value->value].count +=
            tw_curve_at(value->count, to) - tw_curve_at(value->count, from);
        sums.values[value->value].sum +=
            tw_curve_at(value->sum, to) - tw_curve_at(value->sum, from);
    }
}

/* A process that had no event or sample meanwhile has its latest reading. */
static void add_memory(const struct tw_model *model, struct tw_interval_totals *interval)
{
    TW_EACH (process, model->time_series->processes) {
        struct tw_clock clock = process->clock;
        clock.origin_s -= model->time_series->start_s;
        size_t count =
            TW_COUNT_UP_TO(process->memory, ticks, tw_clock_ticks(&clock, interval->to_s + 1e-6));
        uint64_t end = model->tracks->recordings[process - model->time_series->processes].end;
        if (count && tw_clock_seconds(&clock, end) > interval->from_s)
            interval->memory_bytes =
                fmax(0, interval->memory_bytes) + process->memory[count - 1].bytes;
    }
}

static int by_seconds(const void *a, const void *b)
{
    const struct tw_seconds_by_index *left = a, *right = b;
    int order = TW_ORDER(right->value, left->value);
    return order ? order : left->key - right->key;
}

static void fill(const struct tw_model *model, struct tw_interval_totals *interval)
{
    struct sums sums = {tw_zeroed(arrlenu(model->functions), sizeof *sums.function_s),
                        tw_zeroed(arrlenu(model->series), sizeof *sums.values)};
    for (int thread = 0; thread < arrlen(model->threads); thread++)
        add_thread(model, thread, interval, sums);
    add_memory(model, interval);
    for (int i = 0; i < arrlen(model->functions); i++)
        if (sums.function_s[i] > least_share * (interval->work_s + interval->wait_s))
            arrput(interval->functions, ((struct tw_seconds_by_index){i, sums.function_s[i]}));
    TW_SORT(interval->functions, by_seconds);
    for (int i = 0; i < arrlen(model->series); i++)
        if (sums.values[i].count >= 0.5)
            arrput(interval->values,
                   ((struct tw_interval_value){i, sums.values[i].count, sums.values[i].sum}));
    free(sums.function_s);
    free(sums.values);
}

struct tw_interval_totals *tw_find_intervals(const struct tw_model *model)
{
    struct tw_interval_totals *intervals = NULL;
    double from_s, to_s, length_s = tw_series_interval(model);
    tw_series_extent(model, &from_s, &to_s);
    double first = length_s > 0 ? floor(from_s / length_s) : 0;
    for (int i = 0; length_s > 0 && i <= TW_SERIES_INTERVALS && (first + i) * length_s < to_s;
         i++) {
        arrput(intervals,
               ((struct tw_interval_totals){.from_s = fmax(from_s, (first + i) * length_s),
                                            .to_s = fmin(to_s, (first + i + 1) * length_s),
                                            .memory_bytes = NAN}));
        fill(model, &arrlast(intervals));
    }
    return intervals;
}

void tw_intervals_free(struct tw_interval_totals *intervals)
{
    TW_EACH (interval, intervals) {
        arrfree(interval->functions);
        arrfree(interval->values);
    }
    arrfree(intervals);
}
