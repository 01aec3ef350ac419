#include "profile/late_work.h"

#include <math.h>

struct delay_search {
    const struct tw_model *model;
    int place;
    double delay_s, rounds;
    struct tw_work *late, *punctual;
};

void tw_add_seconds(struct tw_seconds_by_index **map, int key, double seconds)
{
    double sum = hmget(*map, key) + seconds;
    hmput(*map, key, sum);
}

void tw_work_free(struct tw_work *work)
{
    hmfree(work->own);
    hmfree(work->inclusive);
    hmfree(work->by_function);
    hmfree(work->calls);
}

static bool has_above(const struct tw_model *model, int node, int function)
{
    do
        node = model->nodes[node].parent;
    while (node != TW_ROOT && model->nodes[node].function != function);
    return node != TW_ROOT;
}

static void add_up(const struct tw_model *model, struct tw_work *work)
{
    if (!work || hmlen(work->inclusive) > 0)
        return;
    for (ptrdiff_t i = 0; i < hmlen(work->own); i++)
        for (int node = work->own[i].key; node != TW_NONE; node = model->nodes[node].parent)
            tw_add_seconds(&work->inclusive, node, work->own[i].value);
    for (ptrdiff_t i = 0; i < hmlen(work->inclusive); i++) {
        int node = work->inclusive[i].key, function = model->nodes[node].function;
        if (node != TW_ROOT && !has_above(model, node, function))
            tw_add_seconds(&work->by_function, function, work->inclusive[i].value);
    }
}

static bool leads_to_place(const struct delay_search *search, int node)
{
    return tw_is_under(search->model, search->place, node);
}

/* A function that only samples have seen is named if nothing timed stands for it. */
static bool may_name(const struct delay_search *search, int node)
{
    const struct tw_node *nodes = search->model->nodes;
    return nodes[node].timed || (tw_node_function(search->model, node)->file &&
                                 leads_to_place(search, nodes[node].parent));
}

static double time_in(const struct delay_search *search, int node)
{
    return hmget(search->late->inclusive, node);
}

/* 1 if the late thread's extra time in the node's function equals the delay, down to 0. */
static double likeness(const struct delay_search *search, int node)
{
    int function = search->model->nodes[node].function;
    double extra_s =
        fmin(time_in(search, node), hmget(search->late->by_function, function) -
                                        hmget(search->punctual->by_function, function));
    return extra_s > 0 ? fmin(extra_s, search->delay_s) / fmax(extra_s, search->delay_s) : 0;
}

/* The deepest callee of `scope` that the late thread spent about the delay longer in, or `scope`.
 */
static int extra_work(const struct delay_search *search, int scope)
{
    int best = scope;
    double best_likeness = 0.5;
    TW_EACH (child, search->model->nodes[scope].children) {
        double value = may_name(search, *child) ? likeness(search, *child) : 0;
        if (value > best_likeness) {
            best = *child;
            best_likeness = value;
        }
    }
    return best == scope ? scope : extra_work(search, best);
}

/* The deepest callee of `scope` that leaves too little time outside it to matter, or `scope`. */
static int main_work(const struct delay_search *search, int scope)
{
    double all_s = time_in(search, scope);
    double negligible_s = fmin(search->punctual ? search->delay_s / 2 : INFINITY, all_s * 0.3);
    TW_EACH (child, search->model->nodes[scope].children)
        if (may_name(search, *child) && all_s - time_in(search, *child) < negligible_s)
            return main_work(search, *child);
    return scope;
}

/* Threads that take turns at being late have equal totals. Their extra work is what runs in some
 * rounds only, and takes as long as the delay. What ran once in a single call may be set-up.
 * Returns the only such node below `scope`, TW_NONE if there is none, or `scope` for several. */
static int occasional_work(const struct delay_search *search, int scope)
{
    const double close = 0.8;
    int found = TW_NONE;
    TW_EACH (child, search->model->nodes[scope].children) {
        double calls = hmget(search->late->calls, *child), time_s = time_in(search, *child);
        if (time_s < close * search->delay_s)
            continue;
        bool recurs = calls > 1 || (calls == 1 && hmget(search->late->calls, scope) > 1);
        bool fits = recurs && calls <= ceil(search->rounds / 2) &&
                    close * time_s < search->delay_s && !leads_to_place(search, *child);
        int below = fits ? main_work(search, *child) : occasional_work(search, *child);
        if (below != TW_NONE)
            found = found == TW_NONE ? below : scope;
    }
    return found;
}

/* What came before a parallel region or a task did not make a thread late within it. */
static int wider_scope(const struct tw_model *model, int scope)
{
    return scope != TW_ROOT && tw_node_function(model, scope)->is_construct
               ? TW_NONE
               : model->nodes[scope].parent;
}

int tw_delaying_work(const struct tw_model *model, int place, double delay_s, struct tw_work *late,
                     struct tw_work *punctual, double rounds)
{
    add_up(model, late);
    add_up(model, punctual);
    delay_s = fmin(delay_s, hmget(late->inclusive, TW_ROOT));
    const struct delay_search search = {model, place, delay_s, rounds, late, punctual};
    for (int scope = place; punctual && scope != TW_NONE; scope = wider_scope(model, scope)) {
        int found = extra_work(&search, scope);
        if (found != scope)
            return found;
    }
    for (int scope = place; punctual && scope != TW_NONE; scope = wider_scope(model, scope)) {
        int found = occasional_work(&search, scope);
        if (found != TW_NONE)
            return found;
    }
    for (int scope = place; scope != TW_NONE; scope = wider_scope(model, scope))
        if (time_in(&search, scope) >= delay_s / 2)
            return main_work(&search, scope);
    return place;
}

static bool has_own_source(const struct tw_function *function)
{
    return function->file && function->file[0] == '/' && !tw_is_system_header(function->file);
}

static bool is_sampled_callee(const struct tw_model *model, int node)
{
    return node != TW_ROOT && !model->nodes[node].timed && model->nodes[node].parent != TW_ROOT;
}

int tw_own_code(const struct tw_model *model, int node)
{
    while (is_sampled_callee(model, node) && tw_is_in_libc(tw_node_function(model, node)))
        node = model->nodes[node].parent;
    int own = node;
    while (is_sampled_callee(model, own) && !has_own_source(tw_node_function(model, own)))
        own = model->nodes[own].parent;
    /* With no source on the whole path, the libraries are the program. */
    bool is_outermost = own != TW_ROOT && model->nodes[own].parent == TW_ROOT;
    return is_outermost && !tw_node_function(model, own)->file ? node : own;
}
