/* The OpenMP constructs that a thread is inside. Only this directory includes this. */
#ifndef TW_WRAP_OPENMP_SCOPES_H
#define TW_WRAP_OPENMP_SCOPES_H

#include "common/limits.h"
#include "output/file.h"
#include "wrap/locks/counts.h"
#include "wrap/openmp/team.h"

enum tw_scope_kind {
    TW_SCOPE_NONE,
    TW_SCOPE_PRIMARY,
    TW_SCOPE_WORKER,
    TW_SCOPE_ARRIVED, /* a worker that has done its share */
    TW_SCOPE_TASK,
    TW_SCOPE_JOIN, /* this and the rest are waits */
    TW_SCOPE_BARRIER,
    TW_SCOPE_TASKWAIT,
};

enum {
    TW_MOST_CONSTRUCTS = 4
};

struct tw_scope {
    enum tw_scope_kind kind;
    uint32_t size, round; /* of the team, and how many barriers this thread has passed in it */
    uintptr_t frame;      /* the exit key of its open frame, or 0 */
    uintptr_t address;
    struct tw_label *label;
    struct tw_team *team;
    struct tw_scope *region; /* the innermost primary or worker scope, or NULL */
    union {
        struct tw_team_row *totals;
        struct tw_member *member;
        struct tw_lock_row *wait;
    };
    uint64_t since, waited;
    struct tw_cause cause; /* of the latest part of a wait for tasks that another thread ended */
    const struct tw_call *call; /* of a wait */
    const void *task, *suspended;
    /* The constructs of the tasks that were made in it. The count goes on to one too many. */
    uint32_t construct_count;
    uintptr_t constructs[TW_MOST_CONSTRUCTS];
};

/* A thread's request for a lock: see exclusion.c. */
struct tw_exclusion {
    struct tw_lock_row *row; /* NULL if none is open */
    const struct tw_call *call;
    uintptr_t address;
    const void *lock;
    uintptr_t frame;
    bool is_pending;
    uint64_t turns; /* its latest acquisitions in a row that followed no other thread's */
};

struct tw_openmp_thread {
    uint32_t excess; /* tasks and regions that are open past the limit */
    struct tw_scope *top;
    struct tw_team *teams; /* that it opens, from the outermost in */
    uintptr_t idle;        /* a frame */
    uintptr_t frames_opened;
    uint64_t task_made,
        task_begun; /* the latest of each that the timeline links to other threads */
    struct tw_exclusion exclusion;
    struct tw_table totals;
    struct tw_scope scopes[TW_MAX_OPENMP_DEPTH + 2]; /* the first is empty; a wait always fits */
};

TW_DECLARE_THREAD_STATE(tw_openmp_state);

static inline struct tw_openmp_thread *tw_openmp_of(const struct tw_thread *thread)
{
    return tw_state_of(thread, &tw_openmp_state);
}

/* The calling thread's, or NULL if it is not being recorded. For reading without acquiring it. */
static inline const struct tw_openmp_thread *tw_own_openmp(void)
{
    return tw_self && tw_self->record ? tw_openmp_of(tw_self) : NULL;
}

/* The acquired thread, or NULL. */
TW_HOT struct tw_thread *tw_openmp_acquire(void)
{
    uintptr_t sp = TW_CALLER_SP();
    struct tw_thread *thread = tw_self;
    return tw_thread_try_acquire(thread, sp) ? thread : tw_thread_acquire(sp);
}

/* The callbacks that begin and end a construct run at any depth of the OpenMP runtime's stack. So
 * its frame takes the stack address of the frame that it is opened in. */
static inline struct tw_site tw_openmp_site(const struct tw_thread *thread,
                                            const struct tw_call *call, uintptr_t address)
{
    return (struct tw_site){call, address, thread->top->sp};
}

/* Reads the clock. Frames open and close at the latest reading, so that one serves several. */
static inline uint64_t tw_scope_tick(struct tw_thread *thread)
{
    thread->record->last = tw_thread_now(thread);
    return tw_unpaused_last(thread);
}

/* A label for a call, a lock or a construct, which `key` tells from others of its kind. */
static inline struct tw_label *tw_scope_label(enum tw_label_kind kind, uint64_t key,
                                              uintptr_t address, const char *name)
{
    struct tw_label *label = tw_label_find(kind, key);
    return label ? label : tw_label_get(kind, key, address, name);
}

/* ---- Frames. One is known by its exit key, and 0 stands for none. ---- */

static inline struct tw_frame tw_scope_frame(struct tw_thread *thread)
{
    return (struct tw_frame){.sp = thread->top->sp,
                             .exit_key = ~++tw_openmp_of(thread)->frames_opened};
}

/* Opens a frame on a path that may be NULL. This fast path changes nothing when it fails. */
TW_HOT uintptr_t tw_frame_try_open_on(struct tw_thread *thread, struct tw_path *path)
{
    if (TW_UNLIKELY(!path || thread->leaving_top || thread->top->sp < TW_CALLER_SP()))
        return 0;
    uintptr_t key = tw_stack_prepare(thread, tw_scope_frame(thread))->exit_key;
    return tw_stack_try_open_at(thread, path, thread->record->last) ? key : 0;
}

/* The same for the label with this key, which is not that of a parallel region. */
TW_HOT uintptr_t tw_frame_try_open(struct tw_thread *thread, uint64_t key)
{
    return tw_frame_try_open_on(thread, tw_stack_known_path(thread, key));
}

/* Fails only past the runtime's limits, or if `label` is NULL. */
uintptr_t tw_frame_open(struct tw_thread *thread, struct tw_label *label, bool counted);

/* The same for a parallel region, whose path depends on its callers. They are looked for from `sp`.
 */
uintptr_t tw_frame_open_region(struct tw_thread *thread, struct tw_label *label, uintptr_t sp);

void tw_frame_close_slowly(struct tw_thread *thread, uintptr_t key);

TW_HOT void tw_frame_close(struct tw_thread *thread, uintptr_t *frame)
{
    uintptr_t key = *frame;
    *frame = 0;
    if (key && TW_UNLIKELY(thread->top->exit_key != key || thread->leaving_top ||
                           !tw_stack_try_exit_at(thread, thread->record->last)))
        tw_frame_close_slowly(thread, key);
}

/* A new innermost scope, in the same team as the one before. */
static inline struct tw_scope *tw_scope_push(struct tw_openmp_thread *state,
                                             enum tw_scope_kind kind)
{
    struct tw_scope *scope = ++state->top;
    scope->kind = kind;
    scope->team = scope[-1].team;
    scope->region = scope[-1].region;
    scope->frame = 0;
    scope->waited = 0;
    scope->construct_count = 0;
    return scope;
}

static inline bool tw_scopes_are_full(const struct tw_openmp_thread *state)
{
    return state->top >= state->scopes + TW_MAX_OPENMP_DEPTH;
}

TW_HOT void tw_scope_event(struct tw_thread *thread, enum tw_event_kind kind, const void *object,
                           uint32_t round)
{
    if (thread->events.state == TW_EVENTS_ON)
        tw_stack_word_event(thread, kind, tw_token(object, round));
}

/* ---- worker.c ---- */

void tw_worker_start(struct tw_thread *thread, struct tw_team *team, unsigned number);
void tw_worker_idle(struct tw_thread *thread, struct tw_scope *worker, uint64_t now);
void tw_worker_resume(struct tw_thread *thread, struct tw_scope *worker, uint64_t now);

/* ---- task_links.c: the events that tie tasks to the threads that wait for them. Each is called
 * just after a reading of the clock, and before any frame is closed. ---- */

/* Shorter tasks are not named as the cause of a wait, which spares them a shared cache line. */
enum {
    TW_LONG_TASK_TICKS = 1 << 15
};

/* A task is about to begin in the innermost scope, and a long one is about to end. */
void tw_link_task_begin(struct tw_thread *thread, uint64_t now);
void tw_link_task_end(struct tw_thread *thread, const struct tw_scope *task, uint64_t now);

/* The innermost scope, a wait for tasks, is about to end. */
void tw_link_task_wait(struct tw_thread *thread, bool for_descendants);

/* ---- sync.c ---- */

void tw_sync_open(struct tw_thread *thread, enum tw_scope_kind kind, const struct tw_call *call,
                  uintptr_t address, uint64_t now);

/* Ends the innermost scope, a wait that `cause` ended. That may be this thread, or unknown. */
void tw_sync_close(struct tw_thread *thread, struct tw_cause cause, uint64_t now);

#endif
