#include "profile/own_code.h"

static bool has_own_source(const struct tw_function *function)
{
    return function->file && function->file[0] == '/' && !tw_is_system_header(function->file);
}

static bool is_sampled_callee(const struct tw_model *model, int node)
{
    return node != TW_ROOT && !model->nodes[node].timed && model->nodes[node].parent != TW_ROOT;
}

/* A sleep, I/O or the like, which is work that its caller has asked for. */
static bool is_plain_call(const struct tw_model *model, int node)
{
    return model->nodes[node].depth > 1 && tw_node_function(model, node)->kind == TW_KIND_CALL;
}

int tw_program_code(const struct tw_model *model, int node)
{
    if (is_plain_call(model, node))
        node = model->nodes[node].parent;
    while (is_sampled_callee(model, node) && tw_is_in_libc(tw_node_function(model, node)))
        node = model->nodes[node].parent;
    int own = node;
    bool makes_timed_calls = false;
    for (; is_sampled_callee(model, own) && !has_own_source(tw_node_function(model, own));
         own = model->nodes[own].parent)
        makes_timed_calls |= model->nodes[own].times.inclusive_s > 0;
    /* A library is the program if it communicates or locks, or if no more than main is above it. */
    return own == TW_ROOT || makes_timed_calls || model->nodes[own].parent == TW_ROOT ||
                   !tw_node_function(model, own)->file
               ? node
               : own;
}

static bool is_from_header(const struct tw_function *function)
{
    const char *ending = function->file ? strrchr(function->file, '.') : NULL;
    return ending && ending[1] == 'h';
}

/* Whether it says less than its caller: it is from a header and the caller is not, or it is nearly
 * all that the caller does and is from a header or has other callers. */
static bool is_helper(const struct tw_model *model, struct tw_work *work, int node)
{
    const struct tw_node *call = &model->nodes[node], *caller = &model->nodes[call->parent];
    const struct tw_function *function = &model->functions[call->function];
    double time_s = work ? hmget(work->inclusive, node) : call->times.estimated_inclusive_s;
    double caller_s =
        work ? hmget(work->inclusive, call->parent) : caller->times.estimated_inclusive_s;
    double all_s =
        work ? hmget(work->by_function, call->function) : function->times.estimated_inclusive_s;
    if (caller->parent == TW_ROOT)
        return false;
    if (is_from_header(function) && !is_from_header(&model->functions[caller->function]))
        return true;
    return time_s > 0.8 * caller_s && (is_from_header(function) || all_s > 1.1 * time_s);
}

int tw_own_code_in(const struct tw_model *model, struct tw_work *work, int node)
{
    node = tw_program_code(model, node);
    while (is_sampled_callee(model, node) && is_helper(model, work, node) &&
           !tw_node_function(model, model->nodes[node].parent)->is_construct)
        node = model->nodes[node].parent;
    return node;
}

int tw_launcher_of(const struct tw_model *model, int call)
{
    return call == TW_ROOT ? TW_ROOT : tw_own_code(model, model->nodes[call].parent);
}

struct tw_main_launcher tw_main_launcher(const struct tw_model *model,
                                         const struct tw_device_command *command)
{
    struct tw_main_launcher most = {TW_ROOT, 0, 0};
    struct tw_seconds_by_index *by_function = NULL;
    TW_EACH (site, command->sites) {
        int node = tw_launcher_of(model, site->node), function = model->nodes[node].function;
        double time_s = hmget(by_function, function) + site->launches.time_s;
        hmput(by_function, function, time_s);
        if (time_s >= most.time_s)
            most = (struct tw_main_launcher){node, time_s, 0};
    }
    most.others = (int)hmlen(by_function) - 1;
    hmfree(by_function);
    return most;
}
