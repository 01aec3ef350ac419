/* The program's steps: the slow ones, and lasting changes. */
#include "profile/steps.h"

#include "schema/tables.h"

static void cause_columns(struct tw_writer *out, const struct tw_step_cause *cause)
{
    TW_OBJECT (out, "cause", cause->node != TW_NONE) {
        TW_PUT_THREAD(out, cause->thread);
        TW_PUT_PATH(out, "path", cause->node);
        TW_PUT_REAL(out, "extra_s", cause->extra_s);
        TW_PUT_TEXT(out, "reason", tw_step_reason_name(cause));
    }
}

static void slow_rows(struct tw_writer *out)
{
    const struct tw_steps *steps = tw_steps_of(out->model);
    TW_EACH (slow, steps ? steps->slow : NULL)
        tw_add_row(out, slow);
}

static void slow_columns(struct tw_writer *out, const void *row)
{
    const struct tw_slow_step *slow = row;
    TW_PUT_COUNT(out, "step", slow->number);
    TW_PUT_THREAD(out, slow->thread);
    TW_PUT_REAL(out, "at_s", slow->at_s);
    TW_PUT_REAL(out, "time_s", slow->time_s);
    TW_PUT_REAL(out, "usual_s", slow->usual_s);
    cause_columns(out, TW_OF_ROW(out, &slow->cause));
}

static const struct tw_table_schema slow_table = {
    .name = "slow_steps",
    .row_is = "a step that took far longer than those around it",
    .rows = slow_rows,
    .columns = slow_columns,
};

static void change_rows(struct tw_writer *out)
{
    const struct tw_steps *steps = tw_steps_of(out->model);
    TW_EACH (change, steps ? steps->changes : NULL)
        tw_add_row(out, change);
}

static void change_columns(struct tw_writer *out, const void *row)
{
    const struct tw_step_change *change = row;
    TW_PUT_COUNT(out, "step", change->number);
    TW_PUT_REAL(out, "at_s", change->at_s);
    TW_PUT_REAL(out, "before_s", change->before_s);
    TW_PUT_REAL(out, "after_s", change->after_s);
    cause_columns(out, TW_OF_ROW(out, &change->cause));
}

static const struct tw_table_schema changes_table = {
    .name = "step_changes",
    .row_is = "a lasting change in the time of steps",
    .rows = change_rows,
    .columns = change_columns,
};

static void steps_rows(struct tw_writer *out)
{
    if (tw_steps_of(out->model))
        tw_add_row(out, tw_steps_of(out->model));
}

static void steps_columns(struct tw_writer *out, const void *row)
{
    const struct tw_steps *steps = row;
    TW_PUT_TEXT(out, "name", tw_node_function(out->model, steps->node)->name);
    TW_PUT_PATH(out, "path", steps->node);
    TW_PUT_BOOLEAN(out, "whole_loop", steps->are_periods);
    TW_PUT_COUNT(out, "count", steps->count);
    TW_PUT_REAL(out, "median_s", steps->median_s);
    TW_PUT_REAL(out, "p10_s", steps->low_s);
    TW_PUT_REAL(out, "p90_s", steps->high_s);
    TW_PUT_LIST(out, "slow", &slow_table);
    TW_PUT_LIST(out, "changes", &changes_table);
}

const struct tw_table_schema tw_steps_table = {
    .name = "steps",
    .row_is = "the program's step, if it has one",
    .rows = steps_rows,
    .columns = steps_columns,
};
