/* Hands out small zeroed blocks that are never freed. Signal-safe. */
#ifndef TW_OUTPUT_ARENA_H
#define TW_OUTPUT_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TW_ARENA_SEGMENT ((size_t)128 * 1024)
#define TW_ARENA_BLOCK_MAX (TW_ARENA_SEGMENT / 8)

struct tw_arena {
    /* The next free byte and the room after it, packed so that both change at once. */
    uint64_t state;
    void *(*map)(size_t size);
    /* If set, an arena that has grown a few times maps its next segment early. Threads then seldom
     * find it empty and all extend the file at once. If a few do, the others wait for those. */
    bool maps_ahead;
    unsigned segments;
    char *next_segment;
};

/* Makes the arena go on in the given memory, of at most TW_ARENA_SEGMENT bytes. */
void tw_arena_restart(struct tw_arena *arena, void *memory, size_t size);

/* `size` is a multiple of 64 up to TW_ARENA_BLOCK_MAX. Returns NULL if `map` does. */
void *tw_arena_take(struct tw_arena *arena, size_t size);

/* The same, but NULL in place of a call of `map`. */
void *tw_arena_take_if_room(struct tw_arena *arena, size_t size);

/* Zeroed private memory of any size, aligned to 64 bytes, or NULL. */
void *tw_alloc(size_t size);

#endif
