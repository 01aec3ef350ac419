#include "profile/lock_pairs.h"

#include <math.h>

#include "profile/late_work.h"

/* This many nodes, those with the most waiting, get their share of every hold. All pairs would be
 * too many, so each of the others is paired with only as many holds as it takes to fill it. */
enum {
    MAIN_NODES = 16
};

static const double negligible = 1e-9;

/* One thread's waiting. */
struct own_waits {
    int key;
    double all_s, main_s[MAIN_NODES];
    struct tw_seconds_by_index *unpaired; /* an array: at the other nodes */
};

struct pairing {
    struct tw_seconds_by_index main[MAIN_NODES];
    size_t main_count;
    double all_s;
    struct own_waits *threads; /* a hash map */
    ptrdiff_t *unfilled;       /* an array: indices of those that have unpaired waiting */
    struct tw_lock_pair *pairs;
};

static int by_seconds(const void *a, const void *b)
{
    const struct tw_seconds_by_index *left = a, *right = b;
    int order = TW_ORDER(right->value, left->value);
    return order ? order : left->key - right->key;
}

static void choose_main_nodes(struct pairing *pairing, const struct tw_lock_party *waiters)
{
    struct tw_seconds_by_index *by_node = NULL;
    TW_EACH (waiter, waiters)
        tw_add_seconds(&by_node, waiter->node, waiter->seconds);
    struct tw_seconds_by_index *sorted = TW_COPY(by_node, hmlenu(by_node));
    TW_SORT(sorted, by_seconds);
    TW_EACH (node, sorted)
        if (pairing->main_count < MAIN_NODES)
            pairing->main[pairing->main_count++] = *node;
    arrfree(sorted);
    hmfree(by_node);
}

static void add_waiter(struct pairing *pairing, const struct tw_lock_party *waiter)
{
    if (hmgeti(pairing->threads, waiter->thread) < 0)
        hmputs(pairing->threads, (struct own_waits){.key = waiter->thread});
    struct own_waits *own = hmgetp(pairing->threads, waiter->thread);
    own->all_s += waiter->seconds;
    pairing->all_s += waiter->seconds;
    for (size_t i = 0; i < pairing->main_count; i++)
        if (pairing->main[i].key == waiter->node) {
            own->main_s[i] += waiter->seconds;
            return;
        }
    if (!own->unpaired)
        arrput(pairing->unfilled, own - pairing->threads);
    arrput(own->unpaired, ((struct tw_seconds_by_index){waiter->node, waiter->seconds}));
}

/* Returns what is left of `pair.seconds` for want of other threads' unpaired waiting. */
static double fill_other_nodes(struct pairing *pairing, int thread, struct tw_lock_pair pair)
{
    double left_s = pair.seconds;
    while (left_s > negligible && arrlen(pairing->unfilled) > 0) {
        ptrdiff_t at = arrlen(pairing->unfilled) - 1;
        if (pairing->threads[pairing->unfilled[at]].key == thread && --at < 0)
            break;
        struct tw_seconds_by_index *unpaired = pairing->threads[pairing->unfilled[at]].unpaired;
        pair.node = arrlast(unpaired).key;
        pair.seconds = fmin(left_s, arrlast(unpaired).value);
        arrput(pairing->pairs, pair);
        left_s -= pair.seconds;
        if (!((arrlast(unpaired).value -= pair.seconds) > 0))
            (void)arrpop(unpaired);
        if (arrlen(unpaired) == 0)
            arrdel(pairing->unfilled, at);
    }
    return left_s;
}

static void add_holder(struct pairing *pairing, const struct tw_lock_party *holder, int index)
{
    const struct own_waits own = hmgets(pairing->threads, holder->thread);
    double others_s = pairing->all_s - own.all_s, main_s = 0;
    if (!(others_s > negligible))
        return;
    for (size_t i = 0; i < pairing->main_count; i++)
        main_s += pairing->main[i].value - own.main_s[i];
    double for_main_s = holder->seconds * main_s / others_s;
    for_main_s += fill_other_nodes(
        pairing, holder->thread,
        (struct tw_lock_pair){.holder = index, .seconds = holder->seconds - for_main_s});
    for (size_t i = 0; main_s > negligible && i < pairing->main_count; i++) {
        double share = (pairing->main[i].value - own.main_s[i]) / main_s;
        if (share > negligible)
            arrput(pairing->pairs,
                   ((struct tw_lock_pair){index, pairing->main[i].key, for_main_s * share}));
    }
}

struct tw_lock_pair *tw_pair_with_holders(const struct tw_lock_party *waiters,
                                          const struct tw_lock_party *holders)
{
    struct pairing pairing = {0};
    choose_main_nodes(&pairing, waiters);
    TW_EACH (waiter, waiters)
        add_waiter(&pairing, waiter);
    TW_EACH (holder, holders)
        add_holder(&pairing, holder, (int)(holder - holders));
    for (ptrdiff_t i = 0; i < hmlen(pairing.threads); i++)
        arrfree(pairing.threads[i].unpaired);
    hmfree(pairing.threads);
    arrfree(pairing.unfilled);
    return pairing.pairs;
}
