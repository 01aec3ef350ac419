#include "analysis/hang.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "profile/own_code.h"

/* What is seen through a copy, or from another host, may be this far behind. */
static const double stale_s = 3;

char *tw_status_thread_name(const struct tw_model *model, int status)
{
    const struct tw_profile_thread *thread = &model->threads[model->statuses[status].thread];
    const struct tw_process *process = tw_status_process(model, status);
    if (arrlen(model->processes) == 1 && process->rank < 0)
        return tw_format("thread %u", thread->number);
    const char *unit = tw_is_a_rank(process) ? "rank" : "process";
    int number = tw_is_a_rank(process) ? process->rank : process->pid;
    return tw_whole_process(model, status).count == 1
               ? tw_format("%s %d", unit, number)
               : tw_format("%s %d thread %u", unit, number, thread->number);
}

struct tw_need tw_whole_process(const struct tw_model *model, int status)
{
    const struct tw_process *process = tw_status_process(model, status);
    return (struct tw_need){process->first_status, process->status_count, false};
}

/* ---- What each thread waits for ---- */

static void describe_hold(const struct tw_model *model, char **text, int holder,
                          const struct tw_hold *hold)
{
    char *name = tw_status_thread_name(model, holder);
    tw_append(text, ", held by %s", name);
    if (hold->node != TW_ROOT)
        tw_append(text, " since %s", tw_node_function(model, hold->node)->name);
    if (hold->file)
        tw_append(text, " (%s:%d)", basename(hold->file), hold->line);
    if (model->statuses[holder].ended)
        tw_append(text, ", which has ended");
    free(name);
}

/* Two threads cannot both hold a lock alone. If the files say so, one has let go unseen. */
static struct tw_wait_for wait_for_lock(const struct tw_model *model, int index)
{
    const struct tw_thread_status *waiter = &model->statuses[index];
    struct tw_wait_for wait_for = {tw_format("%s", model->locks[waiter->lock].name), NULL};
    struct tw_need process = tw_whole_process(model, index);
    bool exclusive = false;
    for (int holder = process.first; holder < process.first + process.count; holder++)
        TW_EACH (hold, model->statuses[holder].holds) {
            if (hold->address != waiter->address || (hold->reading && waiter->reading))
                continue;
            if (arrlen(wait_for.needs) < 3)
                describe_hold(model, &wait_for.waiting_for, holder, hold);
            arrput(wait_for.needs, ((struct tw_need){holder, 1, false}));
            exclusive |= !hold->reading;
            break;
        }
    if (exclusive && arrlen(wait_for.needs) > 1)
        arrfree(wait_for.needs);
    return wait_for;
}

static struct tw_wait_for wait_for_thread(const struct tw_model *model, int index)
{
    struct tw_need process = tw_whole_process(model, index);
    for (int other = process.first; other < process.first + process.count; other++)
        if (!model->statuses[other].ended &&
            model->statuses[other].handle == model->statuses[index].address) {
            char *name = tw_status_thread_name(model, other);
            struct tw_wait_for wait_for = {tw_format("the end of %s", name), NULL};
            arrput(wait_for.needs, ((struct tw_need){other, 1, false}));
            free(name);
            return wait_for;
        }
    return (struct tw_wait_for){tw_format("the end of a thread"), NULL};
}

static struct tw_wait_for wait_for_others(const struct tw_model *model, int index)
{
    int lock = model->statuses[index].lock;
    struct tw_wait_for wait_for = {0};
    if (lock == TW_NONE)
        wait_for.waiting_for = tw_format("other threads");
    else
        wait_for.waiting_for =
            tw_format("other threads, %s %s", model->locks[lock].is_barrier ? "at" : "on",
                      model->locks[lock].name);
    arrput(wait_for.needs, tw_whole_process(model, index));
    return wait_for;
}

/* A device may yet finish, so this needs no other thread and is never part of a deadlock. */
static struct tw_wait_for wait_for_device(const struct tw_model *model, int index)
{
    const struct tw_awaited_command *oldest = &model->statuses[index].command;
    if (!oldest->count)
        return (struct tw_wait_for){tw_format("a device"), NULL};
    const struct tw_function *command = &model->functions[oldest->function];
    char *text = NULL;
    if (oldest->count > 1 && oldest->may_have_ended)
        tw_append(&text, "one of %s, the oldest being ", tw_counted(oldest->count, "command").text);
    tw_append(&text, "%s %s on %s, launched %s ago",
              command->kind == TW_KIND_KERNEL ? "kernel" : "a", command->name, oldest->queue,
              tw_seconds(oldest->age_s).text);
    int caller = tw_launcher_of(model, oldest->site);
    if (caller != TW_ROOT)
        tw_append(&text, " by %s", tw_node_function(model, caller)->name);
    if (oldest->count > 1 && !oldest->may_have_ended)
        tw_append(&text, ", and %s after it", tw_counted(oldest->count - 1, "command").text);
    return (struct tw_wait_for){text, NULL};
}

static struct tw_wait_for describe(const struct tw_model *model, int index)
{
    switch (model->statuses[index].awaited) {
    case TW_AWAITS_LOCK:
        return wait_for_lock(model, index);
    case TW_AWAITS_THREAD:
        return wait_for_thread(model, index);
    case TW_AWAITS_OTHERS:
        return wait_for_others(model, index);
    case TW_AWAITS_MPI:
        return tw_wait_for_mpi(model, index);
    case TW_AWAITS_DEVICE:
        return wait_for_device(model, index);
    default:
        return (struct tw_wait_for){0};
    }
}

static bool may_end_by_itself(const struct tw_model *model, int index)
{
    const struct tw_thread_status *status = &model->statuses[index];
    const struct tw_process *process = tw_status_process(model, index);
    double for_s = status->for_s + (process->remote ? process->silent_s : 0);
    return status->has_time_limit ||
           (tw_may_be_stale(process) && for_s < stale_s + process->copy_lag_s);
}

/* ---- Which waits cannot end ---- */

enum mark {
    FREE,
    STUCK,
    ON_STACK,
    SEARCHED,
};

struct cycle_search {
    const struct tw_model *model;
    struct tw_hang *hang;
    enum mark *marks;
    int *stack;
};

static bool can_be_met(const struct cycle_search *search, struct tw_need need)
{
    for (int i = need.first; i < need.first + need.count; i++)
        if (search->marks[i] == FREE && !search->model->statuses[i].ended)
            return true;
    return false;
}

/* The first of a run of needs of which none can be met, or NULL. */
static const struct tw_need *unmet_needs(const struct cycle_search *search, int index)
{
    const struct tw_need *first = NULL;
    bool met = false;
    TW_EACH (need, search->hang->waits_for[index].needs) {
        first = first ? first : need;
        met |= can_be_met(search, *need);
        if (need->or_next)
            continue;
        if (!met)
            return first;
        first = NULL;
        met = false;
    }
    return NULL;
}

/* Supposes that every wait is stuck, and frees those that others can end, until no more can be. */
static void mark_stuck(struct cycle_search *search)
{
    const struct tw_wait_for *waits_for = search->hang->waits_for;
    for (int i = 0; i < arrlen(waits_for); i++)
        search->marks[i] = waits_for[i].needs ? STUCK : FREE;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < arrlen(waits_for); i++) {
            bool met = search->marks[i] == STUCK && !unmet_needs(search, i);
            search->marks[i] = met ? FREE : search->marks[i];
            changed |= met;
        }
    }
}

static void add_deadlock(struct cycle_search *search, int start)
{
    struct tw_deadlock deadlock = {NULL, tw_format("%s", "")};
    TW_EACH (member, search->stack) {
        if (*member != start && !deadlock.members)
            continue;
        const struct tw_thread_status *status = &search->model->statuses[*member];
        tw_append(&deadlock.signature, "%d %u %" PRIu64 ",",
                  tw_status_process(search->model, *member)->pid,
                  search->model->threads[status->thread].number, status->since);
        arrput(deadlock.members, *member);
    }
    arrput(search->hang->deadlocks, deadlock);
}

/* A condition or a semaphore may be signalled from where no wrapper sees, so no cycle goes through
 * one. Returns whether it found a cycle. */
static bool follow(struct cycle_search *search, int index)
{
    if (search->marks[index] == ON_STACK)
        add_deadlock(search, index);
    if (search->marks[index] != STUCK || search->model->statuses[index].awaited == TW_AWAITS_OTHERS)
        return search->marks[index] == ON_STACK;
    search->marks[index] = ON_STACK;
    arrput(search->stack, index);
    bool found = false;
    const struct tw_need *needs = search->hang->waits_for[index].needs;
    for (const struct tw_need *need = unmet_needs(search, index);
         !found && need && need < needs + arrlen(needs); need++)
        if (!can_be_met(search, *need))
            for (int next = need->first; !found && next < need->first + need->count; next++)
                found = (next != index || need->count == 1) && follow(search, next);
    (void)arrpop(search->stack);
    search->marks[index] = SEARCHED;
    return found;
}

struct tw_hang tw_hang_find(const struct tw_model *model)
{
    struct tw_hang hang = {0};
    for (int i = 0; i < arrlen(model->statuses); i++) {
        struct tw_wait_for wait_for = describe(model, i);
        if (may_end_by_itself(model, i))
            arrfree(wait_for.needs);
        arrput(hang.waits_for, wait_for);
    }
    struct cycle_search search = {model, &hang,
                                  tw_zeroed(arrlenu(model->statuses), sizeof(enum mark)), NULL};
    mark_stuck(&search);
    for (int i = 0; i < arrlen(model->statuses); i++)
        follow(&search, i);
    arrfree(search.stack);
    free(search.marks);
    return hang;
}

static void free_deadlock(struct tw_deadlock *deadlock)
{
    arrfree(deadlock->members);
    free(deadlock->signature);
}

void tw_hang_confirm(struct tw_hang *hang, const struct tw_hang *other)
{
    struct tw_deadlock *confirmed = NULL;
    TW_EACH (deadlock, hang->deadlocks) {
        bool found = false;
        TW_EACH (candidate, other->deadlocks)
            found |= strcmp(candidate->signature, deadlock->signature) == 0;
        if (found)
            arrput(confirmed, *deadlock);
        else
            free_deadlock(deadlock);
    }
    arrfree(hang->deadlocks);
    hang->deadlocks = confirmed;
}

void tw_hang_free(struct tw_hang *hang)
{
    TW_EACH (wait_for, hang->waits_for) {
        free(wait_for->waiting_for);
        arrfree(wait_for->needs);
    }
    TW_EACH (deadlock, hang->deadlocks)
        free_deadlock(deadlock);
    arrfree(hang->waits_for);
    arrfree(hang->deadlocks);
}
