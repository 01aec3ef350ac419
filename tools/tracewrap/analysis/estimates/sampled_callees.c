/* Epochs say well how much a timed function is to blame for. They say badly which of its untimed
 * callees that was in: they hold few samples, and time before the first stays with the function.
 * The series has every sample of the run, so it divides the blame as far as it can explain it. */
#include <math.h>

#include "analysis/estimates/part.h"

enum {
    FITTING_ROUNDS = 30
};

/* A smaller part of the largest callee's, or of a call's waiting, is taken for noise. */
static const double negligible = 0.02, negligible_in_call = 0.002;

/* How much more likely a callee is behind a call's waiting if the epochs have seen it there. */
static const double odds_of_seen = 100;

static double sum_of(const struct tw_seconds_by_index *map)
{
    double sum = 0;
    for (ptrdiff_t i = 0; i < hmlen(map); i++)
        sum += map[i].value;
    return sum;
}

/* The part of a hash map by node that belongs to one timed node. */
static struct tw_seconds_by_index *within(const struct tw_model *model,
                                          const struct tw_seconds_by_index *times, int timed,
                                          bool as_own_code)
{
    struct tw_seconds_by_index *found = NULL;
    for (ptrdiff_t i = 0; i < hmlen(times); i++)
        if (times[i].value > 0 && tw_timed_node(model, times[i].key) == timed)
            tw_add_seconds(&found, as_own_code ? tw_own_code(model, times[i].key) : times[i].key,
                           times[i].value);
    return found;
}

static double possible(struct tw_seconds_by_index seen, struct tw_seconds_by_index *ran)
{
    return ran ? fmin(seen.value, hmget(ran, seen.key)) : 0;
}

/* Divides the sum of `seen`. Up to `explained_s` of it goes by `evidence`. The rest goes as it was
 * seen, though no node counts for longer than it `ran`. All are hash maps by node. */
static struct tw_seconds_by_index *divide(struct tw_seconds_by_index *seen,
                                          struct tw_seconds_by_index *ran,
                                          struct tw_seconds_by_index *evidence, double explained_s)
{
    struct tw_seconds_by_index *result = NULL;
    double rest_s = sum_of(seen) - explained_s, evidence_s = sum_of(evidence), possible_s = 0;
    for (ptrdiff_t i = 0; explained_s > 0 && i < hmlen(evidence); i++)
        tw_add_seconds(&result, evidence[i].key, explained_s * evidence[i].value / evidence_s);
    for (ptrdiff_t i = 0; i < hmlen(seen); i++)
        possible_s += possible(seen[i], ran);
    for (ptrdiff_t i = 0; rest_s > 0 && i < hmlen(seen); i++)
        tw_add_seconds(&result, seen[i].key,
                       possible_s > 0 ? rest_s * possible(seen[i], ran) / possible_s
                                      : rest_s * seen[i].value / sum_of(seen));
    return result;
}

/* ---- The critical path ---- */

static int by_thread_and_timed_node(const void *a, const void *b, void *model)
{
    const struct tw_share *left = a, *right = b;
    int order = TW_ORDER(left->thread, right->thread);
    return order ? order
                 : TW_ORDER(tw_timed_node(model, left->node), tw_timed_node(model, right->node));
}

/* The more of a function's time is on the path, the more that is like all of its time. */
void tw_divide_critical_path(const struct tw_model *model, const struct tw_run_part *whole,
                             struct tw_share **shares)
{
    struct tw_share *all = *shares;
    *shares = NULL;
    TW_SORT_WITH(all, by_thread_and_timed_node, model);
    for (size_t first = 0, end = 0; first < arrlenu(all); first = end) {
        struct tw_seconds_by_index *seen = NULL;
        for (;
             end < arrlenu(all) && !by_thread_and_timed_node(all + first, all + end, (void *)model);
             end++)
            tw_add_seconds(&seen, all[end].node, all[end].seconds);
        int thread = all[first].thread;
        struct tw_seconds_by_index *ran =
            within(model, whole->times[thread], tw_timed_node(model, all[first].node), false);
        double seen_s = sum_of(seen), part = ran ? fmin(1, seen_s / sum_of(ran)) : 0;
        struct tw_seconds_by_index *result = divide(seen, ran, ran, part * seen_s);
        for (ptrdiff_t i = 0; i < hmlen(result); i++)
            arrput(*shares, ((struct tw_share){result[i].key, thread, result[i].value}));
        hmfree(result);
        hmfree(ran);
        hmfree(seen);
    }
    arrfree(all);
}

/* ---- Waits ---- */

/* A group is one process's waiting for one thread's work in one timed node. */
static int by_group(const struct tw_model *model, const struct tw_wait *left,
                    const struct tw_wait *right)
{
    int order = TW_ORDER(left->process, right->process);
    order = order ? order : TW_ORDER(left->cause_thread, right->cause_thread);
    return order ? order
                 : TW_ORDER(tw_timed_node(model, left->cause_node),
                            tw_timed_node(model, right->cause_node));
}

static int by_call(const struct tw_wait *left, const struct tw_wait *right)
{
    return left->node != right->node ? TW_ORDER(left->node, right->node)
                                     : TW_ORDER(left->kind, right->kind);
}

static int by_group_and_call(const void *a, const void *b, void *model)
{
    int order = by_group(model, a, b);
    return order ? order : by_call(a, b);
}

/* Scales the rows and the columns of a table in turn, until it has the sums of both. */
static void fit(double *table, const struct tw_wait *calls,
                const struct tw_seconds_by_index *causes)
{
    size_t rows = arrlenu(calls), columns = hmlenu(causes);
    for (int round = 0; round < FITTING_ROUNDS; round++) {
        for (size_t column = 0; column < columns; column++) {
            double sum = 0;
            for (size_t row = 0; row < rows; row++)
                sum += table[row * columns + column];
            for (size_t row = 0; sum > 0 && row < rows; row++)
                table[row * columns + column] *= causes[column].value / sum;
        }
        for (size_t row = 0; row < rows; row++) {
            double *cells = table + row * columns, sum = 0, most = 0;
            for (size_t column = 0; round == FITTING_ROUNDS - 1 && column < columns; column++)
                most = fmax(most, cells[column]);
            for (size_t column = 0; column < columns; column++)
                sum += cells[column] *= cells[column] >= negligible_in_call * most;
            for (size_t column = 0; sum > 0 && column < columns; column++)
                cells[column] *= calls[row].wait_s / sum;
        }
    }
}

/* Each call keeps its waiting, and each cause gets what `causes` has for it. */
static void rewrite(const struct tw_wait *group, size_t count, struct tw_seconds_by_index *causes,
                    struct tw_wait **waits)
{
    struct tw_wait *calls = NULL;
    double *table = NULL, all_s = sum_of(causes);
    size_t columns = hmlenu(causes);
    for (const struct tw_wait *wait = group; wait < group + count; wait++) {
        if (wait == group || by_call(wait, wait - 1)) {
            arrput(calls, *wait);
            memset(arraddnptr(table, columns), 0, columns * sizeof *table);
        } else {
            arrlast(calls).wait_s += wait->wait_s;
            arrlast(calls).extra_s += wait->extra_s;
        }
        double *cells = table + arrlenu(table) - columns;
        for (size_t column = 0; column < columns; column++)
            cells[column] +=
                wait->wait_s * (causes[column].value / all_s +
                                odds_of_seen * (causes[column].key == wait->cause_node));
    }
    fit(table, calls, causes);
    for (size_t cell = 0; cell < arrlenu(table); cell++) {
        struct tw_wait wait = calls[cell / columns];
        wait.cause_node = causes[cell % columns].key;
        wait.extra_s *= table[cell] / wait.wait_s;
        wait.wait_s = table[cell];
        if (wait.wait_s > 0)
            arrput(*waits, wait);
    }
    arrfree(table);
    arrfree(calls);
}

static void drop_noise(struct tw_seconds_by_index **map)
{
    double most_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(*map); i++)
        most_s = fmax(most_s, (*map)[i].value);
    for (ptrdiff_t i = hmlen(*map) - 1; *map && i >= 0; i--)
        if (!((*map)[i].value > negligible * most_s))
            (void)hmdel(*map, (*map)[i].key);
}

/* An imbalance that moves from rank to rank leaves no excess, and stays as the epochs saw it. */
static void divide_group(const struct tw_model *model, const struct tw_run_part *whole, int waiter,
                         const struct tw_wait *group, size_t count, struct tw_wait **waits)
{
    int late = group->cause_thread, timed = tw_timed_node(model, group->cause_node);
    struct tw_seconds_by_index *ran = late == TW_NONE || waiter == TW_NONE
                                          ? NULL
                                          : within(model, whole->times[late], timed, true);
    struct tw_seconds_by_index *seen = NULL, *causes = NULL;
    for (size_t i = 0; i < count; i++)
        tw_add_seconds(&seen, group[i].cause_node, group[i].wait_s);
    if (ran && (hmlen(ran) > 1 || ran->key != timed)) {
        struct tw_seconds_by_index *all = tw_extra_work(model, whole, late, waiter);
        struct tw_seconds_by_index *excess = within(model, all, timed, false);
        causes = divide(seen, ran, excess, fmin(sum_of(seen), sum_of(excess)));
        drop_noise(&causes);
        hmfree(excess);
        hmfree(all);
    }
    if (hmlen(causes) > 0)
        rewrite(group, count, causes, waits);
    else
        memcpy(arraddnptr(*waits, count), group, count * sizeof *group);
    hmfree(causes);
    hmfree(seen);
    hmfree(ran);
}

void tw_divide_waits(const struct tw_model *model, const struct tw_run_part *whole,
                     struct tw_wait **waits)
{
    struct tw_wait *all = *waits;
    int *threads = tw_communicating_threads(model), *waiter = threads;
    *waits = NULL;
    TW_SORT_WITH(all, by_group_and_call, model);
    for (size_t first = 0, end = 0; first < arrlenu(all); first = end) {
        while (end < arrlenu(all) && !by_group(model, all + first, all + end))
            end++;
        while (waiter && waiter < &arrlast(threads) &&
               model->threads[*waiter].process < all[first].process)
            waiter++;
        bool is_known = waiter && model->threads[*waiter].process == all[first].process;
        divide_group(model, whole, is_known ? *waiter : TW_NONE, all + first, end - first, waits);
    }
    arrfree(threads);
    arrfree(all);
}
