/* Finds or makes nodes of the model's call tree. */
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
