/* The JSON report's keys `io` and `heap`. docs/io-and-heap.md describes them. */

#include "json/mpi.h"
#include "json/parts.h"

static json_t *with_io(json_t *object, const struct tw_io_totals *totals)
{
    return tw_json_with(object,
                        json_pack("{s:o, s:o, s:o, s:o?}", "calls", tw_json_count(totals->calls),
                                  "bytes_read", tw_json_count(totals->bytes_read), "bytes_written",
                                  tw_json_count(totals->bytes_written), "time_s",
                                  json_real(totals->time_s)));
}

static json_t *with_heap(json_t *object, const struct tw_heap_totals *totals)
{
    return tw_json_with(object, json_pack("{s:o, s:o, s:o, s:o, s:o}", "allocations",
                                          tw_json_count(totals->allocations), "bytes",
                                          tw_json_count(totals->bytes), "peak_bytes",
                                          tw_json_count(totals->peak_bytes), "unfreed_bytes",
                                          tw_json_count(totals->unfreed_bytes), "unfreed_blocks",
                                          tw_json_count(totals->unfreed_blocks)));
}

void tw_json_io_heap(const struct tw_model *model, FILE *out)
{
    const struct tw_io_heap *io_heap = &model->io_heap;
    fputs(",\n\"io\": [", out);
    TW_EACH (file, io_heap->files) {
        json_t *object = with_io(json_pack("{s:s}", "name", file->name), &file->totals);
        json_t *paths = json_array();
        TW_EACH (path, file->paths) {
            json_t *each =
                with_io(tw_json_place(model, path->place.node, path->place.file, path->place.line),
                        &path->totals);
            json_object_set_new(each, "call", json_string(path->call));
            json_array_append_new(paths, each);
        }
        json_object_set_new(object, "paths", paths);
        tw_json_put(out, file == io_heap->files ? "\n  " : ",\n  ", object);
    }
    fputs(io_heap->heap_paths ? "],\n\"heap\": {" : "],\n\"heap\": null", out);
    if (!io_heap->heap_paths)
        return;
    json_t *totals = with_heap(json_object(), &io_heap->heap);
    fputs("\n  ", out);
    json_dumpf(totals, out, JSON_EMBED);
    json_decref(totals);
    fputs(", \"paths\": [", out);
    TW_EACH (path, io_heap->heap_paths)
        tw_json_put(
            out, path == io_heap->heap_paths ? "\n  " : ",\n  ",
            with_heap(tw_json_place(model, path->place.node, path->place.file, path->place.line),
                      &path->totals));
    fputs("]}", out);
}
