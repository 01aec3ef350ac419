/* The page's loops, and the source of the functions with the most time. */
#include "analysis/listing.h"
#include "html/builder.h"

enum {
    MOST_SOURCE_LINES = 16384,
    MOST_LISTINGS = 256
};

static json_t *loop_json(struct tw_html_builder *builder, const struct tw_loop *loop)
{
    char *place = tw_loop_place(loop), *summary = tw_loop_summary(loop);
    json_t *json =
        json_pack("{s:i, s:o, s:s, s:i, s:i, s:o, s:o}", "func",
                  tw_html_function(builder, loop->function), "place", tw_html_text(place),
                  "summary", summary, "line", loop->line, "end_line", loop->end_line, "own_s",
                  tw_json_real(loop->own.time_s), "total_s", tw_json_real(loop->total_s));
    free(place);
    free(summary);
    return tw_html_with_columns(builder, json, &tw_loops_table, loop, "events");
}

json_t *tw_html_loops(struct tw_html_builder *builder)
{
    const struct tw_loop *loops = builder->model->loops;
    json_t *list = json_array();
    for (int i = 0, kept = tw_html_fit(builder, "loop", arrlen(loops), TW_HTML_MOST_ROWS); i < kept;
         i++)
        json_array_append_new(list, loop_json(builder, &loops[i]));
    return list;
}

static json_t *listing_json(struct tw_html_builder *builder, int function,
                            const struct tw_listing *listing)
{
    json_t *lines = json_array(), *loops = json_array();
    TW_EACH (line, listing->lines)
        json_array_append_new(lines,
                              json_pack("[i, o, o, o]", line->number, tw_html_text(line->text),
                                        tw_json_real(line->self_s), tw_json_real(line->total_s)));
    TW_EACH (loop, listing->loops)
        json_array_append_new(loops, loop_json(builder, *loop));
    const char *problem = builder->sources->is_off ? "This page was made without the source's text."
                                                   : listing->problem;
    return json_pack("{s:i, s:o, s:o, s:o, s:o}", "func", tw_html_function(builder, function),
                     "file", tw_html_text(listing->file), "problem", tw_html_text(problem), "lines",
                     lines, "loops", loops);
}

/* Functions of the system's headers are left out: their text is long, and not the user's to change.
 */
json_t *tw_html_sources(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    bool *has_lines = tw_zeroed(arrlenu(model->functions) + 1, sizeof *has_lines);
    ptrdiff_t room = MOST_SOURCE_LINES / builder->divisor, left_out = 0;
    json_t *list = json_array();
    TW_EACH (line, model->lines)
        has_lines[line->function] = true;
    TW_EACH (function, model->ranking) {
        if (!has_lines[*function] || tw_is_system_header(model->functions[*function].file))
            continue;
        int *alone = TW_COPY(function, 1);
        bool has_room = room > 0 && json_array_size(list) < MOST_LISTINGS;
        struct tw_listing *listings =
            has_room ? tw_list_functions(model, builder->sources, alone) : NULL;
        left_out += !has_room;
        TW_EACH (listing, listings) {
            room -= arrlen(listing->lines);
            json_array_append_new(list, listing_json(builder, *function, listing));
        }
        tw_listings_free(listings);
        arrfree(alone);
    }
    json_object_set_new(builder->left_out, "source listing", json_integer(left_out));
    free(has_lines);
    return list;
}
