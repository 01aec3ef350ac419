/* The thread that ends a wait is at that place only for a moment. The cause is what it did before:
 * its own work, or that of a third thread for which it was waiting itself. */
#include <math.h>

#include "profile/load/charges.h"

/* These bounds keep the time linear in the paths and the charges. */
enum {
    LEAST_EFFORT = 256, /* nodes that any search may look at */
    TREE_SEARCHES = 64, /* beyond that, all searches together look at each node this often */
    MOST_SITES = 4,     /* of a late thread's own waits, that are followed */
    MOST_FOLLOWED = 16, /* charges at one of those; and culprits of one charge */
    MOST_STEPS = 8,     /* from thread to thread */
};

/* A smaller part of a delay is taken for noise. */
static const double least_part = 0.2;

/* A thread's waiting at one node. */
struct own_wait {
    int key; /* the node */
    double seconds;
    struct tw_charge *charges[MOST_FOLLOWED]; /* the longest, up to a NULL */
};

struct waits {
    struct own_wait *sites;   /* a hash map */
    struct own_wait *longest; /* an array of copies */
};

struct search {
    const struct tw_model *model;
    struct tw_thread_load *loads;
    struct waits *waits; /* for each of those */
    double all_s;
};

static struct waits *waits_of(const struct search *search, const struct tw_thread_load *load)
{
    return &search->waits[load - search->loads];
}

static double waited_at(const struct search *search, const struct tw_thread_load *load, int node)
{
    const struct own_wait *site = hmgetp_null(waits_of(search, load)->sites, node);
    return site ? site->seconds : 0;
}

/* ---- Where each thread waited, and for whom ---- */

static struct own_wait *site_at(struct own_wait **sites, int key)
{
    if (hmgeti(*sites, key) < 0)
        hmputs(*sites, (struct own_wait){.key = key});
    return hmgetp(*sites, key);
}

static void add_charge(struct own_wait *site, struct tw_charge *charge)
{
    size_t count = 0;
    while (count < MOST_FOLLOWED && site->charges[count])
        count++;
    if (count < MOST_FOLLOWED)
        site->charges[count] = charge;
}

static int by_seconds(const void *a, const void *b)
{
    return TW_ORDER(((const struct own_wait *)b)->seconds, ((const struct own_wait *)a)->seconds);
}

/* A wait for a lock is charged to all its holders. */
static void add_lock_waits(struct waits *waits, const struct tw_thread_load *load,
                           struct own_wait *by_lock)
{
    for (ptrdiff_t i = 0; by_lock && i < hmlen(load->waiters); i++) {
        const struct tw_waiter *waiter = &load->waiters[i];
        const struct own_wait *holders = hmgetp_null(by_lock, waiter->lock);
        if (!holders)
            continue;
        struct own_wait *site = site_at(&waits->sites, waiter->path->node);
        site->seconds += waiter->seconds;
        for (size_t j = 0; j < MOST_FOLLOWED && holders->charges[j]; j++)
            if (holders->charges[j]->cause != load)
                add_charge(site, holders->charges[j]);
    }
}

static void gather_waits(struct search *search, struct tw_charge *charges)
{
    struct own_wait *by_lock = NULL;
    TW_EACH (charge, charges) {
        struct own_wait *site =
            charge->waiter ? site_at(&waits_of(search, charge->waiter)->sites, charge->node)
                           : site_at(&by_lock, charge->lock);
        site->seconds += charge->seconds;
        search->all_s += charge->seconds;
        add_charge(site, charge);
    }
    TW_EACH (load, search->loads) {
        struct waits *waits = waits_of(search, load);
        add_lock_waits(waits, load, by_lock);
        waits->longest = TW_COPY(waits->sites, hmlenu(waits->sites));
        TW_SORT(waits->longest, by_seconds);
    }
    hmfree(by_lock);
}

/* ---- One charge ---- */

static void explain(const struct search *search, struct tw_charge *charge, int steps);

/* Whether the waiter had the same job as the late thread. So it has at a barrier, also at one that
 * is made from a condition, where the function that signals is one that waits. */
static bool has_peer(const struct search *search, const struct tw_charge *charge)
{
    return charge->waiter && (charge->kind == TW_WAIT_BARRIER ||
                              (charge->kind == TW_WAIT_CONDITION && charge->place.node != TW_ROOT &&
                               tw_is_under(search->model, charge->node, charge->place.node)));
}

static double sum_of(const struct tw_charged_work *culprits)
{
    double sum = 0;
    TW_EACH (culprit, culprits)
        sum += culprit->share;
    return sum;
}

static void scale_to(struct tw_charged_work *culprits, double sum)
{
    double before = sum_of(culprits);
    TW_EACH (culprit, culprits)
        culprit->share *= sum / before;
}

/* A worker has no call of the barrier at its region's end, but has one of the region. */
static double rounds_of(const struct search *search, const struct tw_charge *charge)
{
    double rounds = hmget(charge->waiter->work.calls, charge->node);
    return rounds > 0
               ? rounds
               : hmget(charge->waiter->work.calls, search->model->nodes[charge->node].parent);
}

/* Returns an array whose shares add up to `delay_s`. */
static struct tw_charged_work *own_work(const struct search *search, const struct tw_charge *charge,
                                        double delay_s, double *explained_s)
{
    struct tw_lateness lateness = {.place = charge->place.node,
                                   .delay_s = delay_s,
                                   .late = &charge->cause->work,
                                   .effort = LEAST_EFFORT + (double)arrlen(search->model->nodes) *
                                                                TREE_SEARCHES * charge->seconds /
                                                                search->all_s};
    if (has_peer(search, charge)) {
        lateness.punctual = &charge->waiter->work;
        lateness.rounds = rounds_of(search, charge);
        lateness.in_turn = waited_at(search, charge->cause, charge->node) > least_part * delay_s;
    }
    struct tw_late_work found = tw_delaying_work(search->model, lateness);
    struct tw_charged_work *culprits = NULL;
    TW_EACH (part, found.parts) {
        struct tw_charged_work culprit = {charge->cause, charge->place, part->value * delay_s};
        if (part->key != charge->place.node && part->key != TW_ROOT) {
            const struct tw_function *function = tw_node_function(search->model, part->key);
            culprit.place = (struct tw_source_place){part->key, function->file, function->line};
        }
        arrput(culprits, culprit);
    }
    arrfree(found.parts);
    *explained_s = found.explained_s;
    return culprits;
}

/* Adds the third threads among those who caused `seconds` of the late thread's waiting. */
static void follow(const struct search *search, const struct tw_charge *charge,
                   const struct own_wait *site, double seconds, int steps,
                   struct tw_charged_work **found)
{
    double listed_s = 0;
    for (size_t i = 0; i < MOST_FOLLOWED && site->charges[i]; i++)
        listed_s += site->charges[i]->seconds;
    for (size_t i = 0; i < MOST_FOLLOWED && site->charges[i]; i++) {
        struct tw_charge *earlier = site->charges[i];
        if (earlier->cause == charge->waiter)
            continue;
        explain(search, earlier, steps + 1);
        TW_EACH (culprit, earlier->culprits)
            if (culprit->thread != charge->waiter) {
                arrput(*found, *culprit);
                arrlast(*found).share *= seconds * earlier->seconds / listed_s;
            }
    }
}

static int by_share(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_charged_work *)b)->share,
                    ((const struct tw_charged_work *)a)->share);
}

/* Those for whom the late thread waited longer than its waiter did. Shares are in seconds. */
static struct tw_charged_work *awaited_work(const struct search *search,
                                            const struct tw_charge *charge, int steps)
{
    const struct own_wait *longest = waits_of(search, charge->cause)->longest;
    int scope = tw_widest_scope(search->model, charge->place.node);
    struct tw_charged_work *found = NULL;
    for (const struct own_wait *site = longest;
         site && site - longest < arrlen(longest) && site - longest < MOST_SITES; site++) {
        double extra_s =
            site->seconds -
            (has_peer(search, charge) ? waited_at(search, charge->waiter, site->key) : 0);
        if (extra_s > 0 && !(has_peer(search, charge) && site->key == charge->node) &&
            tw_is_under(search->model, site->key, scope))
            follow(search, charge, site, extra_s, steps, &found);
    }
    if (arrlen(found) > MOST_FOLLOWED) {
        double all_s = sum_of(found);
        TW_SORT(found, by_share);
        TW_SHORTEN(found, MOST_FOLLOWED);
        scale_to(found, all_s);
    }
    return found;
}

static void explain(const struct search *search, struct tw_charge *charge, int steps)
{
    if (charge->culprits)
        return;
    if (charge->kind == TW_WAIT_LOCK) {
        arrput(charge->culprits, ((struct tw_charged_work){charge->cause, charge->place, 1}));
        return;
    }
    double explained_s, least_s = least_part * charge->seconds;
    /* Should the waits lead back to this one, they find these. */
    charge->culprits = own_work(search, charge, charge->seconds, &explained_s);
    scale_to(charge->culprits, 1);
    if (charge->seconds - explained_s < least_s || steps == MOST_STEPS)
        return;
    struct tw_charged_work *culprits = awaited_work(search, charge, steps);
    double awaited_s = fmin(sum_of(culprits), charge->seconds - explained_s);
    if (awaited_s < least_s) {
        arrfree(culprits);
        return;
    }
    scale_to(culprits, awaited_s);
    arrfree(charge->culprits);
    if (charge->seconds - awaited_s >= least_s)
        charge->culprits = own_work(search, charge, charge->seconds - awaited_s, &explained_s);
    TW_EACH (culprit, culprits)
        arrput(charge->culprits, *culprit);
    scale_to(charge->culprits, 1);
    arrfree(culprits);
}

void tw_explain_charges(const struct tw_model *model, struct tw_thread_load *loads,
                        struct tw_charge *charges)
{
    struct search search = {model, loads, tw_zeroed(arrlenu(loads), sizeof *search.waits), 0};
    gather_waits(&search, charges);
    TW_EACH (charge, charges)
        explain(&search, charge, 0);
    TW_EACH (load, loads) {
        hmfree(waits_of(&search, load)->sites);
        arrfree(waits_of(&search, load)->longest);
    }
    free(search.waits);
}
