/* Other sample sources than CPU time, and counters. docs/json.md describes the keys. */
#include "schema/tables.h"

/* A number of events is whole, if it fits. */
static struct tw_cell amount_cell(const struct tw_writer *out, const struct tw_metric *metric,
                                  double amount)
{
    return out->in_json && !metric->is_time && fabs(amount) < 0x1p63
               ? tw_integer_cell((int64_t)amount)
               : tw_real_cell(amount);
}

static void total_rows(struct tw_writer *out)
{
    TW_EACH (metric, out->model->metrics)
        tw_add_row(out, metric);
}

static void total_columns(struct tw_writer *out, const void *row)
{
    const struct tw_metric *metric = row;
    TW_PUT_TEXT(out, "name", metric->name);
    TW_PUT_TEXT(out, "kind", metric->counted ? "counted" : "sampled");
    TW_PUT_TEXT(out, "unit", metric->is_time ? "seconds" : "events");
    TW_PUT_CELL(out, "samples", INTEGER,
                metric->counted ? TW_NULL_CELL : tw_count_cell(metric->samples));
    TW_PUT_CELL(out, "total", REAL, amount_cell(out, metric, metric->total));
}

const struct tw_table_schema tw_metric_totals_table = {
    .name = "metric_totals",
    .row_is = "another sample source than CPU time, or a counter",
    .rows = total_rows,
    .columns = total_columns,
};

struct function_amount {
    const struct tw_metric *metric;
    int function;
};

static void amount_rows(struct tw_writer *out)
{
    TW_EACH (metric, out->model->metrics)
        TW_EACH (amount, metric->functions)
            if (amount->total != 0 || amount->self != 0)
                tw_add_row(out,
                           &(struct function_amount){metric, (int)(amount - metric->functions)});
}

static void amount_columns(struct tw_writer *out, const void *row)
{
    const struct function_amount *amount = row;
    TW_PUT_TEXT(out, "metric", amount->metric->name);
    TW_PUT_FUNCTION(out, "function", amount->function);
    TW_PUT_TEXT(out, "name", out->model->functions[amount->function].name);
    TW_PUT_REAL(out, "self", amount->metric->functions[amount->function].self);
    TW_PUT_REAL(out, "total", amount->metric->functions[amount->function].total);
}

const struct tw_table_schema tw_metrics_table = {
    .name = "metrics",
    .row_is = "a function's amount of another sample source or counter",
    .rows = amount_rows,
    .columns = amount_columns,
};

void tw_metric_keys(struct tw_writer *out, enum tw_measured what, int index)
{
    const struct tw_model *model = out->model;
    if (out->is_blank) /* the keys are the names of what a run measured */
        return;
    bool timed = what == TW_PER_THREAD ||
                 (what == TW_PER_NODE ? model->nodes[index].timed : model->functions[index].timed);
    if (what == TW_PER_FUNCTION)
        TW_OBJECT (out, "counters", true) {
            /* Every function has this key, even if it is empty. */
        }
    TW_EACH (metric, model->metrics) {
        struct tw_amount amount = tw_amount_of(metric, what, index);
        if (metric->counted && !timed)
            continue;
        TW_OBJECT (out, metric->counted ? "counters" : "events", true)
            TW_PUT_CELL(out, metric->name, REAL, amount_cell(out, metric, amount.total));
        if (what != TW_PER_THREAD)
            TW_OBJECT (out, metric->counted ? "self_counters" : "self_events", true)
                TW_PUT_CELL(out, metric->name, REAL, amount_cell(out, metric, amount.self));
    }
    struct tw_ratio *ratios = timed && model->metrics ? tw_ratios(model) : NULL;
    TW_EACH (ratio, ratios)
        TW_OBJECT (out, "derived", true)
            TW_PUT_REAL(out, ratio->name, tw_ratio_of(ratio, what, index));
    arrfree(ratios);
}
