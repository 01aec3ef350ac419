/* The part of the model that the `io` and `heap` families give. It covers the whole run. */
#ifndef TW_PROFILE_IO_HEAP_H
#define TW_PROFILE_IO_HEAP_H

#include <stdint.h>

/* A call path, and the innermost line of the user's on it. The file may be NULL. */
struct tw_io_heap_place {
    int node;
    char *file;
    int line;
};

struct tw_io_totals {
    uint64_t calls, bytes_read, bytes_written;
    double time_s;
};

struct tw_io_file {
    char *name;
    struct tw_io_totals totals;
    struct tw_io_path {
        struct tw_io_heap_place place; /* the node is that of the caller of `call` */
        char *call;
        struct tw_io_totals totals;
    } * paths; /* the longest first */
};

/* Sums over processes, each at its own peak. */
struct tw_heap_totals {
    uint64_t allocations, bytes, peak_bytes, unfreed_bytes, unfreed_blocks;
};

struct tw_heap_path {
    struct tw_io_heap_place place;
    struct tw_heap_totals totals;
};

struct tw_io_heap {
    struct tw_io_file *files; /* the longest first */
    struct tw_heap_totals heap;
    struct tw_heap_path *heap_paths; /* the most bytes first */
};

/* Sorts it, once every process is loaded. */
void tw_io_heap_finish(struct tw_io_heap *io_heap);
void tw_io_heap_free(struct tw_io_heap *io_heap);

#endif
