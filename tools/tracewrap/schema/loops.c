/* Loops. docs/json.md describes the keys. */
#include "profile/loops.h"

#include "schema/tables.h"

struct loop_event {
    const struct tw_metric *metric;
    double amount;
};

static void event_rows(struct tw_writer *out)
{
    const struct tw_loop *loop = out->parent;
    TW_EACH (amount, loop->events)
        if (*amount > 0)
            tw_add_row(out,
                       &(struct loop_event){&out->model->metrics[amount - loop->events], *amount});
}

static void event_columns(struct tw_writer *out, const void *row)
{
    const struct loop_event *event = row;
    TW_PUT_TEXT(out, "metric", event->metric->name);
    TW_PUT_REAL(out, "total", event->amount);
}

static const struct tw_table_schema events_table = {
    .name = "loop_metrics",
    .row_is = "a loop's amount of another sample source",
    .rows = event_rows,
    .columns = event_columns,
    .parent_column = "loop",
};

static void loop_rows(struct tw_writer *out)
{
    TW_EACH (loop, out->model->loops)
        tw_add_row(out, loop);
}

static void loop_columns(struct tw_writer *out, const void *row)
{
    const struct tw_loop *loop = row;
    int bits = TW_OF_ROW(out, tw_vector_bits(&loop->all));
    TW_PUT_ID(out, loop - out->model->loops);
    TW_PUT_TEXT(out, "function", out->model->functions[loop->function].name);
    TW_PUT_FUNCTION(out, "function_id", loop->function);
    TW_PUT_FILE_AND_LINE(out, loop->file, loop->line);
    TW_PUT_INDEX(out, "end_line", loop->file ? loop->end_line : TW_NONE);
    TW_PUT_INTEGER(out, "depth", loop->depth);
    TW_PUT_REAL(out, "sampled_s", loop->sampled_s);
    TW_PUT_REAL(out, "self_s", loop->self_s);
    TW_PUT_REAL(out, "total_s", loop->total_s);
    TW_PUT_REAL(out, "vector_share", tw_vector_share(&loop->all));
    TW_PUT_INDEX(out, "vector_bits", bits ? bits : TW_NONE);
    TW_PUT_TEXT(out, "verdict", tw_verdict_name(tw_verdict_on(loop)));
    TW_PUT_BOOLEAN(out, "divides", tw_stands_out(&loop->all, loop->all.division_s));
    TW_PUT_BOOLEAN(out, "gathers", tw_stands_out(&loop->all, loop->all.gather_s));
    TW_PUT_BOOLEAN(out, "calls_libm", tw_stands_out(&loop->all, loop->all.libm_s));
    TW_PUT_BOOLEAN(out, "has_hook", loop->has_hook);
    TW_PUT_BOOLEAN(out, "unoptimised", loop->compilation.is_unoptimised);
    if (!out->in_json) {
        TW_PUT_LIST(out, "", &events_table);
        return;
    }
    TW_EACH (amount, TW_OF_ROW(out, loop->events))
        TW_OBJECT (out, "events", true)
            TW_PUT_REAL(out, out->model->metrics[amount - loop->events].name, *amount);
}

const struct tw_table_schema tw_loops_table = {
    .name = "loops",
    .row_is = "a loop that samples fell in, the dearest first",
    .rows = loop_rows,
    .columns = loop_columns,
};
