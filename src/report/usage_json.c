/* The JSON report's keys `io` and `heap`. docs/io-and-heap.md describes them. */
#include <jansson.h>

#include "report/reports.h"

static json_int_t whole(uint64_t value)
{
    return value > INT64_MAX ? INT64_MAX : (json_int_t)value;
}

static json_t *place_json(const struct tw_model *model, const struct tw_usage_place *place)
{
    json_t *names = json_array(), *frames = json_array();
    for (int node = place->node; node != TW_ROOT; node = model->nodes[node].parent) {
        json_array_insert_new(names, 0, json_string(tw_node_function(model, node)->name));
        json_array_insert_new(frames, 0, json_integer(tw_node_function(model, node)->place));
    }
    return json_pack("{s:o, s:o, s:s?, s:o?}", "path", names, "frames", frames, "file", place->file,
                     "line", place->file ? json_integer(place->line) : NULL);
}

static json_t *with_io(json_t *object, const struct tw_io_totals *totals)
{
    json_object_update_new(object, json_pack("{s:I, s:I, s:I, s:o?}", "calls", whole(totals->calls),
                                             "bytes_read", whole(totals->bytes_read),
                                             "bytes_written", whole(totals->bytes_written),
                                             "time_s", json_real(totals->time_s)));
    return object;
}

static json_t *with_heap(json_t *object, const struct tw_heap_totals *totals)
{
    json_object_update_new(
        object,
        json_pack("{s:I, s:I, s:I, s:I, s:I}", "allocations", whole(totals->allocations), "bytes",
                  whole(totals->bytes), "peak_bytes", whole(totals->peak_bytes), "unfreed_bytes",
                  whole(totals->unfreed_bytes), "unfreed_blocks", whole(totals->unfreed_blocks)));
    return object;
}

static void put(FILE *out, bool is_first, json_t *value, size_t flags)
{
    fputs(is_first ? "\n  " : ",\n  ", out);
    json_dumpf(value, out, JSON_REAL_PRECISION(12) | flags);
    json_decref(value);
}

void tw_json_usage(const struct tw_model *model, FILE *out)
{
    const struct tw_usage_model *usage = &model->usage;
    fputs(",\n\"io\": [", out);
    TW_EACH (file, usage->files) {
        json_t *object = with_io(json_pack("{s:s}", "name", file->name), &file->totals);
        json_t *paths = json_array();
        TW_EACH (path, file->paths) {
            json_t *each = with_io(place_json(model, &path->place), &path->totals);
            json_object_set_new(each, "call", json_string(path->call));
            json_array_append_new(paths, each);
        }
        json_object_set_new(object, "paths", paths);
        put(out, file == usage->files, object, 0);
    }
    fputs(usage->heap_paths ? "],\n\"heap\": {" : "],\n\"heap\": null", out);
    if (!usage->heap_paths)
        return;
    put(out, true, with_heap(json_object(), &usage->heap), JSON_EMBED);
    fputs(", \"paths\": [", out);
    TW_EACH (path, usage->heap_paths)
        put(out, path == usage->heap_paths,
            with_heap(place_json(model, &path->place), &path->totals), 0);
    fputs("]}", out);
}
