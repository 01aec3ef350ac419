#include "output/arena.h"

#include "output/sys.h"

/* Addresses and sizes are multiples of 64, which frees 6 bits of each. */
enum {
    UNIT = 64,
    ROOM_BITS = 12,
    SEGMENTS_ON_DEMAND = 8,
};
_Static_assert(TW_ARENA_SEGMENT / UNIT < 1 << ROOM_BITS, "a segment's room must fit its field");

static uint64_t pack(const char *next, size_t room)
{
    return (uintptr_t)next / UNIT << ROOM_BITS | room / UNIT;
}

void tw_arena_restart(struct tw_arena *arena, void *memory, size_t size)
{
    TW_STORE(arena->state, pack(memory, size));
}

void *tw_arena_take_if_room(struct tw_arena *arena, size_t size)
{
    uint64_t state = TW_LOAD(arena->state);
    for (;;) {
        char *next = (char *)((state >> ROOM_BITS) * UNIT);
        size_t room = (state & ((1 << ROOM_BITS) - 1)) * UNIT;
        if (room < size)
            return NULL;
        if (TW_CAS(arena->state, state, pack(next + size, room - size)))
            return next;
    }
}

void *tw_arena_take(struct tw_arena *arena, size_t size)
{
    void *block = tw_arena_take_if_room(arena, size);
    for (long waited_ns = 0; !block && arena->maps_ahead && !TW_LOAD(arena->next_segment) &&
                             tw_wait_if_turns_are_taken(&waited_ns);)
        block = tw_arena_take_if_room(arena, size);
    if (block)
        return block;
    /* Threads that get here together each map a segment, and all but the last waste theirs. */
    char *segment = TW_SWAP(arena->next_segment, NULL);
    if (!segment && !(segment = arena->map(TW_ARENA_SEGMENT)))
        return NULL;
    tw_arena_restart(arena, segment + size, TW_ARENA_SEGMENT - size);
    if (arena->maps_ahead && TW_ADD(arena->segments, 1) >= SEGMENTS_ON_DEMAND && !tw_in_handler() &&
        !TW_LOAD(arena->next_segment))
        TW_STORE(arena->next_segment, arena->map(TW_ARENA_SEGMENT));
    return segment;
}

void *tw_alloc(size_t size)
{
    static struct tw_arena private_arena = {.map = tw_map};
    if (size > TW_ARENA_BLOCK_MAX)
        return tw_map(size);
    return tw_arena_take(&private_arena, tw_round_up(size, UNIT));
}
