/* Who made whom wait, among the threads of one process. */
#include <math.h>
#include <string.h>

#include "profile/load/loader.h"

/* One stored row of blame, resolved. */
struct charge {
    int lock; /* or TW_NONE, for a join */
    struct tw_thread_load *cause;
    struct tw_source_place place;
    bool idle;
    double seconds;
};

/* All waiting for one lock. */
struct queue {
    int key; /* the lock */
    double waited_s, charged_s;
    struct tw_seconds_by_index *by_node;
};

static void add_holder(struct tw_loader *loader, const struct charge *charge)
{
    struct tw_lock *lock = &loader->model->locks[charge->lock];
    char *key = tw_format("%d %d %d", charge->lock, charge->place.node, charge->place.line);
    int index = tw_index_for(&loader->holders, key, arrlen(lock->holders));
    if (index == arrlen(lock->holders)) {
        char *file = tw_valid_copy(charge->place.file);
        arrput(lock->holders,
               ((struct tw_holder){charge->place.node, file, charge->place.line, 0}));
    }
    lock->holders[index].caused_wait_s += charge->seconds;
    lock->contention_s += charge->idle ? 0 : charge->seconds;
}

static void add_wait(struct tw_loader *loader, enum tw_wait_kind kind, int node,
                     const struct charge *charge, double seconds)
{
    struct tw_model *model = loader->model;
    struct tw_wait wait = {.kind = kind,
                           .lock = charge->lock,
                           .process = (int)arrlen(model->processes) - 1,
                           .node = node,
                           .cause_thread = charge->cause->index,
                           .cause_node = charge->place.node};
    char *key =
        tw_format("%d %d %d %d %d", kind, wait.lock, node, wait.cause_thread, wait.cause_node);
    int index = tw_index_for(&loader->waits, key, arrlen(model->waits));
    if (index == arrlen(model->waits))
        arrput(model->waits, wait);
    model->waits[index].wait_s += seconds;
}

/* The late thread was at the place only for a moment. What it did before is the cause. */
static void look_back(struct tw_loader *loader, struct charge *charge, double delay_s,
                      struct tw_work *punctual, double rounds)
{
    int node = tw_delaying_work(loader->model, charge->place.node, delay_s, &charge->cause->work,
                                punctual, rounds);
    if (node == charge->place.node || node == TW_ROOT)
        return;
    const struct tw_function *function = tw_node_function(loader->model, node);
    charge->place = (struct tw_source_place){node, function->file, function->line};
}

static void charge_one_waiter(struct tw_loader *loader, struct tw_thread_load *load,
                              const struct tw_waiter *waiter, struct charge *charge)
{
    unsigned kind = waiter->path->label->kind;
    charge->lock = waiter->lock;
    charge->seconds = fmin(charge->seconds, waiter->seconds);
    /* A worker has no call of the barrier at its region's end, but has one of the region. */
    double rounds = hmget(load->work.calls, waiter->path->node);
    if (rounds == 0)
        rounds = hmget(load->work.calls, loader->model->nodes[waiter->path->node].parent);
    look_back(loader, charge, charge->seconds, kind == TW_LABEL_BARRIER ? &load->work : NULL,
              rounds);
    if (charge->lock != TW_NONE)
        add_holder(loader, charge);
    add_wait(loader,
             kind == TW_LABEL_BARRIER   ? TW_WAIT_BARRIER
             : kind == TW_LABEL_JOINING ? TW_WAIT_JOIN
                                        : TW_WAIT_CONDITION,
             waiter->path->node, charge, charge->seconds);
}

/* The primary thread of an OpenMP region has timed a worker's wait at its end. */
static void charge_member(struct tw_loader *loader, struct tw_thread_load *member,
                          struct tw_waiter waiter, struct charge *charge)
{
    if (!member || waiter.lock == TW_NONE)
        return;
    waiter.seconds = tw_move_idle_time(loader, member, waiter.path->node, charge->seconds);
    tw_lock_site_of(loader, waiter.lock, waiter.path)->wait_s += waiter.seconds;
    loader->model->locks[waiter.lock].wait_s += waiter.seconds;
    if (member != charge->cause)
        charge_one_waiter(loader, member, &waiter, charge);
}

/* What a thread waited for a lock itself, at one node or at all of them. */
static double own_wait(const struct tw_thread_load *load, int lock, int node)
{
    double seconds = 0;
    for (ptrdiff_t i = 0; i < hmlen(load->waiters); i++)
        if (load->waiters[i].lock == lock &&
            (node == TW_NONE || load->waiters[i].path->node == node))
            seconds += load->waiters[i].seconds;
    return seconds;
}

/* A holder knows how much waiting it caused, but not whose. So that is shared out over the places
 * where other threads waited. Holders are never charged more than was waited. */
static void charge_all_waiters(struct tw_loader *loader, const struct queue *queue,
                               struct charge *charge)
{
    double others_s = queue->waited_s - own_wait(charge->cause, charge->lock, TW_NONE);
    charge->seconds *= fmin(1, queue->waited_s / queue->charged_s);
    if (charge->idle)
        look_back(loader, charge, charge->seconds, NULL, 0);
    add_holder(loader, charge);
    for (ptrdiff_t i = 0; others_s > 0 && i < hmlen(queue->by_node); i++) {
        int node = queue->by_node[i].key;
        double share =
            (queue->by_node[i].value - own_wait(charge->cause, charge->lock, node)) / others_s;
        if (share > 1e-9)
            add_wait(loader, charge->idle ? TW_WAIT_CONDITION : TW_WAIT_LOCK, node, charge,
                     charge->seconds * share);
    }
}

static struct queue *gather_queues(struct tw_thread_load *loads)
{
    struct queue *queues = NULL;
    TW_EACH (load, loads)
        for (ptrdiff_t i = 0; i < hmlen(load->waiters); i++) {
            const struct tw_waiter *waiter = &load->waiters[i];
            if (waiter->seconds <= 0)
                continue;
            if (hmgeti(queues, waiter->lock) < 0)
                hmputs(queues, (struct queue){.key = waiter->lock});
            struct queue *queue = hmgetp(queues, waiter->lock);
            queue->waited_s += waiter->seconds;
            tw_add_seconds(&queue->by_node, waiter->path->node, waiter->seconds);
        }
    return queues;
}

static bool resolve(struct tw_loader *loader, struct tw_thread_load *loads,
                    const struct tw_blame_row *row, struct charge *charge)
{
    *charge = (struct charge){.cause = tw_loaded_thread(loads, row->cause_thread),
                              .idle = row->idle,
                              .seconds = (double)row->ticks * loader->tick_s};
    const struct tw_path_load *call =
        charge->cause ? tw_loaded_path(charge->cause, row->cause_path) : NULL;
    if (call)
        charge->place = tw_caller_of(loader, call);
    return call && charge->seconds > 0;
}

void tw_load_blame(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct queue *queues = gather_queues(loads);
    struct charge *shared = NULL, charge;
    TW_EACH (load, loads)
        TW_EACH (row, load->stored->blame) {
            const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, row->lock);
            const struct tw_waiter *waiter = hmgetp_null(load->waiters, row->waiter);
            if (!label || !resolve(loader, loads, row, &charge))
                continue;
            if (waiter && row->member)
                charge_member(loader, tw_loaded_thread(loads, row->member - 1), *waiter, &charge);
            else if (waiter)
                charge_one_waiter(loader, load, waiter, &charge);
            if (row->waiter)
                continue;
            charge.lock = tw_loaded_lock(loader, label);
            if (hmgeti(queues, charge.lock) >= 0) {
                hmgetp(queues, charge.lock)->charged_s += charge.seconds;
                arrput(shared, charge);
            }
        }
    TW_EACH (each, shared)
        charge_all_waiters(loader, hmgetp(queues, each->lock), each);
    for (ptrdiff_t i = 0; i < hmlen(queues); i++)
        hmfree(queues[i].by_node);
    hmfree(queues);
    arrfree(shared);
}
