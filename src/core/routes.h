/* Finds a call's path from the native stack, so that it has its true callers, timed or not.
 *
 * Unwinding is too dear for every call, so it is done once for each way in which a call is reached.
 * A route remembers that way: the call's site, how far below the top frame it is, and where on the
 * stack the return addresses between the two lie. Later calls only compare those words.
 * All of it needs an acquired thread. */
#ifndef TW_CORE_ROUTES_H
#define TW_CORE_ROUTES_H

#include "core/thread.h"

/* Routes are a tree of plain rows. The first is found by the two keys below. A row whose `spare`
 * is 0 has a path for its owner. Any other row tests the word at `spare` above the call's sp: the
 * next is found by that row and that word, and its owner is the one that was found last. */
static inline uint64_t tw_route_start(const struct tw_thread *thread, const struct tw_frame *frame)
{
    return (uintptr_t)thread->top->path + ((uint64_t)(thread->top->sp - frame->sp) << 32);
}

static inline uint64_t tw_route_site(uint64_t key, const struct tw_frame *frame)
{
    return key + ((uint64_t)(frame->hook_site + 8 * frame->call_site) << 32);
}

/* The path of a call that has come this way before, or NULL. `key` is its label's. */
TW_HOT struct tw_path *tw_route_follow(const struct tw_thread *thread, uint64_t key,
                                       const struct tw_frame *frame)
{
    struct tw_row *row =
        tw_table_find(&thread->routes, tw_route_start(thread, frame), tw_route_site(key, frame));
    if (TW_UNLIKELY(!row))
        return NULL;
    while (TW_UNLIKELY(row->spare)) {
        TW_BARRIER(); /* so that no register is kept for this loop */
        uintptr_t word = *(const uintptr_t *)(frame->sp + row->spare);
        struct tw_row *next = row->owner;
        if (TW_UNLIKELY(next->key[1] != word)) {
            if (!(next = tw_table_find(&thread->routes, (uintptr_t)row, word)))
                return NULL;
            row->owner = next;
        }
        row = next;
    }
    if (!row->owner)
        __builtin_unreachable();
    return row->owner;
}

struct tw_caller {
    uintptr_t address;     /* that its callee returns to */
    const uintptr_t *slot; /* where that is kept */
};

/* Gives the callers of the native frame that holds `sp`, out to the one that holds the top frame.
 * Returns their number, or -1 if it did not get as far as `sp`. NULL if stacks are not walked. */
extern int (*tw_walk_callers)(struct tw_thread *thread, uintptr_t sp,
                              const struct tw_caller **callers);

/* What was found out about a call. It lasts until the next. */
struct tw_route {
    uint64_t variant; /* tells the paths of one label and parent apart; 0 with nothing between */
    uint32_t chain;   /* a label of TW_LABEL_CALLER, 0 or TW_MANY_CALLERS */
    const struct tw_caller *callers;
    int count;
};

struct tw_route tw_route_find(struct tw_thread *thread, const struct tw_label *label,
                              const struct tw_frame *frame);

/* Whether a call comes straight from the timed function that is the top frame. */
bool tw_is_in_top_function(const struct tw_thread *thread, uintptr_t return_address);

/* Makes tw_route_follow() give `frame->path`, if there is room. */
void tw_route_add(struct tw_thread *thread, uint64_t key, const struct tw_frame *frame,
                  const struct tw_route *route);

/* Whether the code at that address is this runtime's own. */
static inline bool tw_is_own_code(uintptr_t address)
{
    extern const char tw_own_start[] __asm__("__start_tw_text")
        __attribute__((visibility("hidden")));
    extern const char tw_own_stop[] __asm__("__stop_tw_text") __attribute__((visibility("hidden")));
    return address >= (uintptr_t)tw_own_start && address < (uintptr_t)tw_own_stop;
}

#endif
