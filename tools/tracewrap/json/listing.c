#include "schema/tables.h"
#include "json/json.h"
#include "json/parts.h"

static json_t *listing_json(const struct tw_model *model, const struct tw_listing *listing)
{
    json_t *lines = json_array(), *loops = json_array();
    TW_EACH (line, listing->lines)
        json_array_append_new(lines, json_pack("{s:i, s:s?, s:f, s:f}", "line", line->number,
                                               "text", line->text, "sampled_s", line->self_s,
                                               "total_s", line->total_s));
    TW_EACH (loop, listing->loops)
        json_array_append_new(loops, tw_json_row(model, &tw_loops_table, *loop));
    return json_pack("{s:s, s:s?, s:o, s:o}", "file", listing->file, "problem", listing->problem,
                     "lines", lines, "loops", loops);
}

void tw_listings_json(const struct tw_model *model, const struct tw_listing *listings, FILE *out)
{
    json_t *list = json_array(), *whole = json_pack("{s:o}", "source", list);
    TW_EACH (listing, listings)
        json_array_append_new(list, listing_json(model, listing));
    tw_json_print(out, whole, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
}
