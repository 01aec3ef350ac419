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
    /* Clang gives the body of a task no name. */
    const struct tw_function *callee = &model->functions[function];
    if ((callee->is_outlined || strcmp(callee->name, TW_UNNAMED) == 0) &&
        is_in_construct(model, parent))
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
