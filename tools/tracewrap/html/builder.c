#include "html/builder.h"

#include "json/json.h"

enum {
    LONGEST_TEXT = 1000,
    TOP_ROWS = 5
};

json_t *tw_html_text(const char *whole)
{
    char *part = tw_valid_text(whole ? whole : "", LONGEST_TEXT);
    json_t *string = json_sprintf("%s%s", part, strlen(part) == LONGEST_TEXT ? "..." : "");
    free(part);
    return string ? string : json_string("?");
}

json_t *tw_html_where(const char *file, int line, const char *otherwise)
{
    char *place = file ? tw_format("%s:%d", file, line) : NULL;
    json_t *string = tw_html_text(place ? place : otherwise);
    free(place);
    return string;
}

json_t *tw_html_with_columns(struct tw_html_builder *builder, json_t *object,
                             const struct tw_table_schema *table, const void *row, const char *keys)
{
    json_t *columns = tw_json_row(builder->model, table, row);
    char *names = tw_format("%s", keys), *rest = names;
    for (const char *key; (key = strsep(&rest, " "));) {
        json_t *value = json_object_get(columns, key);
        json_object_set_new(object, key,
                            json_is_string(value) ? tw_html_text(json_string_value(value))
                            : value               ? json_incref(value)
                                                  : json_null());
    }
    free(names);
    json_decref(columns);
    return object;
}

int tw_html_fit(struct tw_html_builder *builder, const char *noun, ptrdiff_t count, int most)
{
    int room = 1 + most / builder->divisor, kept = count < room ? (int)count : room;
    json_object_set_new(builder->left_out, noun, json_integer(count - kept));
    return kept;
}

int tw_html_function(struct tw_html_builder *builder, int function)
{
    if (function == TW_NONE)
        return TW_NONE;
    if (!builder->places[function]) {
        arrput(builder->functions, function);
        builder->places[function] = (int)arrlen(builder->functions);
    }
    return builder->places[function] - 1;
}

int tw_html_function_at(struct tw_html_builder *builder, int node)
{
    return node == TW_NONE ? TW_NONE
                           : tw_html_function(builder, builder->model->nodes[node].function);
}

struct tw_html_subject tw_html_row_about(int work, ptrdiff_t row)
{
    return (struct tw_html_subject){row < TOP_ROWS ? TW_HTML_TOP_ROW : TW_HTML_LESSER_ROW, work,
                                    .call = TW_NONE, .site = TW_NONE, .thread = TW_NONE};
}

int tw_html_place(struct tw_html_builder *builder, struct tw_html_subject subject)
{
    arrput(builder->choice->subjects, subject);
    return (int)arrlen(builder->choice->subjects) - 1;
}

int *tw_sorted_indices(ptrdiff_t count, int (*compare)(const void *, const void *, void *),
                       void *all)
{
    int *indices = tw_zeroed((size_t)count + 1, sizeof *indices);
    for (int i = 0; i < count; i++)
        indices[i] = i;
    qsort_r(indices, (size_t)count, sizeof *indices, compare, all);
    return indices;
}
