/* Says what a native stack's frames in other people's libraries stand for. A stack is an array from
 * the innermost frame out, which these may shorten. */
#ifndef TW_PROFILE_LOAD_LIBRARIES_H
#define TW_PROFILE_LOAD_LIBRARIES_H

#include "profile/load/loader.h"

/* A native frame. A gap has no place. */
struct tw_stack_frame {
    const struct tw_stored_module *module; /* may be NULL */
    uint64_t address;
    struct tw_place place;
    size_t depth; /* how many of the place's functions, from the outermost, are on the stack */
};

bool tw_is_in_openmp_runtime(struct tw_stack_frame frame);

/* Code without a name counts as the function through which its library was entered. */
void tw_name_by_entry_points(struct tw_loader *loader, struct tw_stack_frame *stack);

/* If the stack ends in a runtime's waiting, that becomes one frame, of a function that waits. */
void tw_name_spinning(struct tw_loader *loader, struct tw_stack_frame *stack);

#endif
