/* The profile's call paths, functions and source lines. */
#include <math.h>

#include "html/builder.h"
#include "profile/wait_analysis.h"

enum {
    MOST_LINES = 8192
};

/* As in the text report: a time is an estimate if samples have moved it. */
static bool is_moved(double estimated_s, double measured_s)
{
    return fabs(estimated_s - measured_s) > 0.005 * fmax(estimated_s, measured_s);
}

/* The timeline draws its calls as asleep, not as working. It takes many missed samples to tell. */
static bool is_mostly_blocked(const struct tw_model *model, const struct tw_node *node)
{
    return node->times.blocked_s > 0.75 * node->times.self_s &&
           node->times.blocked_s * model->run.requested_hz > 10;
}

json_t *tw_html_nodes(struct tw_html_builder *builder)
{
    const struct tw_node *nodes = builder->model->nodes;
    int *order = tw_sorted_indices(arrlen(nodes), tw_compare_nodes, (void *)nodes);
    int *index = builder->choice->nodes,
        kept = tw_html_fit(builder, "call path", arrlen(nodes), TW_HTML_MOST_NODES);
    json_t *list =
        json_pack("[[i, i, i, i, o, b, b]]", TW_NONE, TW_NONE, 0, 0,
                  tw_json_real(nodes[TW_ROOT].times.estimated_inclusive_s), false, false);
    for (int i = TW_ROOT + 1; i < arrlen(nodes); i++)
        index[i] = TW_NONE;
    for (int i = 0; i < kept; i++) {
        const struct tw_node *node = &nodes[order[i]];
        if (order[i] == TW_ROOT || index[node->parent] == TW_NONE)
            continue;
        index[order[i]] = (int)json_array_size(list);
        json_array_append_new(
            list, json_pack("[i, i, f, o, o, b, b]", index[node->parent],
                            tw_html_function_at(builder, order[i]), (double)node->times.calls,
                            tw_json_real(node->times.estimated_self_s),
                            tw_json_real(node->times.estimated_inclusive_s), node->timed,
                            is_mostly_blocked(builder->model, node)));
    }
    for (int i = TW_ROOT + 1; i < arrlen(nodes); i++)
        if (index[i] == TW_NONE)
            index[i] = index[nodes[i].parent];
    free(order);
    return list;
}

static const char *kind_name(const struct tw_function *function)
{
    switch (function->kind) {
    case TW_KIND_MPI:
        return "mpi";
    case TW_KIND_LOCK:
        return "lock";
    case TW_KIND_BARRIER:
        return "barrier";
    case TW_KIND_WAIT:
        return tw_is_join(function) ? "join" : "condition";
    case TW_KIND_KERNEL:
    case TW_KIND_TRANSFER:
    case TW_KIND_DEVICE:
    case TW_KIND_OVERHEAD:
        return tw_kind_name(function->kind);
    default:
        return "work";
    }
}

static json_t *function_json(struct tw_html_builder *builder, int index, double critical_s)
{
    const struct tw_function *function = &builder->model->functions[index];
    const struct tw_times *times = &function->times;
    const char *home = function->kind == TW_KIND_REGION ? "region" : function->module;
    bool whole = tw_is_fully_timed(function);
    return json_pack(
        "{s:o, s:o, s:s, s:o, s:f, s:o, s:o, s:b, s:b, s:b, s:o, s:i}", "name",
        tw_html_text(function->name), "signature", tw_html_text(function->signature), "kind",
        kind_name(function), "where", tw_html_where(function->file, function->line, home), "calls",
        (double)times->calls, "self_s", tw_json_real(times->estimated_self_s), "total_s",
        tw_json_real(times->estimated_inclusive_s), "whole", whole, "self_estimated",
        !whole || is_moved(times->estimated_self_s, times->self_s), "total_estimated",
        !whole || is_moved(times->estimated_inclusive_s, times->inclusive_s), "critical_s",
        tw_json_real(critical_s), "place",
        tw_html_place(builder, tw_html_row_about(index, function->place)));
}

json_t *tw_html_functions(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    double *critical_s = tw_zeroed(arrlenu(model->functions) + 1, sizeof *critical_s);
    json_t *list = json_array();
    TW_EACH (entry, model->wait_analysis->critical)
        critical_s[entry->function + 1] = entry->time_s;
    TW_EACH (index, builder->functions)
        json_array_append_new(list, function_json(builder, *index, critical_s[*index + 1]));
    json_object_set_new(
        builder->left_out, "function",
        json_real(fmax(0, (double)(arrlen(model->ranking) - arrlen(builder->functions)))));
    free(critical_s);
    return list;
}

static int by_line_time(const void *a, const void *b, void *lines)
{
    const struct tw_line *all = lines;
    return TW_ORDER(all[*(const int *)b].total_s, all[*(const int *)a].total_s);
}

json_t *tw_html_lines(struct tw_html_builder *builder)
{
    struct tw_line *lines = builder->model->lines;
    int *order = tw_sorted_indices(arrlen(lines), by_line_time, lines);
    json_t *list = json_array();
    for (int i = 0, kept = tw_html_fit(builder, "source line", arrlen(lines), MOST_LINES); i < kept;
         i++) {
        const struct tw_line *line = &lines[order[i]];
        json_t *own =
            json_pack("{s:i, s:o}", "func", tw_html_function(builder, line->function), "where",
                      tw_html_where(line->file ? basename(line->file) : NULL, line->line, ""));
        json_array_append_new(
            list, tw_html_with_columns(builder, own, &tw_lines_table, line, "self_s total_s"));
    }
    free(order);
    return list;
}
