/* Files and the heap. docs/json.md describes the keys. */
#include "schema/tables.h"

static void place_columns(struct tw_writer *out, struct tw_io_heap_place place)
{
    TW_PUT_PATH(out, "path", place.node);
    TW_PUT_FILE_AND_LINE(out, place.file, place.line);
}

static void io_totals_columns(struct tw_writer *out, struct tw_io_totals totals)
{
    TW_PUT_COUNT(out, "calls", totals.calls);
    TW_PUT_COUNT(out, "bytes_read", totals.bytes_read);
    TW_PUT_COUNT(out, "bytes_written", totals.bytes_written);
    TW_PUT_REAL(out, "time_s", totals.time_s);
}

static void io_path_rows(struct tw_writer *out)
{
    const struct tw_io_file *file = out->parent;
    TW_EACH (path, file->paths)
        tw_add_row(out, path);
}

static void io_path_columns(struct tw_writer *out, const void *row)
{
    const struct tw_io_path *path = row;
    place_columns(out, TW_OF_ROW(out, path->place));
    TW_PUT_TEXT(out, "call", path->call);
    io_totals_columns(out, TW_OF_ROW(out, path->totals));
}

static const struct tw_table_schema io_paths_table = {
    .name = "io_paths",
    .row_is = "the calls on one file from one place",
    .rows = io_path_rows,
    .columns = io_path_columns,
    .parent_column = "io",
};

static void io_rows(struct tw_writer *out)
{
    TW_EACH (file, out->model->io_heap.files)
        tw_add_row(out, file);
}

static void io_columns(struct tw_writer *out, const void *row)
{
    const struct tw_io_file *file = row;
    TW_PUT_ID(out, file - out->model->io_heap.files);
    TW_PUT_TEXT(out, "name", file->name);
    io_totals_columns(out, TW_OF_ROW(out, file->totals));
    TW_PUT_LIST(out, "paths", &io_paths_table);
}

const struct tw_table_schema tw_io_table = {
    .name = "io",
    .row_is = "a file that was read or written",
    .rows = io_rows,
    .columns = io_columns,
};

static void heap_totals_columns(struct tw_writer *out, struct tw_heap_totals totals)
{
    TW_PUT_COUNT(out, "allocations", totals.allocations);
    TW_PUT_COUNT(out, "bytes", totals.bytes);
    TW_PUT_COUNT(out, "peak_bytes", totals.peak_bytes);
    TW_PUT_COUNT(out, "unfreed_bytes", totals.unfreed_bytes);
    TW_PUT_COUNT(out, "unfreed_blocks", totals.unfreed_blocks);
}

static void heap_path_rows(struct tw_writer *out)
{
    TW_EACH (path, out->model->io_heap.heap_paths)
        tw_add_row(out, path);
}

static void heap_path_columns(struct tw_writer *out, const void *row)
{
    const struct tw_heap_path *path = row;
    place_columns(out, TW_OF_ROW(out, path->place));
    heap_totals_columns(out, TW_OF_ROW(out, path->totals));
}

static const struct tw_table_schema heap_paths_table = {
    .name = "heap_paths",
    .row_is = "the allocations from one place",
    .rows = heap_path_rows,
    .columns = heap_path_columns,
};

static void heap_rows(struct tw_writer *out)
{
    if (out->model->io_heap.heap_paths)
        tw_add_row(out, &out->model->io_heap.heap);
}

static void heap_columns(struct tw_writer *out, const void *row)
{
    const struct tw_heap_totals *totals = row;
    heap_totals_columns(out, TW_OF_ROW(out, *totals));
    TW_PUT_LIST(out, "paths", &heap_paths_table);
}

const struct tw_table_schema tw_heap_table = {
    .name = "heap",
    .row_is = "all allocations, if they were recorded",
    .rows = heap_rows,
    .columns = heap_columns,
};
