/* A thread's recording state. Only the thread itself writes it, between tw_thread_acquire() and
 * tw_thread_release(), apart from `fast_path`. Families and sources add theirs by thread_state.h.
 */
#ifndef TW_CORE_THREAD_H
#define TW_CORE_THREAD_H

#include "common/settings.h"
#include "core/labels.h"
#include "cpu.h"
#include "output/events.h"
#include "output/table.h"

/* A node of the thread's call tree. Its row's key is its parent, and its label's key xor its
 * variant: see routes.h. The owner is its label. */
struct tw_path {
    struct tw_path_row stored;
};

struct tw_frame {
    struct tw_path *path;
    uintptr_t sp;        /* at entry: callees' frames lie below it. 0 marks a frame for removal */
    uint64_t exit_key;   /* what its exit will present; inverted in a folded frame */
    uintptr_t call_site; /* where its function returns to. Inlined frames share their host's */
    uintptr_t hook_site;
};

struct tw_thread {
    /* The fast path runs while busy < fast_path. */
    uintptr_t busy;      /* the stack pointer of the hook in progress, or 0 */
    uintptr_t fast_path; /* 1, or 0 when there is a notification to catch up on */
    struct tw_frame *top;
    struct tw_thread_record *record; /* NULL: not recording */
    int64_t calls_to_review;
    size_t paused;     /* which of a path's totals counts */
    uint64_t deadline; /* from this time on, the next event takes the slow path */
    struct tw_events events;
    struct tw_table paths, routes;

    /* Called before the top frame changes. While it is set, the thread takes no fast path. */
    void (*leaving_top)(struct tw_thread *thread);

    /* Called after frames were closed out of turn, as by a jump. */
    void (*frames_dropped)(struct tw_thread *thread);

    size_t folded_from;        /* the first folded frame, or 0 */
    uint64_t fold_clock;       /* up to when folded frames are accounted for */
    struct tw_path *fold_root; /* made on demand */
    uint32_t open_regions, ignored_regions;
    uint64_t regions_ever_ignored;
    uintptr_t signal_stack, signal_stack_size; /* as last seen */

    bool vforked;          /* a child may be running on this state */
    bool forking;          /* a child may be running on a copy of it */
    bool has_history;      /* `history` is ready for this thread */
    bool cutting_calls;    /* frames are closed for a pause, not because their calls end */
    bool may_wait_untimed; /* a frame may yet be opened in the past, so history must not move on */
    bool is_in_driver;     /* of a device, so a thread that it starts is the driver's */
    int destructor_rounds;
    uint64_t notifications_seen, retirements_seen;
    uint64_t reviewed_at, reviewed_calls;

    /* See history.h. */
    uint64_t next_beat, requests_seen;
    const struct tw_table *sample_rows, *value_rows; /* set by their owners, as the thread begins */

    /* These outlast a thread. */
    uint32_t number;
    bool in_use;
    bool parked;              /* all of the above is an ended thread's, for another to go on with */
    bool is_for_driver;       /* like the next, set by the thread that starts it */
    uintptr_t start_function; /* or 0 if it is not known, or differs among those threads */
    struct tw_thread *next;
    struct tw_frame *frames;    /* the first is the thread's root */
    size_t capacity;            /* in frames */
    struct tw_history *history; /* made on demand */
    void *(*routine)(void *);
    int (*c11_routine)(void *);
    void *argument;
    char save_area[TW_SAVE_AREA_BYTES] __attribute__((aligned(64)));
} __attribute__((aligned(64)));

/* NULL until the thread is first seen. */
extern __thread struct tw_thread *tw_self __attribute__((tls_model("initial-exec")));

/* False also inside a hook, and in a child that still has its parent's state. */
static inline bool tw_thread_may_go_fast(const struct tw_thread *thread)
{
    return TW_LIKELY(thread &&
                     thread->busy < __atomic_load_n(&thread->fast_path, __ATOMIC_RELAXED));
}

/* To be called after any of the times that it is the earliest of has changed. */
static inline void tw_thread_update_deadline(struct tw_thread *thread)
{
    thread->deadline =
        thread->events.edge < thread->next_beat ? thread->events.edge : thread->next_beat;
}

/* The start of every fast path. On success the caller must tw_thread_release(). */
static inline bool tw_thread_try_acquire(struct tw_thread *thread, uintptr_t sp)
{
    if (!tw_thread_may_go_fast(thread))
        return false;
    thread->busy = sp;
    TW_BARRIER();
    return true;
}

static inline void tw_thread_release(struct tw_thread *thread)
{
    TW_BARRIER();
    thread->busy = 0;
}

/* The calling thread, begun if need be and up to date. NULL if it is not being recorded, or if this
 * is a signal handler that interrupted a hook. `sp` is the caller's stack pointer. */
struct tw_thread *tw_thread_acquire(uintptr_t sp);

/* The same for a thread that exit(), pthread_exit() or cancellation is ending. They may have cut a
 * hook short. */
struct tw_thread *tw_thread_acquire_ending(uintptr_t sp);

/* The stack pointer of the function that called this one. */
#define TW_CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())

/* Makes every thread catch up at its next hook. */
void tw_threads_notify(void);

/* The same, after functions were retired. */
void tw_threads_notify_retirement(void);

/* Every thread state, in use or not. They are reused and never freed. */
extern struct tw_thread *tw_thread_pool;

static inline struct tw_thread *tw_threads(void)
{
    return TW_LOAD(tw_thread_pool);
}

/* ---- For the life cycle ---- */

static inline uint32_t tw_start_token(const struct tw_thread *thread)
{
    return ~thread->number;
}

/* Forgets all threads. For start-up, and for a forked child. */
void tw_threads_init(void);

/* Makes `thread` the calling thread's state. The parts have yet to be told. */
bool tw_thread_begin(struct tw_thread *thread);

/* Makes a zeroed state that of a device's lane, from the time `start` on. A lane is in no pool and
 * has no states of thread_state.h. Whoever writes it gives the times, and follows pauses. */
bool tw_thread_begin_lane(struct tw_thread *lane, uint32_t number, uint64_t start);

/* Claims a state, begins it and tells the parts, unless given one that is claimed already. On the
 * timeline, such a thread follows from its creator's release of tw_start_token(). */
void tw_thread_adopt(struct tw_thread *claimed);

/* Ends the calling thread's recording. Its later hooks do nothing. */
void tw_thread_end(void);

/* A child of clone() or _Fork() finds every thread's state zeroed, so it cannot write to its
 * parent's file. Around fork(), the calling thread's state is let through, and its hooks ask which
 * process they are in: the child may run handlers of the program's before the runtime's. */
void tw_thread_set_forking(bool forking);

#endif
