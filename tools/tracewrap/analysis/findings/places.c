/* Which function on a path to name. */
#include "analysis/findings/finder.h"
#include "profile/late_work.h"

/* It says less than the function that uses it. */
static bool is_header_helper(const struct tw_model *model, int node)
{
    const char *file = tw_node_function(model, node)->file;
    return !model->nodes[node].timed && file && strstr(basename(file), ".h");
}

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

int tw_allocator_entry(const struct tw_model *model, int node)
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
        if (tw_node_function(model, i) == function && tw_allocator_entry(model, i) != TW_NONE)
            time_s += model->nodes[i].times.estimated_self_s;
    return time_s > function->times.estimated_self_s / 2;
}

const struct tw_function *tw_untimed_callee(const struct tw_model *model,
                                            const struct tw_function *function)
{
    const struct tw_function *found = NULL;
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        int parent = model->nodes[node].parent;
        const struct tw_function *callee = tw_node_function(model, node);
        if (parent == TW_ROOT || tw_node_function(model, parent) != function || callee == function)
            continue;
        if (callee->retired)
            return callee;
        if (!model->nodes[node].timed && !is_header_helper(model, node) &&
            tw_own_code(model, node) == node)
            found = callee;
    }
    return found;
}

int tw_main_part(const struct tw_model *model, const double *inclusive_s)
{
    for (int node = TW_ROOT;;) {
        int best = node;
        double own_s = inclusive_s[node], most_s = 0;
        TW_EACH (child, model->nodes[node].children) {
            if (model->nodes[node].depth > 1 && is_header_helper(model, *child))
                continue;
            own_s -= inclusive_s[*child];
            if (inclusive_s[*child] > most_s)
                most_s = inclusive_s[best = *child];
        }
        /* `main` says nothing, so less will do there. */
        if (most_s <= own_s || most_s <= inclusive_s[node] / (model->nodes[node].depth < 2 ? 4 : 2))
            return node;
        node = best;
    }
}

int tw_program_node(const struct tw_model *model, int node)
{
    for (node = tw_own_code(model, node); model->nodes[node].depth > 1;
         node = tw_own_code(model, model->nodes[node].parent)) {
        const struct tw_function *function = tw_node_function(model, node);
        if (tw_is_own_work(function) && !is_header_helper(model, node) &&
            !tw_is_in_libc(function) && !tw_is_system_header(function->file) &&
            tw_allocator_entry(model, node) == TW_NONE)
            break;
    }
    return node;
}
