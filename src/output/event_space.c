#include "output/event_space.h"

#include <sys/mman.h>

#include "output/arena.h"
#include "output/file.h"
#include "output/mirror.h"
#include "output/sys.h"

enum {
    CANDIDATES = 8 /* unwanted chunks to look at for one of the right size */
};

/* Slots form a list, which a search goes round, on from where the last one stopped. */
static struct event_space {
    struct tw_event_slot head, *tail, *searched, *searched_for_piece;
    uint64_t count, used, allowance;
    uint64_t unwanted; /* bytes that this round of the list has found */
    bool disk_is_full;
} space;

void tw_event_space_restart(void)
{
    space = (struct event_space){.head.is_taken = true,
                                 .tail = &space.head,
                                 .searched = &space.head,
                                 .searched_for_piece = &space.head};
    tw_thinning_restart();
}

void tw_event_space_set_allowance(uint64_t bytes)
{
    TW_STORE(space.allowance, bytes);
}

uint64_t tw_event_space_allowance(void)
{
    return TW_LOAD(space.disk_is_full) ? TW_LOAD(space.used) : TW_LOAD(space.allowance);
}

/* ---- New slots ---- */

static void add_slot(struct tw_event_slot *slot)
{
    TW_STORE(TW_SWAP(space.tail, slot)->next, slot);
    TW_ADD(space.count, 1);
}

/* A slot that is not in the list yet, if the allowance has room for it. */
static struct tw_event_slot *reserve(size_t size)
{
    uint64_t used = TW_LOAD(space.used);
    do
        if (TW_LOAD(space.disk_is_full) || used + size > TW_LOAD(space.allowance))
            return NULL;
    while (!TW_CAS(space.used, used, used + size));
    struct tw_event_slot *slot = tw_alloc(sizeof *slot);
    if (slot)
        *slot = (struct tw_event_slot){.size = (uint32_t)size, .is_taken = true};
    return slot;
}

/* Returns the slot, or NULL if the file had no room for it. */
static struct tw_event_slot *add_if_placed(struct tw_event_slot *slot)
{
    if (slot->chunk || slot->offset) {
        add_slot(slot);
        return slot;
    }
    TW_ADD(space.used, -(uint64_t)slot->size);
    /* Otherwise the trouble may pass, as when the program is at its limit of descriptors. */
    if (!tw_file_can_spare(slot->size)) {
        TW_STORE(space.disk_is_full, true);
        tw_file_count_loss(TW_TIMELINE_NO_SPACE, 1);
    }
    return NULL;
}

/* The last of the allowance goes in smaller pieces, so that a run that fits loses nothing. */
static struct tw_event_slot *take_new(size_t size)
{
    for (; size >= TW_SMALLEST_EVENTS; size /= TW_EVENTS_GROWTH) {
        struct tw_event_slot *slot = reserve(size);
        if (slot) {
            slot->chunk = tw_chunk_new_placed(size, &slot->offset);
            return add_if_placed(slot);
        }
    }
    return NULL;
}

/* ---- Used slots ---- */

static bool is_used_up(void)
{
    return TW_LOAD(space.used) + TW_SMALLEST_EVENTS > tw_event_space_allowance();
}

static struct tw_event_slot *advance(struct tw_event_slot **place)
{
    struct tw_event_slot *slot = TW_LOAD(*place), *next;
    do
        next = TW_LOAD(slot->next) ? TW_LOAD(slot->next) : &space.head;
    while (!TW_CAS(*place, slot, next));
    return next;
}

/* A round that finds little to use again would make every search long, so it thins further. */
static struct tw_event_slot *next_slot(uint64_t now_ns)
{
    uint32_t level = tw_thinning_level();
    struct tw_event_slot *next = advance(&space.searched);
    if (next == &space.head && TW_SWAP(space.unwanted, 0) < tw_event_space_allowance() / 16)
        tw_thinning_raise(level, now_ns);
    return next;
}

static bool fits_better(const struct tw_event_slot *slot, const struct tw_event_slot *other,
                        size_t size)
{
    return !other || (other->size < size ? slot->size > other->size
                                         : slot->size >= size && slot->size < other->size);
}

static void put_back(struct tw_event_slot *slot)
{
    if (slot)
        TW_STORE(slot->is_taken, false);
}

/* Takes the slot if it is free, and its chunk is worth no more than `most`. */
static bool take_if_spare(struct tw_event_slot *slot, uint64_t now_ns, enum tw_chunk_worth most)
{
    if (TW_SWAP(slot->is_taken, true))
        return false;
    if (!slot->events || tw_thinning_worth(&slot->age, now_ns, tw_event_space_allowance()) <= most)
        return true;
    put_back(slot);
    return false;
}

/* Goes round the list at most once, for a slot whose chunk is worth no more than `most`. */
static struct tw_event_slot *search(size_t size, uint64_t now_ns, enum tw_chunk_worth most)
{
    struct tw_event_slot *best = NULL;
    uint64_t left = TW_LOAD(space.count) + 1;
    for (int found = 0; left > 0 && found < CANDIDATES && !(best && best->size == size); left--) {
        struct tw_event_slot *slot = next_slot(now_ns);
        if (!take_if_spare(slot, now_ns, most))
            continue;
        found++;
        TW_ADD(space.unwanted, slot->size);
        bool is_better = fits_better(slot, best, size);
        put_back(is_better ? best : slot);
        best = is_better ? slot : best;
    }
    return best;
}

/* A search that finds nothing has thinned the sample, if that can still be done. */
static struct tw_event_slot *take_used(size_t size, uint64_t now_ns)
{
    for (int idle_rounds = 0; idle_rounds < 2;) {
        uint32_t level = tw_thinning_level();
        struct tw_event_slot *slot = search(size, now_ns, TW_NOT_WANTED);
        if (slot)
            return slot;
        idle_rounds = tw_thinning_level() == level ? idle_rounds + 1 : 0;
    }
    return search(size, now_ns, TW_WANTED);
}

/* The pieces of a large slot never join again. So before one more is split, look for a piece. */
static struct tw_event_slot *prefer_piece(struct tw_event_slot *large, size_t size, uint64_t now_ns)
{
    for (uint64_t left = TW_LOAD(space.count); left > 0; left--) {
        struct tw_event_slot *slot = advance(&space.searched_for_piece);
        if (!take_if_spare(slot, now_ns, TW_NOT_WANTED))
            continue;
        if (slot->size >= size && slot->size <= TW_ARENA_BLOCK_MAX) {
            put_back(large);
            return slot;
        }
        put_back(slot);
    }
    return large;
}

/* Before the chunk goes, so that a reader of a killed run expects the gap. */
static void count_loss(struct tw_event_slot *slot)
{
    tw_file_count_loss(TW_THINNED_BYTES, slot->events ? slot->size : 0);
    tw_file_count_loss(TW_THINNED_EVENTS, slot->age.has_samples ? 0 : slot->events);
    slot->events = 0;
}

static void clear(struct tw_chunk *chunk)
{
    tw_chunk_publish(chunk, TW_CHUNK_UNFINISHED);
    /* A reader of the live file must find the header changed before any event is. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    memset(chunk + 1, 0, chunk->size - sizeof *chunk);
    TW_STORE(chunk->state, TW_CHUNK_OPEN);
}

/* The file keeps what was in them. A small chunk is worth the system call only once slots are used
 * again, when their pieces would otherwise become resident one after another. It may share a page
 * with a chunk in use, which then takes a fault. */
static void release_pages(const struct tw_event_slot *slot)
{
    uintptr_t first = (uintptr_t)slot->chunk & ~(tw_page_size() - 1);
    if (slot->size > 2 * tw_page_size() || tw_thinning_level())
        TW_SYS(madvise, first, (uintptr_t)slot->chunk + slot->size - first, MADV_DONTNEED);
}

/* Leaves the slot its first piece. The others get their headers while it still covers them. */
static void split(struct tw_event_slot *slot, uint32_t piece)
{
    for (uint32_t at = slot->size - piece; at > 0; at -= piece) {
        struct tw_event_slot *rest = tw_alloc(sizeof *rest);
        struct tw_chunk *chunk = (struct tw_chunk *)((char *)slot->chunk + at);
        *chunk = (struct tw_chunk){.magic = TW_CHUNK_MAGIC, .size = piece};
        TW_STORE(slot->chunk->size, at);
        if (rest) {
            *rest = (struct tw_event_slot){.chunk = chunk, .size = piece};
            add_slot(rest);
        }
    }
    release_pages(slot);
    slot->size = piece;
    slot->offset = 0;
}

struct tw_event_slot *tw_event_space_take(size_t size, uint64_t now_ns)
{
    struct tw_event_slot *slot = take_new(size);
    tw_thinning_start(now_ns);
    if (slot || !is_used_up() || !(slot = take_used(size, now_ns)))
        return slot;
    if (size <= TW_ARENA_BLOCK_MAX && slot->size > TW_ARENA_BLOCK_MAX)
        slot = prefer_piece(slot, size, now_ns);
    if (!slot->chunk && !(slot->chunk = tw_chunk_map(slot->offset, slot->size))) {
        put_back(slot);
        return NULL;
    }
    tw_event_space_drop(slot);
    /* A short-lived thread must not cost the run a busy one's chunk. */
    while (slot->size > size && size <= TW_ARENA_BLOCK_MAX)
        split(slot,
              slot->size > TW_ARENA_BLOCK_MAX ? TW_ARENA_BLOCK_MAX : slot->size / TW_EVENTS_GROWTH);
    return slot;
}

void tw_event_space_drop(struct tw_event_slot *slot)
{
    count_loss(slot);
    clear(slot->chunk);
}

/* ---- Finished chunks ---- */

void tw_event_space_finish(struct tw_event_slot *slot)
{
    tw_thinning_count(&slot->age, slot->size, tw_event_space_allowance());
    TW_STORE(slot->chunk->state, TW_CHUNK_FULL);
    if (slot->offset) {
        tw_unmap(slot->chunk, slot->size);
        slot->chunk = NULL;
    } else {
        release_pages(slot);
    }
    put_back(slot);
}

/* The slot that holds the copy, or NULL. */
static struct tw_event_slot *save_copy(const struct tw_event_slot *slot)
{
    struct tw_event_slot *copy = reserve(slot->size);
    if (copy) {
        copy->offset = tw_chunk_save_optional(slot->chunk);
        return add_if_placed(copy);
    }
    if (!is_used_up() || !(copy = take_used(slot->size, slot->age.end_ns)))
        return NULL;
    if (copy->size == slot->size && copy->offset) {
        count_loss(copy);
        if (tw_chunk_save_at(slot->chunk, copy->offset))
            return copy;
    }
    put_back(copy);
    return NULL;
}

/* A kill at any moment leaves the events in the file at least once. */
bool tw_event_space_save(struct tw_event_slot *slot)
{
    /* A mirror's copy of a chunk that is rewritten so often would seldom be whole. */
    if (slot->size < TW_ARENA_BLOCK_MAX || slot->size % tw_page_size() || tw_mirror_is_active())
        return false;
    struct tw_event_slot *copy = save_copy(slot);
    if (!copy)
        return false;
    copy->events = slot->events;
    copy->age = slot->age;
    tw_thinning_count(&copy->age, copy->size, tw_event_space_allowance());
    put_back(copy);
    slot->events = 0;
    clear(slot->chunk);
    return true;
}

/* ---- Slow steps ---- */

static uint64_t bytes_between(uint64_t from_ns, uint64_t to_ns)
{
    uint64_t bytes = 0;
    for (struct tw_event_slot *slot = &space.head; slot; slot = TW_LOAD(slot->next))
        if (!TW_SWAP(slot->is_taken, true)) {
            if (slot->events && slot->age.begin_ns < to_ns && from_ns < slot->age.end_ns)
                bytes += slot->size;
            put_back(slot);
        }
    return bytes;
}

/* A little of the time before it is kept too: a wait is explained by what came since the last. */
void tw_event_space_keep(uint64_t from_ns, uint64_t to_ns)
{
    uint64_t length_ns = tw_ticks_between(from_ns, to_ns), most = tw_event_space_allowance() / 20;
    uint64_t before_ns = length_ns / 8, kept_ns = length_ns;
    if (!tw_thinning_would_keep(length_ns))
        return;
    while (before_ns && bytes_between(from_ns - before_ns, to_ns) > most)
        before_ns = before_ns > length_ns / 1024 ? before_ns / 4 : 0;
    while (!before_ns && kept_ns > length_ns / 1024 && bytes_between(to_ns - kept_ns, to_ns) > most)
        kept_ns /= 2;
    tw_thinning_keep(length_ns, to_ns - kept_ns - before_ns, to_ns);
}
