/* Names OpenMP's constructs, and places them in the call tree. */
#include "profile/load/loader.h"

/* The start of the function that the compiler made of a region, if the runtime has told it. */
static struct tw_place_frame body_of(struct tw_loader *loader, const struct tw_stored_label *label)
{
    const struct tw_stored_label *body = tw_loader_label(loader, label->context);
    if (body && body->kind == TW_LABEL_BODY) {
        struct tw_place place =
            tw_name_code(loader->naming, tw_loader_module(loader, body->module), body->address);
        if (loader->model->functions[place.frames[0].function].is_outlined)
            return place.frames[0];
    }
    return (struct tw_place_frame){.function = TW_NONE};
}

/* The code of a construct with its own line: the start of its body, or else the call. */
static struct tw_place_frame frame_of(struct tw_loader *loader, const struct tw_stored_label *label)
{
    struct tw_place_frame body = body_of(loader, label);
    if (body.function != TW_NONE || !label->address)
        return body;
    struct tw_place place = tw_loader_call_site(loader, label);
    bool starts_body = label->kind == TW_LABEL_TASK &&
                       tw_outlined_from(&loader->model->functions[place.frames[0].function]) > 0;
    return starts_body ? place.frames[0] : arrlast(place.frames);
}

/* The name of the function that the construct was written in, to be freed. May be NULL. */
static char *host_of(const struct tw_model *model, int function, int parent)
{
    if (function != TW_NONE && tw_outlined_from(&model->functions[function]) > 0)
        return tw_format("%.*s", tw_outlined_from(&model->functions[function]),
                         model->functions[function].name);
    if (function != TW_NONE && !model->functions[function].is_outlined)
        return tw_format("%s", model->functions[function].name);
    for (; parent != TW_ROOT; parent = model->nodes[parent].parent) {
        const struct tw_function *above = tw_node_function(model, parent);
        if (above->kind == TW_KIND_FUNCTION && !above->is_construct)
            return tw_format("%s", above->name);
    }
    return NULL;
}

static int construct_function(struct tw_loader *loader, const struct tw_stored_label *label,
                              int parent)
{
    struct tw_model *model = loader->model;
    struct tw_place_frame frame = frame_of(loader, label);
    /* Copies of one construct have one line. Without lines, each call is a construct. */
    const struct tw_stored_module *module = tw_loader_module(loader, label->module);
    const char *host_identity =
        frame.function == TW_NONE ? "" : tw_function_identity(loader->naming, frame.function);
    char *identity = frame.file
                         ? tw_format("%s %s:%d", label->name, frame.file, frame.line)
                         : tw_format("%s %s+%llx", label->name, host_identity,
                                     (long long)(module ? label->address - module->bias : 0));
    int index = tw_name_function(loader->naming, TW_KIND_FUNCTION, identity);
    free(identity);
    int body = body_of(loader, label).function;
    if (body != TW_NONE)
        model->functions[body].construct = index;
    struct tw_function *function = &model->functions[index];
    if (function->is_construct)
        return index;
    char *host = label->kind == TW_LABEL_PARALLEL ? host_of(model, frame.function, parent) : NULL;
    free(function->name);
    function->name = tw_format("%s%s%s", label->name, host ? " in " : "", host ? host : "");
    function->file = tw_valid_copy(frame.file);
    function->line = frame.line;
    function->module = module ? tw_valid_copy(basename(module->path)) : NULL;
    function->is_construct = true;
    if (label->kind == TW_LABEL_PARALLEL)
        arrput(model->openmp.regions,
               ((struct tw_parallel){.function = index, .name = host ? host : tw_format("?")}));
    return index;
}

/* GCC gives the call that opens a region no scope of its own, so it may seem to lie in a function
 * that was inlined beside it. The body's name tells where the region is written. */
static int primary_node(struct tw_loader *loader, struct tw_timed_place call)
{
    const struct tw_stored_label *label = call.label;
    int body = body_of(loader, label).function;
    struct tw_place place = tw_loader_call_site(loader, label);
    const struct tw_function *functions = loader->model->functions;
    size_t count = arrlenu(place.frames);
    if (body != TW_NONE && tw_outlined_from(&functions[body]) > 0) {
        char *host = host_of(loader->model, body, call.parent), *bare_host = tw_bare_name(host);
        for (; count > 0; count--) {
            char *name = tw_bare_name(functions[place.frames[count - 1].function].name);
            bool is_host = strcmp(name, bare_host) == 0;
            free(name);
            if (is_host)
                break;
        }
        free(bare_host);
        free(host);
    }
    call.site_depth = count;
    return tw_caller_node(loader, call);
}

int tw_openmp_node(struct tw_loader *loader, struct tw_timed_place call)
{
    bool has_site = call.label->kind == TW_LABEL_PARALLEL && call.label->address;
    int parent = has_site ? primary_node(loader, call) : call.parent;
    return tw_child_node(loader, parent, construct_function(loader, call.label, parent));
}

char *tw_name_openmp_object(struct tw_loader *loader, const struct tw_stored_label *label)
{
    const struct tw_stored_label *region = tw_loader_label(loader, label->context);
    bool by_region = !label->address && region && region->kind == TW_LABEL_PARALLEL;
    struct tw_place_frame frame = frame_of(loader, by_region ? region : label);
    const char *link = by_region ? "of the region at" : "at";
    if (frame.file)
        return tw_format("%s %s %s:%d", label->name, link, basename(frame.file), frame.line);
    if (frame.function == TW_NONE)
        return tw_format("%s", label->name);
    return tw_format("%s in %s", label->name, loader->model->functions[frame.function].name);
}
