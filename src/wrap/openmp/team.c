/* Parallel regions. Neither OpenMP runtime tells a worker when the barrier at a region's end lets
 * go. So a worker is idle from its arrival there, and the primary thread, which does see the end,
 * records how much of that was waiting for the team. */
#include "core/debugger.h"
#include "wrap/openmp/scopes.h"

static const struct tw_call parallel = {"omp parallel", TW_LABEL_PARALLEL, NULL},
                            join = {"omp barrier", TW_LABEL_BARRIER, TW_OPENMP_BARRIER};

static struct tw_team *teams;

struct tw_team *tw_team_find(const void *key)
{
    struct tw_team *team = TW_LOAD(teams);
    while (team && TW_LOAD(team->key) != key)
        team = team->next;
    return team;
}

static struct tw_team *free_team(struct tw_openmp_thread *state)
{
    struct tw_team **place = &state->teams;
    for (const struct tw_scope *scope = state->top->region; scope; scope = scope[-1].region)
        if (scope->kind == TW_SCOPE_PRIMARY) {
            place = &scope->team->inner;
            break;
        }
    if (*place)
        return *place;
    struct tw_team *team = *place = tw_map(sizeof *team + TW_MAX_TEAM * sizeof *team->members);
    if (!team)
        return NULL;
    team->next = TW_LOAD(teams);
    while (!TW_CAS(teams, team->next, team))
        continue;
    return team;
}

/* ---- The primary thread ---- */

static struct tw_label *region_label(uint64_t key, uintptr_t address, uintptr_t body)
{
    struct tw_label *label = tw_label_find(parallel.kind, key);
    if (label)
        return label;
    struct tw_label *code = body ? tw_label_get(TW_LABEL_BODY, body, body, NULL) : NULL;
    label = tw_label_get(parallel.kind, key, address, parallel.name);
    if (label && code)
        label->context = code->id;
    return label;
}

/* A chain of labels that spells out the path. It is the same for every thread that takes it. */
static struct tw_label *continuation(const struct tw_path *path)
{
    struct tw_label *label = tw_path_label(path);
    if (label->kind == TW_LABEL_THREAD || label->kind == TW_LABEL_CONTINUED)
        return label;
    const struct tw_path *parent = (const struct tw_path *)path->stored.row.key[0];
    struct tw_label *before = parent ? continuation(parent) : NULL;
    if (parent && !before)
        return NULL;
    uint32_t before_id = before ? tw_label_id(before) : 0;
    uint64_t frame = (uint64_t)path->stored.callers[0] << 32 | label->id;
    struct tw_label *link =
        tw_label_get(TW_LABEL_CONTINUED, tw_hash_word(tw_hash_word(frame) ^ before_id), 0, NULL);
    if (link) {
        link->context = before_id;
        link->address = frame;
        tw_label_id(link);
    }
    return link;
}

/* A row's owner is the continuation of its path. */
static struct tw_team_row *totals_of(struct tw_thread *thread, uintptr_t body)
{
    struct tw_table *table = &tw_openmp_of(thread)->totals;
    const struct tw_path *path = thread->top->path;
    struct tw_team_row *row = tw_table_find(table, (uintptr_t)path, 0);
    if (row)
        return row;
    struct tw_label *code = body ? tw_label_find(TW_LABEL_BODY, body) : NULL;
    if (code)
        tw_label_id(code);
    struct tw_team_row first = {.row = {.key = {(uintptr_t)path}, .owner = continuation(path)},
                                .path = path->stored.row.id};
    return tw_table_add(table, &first.row);
}

/* A region's frame does not have the sp at which it is opened, so its callers are found from here.
 */
TW_HOT void open_region(struct tw_thread *thread, struct tw_scope *scope, uintptr_t body)
{
    uint64_t key = tw_hash_word(scope->address ^ tw_hash_word(body + 1));
    const struct tw_frame here = {.sp = TW_CALLER_SP()};
    struct tw_path *path = tw_stack_known_call(thread, key, &here);
    scope->label = path ? tw_path_label(path) : region_label(key, scope->address, body);
    scope->since = tw_scope_tick(thread);
    scope->frame = tw_frame_try_open_on(thread, path);
    if (TW_UNLIKELY(!scope->frame))
        scope->frame = tw_frame_open_region(thread, scope->label, here.sp);
    scope->totals = scope->frame ? tw_recent_row(thread->top->path, 0) : NULL;
    if (TW_UNLIKELY(!scope->totals) && scope->frame)
        scope->totals = tw_remember_row(thread->top->path, 0, totals_of(thread, body));
}

struct tw_team *tw_team_fork(uintptr_t address, tw_body *body)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return NULL;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    struct tw_team *team = tw_scopes_are_full(state) ? NULL : free_team(state);
    if (!team) {
        state->excess++;
        tw_thread_release(thread);
        return NULL;
    }
    struct tw_scope *scope = tw_scope_push(state, TW_SCOPE_PRIMARY);
    scope->team = team;
    scope->region = scope;
    scope->address = address;
    scope->size = 1;
    scope->round = 0;
    open_region(thread, scope, (uintptr_t)body);
    struct tw_label *continued = scope->totals ? scope->totals->row.owner : NULL;
    if (team->continued != continued)
        team->continued = continued;
    tw_scope_event(thread, TW_EVENT_RELEASE, team, 0);
    TW_BREAKPOINT(parallel_begin);
    tw_thread_release(thread);
    return team;
}

/* A worker may have been left out, or not be recorded. */
static bool has_arrived(const struct tw_scope *primary, const struct tw_member *member)
{
    return member->arrived >= primary->since;
}

static void end_join(struct tw_thread *thread, const struct tw_scope *primary, uint64_t now)
{
    const struct tw_scope *own = tw_openmp_of(thread)->top;
    const struct tw_lock_row *row = own->wait;
    const struct tw_member *first = primary->team->members + 1, *end = first + primary->size - 1;
    struct tw_cause cause = {thread->number, row ? row->path : 0};
    uint64_t latest = own->since;
    for (const struct tw_member *member = first; member < end; member++)
        if (member->arrived > latest) {
            latest = member->arrived;
            cause = member->cause;
        }
    for (const struct tw_member *member = first; row && member < end; member++) {
        bool last = member->cause.thread == cause.thread;
        if (has_arrived(primary, member))
            tw_blame(thread, (struct tw_blame_row){
                                 .waiter = row->row.id,
                                 .lock = row->lock,
                                 .cause_thread = cause.thread,
                                 .cause_path = cause.path,
                                 .member = member->cause.thread + 1,
                                 .ticks = member->waited +
                                          (last ? 0 : tw_ticks_between(member->arrived, now))});
    }
    tw_sync_close(thread, cause, now);
}

void tw_team_join(void)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_openmp_thread *state = tw_openmp_of(thread);
    struct tw_scope *primary = state->top->region;
    if (state->excess) {
        state->excess--;
    } else if (primary && primary->kind == TW_SCOPE_PRIMARY) {
        __builtin_prefetch(&primary->team->members[1]);
        uint64_t now = tw_scope_tick(thread);
        if (state->top->kind == TW_SCOPE_JOIN)
            end_join(thread, primary, now);
        TW_BREAKPOINT(parallel_end);
        tw_frame_close(thread, &primary->frame);
        if (primary->team->key)
            TW_STORE(primary->team->key, NULL);
        state->top = primary - 1;
    }
    tw_thread_release(thread);
}

/* ---- Either ---- */

void tw_team_enter(struct tw_team *team, unsigned number, unsigned size)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_scope *scope = tw_openmp_of(thread)->top;
    if (number) {
        tw_worker_start(thread, team, number);
    } else if (scope->kind == TW_SCOPE_PRIMARY && !tw_openmp_of(thread)->excess) {
        scope->size = size < TW_MAX_TEAM ? size : TW_MAX_TEAM;
        if (scope->totals && scope->totals->threads < size && !thread->paused)
            scope->totals->threads = size;
    }
    tw_thread_release(thread);
}

void tw_team_arrive(void)
{
    struct tw_thread *thread = tw_openmp_acquire();
    if (!thread)
        return;
    struct tw_scope *scope = tw_openmp_of(thread)->top;
    if (!tw_openmp_of(thread)->excess && scope->kind == TW_SCOPE_WORKER)
        tw_worker_idle(thread, scope, tw_scope_tick(thread));
    else if (!tw_openmp_of(thread)->excess && scope->kind == TW_SCOPE_PRIMARY && scope->size > 1)
        tw_sync_open(thread, TW_SCOPE_JOIN, &join, 0, tw_scope_tick(thread));
    tw_thread_release(thread);
}

bool tw_team_ends_at(uintptr_t address)
{
    const struct tw_scope *scope = tw_own_openmp() ? tw_own_openmp()->top : NULL;
    return scope && address == (scope->kind == TW_SCOPE_PRIMARY ? scope->address : 0);
}
