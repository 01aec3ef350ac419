/* Lists of records that are kept on disk, many to a file. Each takes one block of memory, and eight
 * bytes for every block that it has written. Failures exit. */
#ifndef TW_EXPORT_SPOOL_H
#define TW_EXPORT_SPOOL_H

#include <stddef.h>
#include <stdint.h>

struct tw_spool_file {
    int descriptor;
    uint64_t size;
    const char *purpose; /* for messages */
};

/* Set the first two. Once a spool has been read, nothing more may be added. */
struct tw_spool {
    struct tw_spool_file *file;
    size_t record_size;
    size_t count;
    uint64_t *offsets; /* an array */
    char *block;
    size_t block_number;
};

/* The file has no name, and is on the same disk as `neighbour`. */
struct tw_spool_file tw_spool_file_open(const char *neighbour, const char *purpose);

void tw_spool_add(struct tw_spool *spool, const void *record);

/* Lasts until the next call. Reading in order, forwards or backwards, is fast. */
const void *tw_spool_at(struct tw_spool *spool, size_t index);

void tw_spool_free(struct tw_spool *spool);

#endif
