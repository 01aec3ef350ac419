#include "profile/io_heap.h"

#include "base/containers.h"

static int by_file_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_io_file *)b)->totals.time_s,
                    ((const struct tw_io_file *)a)->totals.time_s);
}

static int by_path_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_io_path *)b)->totals.time_s,
                    ((const struct tw_io_path *)a)->totals.time_s);
}

static int by_bytes(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_heap_path *)b)->totals.bytes,
                    ((const struct tw_heap_path *)a)->totals.bytes);
}

void tw_io_heap_finish(struct tw_io_heap *io_heap)
{
    TW_SORT(io_heap->files, by_file_time);
    TW_EACH (file, io_heap->files)
        TW_SORT(file->paths, by_path_time);
    TW_SORT(io_heap->heap_paths, by_bytes);
}

void tw_io_heap_free(struct tw_io_heap *io_heap)
{
    TW_EACH (file, io_heap->files) {
        TW_EACH (path, file->paths) {
            free(path->place.file);
            free(path->call);
        }
        arrfree(file->paths);
        free(file->name);
    }
    TW_EACH (path, io_heap->heap_paths)
        free(path->place.file);
    arrfree(io_heap->files);
    arrfree(io_heap->heap_paths);
}
