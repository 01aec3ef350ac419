#include "analysis/hang.h"

#include <inttypes.h>
#include <string.h>

/* What is seen through a copy, or from another host, may be this far behind. */
static const double stale_s = 3;

char *tw_standing_name(const struct tw_model *model, int standing)
{
    const struct tw_thread *thread = &model->threads[model->standings[standing].thread];
    const struct tw_process *process = tw_standing_process(model, standing);
    if (arrlen(model->processes) == 1 && process->rank < 0)
        return tw_format("thread %u", thread->number);
    const char *unit = tw_is_a_rank(process) ? "rank" : "process";
    int number = tw_is_a_rank(process) ? process->rank : process->pid;
    return tw_whole_process(model, standing).count == 1
               ? tw_format("%s %d", unit, number)
               : tw_format("%s %d thread %u", unit, number, thread->number);
}

struct tw_need tw_whole_process(const struct tw_model *model, int standing)
{
    const struct tw_process *process = tw_standing_process(model, standing);
    return (struct tw_need){process->first_standing, process->standing_count, false};
}

/* ---- What each thread waits for ---- */

static void describe_hold(const struct tw_model *model, char **text, int holder,
                          const struct tw_hold *hold)
{
    char *name = tw_standing_name(model, holder);
    tw_append(text, ", held by %s", name);
    if (hold->node != TW_ROOT)
        tw_append(text, " since %s", tw_node_function(model, hold->node)->name);
    if (hold->file)
        tw_append(text, " (%s:%d)", basename(hold->file), hold->line);
    if (model->standings[holder].ended)
        tw_append(text, ", which has ended");
    free(name);
}

/* Two threads cannot both hold a lock alone. If the files say so, one has let go unseen. */
static struct tw_blockage wait_for_lock(const struct tw_model *model, int index)
{
    const struct tw_standing *waiter = &model->standings[index];
    struct tw_blockage blockage = {tw_format("%s", model->locks[waiter->lock].name), NULL};
    struct tw_need process = tw_whole_process(model, index);
    bool exclusive = false;
    for (int holder = process.first; holder < process.first + process.count; holder++)
        TW_EACH (hold, model->standings[holder].holds) {
            if (hold->address != waiter->address || (hold->reading && waiter->reading))
                continue;
            if (arrlen(blockage.needs) < 3)
                describe_hold(model, &blockage.waiting_for, holder, hold);
            arrput(blockage.needs, ((struct tw_need){holder, 1, false}));
            exclusive |= !hold->reading;
            break;
        }
    if (exclusive && arrlen(blockage.needs) > 1)
        arrfree(blockage.needs);
    return blockage;
}

static struct tw_blockage wait_for_thread(const struct tw_model *model, int index)
{
    struct tw_need process = tw_whole_process(model, index);
    for (int other = process.first; other < process.first + process.count; other++)
        if (!model->standings[other].ended &&
            model->standings[other].handle == model->standings[index].address) {
            char *name = tw_standing_name(model, other);
            struct tw_blockage blockage = {tw_format("the end of %s", name), NULL};
            arrput(blockage.needs, ((struct tw_need){other, 1, false}));
            free(name);
            return blockage;
        }
    return (struct tw_blockage){tw_format("the end of a thread"), NULL};
}

static struct tw_blockage wait_for_others(const struct tw_model *model, int index)
{
    int lock = model->standings[index].lock;
    struct tw_blockage blockage = {0};
    if (lock == TW_NONE)
        blockage.waiting_for = tw_format("other threads");
    else
        blockage.waiting_for =
            tw_format("other threads, %s %s", model->locks[lock].is_barrier ? "at" : "on",
                      model->locks[lock].name);
    arrput(blockage.needs, tw_whole_process(model, index));
    return blockage;
}

static struct tw_blockage describe(const struct tw_model *model, int index)
{
    switch (model->standings[index].awaited) {
    case TW_AWAITS_LOCK:
        return wait_for_lock(model, index);
    case TW_AWAITS_THREAD:
        return wait_for_thread(model, index);
    case TW_AWAITS_OTHERS:
        return wait_for_others(model, index);
    case TW_AWAITS_MPI:
        return tw_wait_for_mpi(model, index);
    default:
        return (struct tw_blockage){0};
    }
}

static bool may_end_by_itself(const struct tw_model *model, int index)
{
    const struct tw_standing *standing = &model->standings[index];
    const struct tw_process *process = tw_standing_process(model, index);
    double for_s = standing->for_s + (process->remote ? process->silent_s : 0);
    return standing->has_time_limit || (tw_may_be_stale(process) && for_s < stale_s);
}

/* ---- Which waits cannot end ---- */

enum mark {
    FREE,
    STUCK,
    ON_TRAIL,
    SEARCHED,
};

struct search {
    const struct tw_model *model;
    struct tw_hang *hang;
    enum mark *marks;
    int *trail;
};

static bool can_be_met(const struct search *search, struct tw_need need)
{
    for (int i = need.first; i < need.first + need.count; i++)
        if (search->marks[i] == FREE && !search->model->standings[i].ended)
            return true;
    return false;
}

/* The first of a run of needs of which none can be met, or NULL. */
static const struct tw_need *unmet_needs(const struct search *search, int index)
{
    const struct tw_need *first = NULL;
    bool met = false;
    TW_EACH (need, search->hang->blockages[index].needs) {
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
static void mark_stuck(struct search *search)
{
    const struct tw_blockage *blockages = search->hang->blockages;
    for (int i = 0; i < arrlen(blockages); i++)
        search->marks[i] = blockages[i].needs ? STUCK : FREE;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < arrlen(blockages); i++) {
            bool met = search->marks[i] == STUCK && !unmet_needs(search, i);
            search->marks[i] = met ? FREE : search->marks[i];
            changed |= met;
        }
    }
}

static void add_deadlock(struct search *search, int start)
{
    struct tw_deadlock deadlock = {NULL, tw_format("%s", "")};
    TW_EACH (member, search->trail) {
        if (*member != start && !deadlock.members)
            continue;
        const struct tw_standing *standing = &search->model->standings[*member];
        tw_append(&deadlock.signature, "%d %u %" PRIu64 ",",
                  tw_standing_process(search->model, *member)->pid,
                  search->model->threads[standing->thread].number, standing->since);
        arrput(deadlock.members, *member);
    }
    arrput(search->hang->deadlocks, deadlock);
}

/* A condition or a semaphore may be signalled from where no wrapper sees, so no cycle goes through
 * one. Returns whether it found a cycle. */
static bool follow(struct search *search, int index)
{
    if (search->marks[index] == ON_TRAIL)
        add_deadlock(search, index);
    if (search->marks[index] != STUCK ||
        search->model->standings[index].awaited == TW_AWAITS_OTHERS)
        return search->marks[index] == ON_TRAIL;
    search->marks[index] = ON_TRAIL;
    arrput(search->trail, index);
    bool found = false;
    const struct tw_need *needs = search->hang->blockages[index].needs;
    for (const struct tw_need *need = unmet_needs(search, index);
         !found && need && need < needs + arrlen(needs); need++)
        if (!can_be_met(search, *need))
            for (int next = need->first; !found && next < need->first + need->count; next++)
                found = (next != index || need->count == 1) && follow(search, next);
    (void)arrpop(search->trail);
    search->marks[index] = SEARCHED;
    return found;
}

struct tw_hang tw_hang_find(const struct tw_model *model)
{
    struct tw_hang hang = {0};
    for (int i = 0; i < arrlen(model->standings); i++) {
        struct tw_blockage blockage = describe(model, i);
        if (may_end_by_itself(model, i))
            arrfree(blockage.needs);
        arrput(hang.blockages, blockage);
    }
    struct search search = {model, &hang, tw_zeroed(arrlenu(model->standings), sizeof(enum mark)),
                            NULL};
    mark_stuck(&search);
    for (int i = 0; i < arrlen(model->standings); i++)
        follow(&search, i);
    arrfree(search.trail);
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
    TW_EACH (blockage, hang->blockages) {
        free(blockage->waiting_for);
        arrfree(blockage->needs);
    }
    TW_EACH (deadlock, hang->deadlocks)
        free_deadlock(deadlock);
    arrfree(hang->blockages);
    arrfree(hang->deadlocks);
}
