/* Gathers waits in MPI calls by the work that caused them, at the depth that says most. */
#include <math.h>

#include "profile/late_work.h"
#include "profile/wait_analysis.h"

enum {
    MOST_DELAYS = 3
};

/* Time in MPI itself is not the program's. But one call that held the run up is worth knowing. */
static bool is_stalled_call(const struct tw_model *model, const struct tw_wait *wait)
{
    const struct tw_function *call = tw_node_function(model, wait->cause_node);
    return (wait->reason == TW_REASON_BLOCKED || wait->reason == TW_REASON_UNKNOWN) &&
           !tw_starts_or_ends_mpi(call) && wait->extra_s > model->run.wall_s / 10 &&
           call->longest_s > wait->extra_s / 2;
}

/* Starting up is nobody's work, and nor is a lack of CPU. */
static bool is_worth_naming(const struct tw_model *model, const struct tw_wait *wait)
{
    return tw_is_mpi_wait(wait->kind) && wait->cause_thread != TW_NONE &&
           wait->cause_node != TW_ROOT && wait->node != TW_ROOT &&
           !tw_starts_mpi(tw_node_function(model, wait->node)) &&
           wait->reason != TW_REASON_NO_CPU &&
           (tw_node_function(model, wait->cause_node)->kind != TW_KIND_MPI ||
            is_stalled_call(model, wait));
}

/* Goes down while one callee has most of the blame. `main` says nothing, so less will do there. */
static int guiltiest_node(const struct tw_model *model, const struct tw_wait *waits)
{
    double *caused_s = tw_zeroed(arrlenu(model->nodes), sizeof *caused_s);
    int node = TW_ROOT;
    TW_EACH (wait, waits)
        caused_s[wait->cause_node] += wait->wait_s;
    for (ptrdiff_t i = arrlen(model->nodes) - 1; i > TW_ROOT; i--)
        caused_s[model->nodes[i].parent] += caused_s[i];
    for (int best = node;; node = best) {
        static const double enough[] = {0, 0.2, 0.5};
        int depth = model->nodes[node].depth;
        double most_s = caused_s[node] * enough[depth < 2 ? depth : 2];
        TW_EACH (child, model->nodes[node].children)
            if (caused_s[*child] > most_s)
                most_s = caused_s[best = *child];
        if (best == node)
            break;
    }
    free(caused_s);
    return node;
}

/* The keys that have at least that part of the largest value, sorted. Frees the map. */
static int *leaders(struct tw_seconds_by_index *map, double part)
{
    int *keys = NULL;
    double most_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(map); i++)
        most_s = fmax(most_s, map[i].value);
    for (ptrdiff_t i = 0; i < hmlen(map); i++)
        if (map[i].value >= part * most_s)
            arrput(keys, map[i].key);
    TW_SORT(keys, tw_compare_ints);
    hmfree(map);
    return keys;
}

static int waiter_of(const struct tw_model *model, const struct tw_wait *wait)
{
    return model->processes[wait->process].rank;
}

static int culprit_of(const struct tw_model *model, const struct tw_wait *wait)
{
    return tw_rank_of_thread(model, wait->cause_thread);
}

static void add_up(const struct tw_model *model, const struct tw_wait *waits,
                   struct tw_delay *delay)
{
    struct tw_seconds_by_index *by_call = NULL;
    double most_s = -1;
    TW_EACH (wait, waits) {
        if (!tw_has_int(delay->culprits, culprit_of(model, wait)) ||
            !tw_has_int(delay->waiters, waiter_of(model, wait)))
            continue;
        int call = model->nodes[wait->node].function;
        delay->wait_s += wait->wait_s;
        delay->extra_s += wait->extra_s / (double)arrlen(delay->waiters);
        tw_add_seconds(&by_call, call, wait->wait_s);
        if (hmget(by_call, call) > most_s) {
            most_s = hmget(by_call, call);
            delay->call = call;
        }
    }
    delay->in_one_call = most_s >= 0.9 * delay->wait_s;
    hmfree(by_call);
}

/* Takes the waits that it explains out of `left`. */
static struct tw_delay take_delay(const struct tw_model *model, struct tw_wait *left)
{
    struct tw_delay delay = {.node = guiltiest_node(model, left)};
    struct tw_seconds_by_index *by_culprit = NULL, *by_waiter = NULL;
    struct tw_wait *taken = NULL;
    size_t kept = 0;
    TW_EACH (wait, left)
        if (tw_is_under(model, wait->cause_node, delay.node))
            arrput(taken, *wait);
        else
            left[kept++] = *wait;
    TW_SHORTEN(left, kept);
    TW_EACH (wait, taken)
        tw_add_seconds(&by_culprit, culprit_of(model, wait), wait->wait_s);
    delay.culprits = leaders(by_culprit, 0.25);
    TW_EACH (wait, taken)
        if (tw_has_int(delay.culprits, culprit_of(model, wait)))
            tw_add_seconds(&by_waiter, waiter_of(model, wait), wait->wait_s);
    delay.waiters = leaders(by_waiter, 0.05);
    add_up(model, taken, &delay);
    arrfree(taken);
    return delay;
}

struct tw_delay *tw_find_delays(const struct tw_model *model)
{
    struct tw_wait *left = NULL;
    struct tw_delay *delays = NULL;
    TW_EACH (wait, model->waits)
        if (is_worth_naming(model, wait) && wait->wait_s > 0 && isfinite(wait->wait_s))
            arrput(left, *wait);
    while (arrlen(left) > 0 && arrlen(delays) < MOST_DELAYS)
        arrput(delays, take_delay(model, left));
    arrfree(left);
    return delays;
}
