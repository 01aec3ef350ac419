/* A thread's rows of one kind: stored in the file, and indexed in private memory by a key of two
 * words. Rows never move. One writer; the sample handler has tables of its own. */
#ifndef TW_OUTPUT_TABLE_H
#define TW_OUTPUT_TABLE_H

#include <stddef.h>

#include "common/hash.h"
#include "output/format.h"

#define TW_TABLE_FIRST_BUCKETS 32

struct tw_table {
    struct tw_row **buckets;
    size_t mask;
    uint32_t count;
    char *free, *end; /* in the newest chunk */
    uint32_t stride;
    uint32_t thread;
    enum tw_chunk_kind kind;
    struct tw_row *first_buckets[TW_TABLE_FIRST_BUCKETS];
};

/* The rows of TW_CHUNK_UNFINISHED are not stored. */
void tw_table_init(struct tw_table *table, enum tw_chunk_kind kind, size_t row_size,
                   uint32_t thread);

/* Frees the index. The rows stay in the file. */
void tw_table_destroy(struct tw_table *table);

static inline struct tw_row **tw_table_bucket(const struct tw_table *table, uint64_t a, uint64_t b)
{
    return &table->buckets[(tw_hash_word(a + b * 5) >> 40) & table->mask];
}

/* The first row with the key, from `row` on in its bucket. */
static inline void *tw_row_match(struct tw_row *row, uint64_t a, uint64_t b)
{
    while (row && (row->key[0] != a || row->key[1] != b))
        row = row->next;
    return row;
}

static inline void *tw_table_find(const struct tw_table *table, uint64_t a, uint64_t b)
{
    return tw_row_match(*tw_table_bucket(table, a, b), a, b);
}

/* Adds a copy of `content`, a whole row whose key and owner are filled in. When the file is full
 * the row lives in private memory. Returns NULL only if there is none of that either. */
void *tw_table_add(struct tw_table *table, const struct tw_row *content);

#define TW_EACH_ROW(each, table)                                                                   \
    for (size_t bucket_ = 0; bucket_ <= (table)->mask; bucket_++)                                  \
        for (struct tw_row * (each) = (table)->buckets[bucket_]; (each); (each) = (each)->next)

#endif
