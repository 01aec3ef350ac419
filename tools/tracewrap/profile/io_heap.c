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

void tw_usage_finish(struct tw_usage_model *usage)
{
    TW_SORT(usage->files, by_file_time);
    TW_EACH (file, usage->files)
        TW_SORT(file->paths, by_path_time);
    TW_SORT(usage->heap_paths, by_bytes);
}

void tw_usage_free(struct tw_usage_model *usage)
{
    TW_EACH (file, usage->files) {
        TW_EACH (path, file->paths) {
            free(path->place.file);
            free(path->call);
        }
        arrfree(file->paths);
        free(file->name);
    }
    TW_EACH (path, usage->heap_paths)
        free(path->place.file);
    arrfree(usage->files);
    arrfree(usage->heap_paths);
}
