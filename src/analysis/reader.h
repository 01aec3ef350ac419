/* Reads one process's file, which may be cut, damaged, hostile or still growing. Everything is
 * copied out of it, and all text is made valid UTF-8. Ids are as the file gave them: unchecked. */
#ifndef TW_ANALYSIS_READER_H
#define TW_ANALYSIS_READER_H

#include <stddef.h>

#include "output/format.h"

struct tw_stored_module {
    uint32_t key; /* its id */
    uint64_t bias;
    uint8_t build_id[TW_BUILD_ID_MAX];
    size_t build_id_size;
    uint64_t file_size, file_mtime_ns;
    char *path, *copy; /* as the file system knows them, whatever their encoding */
};

struct tw_stored_label {
    uint32_t key; /* its id */
    unsigned kind, flags;
    uint32_t module;
    uint64_t address;
    char *name;
};

struct tw_stored_thread {
    uint32_t key; /* its number */
    bool described;
    struct tw_thread_record record;
    struct tw_path_row *paths; /* arrays; this one is sorted by id */
    struct tw_sample_row *samples;
    struct tw_lock_row *locks;
    struct tw_traffic_row *traffic;
    struct tw_value_row *values;
};

struct tw_stored_process {
    struct tw_header header;
    bool running, cut, damaged;
    char **properties, **warnings;    /* arrays */
    struct tw_stored_module *modules; /* hash maps */
    struct tw_stored_label *labels;
    struct tw_stored_thread *threads;
    uint64_t timeline_bytes;
};

/* Each returns NULL, or why the file is of no use at all. Free `process` in either case. */
const char *tw_read_process_file(struct tw_stored_process *process, const char *path);
const char *tw_read_process(struct tw_stored_process *process, const char *bytes, size_t size);

void tw_stored_process_free(struct tw_stored_process *process);

/* The value of the first property with that name, or "". */
const char *tw_property(const struct tw_stored_process *process, const char *name);

/* A copy of at most `size` bytes of text, with a ? for each byte that is not UTF-8. */
char *tw_valid_text(const char *text, size_t size);

#endif
