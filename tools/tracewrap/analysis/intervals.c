#include "analysis/intervals.h"

#include <math.h>

#include "profile/shards.h"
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

static struct sums new_sums(const struct tw_model *model)
{
    return (struct sums){tw_zeroed(arrlenu(model->functions), sizeof(double)),
                         tw_zeroed(arrlenu(model->series), sizeof(struct tw_interval_value))};
}

/* Lists the functions that have more than that time, and the values that have at least that count.
 * Frees the sums. */
static void list_sums(const struct tw_model *model, struct tw_interval_totals *interval,
                      struct sums sums, double least_s, double least_count)
{
    for (int i = 0; i < arrlen(model->functions); i++)
        if (sums.function_s[i] > least_s)
            arrput(interval->functions, ((struct tw_seconds_by_index){i, sums.function_s[i]}));
    for (int i = 0; i < arrlen(model->series); i++)
        if (sums.values[i].count >= least_count)
            arrput(interval->values,
                   ((struct tw_interval_value){i, sums.values[i].count, sums.values[i].sum}));
    free(sums.function_s);
    free(sums.values);
}

/* ---- Over the shards ---- */

struct grid {
    struct tw_interval_totals intervals[TW_SERIES_INTERVALS + 1];
    struct sums sums[TW_SERIES_INTERVALS + 1];
    int count;
};

static void pack_interval(struct tw_packer *packer, struct tw_interval_totals *interval)
{
    TW_PACK_VALUE(packer, *interval);
    TW_PACK_ARRAY(packer, interval->functions);
    TW_PACK_ARRAY(packer, interval->values);
}

static void answer_intervals(const struct tw_asked *asked, struct tw_packer *packer)
{
    const struct grid *grid = asked->details;
    for (int i = 0; i < grid->count; i++) {
        struct tw_interval_totals interval = grid->intervals[i];
        struct sums sums = new_sums(asked->model);
        for (int thread = 0; thread < arrlen(asked->model->threads); thread++)
            add_thread(asked->model, thread, &interval, sums);
        list_sums(asked->model, &interval, sums, 0, 0);
        pack_interval(packer, &interval);
        arrfree(interval.functions);
        arrfree(interval.values);
    }
}

static void take_intervals(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct grid *grid = context;
    for (int i = 0; i < grid->count; i++) {
        struct tw_interval_totals more = {0};
        pack_interval(packer, &more);
        grid->intervals[i].work_s += more.work_s;
        grid->intervals[i].wait_s += more.wait_s;
        grid->intervals[i].idle_s += more.idle_s;
        TW_EACH (function, more.functions)
            grid->sums[i].function_s[tw_in_whole(shard->functions, function->key)] +=
                function->value;
        TW_EACH (value, more.values) {
            struct tw_interval_value *sum =
                &grid->sums[i].values[tw_in_whole(shard->values, value->value)];
            sum->count += value->count;
            sum->sum += value->sum;
        }
        arrfree(more.functions);
        arrfree(more.values);
    }
}

/* ---- The whole ---- */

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

struct tw_interval_totals *tw_find_intervals(const struct tw_model *model)
{
    struct grid grid = {0};
    double from_s, to_s, length_s = tw_series_interval(model);
    tw_series_extent(model, &from_s, &to_s);
    double first = length_s > 0 ? floor(from_s / length_s) : 0;
    for (int i = 0; length_s > 0 && i <= TW_SERIES_INTERVALS && (first + i) * length_s < to_s;
         i++) {
        grid.intervals[i] =
            (struct tw_interval_totals){.from_s = fmax(from_s, (first + i) * length_s),
                                        .to_s = fmin(to_s, (first + i + 1) * length_s),
                                        .memory_bytes = NAN};
        grid.sums[grid.count++] = new_sums(model);
    }
    if (grid.count)
        tw_ask_shards(model,
                      (struct tw_question){answer_intervals, take_intervals, TW_NONE,
                                           .details = &grid, .size = sizeof grid},
                      &grid);
    for (int i = 0; i < grid.count; i++) {
        struct tw_interval_totals *interval = &grid.intervals[i];
        add_memory(model, interval);
        list_sums(model, interval, grid.sums[i],
                  least_share * (interval->work_s + interval->wait_s), 0.5);
        TW_SORT(interval->functions, by_seconds);
    }
    return TW_COPY(grid.intervals, (size_t)grid.count);
}

void tw_intervals_free(struct tw_interval_totals *intervals)
{
    TW_EACH (interval, intervals) {
        arrfree(interval->functions);
        arrfree(interval->values);
    }
    arrfree(intervals);
}
