#include <math.h>

#include "json/json.h"
#include "json/parts.h"

static const char *const evidence_names[] = {
    [TW_NOISE] = "noise", [TW_UNTESTED] = "untested", [TW_REAL] = "real"};

static json_t *differences_json(const struct tw_difference *differences)
{
    json_t *list = json_array();
    TW_EACH (each, differences) {
        json_t *path = json_array();
        TW_EACH (name, each->path)
            json_array_append_new(path, json_string(*name));
        json_array_append_new(
            list, json_pack("{s:s, s:s?, s:o, s:f, s:f, s:f, s:f, s:s}", "name",
                            each->function->name, "file", each->function->file, "path", path,
                            "base_s", each->sum_s[TW_BASE], "new_s", each->sum_s[TW_NEW],
                            "base_slowest_s", each->slowest_s[TW_BASE], "new_slowest_s",
                            each->slowest_s[TW_NEW], "evidence", evidence_names[each->evidence]));
    }
    return list;
}

static json_t *side_json(const struct tw_comparison *comparison, enum tw_side side)
{
    return json_pack(
        "{s:i, s:i, s:I, s:f, s:o, s:o}", "runs", comparison->runs[side], "ranks",
        comparison->ranks[side], "passes", (json_int_t)comparison->passes[side], "time_s",
        comparison->time_s[side], "median_pass_s",
        tw_json_real(comparison->median_pass_s[side] > 0 ? comparison->median_pass_s[side] : NAN),
        "no_cpu_s", tw_json_real(comparison->no_cpu_s[side]));
}

void tw_diff_json(const struct tw_comparison *comparison, double limit, FILE *out)
{
    json_t *warnings = json_array();
    TW_EACH (warning, comparison->warnings) {
        char *text = tw_valid_copy(*warning);
        json_array_append_new(warnings, json_string(text));
        free(text);
    }
    enum tw_judgement judgement = tw_judge(comparison, limit);
    json_t *all = json_pack(
        "{s:s?, s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "region", comparison->region, "base",
        side_json(comparison, TW_BASE), "new", side_json(comparison, TW_NEW), "evidence",
        evidence_names[comparison->evidence], "regression",
        isnan(limit) || judgement == TW_CANNOT_JUDGE ? json_null()
                                                     : json_boolean(judgement == TW_REGRESSES),
        "functions", differences_json(comparison->differences[TW_OF_FUNCTION]), "paths",
        differences_json(comparison->differences[TW_OF_PATH]), "waits",
        differences_json(comparison->differences[TW_OF_WAIT]), "warnings", warnings);
    all = tw_json_with(all,
                       json_pack("{s:b, s:b, s:b}", "cpu", comparison->by_cpu, "lacked_cpu",
                                 comparison->lacked_cpu, "complete", !comparison->is_incomplete));
    tw_json_print(out, all, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
}
