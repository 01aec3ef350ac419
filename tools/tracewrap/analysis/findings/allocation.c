/* The finding that the allocator takes much of the time. Samples show that, with no wrappers. */
#include "analysis/findings/finder.h"
#include "profile/late_work.h"
#include "profile/steps.h"

static bool is_allocator_entry(const struct tw_function *function)
{
    static const char *const names[] = {"malloc", "calloc",        "realloc",        "free",
                                        "cfree",  "aligned_alloc", "posix_memalign", "memalign"};
    /* glibc's debug information has them as __libc_malloc and __GI___libc_free. */
    const char *inner = strstr(function->name, "__libc_");
    const char *name = inner ? inner + strlen("__libc_") : function->name;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return strncmp(name, "operator new", 12) == 0 || strncmp(name, "operator delete", 15) == 0 ||
           strncmp(name, "_int_free", 9) == 0; /* free() ends with a jump to it */
}

/* The outermost node of the allocator's on that path, or TW_NONE. */
static int entry_above(const struct tw_model *model, int node)
{
    int entry = TW_NONE;
    for (; node != TW_ROOT; node = model->nodes[node].parent)
        entry = is_allocator_entry(tw_node_function(model, node)) ? node : entry;
    return entry;
}

bool tw_is_in_allocator(const struct tw_model *model, const struct tw_function *function)
{
    double time_s = 0;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++)
        if (tw_node_function(model, i) == function && entry_above(model, i) != TW_NONE)
            time_s += model->nodes[i].times.estimated_self_s;
    return time_s > function->times.estimated_self_s / 2;
}

/* Containers allocate in the system's headers, on behalf of the function above those. */
static int own_caller(const struct tw_model *model, int entry)
{
    int node = tw_own_code(model, model->nodes[entry].parent);
    while (node != TW_ROOT && model->nodes[node].parent != TW_ROOT &&
           tw_is_system_header(tw_node_function(model, node)->file))
        node = model->nodes[node].parent;
    return node;
}

void tw_find_allocation(struct tw_finder *finder)
{
    const double notable = 0.10, shortest_s = 0.02;
    const struct tw_model *model = finder->model;
    const struct tw_steps *steps = tw_steps_of(model);
    double *by_caller = tw_zeroed(arrlenu(model->functions) + 1, sizeof *by_caller);
    double all_s = 0, in_steps_s = 0, most_s = 0;
    const struct tw_function *most = NULL;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++) {
        if (!is_allocator_entry(tw_node_function(model, i)) || entry_above(model, i) != i)
            continue;
        int caller = own_caller(model, i);
        double time_s = model->nodes[i].times.estimated_inclusive_s;
        if (caller == TW_ROOT || tw_is_wait(tw_node_function(model, caller)))
            continue;
        all_s += time_s;
        in_steps_s += steps && tw_is_under(model, i, steps->node) ? time_s : 0;
        if ((by_caller[model->nodes[caller].function] += time_s) > most_s) {
            most_s = by_caller[model->nodes[caller].function];
            most = tw_node_function(model, caller);
        }
    }
    free(by_caller);
    if (all_s < shortest_s || all_s < notable * model->run.active_s)
        return;
    TW_FIND(((struct tw_finding){TW_FINDING_ALLOCATION, .time_s = all_s,
                                 .gain_s = all_s / tw_concurrency(model), .work = most}),
            "when", in_steps_s > all_s / 2 ? ", step after step" : "");
}
