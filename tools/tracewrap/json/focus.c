#include "schema/tables.h"
#include "json/json.h"
#include "json/parts.h"

static json_t *neighbours_json(const struct tw_model *model, const struct tw_neighbour *neighbours)
{
    json_t *list = json_array();
    TW_EACH (each, neighbours)
        json_array_append_new(list, json_pack("{s:s, s:I, s:f}", "name",
                                              model->functions[each->function].name, "calls",
                                              (json_int_t)each->calls, "estimated_inclusive_s",
                                              each->total_s));
    return list;
}

static json_t *focus_json(const struct tw_model *model, const struct tw_focus *focus)
{
    const struct tw_function *function = &model->functions[focus->function];
    json_t *lines = json_array();
    TW_EACH (line, focus->lines)
        json_array_append_new(lines, json_pack("{s:s, s:i, s:f, s:f}", "file", line->file, "line",
                                               line->line, "sampled_s", line->self_s, "total_s",
                                               line->total_s));
    json_t *loops = json_array();
    TW_EACH (loop, model->loops)
        if (loop->function == focus->function)
            json_array_append_new(loops, tw_json_row(model, &tw_loops_table, loop));
    return json_pack("{s:s, s:s?, s:o, s:o, s:o, s:o, s:o}", "name", function->name, "file",
                     function->file, "line", tw_json_line(function->file, function->line),
                     "callers", neighbours_json(model, focus->callers), "callees",
                     neighbours_json(model, focus->callees), "lines", lines, "loops", loops);
}

void tw_focus_json(const struct tw_model *model, const struct tw_focus *focus, FILE *out)
{
    json_t *list = json_array(), *whole = json_pack("{s:o}", "focus", list);
    TW_EACH (each, focus)
        json_array_append_new(list, focus_json(model, each));
    tw_json_print(out, whole, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
}
