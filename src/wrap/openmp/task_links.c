/* A task cannot begin before it is made and its dependences are met, and a wait for tasks cannot
 * end before they do. Neither runtime says which tasks those are, so the timeline gets the likely
 * ones. Links that would follow each other within the time of a long task are left out. */
#include "wrap/openmp/scopes.h"

/* Stands for the team's tasks of one construct. */
static const void *construct_of(const struct tw_team *team, uintptr_t address)
{
    return (const void *)((uintptr_t)team ^ ~tw_hash_word(address));
}

/* Tasks with dependences cannot be dealt out freely, so they are in no pool. */
static void put_link(struct tw_thread *thread, enum tw_event_kind kind, const struct tw_team *team,
                     bool is_made)
{
    uint32_t token = tw_token(&team->task_made, 0);
    struct tw_link_event link = {is_made ? token : TW_NO_TOKEN,
                                 TW_LOAD(team->has_dependences) ? 0 : token};
    tw_stack_event(thread, kind, thread->record->last, (const uint32_t *)&link,
                   sizeof link / sizeof(uint32_t));
}

static void note_construct(struct tw_scope *scope, uintptr_t address)
{
    if (scope->construct_count > TW_MOST_CONSTRUCTS)
        return;
    for (uint32_t i = 0; i < scope->construct_count; i++)
        if (scope->constructs[i] == address)
            return;
    if (scope->construct_count < TW_MOST_CONSTRUCTS)
        scope->constructs[scope->construct_count] = address;
    scope->construct_count++;
}

void tw_task_make(uintptr_t address, bool has_dependences)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    struct tw_team *team = state->top->team;
    if (team && thread->events.state == TW_EVENTS_ON) {
        note_construct(state->top, address);
        if (has_dependences && !TW_LOAD(team->has_dependences))
            TW_STORE(team->has_dependences, true);
        uint64_t now = tw_scope_tick(thread);
        if (now - state->task_made > TW_LONG_TASK_TICKS) {
            state->task_made = now;
            TW_STORE(team->task_made, now);
            put_link(thread, TW_EVENT_RELEASE, team, true);
        }
    }
    tw_thread_release(thread);
}

/* When several tasks have ended and none has begun, the next is taken to have needed them all. */
void tw_link_task_begin(struct tw_thread *thread, uint64_t now)
{
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    const struct tw_scope *wait = state->top;
    struct tw_team *team = wait->team;
    if (wait->kind != TW_SCOPE_ARRIVED && wait->kind < TW_SCOPE_JOIN)
        return;
    state->task_begun = now;
    put_link(thread, TW_EVENT_WOKEN, team, TW_LOAD(team->task_made) >= wait->since);
    if (TW_LOAD(team->has_dependences) &&
        (TW_SWAP(team->ended_in_row, 0) > 1 || TW_LOAD(team->long_task_end) > wait->since))
        tw_scope_event(thread, TW_EVENT_WOKEN, &team->long_task, 0);
}

void tw_link_task_end(struct tw_thread *thread, const struct tw_scope *task, uint64_t now)
{
    struct tw_team *team = task->team;
    struct tw_cause cause = {thread->number, thread->top->path->stored.row.id};
    __atomic_store(&team->long_task, &cause, __ATOMIC_RELAXED);
    TW_STORE(team->long_task_end, now);
    TW_ADD(team->ended_in_row, 1);
    tw_scope_event(thread, TW_EVENT_RELEASE, &team->long_task, 0);
    tw_scope_event(thread, TW_EVENT_RELEASE, construct_of(team, task->address), 0);
}

/* Tasks that ended before the wait began count too: after a change, they might be the last. */
void tw_link_task_wait(struct tw_thread *thread, bool for_descendants)
{
    const struct tw_scope *wait = tw_openmp_of(thread)->top, *parent = wait - 1;
    if (TW_LOAD(wait->team->long_task_end) < parent->since)
        return;
    if (for_descendants || parent->construct_count > TW_MOST_CONSTRUCTS) {
        tw_scope_event(thread, TW_EVENT_WOKEN, &wait->team->long_task, 0);
        return;
    }
    for (uint32_t i = 0; i < parent->construct_count; i++)
        tw_scope_event(thread, TW_EVENT_WOKEN, construct_of(wait->team, parent->constructs[i]), 0);
}
