/* Barriers, waits for tasks, and the tasks that threads run while they wait. */
#include "core/debugger.h"
#include "wrap/openmp/scopes.h"

static const struct tw_call calls[] = {
    [TW_SYNC_BARRIER] = {"omp barrier", TW_LABEL_BARRIER, TW_OPENMP_BARRIER},
    [TW_SYNC_TASKWAIT] = {"omp taskwait", TW_LABEL_BARRIER, "omp taskwait"},
    [TW_SYNC_TASKGROUP] = {"omp taskgroup", TW_LABEL_BARRIER, "omp taskgroup"}};
static const struct tw_call any_task = {"omp task", TW_LABEL_TASK, NULL};

TW_HOT void start_waiting(struct tw_thread *thread, struct tw_scope *scope, uint64_t now)
{
    scope->since = now;
    if (!scope->wait)
        return;
    scope->wait->waiting_since = now;
    if (scope->kind != TW_SCOPE_BARRIER)
        return;
    struct tw_cause cause = {thread->number, scope->wait->path};
    __atomic_store(&scope->team->arrivals[scope->region->round & 1], &cause, __ATOMIC_RELAXED);
    tw_scope_event(thread, TW_EVENT_RELEASE, scope->team->arrivals, scope->region->round);
}

TW_HOT void stop_waiting(struct tw_thread *thread, struct tw_scope *scope, uint64_t ticks)
{
    tw_frame_close(thread, &scope->frame);
    scope->waited += ticks;
    if (scope->wait)
        tw_wait_suspend(scope->wait, ticks);
}

/* A barrier with no address is known by its region. */
static struct tw_label *object_label(const struct tw_thread *thread, const struct tw_site *site)
{
    const struct tw_label *region = tw_openmp_of(thread)->top->region->label;
    uint32_t context = 0;
    if (region && !site->return_address)
        context = region->kind == TW_LABEL_CONTINUED ? (uint32_t)region->address : region->id;
    struct tw_label *label = tw_scope_label(TW_LABEL_LOCK_SITE, tw_site_key(site) + context,
                                            site->return_address, site->call->lock_kind);
    if (label && label->context != context)
        label->context = context;
    return label;
}

/* Opens the frame of a wait or a task. */
TW_HOT void open_scope_frame(struct tw_thread *thread, struct tw_scope *scope,
                             const struct tw_call *call, uint64_t key, uintptr_t address)
{
    scope->frame = tw_frame_try_open(thread, key);
    if (TW_LIKELY(scope->frame)) {
        scope->label = tw_frame_label(thread->top);
    } else {
        scope->label = tw_scope_label(call->kind, key, address, call->name);
        scope->frame = tw_frame_open(thread, scope->label, true);
    }
}

/* For the wait whose frame is on top. */
TW_HOT struct tw_lock_row *row_of_wait(struct tw_thread *thread, const struct tw_scope *wait,
                                       const struct tw_site *site)
{
    struct tw_path *path = thread->top->path;
    uint64_t key = (uintptr_t)wait->region->label;
    struct tw_lock_row *row = tw_recent_row(path, key);
    return row ? row
               : tw_remember_row(path, key, tw_lock_row(thread, path, object_label(thread, site)));
}

void tw_sync_open(struct tw_thread *thread, enum tw_scope_kind kind, const struct tw_call *call,
                  uintptr_t address, uint64_t now)
{
    struct tw_site site = tw_openmp_site(thread, call, address);
    struct tw_scope *scope = tw_scope_push(tw_openmp_of(thread), kind);
    scope->cause = (struct tw_cause){0};
    scope->call = call;
    open_scope_frame(thread, scope, call, tw_site_key(&site), address);
    scope->wait = scope->frame ? row_of_wait(thread, scope, &site) : NULL;
    start_waiting(thread, scope, now);
}

void tw_sync_close(struct tw_thread *thread, struct tw_cause cause, uint64_t now)
{
    struct tw_scope *scope = tw_openmp_of(thread)->top--;
    struct tw_team *team = scope->team;
    bool delayed = cause.path && cause.thread != thread->number;
    if (delayed && scope->kind == TW_SCOPE_BARRIER)
        tw_scope_event(thread, TW_EVENT_WOKEN, team->arrivals, scope->region->round);
    else if (scope->kind == TW_SCOPE_JOIN) /* after a change, a worker might be the last */
        tw_scope_event(thread, TW_EVENT_WOKEN, team->members, 0);
    bool waited = delayed || scope->kind == TW_SCOPE_TASKWAIT;
    stop_waiting(thread, scope, waited ? tw_ticks_between(scope->since, now) : 0);
    if (!scope->wait)
        return;
    tw_wait_finish(thread, scope->wait, 0, true, delayed);
    if (delayed)
        tw_blame(thread, (struct tw_blame_row){.waiter = scope->wait->row.id,
                                               .lock = scope->wait->lock,
                                               .cause_thread = cause.thread,
                                               .cause_path = cause.path,
                                               .ticks = scope->waited});
}

/* Whether a long task of another thread's has ended since this part of the wait began. */
static bool find_awaited_task(const struct tw_thread *thread, struct tw_scope *wait)
{
    struct tw_cause cause = {0};
    if (TW_LOAD(wait->team->long_task_end) >= wait->since)
        __atomic_load(&wait->team->long_task, &cause, __ATOMIC_RELAXED);
    bool found = cause.path && cause.thread != thread->number;
    if (found)
        wait->cause = cause;
    return found;
}

void tw_sync_begin(enum tw_sync kind, uintptr_t address)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    const struct tw_scope *top = tw_openmp_of(thread)->top;
    if (!tw_openmp_of(thread)->excess && top->region && top->region->size > 1 &&
        top->kind != TW_SCOPE_ARRIVED && top->kind < TW_SCOPE_JOIN)
        tw_sync_open(thread, kind == TW_SYNC_BARRIER ? TW_SCOPE_BARRIER : TW_SCOPE_TASKWAIT,
                     &calls[kind], address, tw_scope_tick(thread));
    tw_thread_release(thread);
}

void tw_sync_end(bool real)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_scope *scope = tw_openmp_of(thread)->top;
    if (!tw_openmp_of(thread)->excess && scope->kind > TW_SCOPE_JOIN) {
        struct tw_cause cause = {0};
        bool passes = real && scope->kind == TW_SCOPE_BARRIER;
        if (passes)
            __atomic_load(&scope->team->arrivals[scope->region->round & 1], &cause,
                          __ATOMIC_RELAXED);
        else if (real && (find_awaited_task(thread, scope) || scope->cause.path))
            cause = scope->cause;
        uint64_t now = tw_scope_tick(thread);
        if (real && !passes)
            tw_link_task_wait(thread, scope->call == &calls[TW_SYNC_TASKGROUP]);
        tw_sync_close(thread, cause, now);
        scope->region->round += passes;
    }
    tw_thread_release(thread);
}

/* ---- Tasks ---- */

void tw_task_begin(uintptr_t address, const void *task, const void *suspended)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    struct tw_scope *outer = state->top;
    if (tw_scopes_are_full(state)) {
        state->excess++;
        tw_thread_release(thread);
        return;
    }
    uint64_t now = tw_scope_tick(thread);
    if (outer->kind == TW_SCOPE_TASKWAIT)
        find_awaited_task(thread, outer);
    if (now - state->task_begun > TW_LONG_TASK_TICKS)
        tw_link_task_begin(thread, now);
    if (outer->kind == TW_SCOPE_ARRIVED)
        tw_worker_resume(thread, outer, now);
    else if (outer->kind >= TW_SCOPE_JOIN)
        stop_waiting(thread, outer, tw_ticks_between(outer->since, now));
    struct tw_scope *scope = tw_scope_push(state, TW_SCOPE_TASK);
    scope->address = address;
    scope->task = task;
    scope->suspended = suspended;
    scope->since = now;
    open_scope_frame(thread, scope, &any_task, tw_hash_word(~address), address);
    TW_BREAKPOINT(task_begin);
    tw_thread_release(thread);
}

static void finish_task(struct tw_thread *thread)
{
    struct tw_scope *scope = tw_openmp_of(thread)->top--, *outer = scope - 1;
    uint64_t now = tw_scope_tick(thread);
    if (scope->team && scope->frame && now - scope->since > TW_LONG_TASK_TICKS)
        tw_link_task_end(thread, scope, now);
    TW_BREAKPOINT(task_end);
    tw_frame_close(thread, &scope->frame);
    if (outer->kind == TW_SCOPE_ARRIVED) {
        tw_worker_idle(thread, outer, now);
    } else if (outer->kind >= TW_SCOPE_JOIN) {
        outer->frame = tw_frame_open(thread, outer->label, false);
        start_waiting(thread, outer, now);
    }
}

bool tw_task_end(const void *task, const void *resumed)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return false;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    const struct tw_scope *scope = state->top;
    bool ends = state->excess ? !resumed
                              : scope->kind == TW_SCOPE_TASK && scope->task == task &&
                                    (!resumed || resumed == scope->suspended);
    if (ends && state->excess)
        state->excess--;
    else if (ends)
        finish_task(thread);
    tw_thread_release(thread);
    return ends;
}
