#include "json/parts.h"

#include <math.h>

json_t *tw_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *tw_json_count(uint64_t value)
{
    return json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value);
}

json_t *tw_json_rank(int rank)
{
    return rank < 0 ? json_null() : json_integer(rank);
}

json_t *tw_json_line(const char *file, int line)
{
    return file ? json_integer(line) : json_null();
}

json_t *tw_json_with(json_t *object, json_t *more)
{
    json_object_update_new(object, more);
    return object;
}

json_t *tw_json_path(const struct tw_model *model, int node)
{
    json_t *names = json_array(), *frames = json_array();
    for (; node != TW_ROOT; node = model->nodes[node].parent) {
        json_array_insert_new(names, 0, json_string(tw_node_function(model, node)->name));
        json_array_insert_new(frames, 0, json_integer(tw_node_function(model, node)->place));
    }
    return json_pack("{s:o, s:o}", "path", names, "frames", frames);
}

json_t *tw_json_place(const struct tw_model *model, int node, const char *file, int line)
{
    return tw_json_with(tw_json_path(model, node),
                        json_pack("{s:s?, s:o}", "file", file, "line", tw_json_line(file, line)));
}

void tw_json_put(FILE *out, const char *before, json_t *value)
{
    fputs(before, out);
    json_dumpf(value, out, JSON_REAL_PRECISION(12) | JSON_ENCODE_ANY);
    json_decref(value);
}

void tw_json_print(FILE *out, json_t *document, size_t flags)
{
    json_dumpf(document, out, flags);
    fputc('\n', out);
    json_decref(document);
}
