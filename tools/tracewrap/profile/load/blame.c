/* Who made whom wait, among the threads of one process. */
#include <math.h>

#include "profile/load/charges.h"
#include "profile/lock_pairs.h"

/* All waiting for one lock, and the holds that caused it. */
struct queue {
    int key; /* the lock */
    double waited_s, charged_s;
    struct tw_lock_party *waiters, *holders; /* arrays */
    enum tw_wait_kind *kinds;                /* one for each holder */
};

/* ---- Reading the rows ---- */

static struct queue *gather_queues(const struct tw_thread_load *loads)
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
            arrput(queue->waiters,
                   ((struct tw_lock_party){load->index, waiter->path->node, waiter->seconds}));
        }
    return queues;
}

static bool find_cause(struct tw_loader *loader, struct tw_thread_load *loads,
                       const struct tw_blame_row *row, struct tw_charge *charge)
{
    *charge = (struct tw_charge){.cause = tw_loaded_thread(loads, row->cause_thread),
                                 .idle = row->idle,
                                 .seconds = (double)row->ticks * loader->tick_s};
    const struct tw_path_load *call =
        charge->cause ? tw_loaded_path(charge->cause, row->cause_path) : NULL;
    if (call)
        charge->place = tw_caller_of(loader, call);
    return call && charge->seconds > 0;
}

static bool charge_one_waiter(struct tw_thread_load *load, const struct tw_waiter *waiter,
                              struct tw_charge *charge)
{
    unsigned kind = waiter->path->label->kind;
    charge->kind = kind == TW_LABEL_BARRIER   ? TW_WAIT_BARRIER
                   : kind == TW_LABEL_JOINING ? TW_WAIT_JOIN
                                              : TW_WAIT_CONDITION;
    charge->lock = waiter->lock;
    charge->waiter = load;
    charge->node = waiter->path->node;
    charge->seconds = fmin(charge->seconds, waiter->seconds);
    return charge->seconds > 0;
}

/* The primary thread of an OpenMP region has timed a worker's wait at its end. */
static bool charge_member(struct tw_loader *loader, struct tw_thread_load *member,
                          struct tw_waiter waiter, struct tw_charge *charge)
{
    if (!member || waiter.lock == TW_NONE)
        return false;
    waiter.seconds = tw_move_idle_time(loader, member, waiter.path->node, charge->seconds);
    tw_lock_site_of(loader, waiter.lock, waiter.path)->wait_s += waiter.seconds;
    loader->model->locks[waiter.lock].wait_s += waiter.seconds;
    return member != charge->cause && charge_one_waiter(member, &waiter, charge);
}

static bool charge_all_waiters(struct queue *queue, struct tw_charge *charge)
{
    if (!queue)
        return false;
    charge->kind = charge->idle ? TW_WAIT_CONDITION : TW_WAIT_LOCK;
    charge->lock = queue->key;
    queue->charged_s += charge->seconds;
    return true;
}

static bool read_row(struct tw_loader *loader, struct tw_thread_load *loads,
                     struct tw_thread_load *load, const struct tw_blame_row *row,
                     struct queue **queues, struct tw_charge *charge)
{
    const struct tw_stored_label *label = tw_loader_label(loader, row->lock);
    const struct tw_waiter *waiter = hmgetp_null(load->waiters, row->waiter);
    if (!label || !find_cause(loader, loads, row, charge))
        return false;
    if (!row->waiter) {
        int lock = tw_loaded_lock(loader, label);
        return charge_all_waiters(hmgetp_null(*queues, lock), charge);
    }
    if (waiter && row->member)
        return charge_member(loader, tw_loaded_thread(loads, row->member - 1), *waiter, charge);
    return waiter && charge_one_waiter(load, waiter, charge);
}

/* ---- Adding to the model ---- */

struct tw_holder *tw_holder_for(struct tw_loader *loader, int lock, struct tw_source_place place)
{
    struct tw_holder **holders = &loader->model->locks[lock].holders;
    char *key = tw_format("%d %d %d", lock, place.node, place.line);
    int index = tw_index_for(&loader->holders, key, arrlen(*holders));
    if (index == arrlen(*holders)) {
        char *file = tw_valid_copy(place.file);
        arrput(*holders, ((struct tw_holder){place.node, file, place.line, 0}));
    }
    return &(*holders)[index];
}

static void add_holder(struct tw_loader *loader, const struct tw_charge *charge,
                       struct tw_source_place place, double seconds)
{
    tw_holder_for(loader, charge->lock, place)->caused_wait_s += seconds;
    loader->model->locks[charge->lock].contention_s += charge->idle ? 0 : seconds;
}

static void add_wait(struct tw_loader *loader, enum tw_wait_kind kind, int lock, int node,
                     struct tw_lock_party cause)
{
    struct tw_model *model = loader->model;
    struct tw_wait wait = {.kind = kind,
                           .lock = lock,
                           .process = (int)arrlen(model->processes) - 1,
                           .node = node,
                           .cause_thread = cause.thread,
                           .cause_node = cause.node};
    char *key = tw_format("%d %d %d %d %d", kind, lock, node, cause.thread, cause.node);
    int index = tw_index_for(&loader->waits, key, arrlen(model->waits));
    if (index == arrlen(model->waits))
        arrput(model->waits, wait);
    model->waits[index].wait_s += cause.seconds;
}

static void add_charge(struct tw_loader *loader, const struct tw_charge *charge,
                       struct queue *queue)
{
    TW_EACH (culprit, charge->culprits) {
        struct tw_lock_party cause = {culprit->thread->index, culprit->place.node,
                                      charge->seconds * culprit->share};
        if (charge->lock != TW_NONE)
            add_holder(loader, charge, culprit->place, cause.seconds);
        if (charge->waiter) {
            add_wait(loader, charge->kind, charge->lock, charge->node, cause);
        } else {
            arrput(queue->holders, cause);
            arrput(queue->kinds, charge->kind);
        }
    }
}

/* Frees the queue's arrays. */
static void add_queue(struct tw_loader *loader, struct queue *queue)
{
    struct tw_lock_pair *pairs =
        queue->holders ? tw_pair_with_holders(queue->waiters, queue->holders) : NULL;
    TW_EACH (pair, pairs) {
        struct tw_lock_party cause = queue->holders[pair->holder];
        cause.seconds = pair->seconds;
        add_wait(loader, queue->kinds[pair->holder], queue->key, pair->node, cause);
    }
    arrfree(pairs);
    arrfree(queue->waiters);
    arrfree(queue->holders);
    arrfree(queue->kinds);
}

static int by_seconds(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_charge *)b)->seconds, ((const struct tw_charge *)a)->seconds);
}

/* One place in the source may have many rows, as in a loop that the compiler unrolled. Only their
 * sum can be compared with a thread's work. */
static void add_or_merge(struct tw_charge **charges, struct tw_index_by_text **places,
                         struct tw_charge next)
{
    char *key = tw_format("%d %d %d %d %d %d %d %d", next.kind, next.lock, next.idle,
                          next.waiter ? next.waiter->index : TW_NONE, next.node, next.cause->index,
                          next.place.node, next.place.line);
    int index = tw_index_for(places, key, arrlen(*charges));
    if (*charges && index < arrlen(*charges))
        (*charges)[index].seconds += next.seconds;
    else
        arrput(*charges, next);
}

void tw_load_blame(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct queue *queues = gather_queues(loads);
    struct tw_charge *charges = NULL, next;
    struct tw_index_by_text *places = NULL;
    sh_new_arena(places);
    TW_EACH (load, loads)
        TW_EACH (row, load->stored->blame)
            if (read_row(loader, loads, load, row, &queues, &next))
                add_or_merge(&charges, &places, next);
    shfree(places);
    /* Each of a semaphore's holders takes the blame for all the waiting during its hold. */
    TW_EACH (charge, charges)
        if (!charge->waiter) {
            const struct queue *queue = hmgetp(queues, charge->lock);
            charge->seconds *= fmin(1, queue->waited_s / queue->charged_s);
        }
    TW_SORT(charges, by_seconds);
    tw_explain_charges(loader->model, loads, charges);
    TW_EACH (charge, charges) {
        add_charge(loader, charge, hmgetp_null(queues, charge->lock));
        arrfree(charge->culprits);
    }
    for (ptrdiff_t i = 0; i < hmlen(queues); i++)
        add_queue(loader, &queues[i]);
    hmfree(queues);
    arrfree(charges);
}
