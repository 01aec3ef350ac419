/* A worker's passage between its share of a region and idleness. */
#include "wrap/openmp/scopes.h"

static const struct tw_call idle = {TW_OPENMP_IDLE, TW_LABEL_WAITING, NULL};

TW_HOT void become_idle(struct tw_thread *thread)
{
    uintptr_t frame = tw_frame_try_open(thread, (uintptr_t)&idle);
    if (TW_UNLIKELY(!frame))
        frame =
            tw_frame_open(thread, tw_scope_label(idle.kind, (uintptr_t)&idle, 0, idle.name), true);
    tw_openmp_of(thread)->idle = frame;
}

void tw_worker_idle(struct tw_thread *thread, struct tw_scope *worker, uint64_t now)
{
    struct tw_cause cause = {thread->number, worker->frame ? thread->top->path->stored.row.id : 0};
    tw_scope_event(thread, TW_EVENT_RELEASE, worker->team->members, 0);
    if (worker->member)
        *worker->member = (struct tw_member){now, worker->waited, cause};
    tw_frame_close(thread, &worker->frame);
    become_idle(thread);
    worker->kind = TW_SCOPE_ARRIVED;
    worker->since = now;
}

void tw_worker_resume(struct tw_thread *thread, struct tw_scope *worker, uint64_t now)
{
    worker->waited += tw_ticks_between(worker->since, now);
    tw_frame_close(thread, &tw_openmp_of(thread)->idle);
    worker->frame = tw_frame_open(thread, worker->label, false);
}

void tw_worker_start(struct tw_thread *thread, struct tw_team *team, unsigned number)
{
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    state->top = state->scopes;
    state->excess = 0;
    if (!team)
        return;
    struct tw_scope *scope = tw_scope_push(state, TW_SCOPE_WORKER);
    scope->team = team;
    scope->region = scope;
    scope->size = 2; /* at least */
    scope->round = 0;
    scope->member = number < TW_MAX_TEAM ? &team->members[number] : NULL;
    scope->label = team->continued;
    __builtin_prefetch(scope->member, 1);
    scope->since = tw_scope_tick(thread);
    if (!state->idle)
        become_idle(thread);
    tw_scope_event(thread, TW_EVENT_WOKEN, team, 0);
    tw_frame_close(thread, &state->idle);
    scope->frame = scope->label ? tw_frame_try_open(thread, scope->label->key) : 0;
    if (TW_UNLIKELY(!scope->frame))
        scope->frame = tw_frame_open(thread, scope->label, true);
}
