/* A thread's open calls, rebuilt from its entries and exits. It is an array, the innermost last.
 * Every exit pairs with an entry: one too many is ignored, and the caller closes what is left. */
#ifndef TW_READ_CALL_STACK_H
#define TW_READ_CALL_STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers.h"

struct tw_open_call {
    uint32_t path;
    bool is_unknown; /* the file has no such path, so this goes by its caller's */
    union {
        uint64_t ticks;
        double seconds;
    } entered;
};

/* The path of the innermost call, or 0 outside any. */
static inline uint32_t tw_innermost_path(const struct tw_open_call *stack)
{
    return arrlen(stack) > 0 ? arrlast(stack).path : 0;
}

static inline void tw_call_enter(struct tw_open_call **stack, struct tw_open_call call)
{
    if (call.is_unknown)
        call.path = tw_innermost_path(*stack);
    arrput(*stack, call);
}

/* Returns false if no call is open. */
static inline bool tw_call_leave(struct tw_open_call *stack, struct tw_open_call *left)
{
    if (arrlen(stack) == 0)
        return false;
    *left = arrpop(stack);
    return true;
}

#endif
