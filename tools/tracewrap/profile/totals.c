#include "profile/totals.h"

#include <math.h>

#include "profile/loops.h"
#include "profile/metrics.h"
#include "profile/openmp.h"

static void add_up_nodes(struct tw_node *nodes)
{
    for (ptrdiff_t i = arrlen(nodes) - 1; i >= 0; i--) {
        struct tw_node *node = &nodes[i];
        node->times.inclusive_s += node->times.self_s + node->folded_s;
        node->times.estimated_inclusive_s += node->times.estimated_self_s + node->folded_s;
        if (i == TW_ROOT)
            continue;
        nodes[node->parent].times.inclusive_s += node->times.inclusive_s;
        nodes[node->parent].times.estimated_inclusive_s += node->times.estimated_inclusive_s;
    }
}

/* Recursion counts once. Folded functions have brought their inclusive time with them. */
static void add_to_functions(struct tw_model *model, int index, int *open, bool folded)
{
    const struct tw_node *node = &model->nodes[index];
    struct tw_function *function = tw_node_function(model, index);
    struct tw_times *total = &function->times;
    total->calls += node->times.calls;
    total->self_s += node->times.self_s;
    total->estimated_self_s += node->times.estimated_self_s;
    total->blocked_s += node->times.blocked_s;
    total->no_cpu_s += node->times.no_cpu_s;
    total->system_s += node->times.system_s;
    total->fault_s += node->times.fault_s;
    total->faults += node->times.faults;
    if (open[node->function]++ == 0 && !(folded && node->timed)) {
        total->inclusive_s += node->times.inclusive_s;
        total->estimated_inclusive_s += node->times.estimated_inclusive_s;
    }
    TW_EACH (child, node->children)
        add_to_functions(model, *child, open, folded || function->kind == TW_KIND_FOLDED);
    open[node->function]--;
}

static int by_function_time(const void *a, const void *b, void *functions)
{
    int left = *(const int *)a, right = *(const int *)b;
    const struct tw_function *all = functions;
    int order = TW_ORDER(all[right].times.estimated_self_s, all[left].times.estimated_self_s);
    return order ? order : left - right;
}

static int by_site_wait(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_lock_site *)b)->wait_s,
                    ((const struct tw_lock_site *)a)->wait_s);
}

static int by_caused_wait(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_holder *)b)->caused_wait_s,
                    ((const struct tw_holder *)a)->caused_wait_s);
}

static int by_lock_wait(const void *a, const void *b, void *locks)
{
    const struct tw_lock *left = (struct tw_lock *)locks + *(const int *)a;
    const struct tw_lock *right = (struct tw_lock *)locks + *(const int *)b;
    int order = TW_ORDER(right->contention_s, left->contention_s);
    order = order ? order : TW_ORDER(right->wait_s, left->wait_s);
    return order ? order : TW_ORDER(right->acquisitions, left->acquisitions);
}

/* A semaphore is waited on for work, but for the time that it was held like a lock. Of that, what
 * was spent in calls that count as locking is in the active time already. */
static void count_contention(struct tw_model *model, struct tw_lock *lock)
{
    double counted_s = 0;
    TW_EACH (site, lock->sites)
        if (tw_node_function(model, site->node)->kind == TW_KIND_LOCK)
            counted_s += site->wait_s;
    lock->contention_s = fmax(lock->contention_s, counted_s);
    model->run.active_s += lock->contention_s - counted_s;
}

static void rank_locks(struct tw_model *model)
{
    TW_EACH (lock, model->locks) {
        TW_SORT(lock->sites, by_site_wait);
        TW_SORT(lock->holders, by_caused_wait);
        if (lock->waits_for_work)
            count_contention(model, lock);
        else
            lock->contention_s = lock->wait_s;
        if (lock->sites)
            arrput(model->lock_ranking, (int)(lock - model->locks));
    }
    TW_SORT_WITH(model->lock_ranking, by_lock_wait, model->locks);
    TW_SORT(model->waits, tw_compare_waits);
}

static int by_ranks(const void *a, const void *b)
{
    const struct tw_messages *left = a, *right = b;
    return left->from != right->from ? TW_ORDER(left->from, right->from)
                                     : TW_ORDER(left->to, right->to);
}

/* Naming a stack also meets functions that are then left out of it. By function. */
static bool *find_used_functions(const struct tw_model *model)
{
    bool *used = tw_zeroed(arrlenu(model->functions) + 1, sizeof *used);
    TW_EACH (function, model->functions)
        used[function - model->functions] =
            function->timed || function->retired || function->is_outlined ||
            function->times.sampled_s > 0 || function->sampled_with_inlined_s > 0;
    TW_EACH (node, model->nodes)
        if (node->function != TW_NONE)
            used[node->function] = true;
    TW_EACH (line, model->lines)
        used[line->function] = true;
    TW_EACH (loop, model->loops)
        used[loop->function] = true;
    return used;
}

/* Commands stand in the place of the waits for them, but only for as long as they ran. */
static double uncovered_device_waits(const struct tw_model *model)
{
    double seconds = 0;
    TW_EACH (function, model->functions)
        if (function->kind == TW_KIND_DEVICE)
            seconds += function->times.estimated_self_s;
        else if (tw_is_command(function))
            seconds -= function->times.estimated_self_s;
    return fmax(0, seconds);
}

static void rank_functions(struct tw_model *model)
{
    bool *used = find_used_functions(model);
    for (int i = 0; i < arrlen(model->functions); i++) {
        const struct tw_function *function = &model->functions[i];
        if (used[i])
            arrput(model->ranking, i);
        if (!tw_is_idle_wait(function) && function->kind != TW_KIND_OVERHEAD)
            model->run.active_s += function->times.estimated_self_s;
    }
    model->run.active_s += uncovered_device_waits(model);
    free(used);
    TW_SORT_WITH(model->ranking, by_function_time, model->functions);
    TW_EACH (index, model->ranking)
        model->functions[*index].place = (int)(index - model->ranking);
}

void tw_model_finish(struct tw_model *model)
{
    add_up_nodes(model->nodes);
    int *open = tw_zeroed(arrlenu(model->functions), sizeof *open);
    TW_EACH (child, model->nodes[TW_ROOT].children)
        add_to_functions(model, *child, open, false);
    free(open);

    tw_metrics_finish(model);
    rank_functions(model);
    TW_EACH (node, model->nodes)
        TW_SORT_WITH(node->children, tw_compare_nodes, model->nodes);
    rank_locks(model);
    tw_openmp_finish(model);
    tw_devices_finish(&model->devices);
    TW_SORT(model->messages, by_ranks);
}
