/* Names native stacks, and continues the call tree with them. */
#ifndef TW_PROFILE_LOAD_STACKS_H
#define TW_PROFILE_LOAD_STACKS_H

#include "profile/load/libraries.h"

struct tw_stack_frame tw_stack_frame_at(struct tw_loader *loader, uint32_t module,
                                        uint64_t address);

/* The functions that a call's `stack` of callers has below `node`, as an array for the caller to
 * free. Changes the stack, which is an array from the innermost frame out. */
int *tw_callers_below(struct tw_loader *loader, struct tw_stack_frame *stack, int node);

struct tw_stacks {
    struct tw_loader *loader;
    struct tw_thread_load *load;
    struct {
        uint32_t key;
        const struct tw_sample_row *value;
    } * rows;
    struct tw_stack_frame *stack; /* the one in hand, from the interrupted frame out */
    bool of_calls;                /* the stacks end in a call, not in an interruption */
};

/* Those of the thread's samples, or of its calls of I/O and of the heap. */
struct tw_stacks tw_stacks_open(struct tw_loader *loader, struct tw_thread_load *load,
                                bool of_calls);
void tw_stacks_close(struct tw_stacks *stacks);

/* The next frame out, or NULL; and what is at a frame. */
const struct tw_sample_row *tw_stack_caller(struct tw_stacks *stacks,
                                            const struct tw_sample_row *row);
struct tw_place tw_stack_place(struct tw_loader *loader, const struct tw_sample_row *row);

/* Takes in hand the stack that ends in `row`, as it was seen while `node` was open. */
void tw_stack_read(struct tw_stacks *stacks, const struct tw_sample_row *row, int node);

/* The node that the stack in hand leads to from there. */
int tw_stack_hang(struct tw_stacks *stacks, int node);

/* loops.c: notes the addresses of the stack in hand, with an amount of a metric or TW_CPU_TIME. */
void tw_note_code_hits(struct tw_stacks *stacks, const struct tw_sample_row *sample, int metric,
                       double amount);

/* The place of each of the thread's rows of I/O and heap totals, as an array for the caller to
 * free. */
struct tw_source_place *tw_place_io_heap(struct tw_loader *loader, struct tw_thread_load *load);

#endif
