/* Turns libomp's events into those of team.h. */
#include "wrap/locks/names.h"
#include "wrap/openmp/ompt/ompt.h"
#include "wrap/openmp/team.h"

/* NOLINTBEGIN(misc-unused-parameters): OMPT fixes the parameters */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    TASK_SITE_BITS = 16,
    MOST_YIELDS = 1 << 20,
    BARRIER_IMPLICIT = 2, /* of any construct; OpenMP 5.1 splits it, and deprecates the name */
    BARRIER_ENDING_REGION = 9,
    BARRIER_ENDING_TEAMS = 10,
    /* From OpenMP 5.1 on, a wait for dependences is told as a task of its own. */
    TASK_IS_WAIT = 0x10,
    WAIT_COMPLETE = 8,
};

static const struct tw_module *libomp;

/* With another tool, where each task was made. A task that loses its place has no name. */
static struct task_site {
    const ompt_data_t *task;
    uintptr_t address;
} * task_sites;

bool tw_callbacks_init(ompt_function_lookup_t lookup, bool has_other_tool)
{
    libomp = tw_module_of((uintptr_t)lookup);
    if (libomp == tw_module_of((uintptr_t)tw_callbacks_init))
        libomp = NULL;
    if (has_other_tool)
        task_sites = tw_map(sizeof *task_sites << TASK_SITE_BITS);
    return !has_other_tool || task_sites;
}

/* After a jump from the end of a body, the return address is libomp's own. */
static uintptr_t in_program(const void *code)
{
    uintptr_t address = (uintptr_t)code;
    return libomp && address >= libomp->start && address < libomp->end ? 0 : address;
}

/* ---- Regions ---- */

/* With another tool, a team is found by the address of its region's slot. That moves after the
 * region's beginning, so the primary thread learns it only once the workers are on their way. */
static const char unknown_slot;
static __thread struct tw_team *unplaced __attribute__((tls_model("initial-exec")));

/* A `teams` construct counts as a region of its teams' first threads. Each of those then begins one
 * more, which has no address and which the program did not write. `hidden` has a bit for each
 * region that the thread has open, the innermost lowest, which is set for that kind. */
static __thread bool begins_team __attribute__((tls_model("initial-exec")));
static __thread uint64_t hidden __attribute__((tls_model("initial-exec")));

void tw_on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                          unsigned requested, int flags, const void *code)
{
    hidden = hidden << 1 | (begins_team && !code);
    begins_team = false;
    if (hidden & 1)
        return;
    struct tw_team *team = tw_team_fork(in_program(code), NULL);
    if (!task_sites)
        region->ptr = team;
    else if ((unplaced = team))
        TW_STORE(team->key, &unknown_slot);
}

void tw_on_parallel_end(ompt_data_t *region, ompt_data_t *task, int flags, const void *code)
{
    unplaced = NULL;
    if (!(hidden & 1))
        tw_team_join();
    hidden >>= 1;
}

static struct tw_team *team_of(const ompt_data_t *region)
{
    if (!task_sites || !region)
        return region ? region->ptr : NULL;
    for (int turns = 0;; turns++) {
        bool expected = tw_team_find(&unknown_slot) != NULL;
        struct tw_team *team = tw_team_find(region);
        if (team || !expected || turns == MOST_YIELDS)
            return team;
        TW_SYS(sched_yield);
    }
}

void tw_on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                         unsigned size, unsigned number, int flags)
{
    begins_team = false;
    if (endpoint != ompt_scope_begin || hidden & 1)
        return;
    if (unplaced)
        TW_STORE(unplaced->key, region);
    unplaced = NULL;
    if (number >= size) /* the thread's own initial task is number 1 of 1 */
        return;
    begins_team = flags & ompt_task_initial;
    tw_team_enter(number ? team_of(region) : NULL, number, size);
}

void tw_on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                            ompt_data_t *region, ompt_data_t *task, const void *code)
{
    if (endpoint == ompt_scope_end)
        tw_sync_end(true);
    else if ((int)kind == BARRIER_ENDING_REGION || (int)kind == BARRIER_ENDING_TEAMS ||
             ((int)kind == BARRIER_IMPLICIT && tw_team_ends_at(in_program(code))))
        tw_team_arrive();
    else
        tw_sync_begin(kind == ompt_sync_region_taskwait    ? TW_SYNC_TASKWAIT
                      : kind == ompt_sync_region_taskgroup ? TW_SYNC_TASKGROUP
                                                           : TW_SYNC_BARRIER,
                      in_program(code));
}

/* ---- Tasks ---- */

static struct task_site *site_of(const ompt_data_t *task)
{
    return &task_sites[tw_hash_word((uintptr_t)task) >> (64 - TASK_SITE_BITS)];
}

void tw_on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                       int dependent, const void *code)
{
    if (flags & TASK_IS_WAIT) {
        tw_sync_begin(TW_SYNC_TASKWAIT, in_program(code));
        return;
    }
    tw_task_make(in_program(code), dependent);
    if (task_sites)
        *site_of(task) = (struct task_site){task, in_program(code)};
    else
        task->value = in_program(code);
}

static uintptr_t origin_of(const ompt_data_t *task)
{
    if (!task_sites)
        return task->value;
    return site_of(task)->task == task ? site_of(task)->address : 0;
}

/* An untied task may switch back to the one that it displaced, before it is complete. */
void tw_on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    if ((int)status == WAIT_COMPLETE)
        tw_sync_end(true);
    else if (status == ompt_task_complete || status == ompt_task_cancel ||
             status == ompt_task_detach)
        tw_task_end(prior, NULL);
    else if ((status == ompt_task_switch || status == ompt_task_yield) && next &&
             !tw_task_end(prior, next))
        tw_task_begin(origin_of(next), next, prior);
}

/* ---- Mutual exclusion ---- */

void tw_on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned method, ompt_wait_id_t lock,
                         const void *code)
{
    const struct tw_call *call = kind == ompt_mutex_critical  ? &tw_omp_critical
                                 : kind == ompt_mutex_atomic  ? &tw_omp_atomic
                                 : kind == ompt_mutex_ordered ? &tw_omp_ordered
                                                              : &tw_omp_lock;
    bool is_test = kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock ||
                   tw_lock_test == TW_TEST_ANNOUNCED;
    tw_lock_test = is_test ? TW_TEST_BEGUN : TW_TEST_NONE;
    if (!is_test)
        tw_exclusion_begin(call, in_program(code), (const void *)lock);
}

void tw_on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *code)
{
    if (tw_lock_test == TW_TEST_BEGUN)
        tw_exclusion_taken(&tw_omp_lock, in_program(code), (const void *)lock);
    else
        tw_exclusion_acquired();
}

void tw_on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *code)
{
    tw_exclusion_released((const void *)lock);
}

void tw_on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *code)
{
    if (endpoint == ompt_scope_begin)
        tw_on_mutex_acquired(ompt_mutex_nest_lock, lock, code);
    else
        tw_exclusion_released((const void *)lock);
}

void tw_on_lock_init(ompt_mutex_t kind, unsigned hint, unsigned method, ompt_wait_id_t lock,
                     const void *code)
{
    tw_exclusion_renewed(&tw_omp_lock, in_program(code), (const void *)lock);
}

void tw_on_lock_destroy(ompt_mutex_t kind, ompt_wait_id_t lock, const void *code)
{
    tw_lock_forget((const void *)lock);
}
/* NOLINTEND(misc-unused-parameters) */
