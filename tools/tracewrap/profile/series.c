#include "profile/series.h"

#include <math.h>

#include "read/curves.h"

double tw_node_seconds_at(const struct tw_node_series *node, double place)
{
    size_t index = (size_t)place;
    double part = place - (double)index, before = node->seconds[index];
    return part > 0 ? before + part * (node->seconds[index + 1] - before) : before;
}

double tw_series_node_time(const struct tw_thread_series *thread, const struct tw_node_series *node,
                           uint64_t from_ticks, uint64_t to_ticks)
{
    return tw_node_seconds_at(node, tw_place_among(thread->times, to_ticks)) -
           tw_node_seconds_at(node, tw_place_among(thread->times, from_ticks));
}

struct tw_seconds_by_index *tw_series_times(const struct tw_model *model, int thread,
                                            uint64_t from_ticks, uint64_t to_ticks)
{
    const struct tw_thread_series *series = &model->time_series->threads[thread];
    struct tw_seconds_by_index *times = NULL;
    double from = tw_place_among(series->times, from_ticks);
    double to = tw_place_among(series->times, to_ticks);
    TW_EACH (node, series->nodes) {
        double seconds = tw_node_seconds_at(node, to) - tw_node_seconds_at(node, from);
        if (seconds > 0)
            hmput(times, node->node, seconds);
    }
    return times;
}

struct tw_clock tw_series_clock(const struct tw_model *model, int thread)
{
    struct tw_clock clock = model->time_series->processes[model->threads[thread].process].clock;
    clock.origin_s -= model->time_series->start_s;
    return clock;
}

void tw_series_extent(const struct tw_model *model, double *from_s, double *to_s)
{
    *from_s = INFINITY;
    *to_s = 0;
    for (int thread = 0; model->time_series && thread < arrlen(model->threads); thread++) {
        struct tw_tick_span life = model->time_series->lives[thread];
        struct tw_clock clock = tw_series_clock(model, thread);
        if (life.begin == life.end)
            continue;
        *from_s = fmin(*from_s, tw_clock_seconds(&clock, life.begin));
        *to_s = fmax(*to_s, tw_clock_seconds(&clock, life.end));
    }
}

double tw_series_interval(const struct tw_model *model)
{
    double interval_s = 0;
    TW_EACH (process, model->time_series ? model->time_series->processes : NULL)
        interval_s = fmax(interval_s, process->interval_s);
    return interval_s;
}

void tw_time_series_free(struct tw_time_series *series)
{
    if (!series)
        return;
    TW_EACH (thread, series->threads) {
        TW_EACH (node, thread->nodes)
            arrfree(node->seconds);
        TW_EACH (value, thread->values) {
            arrfree(value->count);
            arrfree(value->sum);
        }
        arrfree(thread->times);
        arrfree(thread->no_cpu.seconds);
        arrfree(thread->nodes);
        arrfree(thread->values);
    }
    TW_EACH (process, series->processes)
        arrfree(process->memory);
    arrfree(series->threads);
    arrfree(series->lives);
    arrfree(series->processes);
    free(series);
}
