/* Functions, call paths and source lines. */
#include "schema/tables.h"

static void times_columns(struct tw_writer *out, const struct tw_times *times)
{
    TW_PUT_COUNT(out, "calls", times->calls);
    TW_PUT_REAL(out, "self_s", times->self_s);
    TW_PUT_REAL(out, "inclusive_s", times->inclusive_s);
    TW_PUT_REAL(out, "sampled_s", times->sampled_s);
    TW_PUT_REAL(out, "estimated_self_s", times->estimated_self_s);
    TW_PUT_REAL(out, "estimated_inclusive_s", times->estimated_inclusive_s);
}

static void function_rows(struct tw_writer *out)
{
    TW_EACH (index, out->model->ranking)
        tw_add_row(out, &out->model->functions[*index]);
}

static void function_columns(struct tw_writer *out, const void *row)
{
    const struct tw_function *function = row;
    int index = TW_OF_ROW(out, (int)(function - out->model->functions));
    TW_PUT_ID(out, function->place);
    TW_PUT_TEXT(out, "name", function->name);
    TW_PUT_TEXT(out, "kind", tw_kind_name(function->kind));
    TW_PUT_FILE_AND_LINE(out, function->file, function->line);
    TW_PUT_TEXT(out, "module", function->module);
    TW_PUT_BOOLEAN(out, "timed", function->timed);
    TW_PUT_BOOLEAN(out, "retired", function->retired);
    times_columns(out, TW_OF_ROW(out, &function->times));
    if (!out->in_json)
        tw_bytes_columns(out, TW_PER_FUNCTION, index);
    TW_PUT_REAL(out, "sampled_with_inlined_s", function->sampled_with_inlined_s);
    tw_over_ranks_columns(out, index);
    TW_PUT_REAL(out, "longest_s", function->longest_s > 0 ? function->longest_s : NAN);
    TW_PUT_REAL(out, "system_s", function->times.system_s);
    if (out->in_json)
        tw_metric_keys(out, TW_PER_FUNCTION, index);
}

const struct tw_table_schema tw_functions_table = {
    .name = "functions",
    .row_is = "a function or region, the dearest first",
    .rows = function_rows,
    .columns = function_columns,
};

static void path_rows(struct tw_writer *out)
{
    for (int node = TW_ROOT + 1; node < arrlen(out->model->nodes); node++)
        tw_add_row(out, &out->model->nodes[node]);
}

static void path_columns(struct tw_writer *out, const void *row)
{
    const struct tw_model *model = out->model;
    const struct tw_node *node = row;
    int index = TW_OF_ROW(out, (int)(node - model->nodes));
    if (out->in_json) {
        TW_PUT_PATH(out, "path", index);
    } else {
        TW_PUT_ID(out, index);
        TW_PUT_PATH(out, "parent", node->parent);
        TW_PUT_FUNCTION(out, "function", node->function);
        TW_PUT_TEXT(out, "name", model->functions[node->function].name);
        TW_PUT_INTEGER(out, "depth", node->depth);
    }
    times_columns(out, TW_OF_ROW(out, &node->times));
    TW_OPTIONAL (out, !out->in_json || model->functions[node->function].kind == TW_KIND_MPI)
        tw_bytes_columns(out, TW_PER_NODE, index);
    if (out->in_json)
        tw_metric_keys(out, TW_PER_NODE, index);
}

const struct tw_table_schema tw_paths_table = {
    .name = "paths",
    .row_is = "a node of the call tree",
    .rows = path_rows,
    .columns = path_columns,
};

static void line_rows(struct tw_writer *out)
{
    TW_EACH (line, out->model->lines)
        tw_add_row(out, line);
}

static void line_columns(struct tw_writer *out, const void *row)
{
    const struct tw_line *line = row;
    TW_PUT_FUNCTION(out, "function", line->function);
    TW_PUT_TEXT(out, "name", out->model->functions[line->function].name);
    TW_PUT_TEXT(out, "file", line->file);
    TW_PUT_INTEGER(out, "line", line->line);
    TW_PUT_REAL(out, "self_s", line->self_s);
    TW_PUT_REAL(out, "total_s", line->total_s);
}

const struct tw_table_schema tw_lines_table = {
    .name = "lines",
    .row_is = "a source line that samples hit",
    .rows = line_rows,
    .columns = line_columns,
};
