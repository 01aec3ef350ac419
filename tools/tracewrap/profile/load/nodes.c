/* Finds or makes the node of the model's call tree that a label stands for. */
#include "profile/load/loader.h"

/* Far above what the runtime writes, even with inlined frames. A damaged file may go deeper. */
enum {
    DEEPEST_NODE = 1024
};

static bool is_in_construct(const struct tw_model *model, int node)
{
    while (node != TW_ROOT && !tw_node_function(model, node)->is_construct)
        node = model->nodes[node].parent;
    return node != TW_ROOT;
}

int tw_child_node(struct tw_loader *loader, int parent, int function)
{
    struct tw_model *model = loader->model;
    if (model->functions[function].is_outlined && is_in_construct(model, parent))
        return parent;
    struct tw_pair key = {parent, function};
    ptrdiff_t known = hmgeti(loader->children, key);
    if (known >= 0 || model->nodes[parent].depth >= DEEPEST_NODE)
        return known >= 0 ? loader->children[known].value : parent;
    int index = (int)arrlen(model->nodes);
    struct tw_node node = {
        .function = function, .parent = parent, .depth = model->nodes[parent].depth + 1};
    arrput(model->nodes, node);
    arrput(model->nodes[parent].children, index);
    hmput(loader->children, key, index);
    return index;
}

size_t tw_frames_covered(const struct tw_model *model, int node, struct tw_place place)
{
    node = tw_enclosing_call(model, node);
    size_t count = arrlenu(place.frames);
    while (count > 0 && place.frames[count - 1].function != model->nodes[node].function)
        count--;
    return count;
}

int tw_hang_frames(struct tw_loader *loader, int node, struct tw_place place, size_t count)
{
    if (node != TW_ROOT && tw_node_function(loader->model, node)->kind == TW_KIND_FOLDED)
        return node;
    for (size_t i = tw_frames_covered(loader->model, node, place); i < count; i++)
        if (!place.frames[i].in_system_header)
            node = tw_child_node(loader, node, place.frames[i].function);
    return node;
}

/* A wrapped call hangs under the functions that its call site is in, timed or not. */
static int call_site_node(struct tw_loader *loader, int parent, const struct tw_stored_label *label)
{
    if (!label->address)
        return parent;
    struct tw_place place = tw_loader_call_site(loader, label);
    return tw_hang_frames(loader, parent, place, arrlenu(place.frames));
}

static int call_node(struct tw_loader *loader, int parent, const struct tw_stored_label *label,
                     enum tw_function_kind kind)
{
    parent = call_site_node(loader, parent, label);
    if (label->kind == TW_LABEL_SIGNALLING) /* only marks a place */
        return parent;
    return tw_child_node(loader, parent, tw_name_function(loader->naming, kind, label->name));
}

int tw_node_for(struct tw_loader *loader, int parent, const struct tw_stored_label *label)
{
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
        int function = tw_name_code(naming, module, label->address).frames[0].function;
        char **name = &loader->model->functions[function].name;
        if (label->name[0] && strstr(*name, "+0x")) { /* main, in a stripped program */
            free(*name);
            *name = tw_format("%s", label->name);
        }
        return tw_child_node(loader, parent, function);
    }
    case TW_LABEL_PARALLEL:
    case TW_LABEL_TASK:
    case TW_LABEL_CONTINUED:
        return tw_openmp_node(loader, parent, label);
    case TW_LABEL_MPI:
        return call_node(loader, parent, label, TW_KIND_MPI);
    case TW_LABEL_LOCKING:
        return call_node(loader, parent, label, TW_KIND_LOCK);
    case TW_LABEL_BARRIER:
        return call_node(loader, parent, label, TW_KIND_BARRIER);
    case TW_LABEL_WAITING:
    case TW_LABEL_JOINING:
        return call_node(loader, parent, label, label->takes_turns ? TW_KIND_LOCK : TW_KIND_WAIT);
    case TW_LABEL_CALL:
    case TW_LABEL_SIGNALLING:
        return call_node(loader, parent, label, TW_KIND_CALL);
    default:
        return TW_NONE;
    }
}
