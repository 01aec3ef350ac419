#include "replay/causes.h"

#include <limits.h>
#include <math.h>

#include "base/packing.h"
#include "profile/late_work.h"
#include "replay/aligned_arrays.h"

enum {
    /* A site tells this many culprits apart, divided by the threads, and never too few. */
    ALL_CULPRITS = 64 * 1024,
    FEWEST_CULPRITS = 8,
    /* How many shares of chains may be read: to begin with, and more with each wait. */
    FIRST_EFFORT = 20 * 1000 * 1000,
    EFFORT_PER_WAIT = 24,
};

/* A smaller part of a wait is taken for noise, and goes to the larger causes. */
static const double negligible = 0.02;

/* Its excess keeps its sign, so that jitter and the chance of sampling cancel over the run. */
struct culprit {
    int thread;
    double wait_s;
    double priority_s; /* with that of those it displaced, so that a steady cause gets to stay */
    struct tw_share *excess; /* an array, by node */
};

/* One thread's waiting of one kind at one node. */
struct site {
    uint64_t key;
    enum tw_wait_kind kind;
    int node;
    uint64_t count;
    double traced_s, untraced_s;
    double displaced_s; /* of traced_s, with culprits that there was no room for */
    struct culprit *culprits;
};

struct tw_causes {
    size_t threads;
    struct site **sites; /* for each thread an array, by key */
    size_t most_culprits;
    int64_t effort;
    struct tw_share *difference, *excess, *deficit; /* arrays, for one wait */
};

struct tw_causes *tw_causes_new(size_t threads, int parts)
{
    struct tw_causes *causes = tw_zeroed(1, sizeof *causes);
    *causes = (struct tw_causes){.threads = threads,
                                 .sites = tw_zeroed(threads, sizeof(struct site *)),
                                 .most_culprits = FEWEST_CULPRITS + ALL_CULPRITS / (threads + 1),
                                 .effort = FIRST_EFFORT / parts};
    return causes;
}

/* ---- One wait ---- */

/* Several threads on the late chain may have run one node. Its excess is charged to those that took
 * longest, each for its time above the level that this returns. If they took 5 s, 4 s and 1 s and
 * the excess is 3 s, the level is 3 s: the first is charged 2 s and the second 1 s. */
static double level_for(const struct tw_share *shares, size_t count, double excess_s)
{
    double level = 0;
    for (size_t previous = 0;;) {
        double sum = 0;
        size_t above = 0;
        for (size_t i = 0; i < count; i++)
            if (shares[i].seconds > level) {
                sum += shares[i].seconds;
                above++;
            }
        if (!above || above == previous)
            return level;
        level = fmax(level, (sum - excess_s) / (double)above);
        previous = above;
    }
}

/* Splits the difference into excess and deficit, and returns the sum of the excess. */
static double split_difference(struct tw_causes *causes)
{
    const struct tw_share *shares = causes->difference;
    double all_s = 0;
    TW_SHORTEN(causes->excess, 0);
    TW_SHORTEN(causes->deficit, 0);
    for (size_t first = 0, end = 0; first < arrlenu(shares); first = end) {
        double net_s = 0;
        for (; end < arrlenu(shares) && shares[end].node == shares[first].node; end++)
            net_s += shares[end].seconds;
        if (!(net_s > 0)) {
            arrput(causes->deficit, ((struct tw_share){shares[first].node, TW_NONE, net_s}));
            continue;
        }
        double level = level_for(shares + first, end - first, net_s);
        for (size_t i = first; i < end; i++)
            if (shares[i].seconds > level) {
                arrput(causes->excess, shares[i]);
                all_s += arrlast(causes->excess).seconds -= level;
            }
    }
    return all_s;
}

static struct culprit *culprit_for(const struct tw_causes *causes, struct site *site, int thread)
{
    struct culprit *least = site->culprits;
    TW_EACH (culprit, site->culprits) {
        if (culprit->thread == thread)
            return culprit;
        least = culprit->priority_s < least->priority_s ? culprit : least;
    }
    if (!least || arrlenu(site->culprits) < causes->most_culprits) {
        arrput(site->culprits, (struct culprit){.thread = thread});
        return &arrlast(site->culprits);
    }
    site->displaced_s += least->wait_s;
    least->thread = thread;
    least->wait_s = 0;
    TW_SHORTEN(least->excess, 0);
    return least;
}

static void add_excess(struct culprit *culprit, int node, double seconds)
{
    size_t at = TW_COUNT_UP_TO(culprit->excess, node, node);
    if (at && culprit->excess[at - 1].node == node) {
        culprit->excess[at - 1].seconds += seconds;
        return;
    }
    struct tw_share share = {node, culprit->thread, seconds};
    arrins(culprit->excess, at, share);
}

static int by_thread(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_share *)a)->thread, ((const struct tw_share *)b)->thread);
}

/* Each thread takes the part of the wait that it has of the excess. */
static void charge(struct tw_causes *causes, struct site *site, double wait_s, double all_s)
{
    struct tw_share *excess = causes->excess;
    bool mixed = false;
    TW_EACH (share, excess)
        mixed |= share->thread != excess->thread;
    if (mixed)
        TW_SORT(excess, by_thread);
    for (size_t first = 0, end = 0; first < arrlenu(excess); first = end) {
        double part = 0;
        for (; end < arrlenu(excess) && excess[end].thread == excess[first].thread; end++)
            part += excess[end].seconds / all_s;
        struct culprit *culprit = culprit_for(causes, site, excess[first].thread);
        culprit->wait_s += part * wait_s;
        culprit->priority_s += part * wait_s;
        for (size_t i = first; i < end; i++)
            add_excess(culprit, excess[i].node, excess[i].seconds);
        TW_EACH (share, causes->deficit)
            add_excess(culprit, share->node, part * share->seconds);
    }
}

static struct site *site_of(struct tw_causes *causes, int thread, int node, enum tw_wait_kind kind)
{
    struct site **sites = &causes->sites[thread];
    uint64_t key = (uint64_t)node << 8 | kind;
    size_t at = TW_COUNT_UP_TO(*sites, key, key);
    if (at && (*sites)[at - 1].key == key)
        return &(*sites)[at - 1];
    struct site site = {.key = key, .kind = kind, .node = node};
    arrins(*sites, at, site);
    return &(*sites)[at];
}

void tw_causes_prefetch(const struct tw_causes *causes, const struct tw_wait_interval *wait)
{
    const struct site *sites = causes->sites[wait->waiting.thread];
    if (sites)
        tw_prefetch(stbds_header(sites), sizeof(stbds_array_header) + 3 * sizeof *sites);
}

void tw_causes_prefetch_indirect(const struct tw_causes *causes,
                                 const struct tw_wait_interval *wait)
{
    TW_EACH (site, causes->sites[wait->waiting.thread])
        if (site->node == wait->waiting.node && site->culprits)
            tw_prefetch(stbds_header(site->culprits), 3 * (size_t)TW_CACHE_LINE);
}

/* Chains that parted long ago are dear to compare. To keep the time linear, ordinary waits are then
 * traced only now and then, and the others are taken to have had the same causes. */
void tw_causes_add(struct tw_causes *causes, const struct tw_wait_interval *wait,
                   const struct tw_segment *late, const struct tw_segment *waiter)
{
    struct site *site = site_of(causes, wait->waiting.thread, wait->waiting.node, wait->kind);
    double wait_s = wait->waiting.end_s - wait->waiting.begin_s;
    bool is_ordinary = wait_s * (double)site->count < 8 * (site->traced_s + site->untraced_s);
    site->count++;
    causes->effort += EFFORT_PER_WAIT;
    if (causes->effort < 0 && is_ordinary) {
        site->untraced_s += wait_s;
        return;
    }
    causes->effort -= (int64_t)tw_chain_difference(late, waiter, &causes->difference);
    site->traced_s += wait_s;
    double all_s = split_difference(causes);
    if (all_s > 0)
        charge(causes, site, wait_s, all_s);
    else
        site->displaced_s += wait_s;
}

/* ---- The sums ---- */

/* Time inside one call that waits, past the waiting, is much like that inside another. */
static int like_function(const struct tw_model *model, int node)
{
    return node != TW_ROOT && tw_is_wait(tw_node_function(model, node))
               ? INT_MAX
               : model->nodes[node].function;
}

/* A function that both sides ran, though by different paths, counts only with what is left over. */
static struct tw_seconds_by_index *net_excess(const struct tw_model *model,
                                              const struct culprit *culprit)
{
    struct tw_seconds_by_index *by_node = NULL, *net = NULL, *gross = NULL;
    TW_EACH (share, culprit->excess)
        tw_add_seconds(&by_node, tw_own_code(model, share->node), share->seconds);
    for (ptrdiff_t i = 0; i < hmlen(by_node); i++) {
        int function = like_function(model, by_node[i].key);
        tw_add_seconds(&net, function, by_node[i].value);
        tw_add_seconds(&gross, function, fmax(0, by_node[i].value));
    }
    for (ptrdiff_t i = 0; i < hmlen(by_node); i++) {
        int function = like_function(model, by_node[i].key);
        double net_s = hmget(net, function), gross_s = hmget(gross, function);
        by_node[i].value =
            by_node[i].value > 0 && net_s > 0 ? by_node[i].value * net_s / gross_s : 0;
    }
    hmfree(net);
    hmfree(gross);
    return by_node;
}

/* Two threads that spent equally long in an untimed function differ by this much in their samples,
 * one time in twenty. */
static double sampling_noise_s(const struct tw_model *model, int thread, int node)
{
    if (model->nodes[node].timed || node == TW_ROOT)
        return 0;
    double both_s = model->nodes[node].times.estimated_inclusive_s * 2 / fmax(2, model->run.ranks);
    return 2 * sqrt(both_s * model->threads[thread].period_s);
}

/* Leaves the largest excess, and those that are more than noise. Returns their sum. */
static double drop_noise(const struct tw_model *model, int thread,
                         struct tw_seconds_by_index *excess)
{
    double most_s = 0, kept_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(excess); i++)
        most_s = fmax(most_s, excess[i].value);
    for (ptrdiff_t i = 0; i < hmlen(excess); i++) {
        double noise_s = fmin(most_s / 4, sampling_noise_s(model, thread, excess[i].key));
        if (!(excess[i].value > fmax(negligible * most_s, noise_s)))
            excess[i].value = 0;
        kept_s += excess[i].value;
    }
    return kept_s;
}

/* `wait` has all but the cause's node. */
static void list_culprit(const struct tw_model *model, const struct culprit *culprit,
                         struct tw_wait wait, struct tw_wait **waits)
{
    struct tw_seconds_by_index *excess = net_excess(model, culprit);
    double kept_s = drop_noise(model, culprit->thread, excess), wait_s = wait.wait_s;
    for (ptrdiff_t i = 0; i < hmlen(excess); i++)
        if (excess[i].value > 0) {
            wait.cause_node = excess[i].key;
            wait.wait_s = wait_s * excess[i].value / kept_s;
            wait.extra_s = excess[i].value * wait_s / culprit->wait_s;
            arrput(*waits, wait);
        }
    if (kept_s == 0)
        arrput(*waits, wait);
    hmfree(excess);
}

static void list_site(const struct tw_model *model, int thread, const struct site *site,
                      struct tw_wait **waits)
{
    double scale = 1 + site->untraced_s / site->traced_s;
    struct tw_wait wait = {.kind = site->kind,
                           .lock = TW_NONE,
                           .process = model->threads[thread].process,
                           .node = site->node,
                           .cause_node = TW_ROOT};
    TW_EACH (culprit, site->culprits) {
        wait.cause_thread = culprit->thread;
        wait.wait_s = culprit->wait_s * scale;
        if (wait.wait_s > 0)
            list_culprit(model, culprit, wait, waits);
    }
    wait.cause_thread = TW_NONE;
    wait.wait_s = site->displaced_s * scale;
    if (wait.wait_s > 0)
        arrput(*waits, wait);
}

struct tw_wait *tw_causes_list(const struct tw_causes *causes, const struct tw_model *model)
{
    struct tw_wait *waits = NULL;
    for (size_t thread = 0; thread < causes->threads; thread++)
        TW_EACH (site, causes->sites[thread])
            list_site(model, (int)thread, site, &waits);
    return waits;
}

void tw_causes_free(struct tw_causes *causes)
{
    for (size_t thread = 0; thread < causes->threads; thread++) {
        TW_EACH (site, causes->sites[thread]) {
            TW_EACH (culprit, site->culprits)
                arrfree(culprit->excess);
            arrfree(site->culprits);
        }
        arrfree(causes->sites[thread]);
    }
    arrfree(causes->difference);
    arrfree(causes->excess);
    arrfree(causes->deficit);
    free((void *)causes->sites);
    free(causes);
}

/* ---- Between processes ---- */

void tw_causes_pack(const struct tw_causes *causes, struct tw_packer *out)
{
    for (size_t thread = 0; thread < causes->threads; thread++) {
        TW_PACK_ARRAY(out, causes->sites[thread]);
        TW_EACH (site, causes->sites[thread]) {
            TW_PACK_ARRAY(out, site->culprits);
            TW_EACH (culprit, site->culprits)
                TW_PACK_ARRAY(out, culprit->excess);
        }
    }
}

static void add_packed_culprits(const struct tw_causes *causes, struct site *site,
                                struct tw_packer *in)
{
    struct culprit *culprits = tw_unpack_elements(in, sizeof *culprits);
    TW_EACH (packed, culprits) {
        struct culprit *culprit = culprit_for(causes, site, packed->thread);
        culprit->wait_s += packed->wait_s;
        culprit->priority_s += packed->priority_s;
        packed->excess = tw_unpack_elements(in, sizeof *packed->excess);
        TW_EACH (share, packed->excess)
            add_excess(culprit, share->node, share->seconds);
        arrfree(packed->excess);
    }
    arrfree(culprits);
}

void tw_causes_add_packed(struct tw_causes *causes, struct tw_packer *in)
{
    for (int thread = 0; (size_t)thread < causes->threads; thread++) {
        struct site *sites;
        sites = tw_unpack_elements(in, sizeof *sites);
        TW_EACH (packed, sites) {
            struct site *site = site_of(causes, thread, packed->node, packed->kind);
            site->count += packed->count;
            site->traced_s += packed->traced_s;
            site->untraced_s += packed->untraced_s;
            site->displaced_s += packed->displaced_s;
            add_packed_culprits(causes, site, in);
        }
        arrfree(sites);
    }
}
