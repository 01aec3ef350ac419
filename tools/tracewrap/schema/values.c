/* What trace_mark() and trace_counter() recorded. They are one table, and two lists in JSON. */
#include "schema/tables.h"

static void series_rows(struct tw_writer *out)
{
    TW_EACH (series, out->model->series)
        tw_add_row(out, series);
}

static void mark_rows(struct tw_writer *out)
{
    TW_EACH (series, out->model->series)
        if (!series->is_counter)
            tw_add_row(out, series);
}

static void counter_rows(struct tw_writer *out)
{
    TW_EACH (series, out->model->series)
        if (series->is_counter)
            tw_add_row(out, series);
}

static void series_columns(struct tw_writer *out, const void *row)
{
    const struct tw_series *series = row;
    TW_PUT_TEXT(out, "name", series->name);
    if (!out->in_json)
        TW_PUT_TEXT(out, "kind", series->is_counter ? "counter" : "mark");
    TW_PUT_COUNT(out, "count", series->count);
    TW_OPTIONAL (out, series->is_counter) {
        TW_PUT_REAL(out, "last", series->last);
        TW_PUT_REAL(out, "min", series->min);
        TW_PUT_REAL(out, "mean", series->sum / (double)series->count);
        TW_PUT_REAL(out, "max", series->max);
    }
}

const struct tw_table_schema tw_series_table = {
    .name = "series",
    .row_is = "a mark or a counter",
    .rows = series_rows,
    .columns = series_columns,
};
const struct tw_table_schema tw_marks_table = {
    .row_is = "a mark", .rows = mark_rows, .columns = series_columns};
const struct tw_table_schema tw_counters_table = {
    .row_is = "a counter", .rows = counter_rows, .columns = series_columns};
