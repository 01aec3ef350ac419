/* The runtime's side of the wrappers for changes of control that no hook sees. */
#include "arch/arch.h"
#include "core/entries.h"
#include "core/process.h"
#include "core/unwind.h"
#include "wrap/calls.h"

void tw_jumping(const struct __jmp_buf_tag *buffer, uintptr_t sp)
{
    uintptr_t target = tw_arch_jump_target(buffer);
    struct tw_thread *thread = tw_self;
    if (!target || !thread || !thread->record)
        return;
    /* A signal handler may be jumping out of a hook. */
    thread = tw_thread_acquire(thread->busy ? target : sp);
    if (!thread)
        return;
    /* A function that calls setjmp is never inlined, so what is inlined in it began later. */
    tw_unwind_to(thread, target, true);
    tw_thread_release(thread);
}

void tw_caught(uintptr_t sp)
{
    struct tw_thread *thread = tw_thread_acquire(sp);
    if (!thread)
        return;
    tw_unwind_to(thread, sp, false);
    tw_thread_release(thread);
}

void tw_unwinding(void)
{
    struct tw_thread *thread = tw_thread_acquire_ending(TW_CALLER_SP());
    if (!thread)
        return;
    struct tw_frame *frame = thread->top;
    while (frame > thread->frames && !tw_is_site_frame(thread, frame))
        frame--;
    if (frame > thread->frames)
        tw_stack_return_from(thread, frame);
    tw_thread_release(thread);
}

/* Returns show that frames are on another stack, but a coroutine need never return. */
void tw_switching_stacks(void)
{
    static bool said;
    if (!TW_LOAD(said) && tw_is_recording_here())
        tw_warn_once(&said, "The program changes stacks with swapcontext. A coroutine's calls may "
                            "be listed under whatever resumed it.");
}

void tw_vforking(void)
{
    struct tw_thread *thread = tw_self;
    if (thread && thread->record) {
        thread->vforked = true;
        thread->fast_path = 0;
    }
}
