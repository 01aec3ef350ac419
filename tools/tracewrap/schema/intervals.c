/* The series of totals. */
#include "analysis/intervals.h"

#include "schema/tables.h"

struct numbered_interval {
    const struct tw_interval_totals *interval;
    ptrdiff_t number;
};

static const struct tw_interval_totals *parent_interval(const struct tw_writer *out)
{
    return ((const struct numbered_interval *)out->parent)->interval;
}

static void function_rows(struct tw_writer *out)
{
    TW_EACH (function, parent_interval(out)->functions)
        tw_add_row(out, function);
}

static void function_columns(struct tw_writer *out, const void *row)
{
    const struct tw_seconds_by_index *function = row;
    TW_PUT_FUNCTION(out, "function", function->key);
    if (out->in_json)
        TW_PUT_TEXT(out, "name", out->model->functions[function->key].name);
    TW_PUT_REAL(out, "time_s", function->value);
}

static const struct tw_table_schema functions_table = {
    .name = "interval_functions",
    .row_is = "a function's own time in an interval",
    .rows = function_rows,
    .columns = function_columns,
    .parent_column = "interval",
};

static void value_rows(struct tw_writer *out)
{
    TW_EACH (value, parent_interval(out)->values)
        tw_add_row(out, value);
}

static void value_columns(struct tw_writer *out, const void *row)
{
    const struct tw_interval_value *value = row;
    TW_PUT_TEXT(out, "name", out->model->series[value->value].name);
    TW_PUT_COUNT(out, "count", (uint64_t)fmin(round(value->count), 0x1p63));
    TW_PUT_REAL(out, "mean",
                out->model->series[value->value].is_counter ? value->sum / value->count : NAN);
}

static const struct tw_table_schema values_table = {
    .name = "interval_counters",
    .row_is = "a mark or a counter in an interval",
    .rows = value_rows,
    .columns = value_columns,
    .parent_column = "interval",
};

static void interval_rows(struct tw_writer *out)
{
    struct tw_interval_totals *intervals = tw_find_intervals(out->model);
    TW_EACH (interval, intervals)
        tw_add_row(out, &(struct numbered_interval){interval, interval - intervals});
    tw_intervals_free(intervals);
}

static void interval_columns(struct tw_writer *out, const void *row)
{
    const struct numbered_interval *numbered = row;
    const struct tw_interval_totals *interval = TW_OF_ROW(out, numbered->interval);
    TW_PUT_ID(out, numbered->number);
    TW_PUT_REAL(out, "from_s", interval->from_s);
    TW_PUT_REAL(out, "to_s", interval->to_s);
    TW_PUT_REAL(out, "work_s", interval->work_s);
    TW_PUT_REAL(out, "wait_s", interval->wait_s);
    TW_PUT_REAL(out, "idle_s", interval->idle_s);
    TW_PUT_REAL(out, "memory_bytes", interval->memory_bytes);
    TW_PUT_LIST(out, "functions", &functions_table);
    TW_PUT_LIST(out, "counters", &values_table);
}

static const struct tw_table_schema intervals_table = {
    .name = "intervals",
    .row_is = "an interval of the series of totals",
    .rows = interval_rows,
    .columns = interval_columns,
};

static void series_rows(struct tw_writer *out)
{
    if (tw_series_interval(out->model) > 0)
        tw_add_row(out, out->model);
}

static void series_columns(struct tw_writer *out, const void *row)
{
    (void)row;
    TW_PUT_REAL(out, "interval_s", tw_series_interval(out->model));
    TW_PUT_LIST(out, "intervals", &intervals_table);
}

const struct tw_table_schema tw_time_series_table = {
    .row_is = "the series of totals", .rows = series_rows, .columns = series_columns};
