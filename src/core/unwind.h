/* Closes the frames that a longjmp, a throw or a change of stack has left without an exit, going by
 * stack addresses. All need an acquired thread. */
#ifndef TW_CORE_UNWIND_H
#define TW_CORE_UNWIND_H

#include "core/thread.h"

/* Asks the kernel where the thread's signal stack is. */
void tw_stack_look_for_signal_stack(struct tw_thread *thread);

static inline bool tw_on_signal_stack(const struct tw_thread *thread, uintptr_t sp)
{
    return sp - thread->signal_stack < thread->signal_stack_size;
}

/* Closes the frames that cannot be the callers of `call`, which is about to be entered. Its own
 * stack frame is known to reach `frame_size` above its sp. */
void tw_unwind_for_call(struct tw_thread *thread, const struct tw_frame *call, size_t frame_size);

/* Closes the frames below `sp`, to which control is passing. With `inlined_too`, also those that
 * were inlined into the function there. Returns whether there were any. */
bool tw_unwind_to(struct tw_thread *thread, uintptr_t sp, bool inlined_too);

/* Closes every call. Regions stay open. */
void tw_unwind_all(struct tw_thread *thread);

#endif
