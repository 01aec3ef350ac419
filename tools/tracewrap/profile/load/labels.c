/* Finds the node of the call tree that a label stands for. */
#include "common/limits.h"
#include "profile/load/loader.h"

static int call_node(struct tw_loader *loader, struct tw_timed_place call,
                     enum tw_function_kind kind)
{
    int caller = tw_caller_node(loader, call);
    if (call.label->kind == TW_LABEL_SIGNALLING) /* only marks a place */
        return caller;
    return tw_child_node(loader, caller, tw_name_function(loader->naming, kind, call.label->name));
}

/* A damaged file may have a chain without end. */
static int continued_node(struct tw_loader *loader, const struct tw_stored_label *link)
{
    uint64_t chain[2 * TW_MAX_DEPTH];
    size_t count = 0;
    for (; link && link->kind == TW_LABEL_CONTINUED && count < sizeof chain / sizeof *chain;
         link = tw_loader_label(loader, link->context))
        chain[count++] = link->address;
    int node = TW_ROOT;
    while (count-- > 0) {
        const struct tw_stored_label *frame = tw_loader_label(loader, (uint32_t)chain[count]);
        int next = frame && frame->kind != TW_LABEL_CONTINUED
                       ? tw_node_for(loader, node, frame, (uint32_t)(chain[count] >> 32))
                       : TW_NONE;
        node = next == TW_NONE ? node : next;
    }
    return node == TW_ROOT ? TW_NONE : node;
}

int tw_node_for(struct tw_loader *loader, int parent, const struct tw_stored_label *label,
                uint32_t callers)
{
    struct tw_timed_place call = {.parent = parent, .label = label, .callers = callers};
    struct tw_naming *naming = loader->naming;
    switch (label->kind) {
    case TW_LABEL_THREAD:
        return TW_ROOT;
    case TW_LABEL_FOLDED:
        return tw_child_node(loader, TW_ROOT, tw_name_function(naming, TW_KIND_FOLDED, "[folded]"));
    case TW_LABEL_REGION:
        return tw_child_node(loader, parent, tw_name_function(naming, TW_KIND_REGION, label->name));
    case TW_LABEL_FUNCTION: {
        const struct tw_stored_module *module = tw_loader_module(loader, label->module);
        int function = tw_name_hooked(naming, module, label);
        char **name = &loader->model->functions[function].name;
        if (label->name[0] && strstr(*name, "+0x")) { /* main, in a stripped program */
            free(*name);
            *name = tw_format("%s", label->name);
            loader->model->functions[function].is_renamed = true;
        }
        /* That main is the only function with a name and no hooks. */
        loader->model->run.has_hooks_in_code |=
            label->flags & TW_INLINE_HOOKS || !(label->flags & TW_FENTRY || label->name[0]);
        call.function = function;
        return tw_child_node(loader, tw_caller_node(loader, call), function);
    }
    case TW_LABEL_PARALLEL:
    case TW_LABEL_TASK:
        return tw_openmp_node(loader, call);
    case TW_LABEL_CONTINUED:
        return continued_node(loader, label);
    case TW_LABEL_VACANT:
        return tw_child_node(loader, TW_ROOT,
                             tw_name_function(naming, TW_KIND_WAIT, "[thread not started]"));
    case TW_LABEL_MPI:
        return call_node(loader, call, TW_KIND_MPI);
    case TW_LABEL_LOCKING:
        return call_node(loader, call, TW_KIND_LOCK);
    case TW_LABEL_BARRIER:
        return call_node(loader, call, TW_KIND_BARRIER);
    case TW_LABEL_WAITING:
    case TW_LABEL_JOINING:
        return call_node(loader, call, label->takes_turns ? TW_KIND_LOCK : TW_KIND_WAIT);
    case TW_LABEL_DEVICE_WAIT:
        return call_node(loader, call, TW_KIND_DEVICE);
    case TW_LABEL_KERNEL:
    case TW_LABEL_COPY:
        return tw_child_node(loader, TW_ROOT, tw_name_command(loader, label));
    case TW_LABEL_LAUNCH:
    case TW_LABEL_CALL:
    case TW_LABEL_SIGNALLING:
        return call_node(loader, call, TW_KIND_CALL);
    default:
        return TW_NONE;
    }
}
