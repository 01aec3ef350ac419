/* What the libgomp wrappers and the OMPT tool both report to: teams, their barriers and tasks.
 *
 * Each call acts on the calling thread, keeps errno, and does nothing if the thread is not being
 * recorded. `address` is where the OpenMP runtime will return to, or 0 if that is not in the
 * program. Only the program links these, so they reach the runtime without the table of entries. */
#ifndef TW_WRAP_OPENMP_TEAM_H
#define TW_WRAP_OPENMP_TEAM_H

#include "core/entries.h"
#include "wrap/locks/contention.h"

typedef void tw_body(void *data);

/* A worker's word to the primary thread, on the clock of contention.h. */
struct tw_member {
    uint64_t arrived; /* at the barrier that ends the region; 0 while it works */
    uint64_t waited;  /* there, before the tasks that it went on to run */
    struct tw_cause cause;
} __attribute__((aligned(64)));

/* One open region. It belongs to its primary thread, is reused for the next one, and is never
 * freed. */
struct tw_team {
    struct tw_launch {
        void *first_word; /* of the data, where libgomp looks for task reductions */
        tw_body *body;
        void *data;
    } launch;
    struct tw_label *continued; /* the primary thread's path, for the workers */

    __attribute__((aligned(64))) const void *key; /* for tw_team_find() */
    struct tw_team *next, *inner;

    __attribute__((aligned(64))) struct tw_cause arrivals[2]; /* the latest, by round */
    struct tw_cause long_task;                                /* the latest to end, and when */
    uint64_t long_task_end;
    uint64_t task_made;    /* the latest time at which the timeline has one made */
    uint32_t ended_in_row; /* long tasks, since any task began */
    bool has_dependences;  /* some of its tasks have had */

    struct tw_member members[];
};

/* The primary thread's side. `body` may be NULL. Each fork has a join, even if it returned NULL. */
struct tw_team *tw_team_fork(uintptr_t address, tw_body *body);
void tw_team_join(void);

/* The team whose key is that, or NULL. */
struct tw_team *tw_team_find(const void *key);

/* A thread starts its share of a region, and has finished it. The primary thread is number 0, and
 * only it need give the size. */
void tw_team_enter(struct tw_team *team, unsigned number, unsigned size);
void tw_team_arrive(void);

/* Whether a barrier at `address` is the one that ends the thread's region, as libomp 14 tells. */
bool tw_team_ends_at(uintptr_t address);

enum tw_sync {
    TW_SYNC_BARRIER,
    TW_SYNC_TASKWAIT,
    TW_SYNC_TASKGROUP,
};

/* A wait for the team or for tasks. It was `real` unless the thread turned out to be exempt. */
void tw_sync_begin(enum tw_sync kind, uintptr_t address);
void tw_sync_end(bool real);

/* A task is about to be made. `address` is what tw_task_begin() will be given for it. */
void tw_task_make(uintptr_t address, bool has_dependences);

/* A task runs, and any wait that the thread is in stands still meanwhile. `address` is inside its
 * body or where it was made. `task` and `suspended` are the caller's names for it and for the one
 * that it displaces. */
void tw_task_begin(uintptr_t address, const void *task, const void *suspended);

/* Ends the running task if it is `task`, and `resumed` is NULL or the one that it displaced. */
bool tw_task_end(const void *task, const void *resumed);

/* ---- exclusion.c: locks that cannot be tried first, or whose release is told too late ---- */

void tw_exclusion_begin(const struct tw_call *call, uintptr_t address, const void *lock);
void tw_exclusion_acquired(void);
void tw_exclusion_released(const void *lock);

/* For a lock that was taken without a wait, and one that is new. */
void tw_exclusion_taken(const struct tw_call *call, uintptr_t address, const void *lock);
void tw_exclusion_renewed(const struct tw_call *call, uintptr_t address, const void *lock);

/* Both runtimes' calls go by these names. */
extern const struct tw_call tw_omp_critical, tw_omp_atomic, tw_omp_ordered, tw_omp_lock;

/* libomp 14 reports a test of a lock like a wait for it, which then has no end if the test fails.
 * So the wrappers of the tests announce them to the tool. */
extern __thread enum tw_lock_test {
    TW_TEST_NONE,
    TW_TEST_ANNOUNCED,
    TW_TEST_BEGUN,
} tw_lock_test __attribute__((tls_model("initial-exec")));

/* An address that stands for the thread's team. */
const void *tw_team_address(void);

/* Set once libomp has started the tool. It then reports the GOMP_* calls that it serves itself. */
extern bool tw_ompt_is_active;

#endif
