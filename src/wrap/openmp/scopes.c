#include "wrap/openmp/scopes.h"

#include "core/unwind.h"

bool tw_ompt_is_active;

static void empty_scopes(struct tw_thread *thread)
{
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    state->top = state->scopes;
    state->excess = 0;
    state->idle = 0;
    state->exclusion = (struct tw_exclusion){0};
    thread->may_wait_untimed = false;
}

static void begin_state(struct tw_thread *thread)
{
    empty_scopes(thread);
    tw_table_init(&tw_openmp_of(thread)->totals, TW_CHUNK_TEAMS, sizeof(struct tw_team_row),
                  thread->number);
}

static void end_state(struct tw_thread *thread)
{
    tw_table_destroy(&tw_openmp_of(thread)->totals);
}

TW_THREAD_STATE(tw_openmp_state) = {.size = sizeof(struct tw_openmp_thread),
                                    .begin = begin_state,
                                    .go_on = empty_scopes,
                                    .end = end_state};

uintptr_t tw_frame_open(struct tw_thread *thread, struct tw_label *label, bool counted)
{
    if (!label)
        return 0;
    if (TW_UNLIKELY(thread->top->sp < TW_CALLER_SP()))
        tw_unwind_to(thread, TW_CALLER_SP(), false);
    struct tw_frame frame = tw_scope_frame(thread);
    if (!counted) {
        tw_stack_resume(thread, label, frame);
        return tw_frame_exit_key(thread, thread->top) == frame.exit_key ? frame.exit_key : 0;
    }
    frame.path = tw_stack_known_path(thread, label->key);
    if (frame.path)
        return tw_stack_enter_at_last(thread, frame) ? frame.exit_key : 0;
    frame.path = tw_stack_path(thread, label);
    return tw_stack_enter(thread, frame) ? frame.exit_key : 0;
}

uintptr_t tw_frame_open_region(struct tw_thread *thread, struct tw_label *label, uintptr_t sp)
{
    if (!label)
        return 0;
    if (TW_UNLIKELY(thread->top->sp < sp))
        tw_unwind_to(thread, sp, false);
    const struct tw_frame here = {.sp = sp};
    struct tw_frame frame = tw_scope_frame(thread);
    frame.path = tw_stack_known_call(thread, label->key, &here);
    if (frame.path)
        return tw_stack_enter_at_last(thread, frame) ? frame.exit_key : 0;
    frame.path = tw_stack_call_path(thread, label, here);
    return tw_stack_enter(thread, frame) ? frame.exit_key : 0;
}

void tw_frame_close_slowly(struct tw_thread *thread, uintptr_t key)
{
    struct tw_frame *open = thread->top;
    while (open > thread->frames && tw_frame_exit_key(thread, open) != key)
        open--;
    if (open == thread->frames)
        return;
    if (open == thread->top)
        tw_stack_remove(thread, open, thread->record->last);
    else
        tw_stack_return_from(thread, open);
}

const void *tw_team_address(void)
{
    const struct tw_openmp_thread *state = tw_own_openmp();
    return state && state->top->team ? (const void *)state->top->team : state;
}
