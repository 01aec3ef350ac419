#include "output/table.h"

#include <string.h>

#include "output/arena.h"
#include "output/file.h"
#include "output/sys.h"

enum {
    FIRST_ROWS = 4,
    MOST_ROWS = 2047,
    INDEX_GROWTH = 8,
    LARGE_INDEX = 1 << 17 /* buckets, from which on memory counts for more than short chains */
};

void tw_table_init(struct tw_table *table, enum tw_chunk_kind kind, size_t row_size,
                   uint32_t thread)
{
    *table = (struct tw_table){.buckets = table->first_buckets,
                               .mask = TW_TABLE_FIRST_BUCKETS - 1,
                               .stride = (uint32_t)row_size,
                               .thread = thread,
                               .kind = kind};
}

void tw_table_destroy(struct tw_table *table)
{
    if (table->buckets != table->first_buckets)
        tw_unmap(table->buckets, (table->mask + 1) * sizeof(struct tw_row *));
    table->buckets = table->first_buckets;
}

static void link_row(struct tw_table *table, struct tw_row *row)
{
    struct tw_row **bucket = tw_table_bucket(table, row->key[0], row->key[1]);
    row->next = *bucket;
    TW_BARRIER();
    *bucket = row;
}

static void grow_index(struct tw_table *table)
{
    size_t old_count = table->mask + 1;
    struct tw_row **old = table->buckets;
    struct tw_row **buckets = tw_map(sizeof(struct tw_row *) * old_count * INDEX_GROWTH);
    if (!buckets)
        return;
    uint64_t signals = tw_signals_block();
    table->buckets = buckets;
    table->mask = old_count * INDEX_GROWTH - 1;
    for (size_t i = 0; i < old_count; i++)
        for (struct tw_row *row = old[i], *next; row; row = next) {
            next = row->next;
            link_row(table, row);
        }
    if (old != table->first_buckets)
        tw_unmap(old, old_count * sizeof(struct tw_row *));
    tw_signals_restore(signals);
}

/* Each chunk doubles the table, so that a thread with few rows takes little of the file. */
static bool add_chunk(struct tw_table *table)
{
    uint32_t rows = table->count + FIRST_ROWS < MOST_ROWS ? table->count + FIRST_ROWS : MOST_ROWS;
    size_t size = TW_CHUNK_ALIGN + (size_t)rows * table->stride;
    bool is_stored = table->kind != TW_CHUNK_UNFINISHED;
    struct tw_chunk *chunk = is_stored ? tw_chunk_new(size) : NULL;
    if (chunk) {
        chunk->thread = table->thread;
        chunk->detail = table->stride;
        tw_chunk_publish(chunk, table->kind);
    } else {
        tw_file_count_loss(TW_LOST_ROWS, is_stored);
        chunk = tw_alloc(size);
    }
    if (!chunk)
        return false;
    uint64_t signals = tw_signals_block();
    table->free = (char *)chunk + TW_CHUNK_ALIGN;
    table->end = (char *)chunk + size;
    tw_signals_restore(signals);
    return true;
}

void *tw_table_add(struct tw_table *table, const struct tw_row *content)
{
    if (table->free == table->end && !add_chunk(table))
        return NULL;
    if (table->count > (table->mask + 1 < LARGE_INDEX ? table->mask / 2 : 4 * table->mask))
        grow_index(table);
    struct tw_row *row = (struct tw_row *)table->free;
    table->free += table->stride;
    uint32_t id = ++table->count;
    TW_BARRIER();
    memcpy(row, content, table->stride);
    TW_STORE(row->id, id);
    link_row(table, row);
    return row;
}
