/* The runtime's side of the `heap` family. Lock-free.
 *
 * Live blocks are in a series of hash tables, each four times the last. A block takes a slot in the
 * first table whose bucket for it has one free, so nothing is ever moved or left marked as deleted.
 */
#include "common/limits.h"
#include "core/process.h"
#include "output/file.h"
#include "wrap/callers.h"
#include "wrap/optional_state.h"

enum {
    BUCKET_SLOTS = 4,
    FIRST_BUCKET_BITS = 12,
    TABLES = 6,
    SIZE_BITS = 44,
};

struct slot {
    uintptr_t block;
    uint64_t note; /* the number of its row, above its size */
};

struct heap {
    struct tw_io_heap_row *total;
    uint32_t row_count;
    struct tw_io_heap_row *rows[TW_MAX_HEAP_ROWS];
};

/* A child of fork() finds these empty, so it counts only its own blocks. */
static void *heap_memory, *tables[TABLES];

/* For an allocator whose calloc() calls malloc(), or the like. */
static __thread uintptr_t latest_block __attribute__((tls_model("initial-exec")));

static size_t table_bytes(int table)
{
    return sizeof(struct slot) * BUCKET_SLOTS << (FIRST_BUCKET_BITS + 2 * table);
}

/* Neighbouring blocks get neighbouring buckets, which spares the caches. */
static struct slot *bucket_of(struct slot *slots, int table, uintptr_t block)
{
    uint64_t place = (tw_hash_word((block >> 14) + (uint64_t)table) >> 32) + (block >> 6 & 255);
    return slots + (place & ((1U << (FIRST_BUCKET_BITS + 2 * table)) - 1)) * BUCKET_SLOTS;
}

static struct slot *find(uintptr_t block)
{
    for (int table = 0; table < TABLES && TW_LOAD(tables[table]); table++) {
        struct slot *bucket = bucket_of(tables[table], table, block);
        for (int i = 0; i < BUCKET_SLOTS; i++)
            if (TW_LOAD(bucket[i].block) == block)
                return &bucket[i];
    }
    return NULL;
}

static bool insert(uintptr_t block, uint64_t note)
{
    for (int table = 0; table < TABLES && tw_family_memory(&tables[table], table_bytes(table));
         table++) {
        struct slot *bucket = bucket_of(tables[table], table, block);
        for (int i = 0; i < BUCKET_SLOTS; i++) {
            uintptr_t empty = 0;
            if (!TW_LOAD(bucket[i].block) && TW_CAS(bucket[i].block, empty, block)) {
                bucket[i].note = note;
                return true;
            }
        }
    }
    return false;
}

/* A row keeps what it had at the latest peak only once it changes after that. */
static void account(struct heap *heap, uint64_t note, int64_t sign)
{
    struct tw_io_heap_row *row = heap->rows[note >> SIZE_BITS], *total = heap->total;
    uint64_t bytes = (note & ((1ULL << SIZE_BITS) - 1)) * (uint64_t)sign;
    uint64_t peak = TW_LOAD(total->peak), seen = TW_LOAD(row->peak);
    bool is_first = seen < peak && TW_CAS(row->peak, seen, peak);
    uint64_t before = TW_ADD(row->live_bytes, bytes);
    if (is_first)
        TW_STORE(row->bytes_at_peak, before);
    TW_ADD(row->live_blocks, (uint64_t)sign);
    uint64_t live = TW_ADD(total->live_bytes, bytes) + bytes;
    while (sign > 0 && live > peak && !TW_CAS(total->peak, peak, live))
        continue;
}

static void follow(struct heap *heap, uintptr_t block, uint64_t note)
{
    static bool said;
    if (note >> SIZE_BITS && insert(block, note))
        account(heap, note, 1);
    else
        tw_warn_once(&said,
                     "The heap had more blocks or call paths than are followed. The peak and "
                     "what was never freed are lower bounds.");
}

/* The first row that any thread makes of this kind stands for the process. */
static bool has_total(struct heap *heap, struct tw_thread *thread, const struct tw_origin *origin)
{
    struct tw_io_heap_row *total = TW_LOAD(heap->total), wanted = {.kind = TW_ROW_HEAP_TOTAL};
    if (!total) {
        struct tw_io_heap_row *own = tw_io_heap_row(thread, origin, &wanted);
        return TW_CAS(heap->total, total, own) ? own : total;
    }
    return true;
}

static void count(struct tw_thread *thread, const struct tw_origin *origin, uintptr_t block,
                  size_t size)
{
    struct heap *heap = tw_family_memory(&heap_memory, sizeof *heap);
    if (!heap || !has_total(heap, thread, origin))
        return;
    struct tw_io_heap_row wanted = {.kind = TW_ROW_HEAP};
    struct tw_io_heap_row *row = tw_io_heap_row(thread, origin, &wanted);
    if (!row)
        return;
    if (row->calls++ == 0 && TW_LOAD(heap->row_count) < TW_MAX_HEAP_ROWS) {
        uint32_t number = TW_ADD(heap->row_count, 1) + 1;
        if (number < TW_MAX_HEAP_ROWS)
            heap->rows[row->row.spare = number] = row;
    }
    row->bytes += size;
    follow(heap, block,
           (uint64_t)size >> SIZE_BITS ? 0 : (uint64_t)row->row.spare << SIZE_BITS | size);
}

/* What a library allocates for the runtime is not the program's. */
void tw_heap_allocated(const struct tw_origin *origin, const void *block, size_t size)
{
    if ((tw_self && tw_self->busy) || ((uintptr_t)block == latest_block && find(latest_block)))
        return;
    struct tw_thread *thread = tw_thread_acquire(origin->site.sp);
    if (!thread)
        return;
    latest_block = (uintptr_t)block;
    if (!thread->paused)
        count(thread, origin, latest_block, size);
    tw_thread_release(thread);
}

uint64_t tw_heap_freeing(const void *block)
{
    struct slot *slot = tw_is_recording() ? find((uintptr_t)block) : NULL;
    if (!slot)
        return 0;
    uint64_t note = slot->note;
    TW_STORE(slot->block, 0);
    account(heap_memory, note, -1);
    if ((uintptr_t)block == latest_block)
        latest_block = 0;
    return note;
}

void tw_heap_kept(const void *block, uint64_t note)
{
    follow(heap_memory, (uintptr_t)block, note);
}
