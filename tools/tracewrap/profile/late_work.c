#include "profile/late_work.h"

#include <math.h>

/* Times are alike if the smaller is this part of the larger: beyond doubt, and more likely than
 * not.
 */
static const double surely_alike = 0.8, likely_alike = 0.5;

/* A smaller part of a delay is not told apart. */
static const double least_part = 0.15;

struct delay_search {
    const struct tw_model *model;
    struct tw_lateness lateness;
    struct tw_late_work found;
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

static bool is_in_wait_for_thread(const struct tw_model *model, int node)
{
    for (; node != TW_ROOT; node = model->nodes[node].parent) {
        const struct tw_function *function = tw_node_function(model, node);
        if (tw_is_wait(function) && function->kind != TW_KIND_MPI)
            return true;
    }
    return false;
}

static void add_up(const struct tw_model *model, struct tw_work *work)
{
    if (!work || hmlen(work->inclusive) > 0)
        return;
    hmput(work->inclusive, TW_ROOT, 0);
    for (ptrdiff_t i = 0; i < hmlen(work->own); i++)
        if (!is_in_wait_for_thread(model, work->own[i].key))
            for (int node = work->own[i].key; node != TW_NONE; node = model->nodes[node].parent)
                tw_add_seconds(&work->inclusive, node, work->own[i].value);
    for (ptrdiff_t i = 0; i < hmlen(work->inclusive); i++) {
        int node = work->inclusive[i].key, function = model->nodes[node].function;
        if (node != TW_ROOT && !has_above(model, node, function))
            tw_add_seconds(&work->by_function, function, work->inclusive[i].value);
    }
}

/* The callees of a node, or none once the search has used up its effort. */
static int *callees(struct delay_search *search, int node)
{
    int *children = search->model->nodes[node].children;
    search->lateness.effort -= (double)arrlen(children);
    return search->lateness.effort < 0 ? NULL : children;
}

static bool leads_to_place(const struct delay_search *search, int node)
{
    return tw_is_under(search->model, search->lateness.place, node);
}

static bool is_or_calls_timed(const struct tw_model *model, int node)
{
    bool found = model->nodes[node].timed;
    for (ptrdiff_t i = 0; !found && i < arrlen(model->nodes[node].children); i++)
        found = is_or_calls_timed(model, model->nodes[node].children[i]);
    return found;
}

/* A function that only samples have seen is named if nothing timed stands for it. */
static bool may_name(const struct delay_search *search, int node)
{
    const struct tw_model *model = search->model;
    if (is_or_calls_timed(model, node))
        return true;
    int caller = model->nodes[node].parent;
    while (!model->nodes[caller].timed && !leads_to_place(search, caller))
        caller = model->nodes[caller].parent;
    return leads_to_place(search, caller);
}

static double time_in(const struct delay_search *search, int node)
{
    return hmget(search->lateness.late->inclusive, node);
}

/* How much longer the late thread was in the node's function than the punctual one. */
static double extra_in(const struct delay_search *search, int node)
{
    int function = search->model->nodes[node].function;
    return fmin(time_in(search, node), hmget(search->lateness.late->by_function, function) -
                                           hmget(search->lateness.punctual->by_function, function));
}

static double likeness(double a, double b)
{
    return a > 0 && b > 0 ? fmin(a, b) / fmax(a, b) : 0;
}

static void add_part(struct delay_search *search, int node, double weight)
{
    if (node != search->lateness.place)
        node = tw_own_code_in(search->model, search->lateness.late, node);
    TW_EACH (part, search->found.parts)
        if (part->key == node) {
            part->value += weight;
            return;
        }
    arrput(search->found.parts, ((struct tw_seconds_by_index){node, weight}));
}

/* Lays the delay at the deepest callees of `scope` in which the late thread spent about that much
 * longer: one if it can, else several together. They get parts that add up to `weight`. Returns
 * their extra time, or 0 if there are none. */
static double extra_work(struct delay_search *search, int scope, double delay_s, double weight)
{
    struct tw_seconds_by_index *several = NULL, best = {0};
    double sum_s = 0;
    int *children = callees(search, scope);
    TW_EACH (child, children) {
        struct tw_seconds_by_index part = {*child, extra_in(search, *child)};
        if (part.value < least_part * delay_s || !may_name(search, *child))
            continue;
        if (likeness(part.value, delay_s) > likeness(best.value, delay_s))
            best = part;
        if (part.value < delay_s) {
            arrput(several, part);
            sum_s += part.value;
        }
    }
    if (likeness(best.value, delay_s) >= fmin(surely_alike, likeness(sum_s, delay_s))) {
        TW_SHORTEN(several, 0);
        arrput(several, best);
        sum_s = best.value;
    }
    if (likeness(sum_s, delay_s) <= likely_alike) {
        arrfree(several);
        return 0;
    }
    TW_EACH (part, several) {
        double share = part->value / sum_s;
        if (extra_work(search, part->key, fmin(part->value, delay_s * share), weight * share) == 0)
            add_part(search, part->key, weight * share);
    }
    arrfree(several);
    return sum_s;
}

/* Work that both threads did alike delayed neither, unless they took turns at being late. */
static bool may_have_delayed(const struct delay_search *search, int node)
{
    const struct tw_lateness *lateness = &search->lateness;
    return !lateness->punctual || lateness->in_turn ||
           extra_in(search, node) >= lateness->delay_s / 2;
}

/* The deepest callee of `scope` that leaves too little time outside it to matter, or `scope`. */
static int main_work(struct delay_search *search, int scope)
{
    const struct tw_lateness *lateness = &search->lateness;
    double all_s = time_in(search, scope);
    double negligible_s = fmin(lateness->punctual ? lateness->delay_s / 2 : INFINITY, all_s * 0.3);
    int *children = callees(search, scope);
    TW_EACH (child, children)
        if (all_s - time_in(search, *child) < negligible_s && may_name(search, *child) &&
            may_have_delayed(search, *child))
            return main_work(search, *child);
    return scope;
}

/* Threads that take turns at being late have equal totals. Their extra work is what runs in some
 * rounds only, and takes as long as the delay. What ran once in a single call may be set-up.
 * Returns the only such node below `scope`, TW_NONE if there is none, or `scope` for several. */
static int occasional_work(struct delay_search *search, int scope)
{
    const struct tw_lateness *lateness = &search->lateness;
    int found = TW_NONE, *children = callees(search, scope);
    TW_EACH (child, children) {
        double calls = hmget(lateness->late->calls, *child), time_s = time_in(search, *child);
        if (time_s < surely_alike * lateness->delay_s)
            continue;
        bool recurs = calls > 1 || (calls == 1 && hmget(lateness->late->calls, scope) > 1);
        bool fits = recurs && calls <= ceil(lateness->rounds / 2) &&
                    surely_alike * time_s < lateness->delay_s && !leads_to_place(search, *child) &&
                    may_have_delayed(search, *child);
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

int tw_widest_scope(const struct tw_model *model, int place)
{
    while (wider_scope(model, place) != TW_NONE)
        place = wider_scope(model, place);
    return place;
}

/* For when no work stands out by its extra time. */
static int likely_work(struct delay_search *search)
{
    const struct tw_model *model = search->model;
    const struct tw_lateness *lateness = &search->lateness;
    int place = lateness->place;
    for (int scope = place; lateness->punctual && scope != TW_NONE;
         scope = wider_scope(model, scope)) {
        int found = occasional_work(search, scope);
        if (found != TW_NONE && lateness->effort >= 0) {
            search->found.explained_s = lateness->delay_s;
            return found;
        }
    }
    for (int scope = place; scope != TW_NONE; scope = wider_scope(model, scope))
        if (time_in(search, scope) >= lateness->delay_s / 2)
            return main_work(search, scope);
    return place;
}

struct tw_late_work tw_delaying_work(const struct tw_model *model, struct tw_lateness lateness)
{
    add_up(model, lateness.late);
    add_up(model, lateness.punctual);
    lateness.delay_s = fmin(lateness.delay_s, hmget(lateness.late->inclusive, TW_ROOT));
    struct delay_search search = {model, lateness, {0}};
    if (!lateness.punctual)
        search.found.explained_s = lateness.delay_s;
    for (int scope = lateness.place; lateness.punctual && scope != TW_NONE && !search.found.parts;
         scope = wider_scope(model, scope))
        search.found.explained_s = extra_work(&search, scope, lateness.delay_s, 1);
    if (!search.found.parts)
        add_part(&search, likely_work(&search), 1);
    double sum = 0;
    TW_EACH (part, search.found.parts)
        sum += part->value;
    TW_EACH (part, search.found.parts)
        part->value /= sum;
    return search.found;
}
