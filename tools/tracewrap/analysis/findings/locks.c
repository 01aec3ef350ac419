/* Findings about contended locks and barriers. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/openmp.h"

/* Going up from `own`, the first call that the other path does not have in that place. */
static int first_difference(const struct tw_node *nodes, int own, int other)
{
    while (own != TW_ROOT && other != TW_NONE && nodes[own].function == nodes[other].function) {
        own = nodes[own].parent;
        other = nodes[other].parent;
    }
    return own;
}

const struct tw_function *tw_holder_caller(const struct tw_model *model, const struct tw_lock *lock,
                                           const struct tw_holder *holder)
{
    const struct tw_node *nodes = model->nodes;
    int nearest = TW_ROOT;
    if (lock->is_barrier || lock->contention_s == 0)
        return NULL;
    TW_EACH (site, lock->sites) {
        int own = first_difference(nodes, holder->node, nodes[site->node].parent);
        if (own != holder->node && nodes[own].depth > nodes[nearest].depth)
            nearest = own;
    }
    /* Another holder of some weight may have that caller too. */
    TW_EACH (other, lock->holders) {
        int own = first_difference(nodes, holder->node, other->node);
        if (other->caused_wait_s >= lock->wait_s / 20 && own != TW_ROOT &&
            nodes[own].depth < nodes[nearest].depth)
            nearest = own;
    }
    return nearest == TW_ROOT ? NULL : tw_node_function(model, nearest);
}

/* `site` is the place that the sentence before has named. */
static const char *blame(struct tw_finder *finder, const struct tw_lock *lock,
                         const struct tw_finding *finding, double caused_s, const char *site)
{
    const struct tw_holder *holder = lock->holders;
    if (!holder || holder->node == TW_ROOT)
        return "";
    const char *place = tw_phrase_place(finder, holder->node, holder->file, holder->line);
    if (finding->kind != TW_FINDING_LOCK)
        return tw_phrase_latecomer(finder, finding, caused_s, place);
    const struct tw_function *caller = tw_holder_caller(finder->model, lock, holder);
    bool is_same = !caller && site && strcmp(place, site) == 0;
    return TW_PHRASE(" %s, it was held %s%s%s%s.",
                     tw_phrase_part(finder, holder->caused_wait_s, lock->contention_s),
                     is_same ? "there too" : TW_PHRASE("in %s", place),
                     caller ? TW_PHRASE(", under %s", tw_phrase_name(finder, caller)) : "",
                     finding->threads ? TW_PHRASE(", by %s", tw_phrase_who(finder, finding->ranks,
                                                                           finding->threads))
                                      : "",
                     tw_phrase_why(finder, finding->reason));
}

/* Lateness for want of a CPU has a finding of its own. But a lock is contended whatever the reason.
 */
static bool is_left_out(const struct tw_lock *lock, const struct tw_wait *wait)
{
    return (lock->is_barrier || tw_is_waiting_for_work(wait)) && wait->reason == TW_REASON_NO_CPU;
}

/* Of the waiting that the guiltiest holder caused. */
static struct tw_culprits culprits_of(const struct tw_model *model, const struct tw_lock *lock)
{
    struct tw_wait *waits = NULL;
    TW_EACH (wait, lock->holders ? model->waits : NULL)
        if (wait->lock == lock - model->locks && wait->cause_node == lock->holders->node &&
            wait->cause_thread != TW_NONE && wait->node != TW_ROOT && !is_left_out(lock, wait))
            arrput(waits, *wait);
    return tw_find_culprits(model, waits);
}

/* `all_s` is the time that its waiting is a share of. */
static void describe_lock(struct tw_finder *finder, const struct tw_lock *lock, bool is_barrier,
                          double wait_s, double all_s)
{
    const struct tw_model *model = finder->model;
    const struct tw_lock_site *site = &lock->sites[0];
    int caller = model->nodes[site->node].parent;
    int holder = lock->holders ? lock->holders->node : caller;
    TW_EACH (wait, model->waits)
        if (wait->lock == lock - model->locks && is_left_out(lock, wait))
            wait_s -= wait->wait_s;
    if (wait_s <= TW_NOTABLE_WAIT * all_s)
        return;
    struct tw_culprits culprits = culprits_of(model, lock);
    /* With nobody waiting, all threads would share the time that the waiters lost. */
    struct tw_finding finding = {is_barrier ? TW_FINDING_BARRIER : TW_FINDING_LOCK,
                                 culprits.reason,
                                 wait_s,
                                 wait_s / fmax(2, all_s / model->run.wall_s),
                                 .ranks = culprits.ranks,
                                 .threads = culprits.threads,
                                 .work = holder == TW_ROOT ? NULL : tw_node_function(model, holder),
                                 .call = tw_node_function(model, site->node),
                                 .site = &model->nodes[site->node]};
    finding.is_tuning = is_barrier && culprits.is_jitter && tw_is_noise(&finding);
    if (finding.is_tuning)
        finding.kind = TW_FINDING_THREAD_JITTER;
    const char *place =
        caller == TW_ROOT ? NULL : tw_phrase_place(finder, caller, site->file, site->line);
    TW_FIND(finding, "share", tw_phrase_share_of(finder, wait_s, all_s), "place",
            TW_PHRASE("%s %s%s%s", is_barrier ? "at" : "for", lock->name,
                      place ? ", most of all in " : "", place ? place : ""),
            "blame", blame(finder, lock, &finding, culprits.wait_s, place));
}

/* Whether threads wait on a condition for another that runs the same code, and not for work from a
 * producer. That is a barrier made by hand. */
static bool is_for_peers(const struct tw_model *model, const struct tw_lock *lock)
{
    double peers_s = 0;
    TW_EACH (wait, model->waits) {
        int place = wait->lock == lock - model->locks ? model->nodes[wait->node].parent : TW_NONE;
        if (place > TW_ROOT && wait->cause_thread != TW_NONE &&
            wait->wait_s > lock->wait_s / 1000 && tw_has_been_in(model, wait->cause_thread, place))
            peers_s += wait->wait_s;
    }
    return peers_s > 0.75 * lock->wait_s;
}

/* One thread that waits may be a logger, or the consumer of a pipeline. Several are a pool that
 * could be helping. */
static void find_waiting_pool(struct tw_finder *finder, const struct tw_lock *lock)
{
    const double notable = 0.25; /* of the wall time */
    const struct tw_model *model = finder->model;
    const struct tw_holder *holder = lock->holders;
    const struct tw_function *work = tw_node_function(model, holder->node);
    double serial_s = model->nodes[holder->node].times.estimated_inclusive_s;
    double processes = fmax(1, model->run.ranks), idle = round(holder->caused_wait_s / serial_s);
    /* What a whole thread does, waits and all, is no serial part. */
    if (!tw_is_own_work(work) || model->nodes[holder->node].depth < 2 ||
        !(idle >= 2 && idle <= (double)model->run.threads))
        return;
    /* Threads that are at work meanwhile limit the gain. */
    double alone_s =
        serial_s / processes - fmax(0, model->run.active_s / processes - model->run.wall_s);
    if (alone_s <= notable * model->run.wall_s)
        return;
    struct tw_culprits culprits = culprits_of(model, lock);
    if (arrlen(culprits.threads) != 1 || culprits.reason == TW_REASON_NO_CPU) {
        arrfree(culprits.threads);
        arrfree(culprits.ranks);
        return;
    }
    TW_FIND(
        ((struct tw_finding){TW_FINDING_WAITING_POOL, tw_reason_under(model, holder->node),
                             holder->caused_wait_s, alone_s * idle / (idle + 1),
                             .ranks = culprits.ranks, .threads = culprits.threads, .work = work}),
        "serial", tw_seconds(serial_s).text, "idle", tw_counted((uint64_t)idle, "thread").text,
        "lock", lock->name);
}

void tw_find_locks(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    TW_EACH (index, model->lock_ranking) {
        const struct tw_lock *lock = &model->locks[*index];
        double active_s = model->run.active_s, notable_s = TW_NOTABLE_WAIT * active_s;
        if (tw_is_openmp_barrier(lock) || lock->wait_s <= notable_s)
            continue;
        if (lock->contention_s > notable_s)
            describe_lock(finder, lock, lock->is_barrier, lock->contention_s, active_s);
        else if (is_for_peers(model, lock))
            describe_lock(finder, lock, true, lock->wait_s, active_s + lock->wait_s);
        else if (lock->holders && lock->holders->node != TW_ROOT)
            find_waiting_pool(finder, lock);
    }
}
