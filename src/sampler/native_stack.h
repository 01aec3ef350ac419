/* Walks the machine's stack from a signal's context, with or without frame pointers. Takes no lock,
 * cannot fault, and needs little stack. Signal-safe. */
#ifndef TW_SAMPLER_NATIVE_STACK_H
#define TW_SAMPLER_NATIVE_STACK_H

#include "arch/registers.h"
#include "core/modules.h"

/* One thread's working memory, and the rules that it has looked up before. */
struct tw_unwinder;

struct tw_native_frame {
    uintptr_t address; /* within the instruction in progress, or TW_STACK_GAP */
    struct tw_module *module;
};

/* Returns NULL if there is no memory. */
struct tw_unwinder *tw_unwinder_new(int thread_id);
void tw_unwinder_free(struct tw_unwinder *unwinder);

/* The frames from the interrupted one out to the one that holds the stack address `limit`. There is
 * at least one. They are valid until the next call. */
const struct tw_native_frame *tw_native_stack(struct tw_unwinder *unwinder, const void *context,
                                              uintptr_t limit, size_t *count);

#endif
