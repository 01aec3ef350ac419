/* OpenMP's constructs in the call tree, and the totals of its parallel regions. */
#include <math.h>

#include "common/limits.h"
#include "profile/load/loader.h"

static const struct tw_stored_label *label_numbered(struct tw_loader *loader, uint64_t id)
{
    return id <= UINT32_MAX ? hmgetp_null(loader->stored->labels, (uint32_t)id) : NULL;
}

/* The start of the function that the compiler made of a region, if the runtime has told it. */
static struct tw_place_frame body_of(struct tw_loader *loader, const struct tw_stored_label *label)
{
    const struct tw_stored_label *body = label_numbered(loader, label->context);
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
    char *identity = frame.file
                         ? tw_format("%s %s:%d", label->name, frame.file, frame.line)
                         : tw_format("%s %d+%llx", label->name, frame.function,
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

/* A damaged file may have a chain without end. */
static int continued_node(struct tw_loader *loader, const struct tw_stored_label *link)
{
    const struct tw_stored_label *chain[2 * TW_MAX_DEPTH];
    size_t count = 0;
    for (; link && link->kind == TW_LABEL_CONTINUED && count < sizeof chain / sizeof(void *);
         link = label_numbered(loader, link->context))
        chain[count++] = label_numbered(loader, link->address);
    int node = TW_ROOT;
    while (count-- > 0) {
        bool is_frame = chain[count] && chain[count]->kind != TW_LABEL_CONTINUED;
        int next = is_frame ? tw_node_for(loader, node, chain[count]) : TW_NONE;
        node = next == TW_NONE ? node : next;
    }
    return node == TW_ROOT ? TW_NONE : node;
}

/* GCC gives the call that opens a region no scope of its own, so it may seem to lie in a function
 * that was inlined beside it. The body's name tells where the region is written. */
static int primary_node(struct tw_loader *loader, int parent, const struct tw_stored_label *label)
{
    int body = body_of(loader, label).function;
    struct tw_place place = tw_loader_call_site(loader, label);
    const struct tw_function *functions = loader->model->functions;
    size_t count = arrlenu(place.frames);
    if (body != TW_NONE && tw_outlined_from(&functions[body]) > 0) {
        char *host = host_of(loader->model, body, parent), *bare_host = tw_bare_name(host);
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
    return tw_hang_frames(loader, parent, place, count ? count : arrlenu(place.frames));
}

int tw_openmp_node(struct tw_loader *loader, int parent, const struct tw_stored_label *label)
{
    if (label->kind == TW_LABEL_CONTINUED)
        return continued_node(loader, label);
    if (label->kind == TW_LABEL_PARALLEL && label->address)
        parent = primary_node(loader, parent, label);
    return tw_child_node(loader, parent, construct_function(loader, label, parent));
}

char *tw_name_openmp_object(struct tw_loader *loader, const struct tw_stored_label *label)
{
    const struct tw_stored_label *region = label_numbered(loader, label->context);
    bool by_region = !label->address && region && region->kind == TW_LABEL_PARALLEL;
    struct tw_place_frame frame = frame_of(loader, by_region ? region : label);
    const char *link = by_region ? "of the region at" : "at";
    if (frame.file)
        return tw_format("%s %s %s:%d", label->name, link, basename(frame.file), frame.line);
    if (frame.function == TW_NONE)
        return tw_format("%s", label->name);
    return tw_format("%s in %s", label->name, loader->model->functions[frame.function].name);
}

static bool is_outermost(const struct tw_thread_load *load, const struct tw_path_load *path)
{
    while (path->parent != TW_NONE) {
        path = &load->paths[path->parent];
        if (path->label->kind == TW_LABEL_PARALLEL || path->label->kind == TW_LABEL_CONTINUED)
            return false;
    }
    return true;
}

/* Returns how long the thread had a region of its own open. */
static double add_regions(struct tw_loader *loader, const struct tw_thread_load *load)
{
    struct tw_model *model = loader->model;
    double parallel_s = 0;
    TW_EACH (row, load->stored->teams) {
        const struct tw_path_load *path = tw_loaded_path(load, row->path);
        if (!path || path->label->kind != TW_LABEL_PARALLEL)
            continue;
        double wall_s = path->ticks * loader->tick_s;
        parallel_s += is_outermost(load, path) ? wall_s : 0;
        TW_EACH (region, model->openmp.regions)
            if (region->function == model->nodes[path->node].function) {
                region->instances += load->stored->paths[path - load->paths].totals[0].calls;
                region->threads = row->threads > region->threads ? row->threads : region->threads;
                region->wall_s += wall_s;
            }
    }
    return parallel_s;
}

/* The node for a path of a thread that need not be loaded, or TW_NONE. */
static int node_of_stored_path(struct tw_loader *loader, const struct tw_stored_thread *thread,
                               uint32_t id, int room)
{
    const struct tw_path_row *path = tw_stored_path(thread, id);
    const struct tw_stored_label *label = path ? label_numbered(loader, path->label) : NULL;
    if (!label || !room)
        return TW_NONE;
    int parent =
        path->parent ? node_of_stored_path(loader, thread, path->parent, room - 1) : TW_ROOT;
    return parent == TW_NONE ? TW_NONE : tw_node_for(loader, parent, label);
}

/* Blame moves a worker's wait at a region's end out of its idle time. But with one thread loaded,
 * or one range of time, there is nobody to blame. */
static void add_unblamed_waits(struct tw_loader *loader, const struct tw_stored_thread *primary,
                               struct tw_thread_load *loads)
{
    TW_EACH (row, primary->blame) {
        bool is_blamed = row->cause_path && loader->selection.thread == TW_EVERY;
        struct tw_thread_load *worker = row->member && row->ticks && !is_blamed
                                            ? tw_loaded_thread(loads, row->member - 1)
                                            : NULL;
        int node = worker ? node_of_stored_path(loader, primary, tw_waiting_path(primary, row),
                                                2 * TW_MAX_DEPTH)
                          : TW_NONE;
        if (node <= TW_ROOT || tw_node_function(loader->model, node)->kind != TW_KIND_BARRIER)
            continue;
        loader->model->nodes[node].timed = tw_node_function(loader->model, node)->timed = true;
        tw_move_idle_time(loader, worker, node, (double)row->ticks * loader->tick_s);
    }
}

void tw_load_openmp(struct tw_loader *loader, struct tw_thread_load *loads)
{
    double span_s = 0, parallel_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++)
        add_unblamed_waits(loader, &loader->stored->threads[i], loads);
    TW_EACH (load, loads) {
        span_s = fmax(span_s, loader->model->threads[load->index].time_s);
        parallel_s = fmax(parallel_s, add_regions(loader, load));
    }
    if (parallel_s <= 0)
        return;
    loader->model->openmp.span_s += span_s;
    loader->model->openmp.serial_s += fmax(0, span_s - parallel_s);
}

void tw_give_lines_to_constructs(struct tw_model *model)
{
    TW_EACH (line, model->lines)
        if (model->functions[line->function].construct != TW_NONE)
            line->function = model->functions[line->function].construct;
}

double tw_move_idle_time(struct tw_loader *loader, struct tw_thread_load *worker, int barrier,
                         double seconds)
{
    struct tw_model *model = loader->model;
    struct tw_path_load *idle = NULL;
    for (ptrdiff_t i = 0; !idle && i < arrlen(worker->stored->paths); i++)
        if (worker->paths[i].node != TW_NONE && worker->paths[i].label->kind == TW_LABEL_WAITING &&
            strcmp(worker->paths[i].label->name, TW_OPENMP_IDLE) == 0)
            idle = &worker->paths[i];
    if (!idle)
        return 0;
    seconds = fmin(seconds, idle->self_s);
    idle->self_s -= seconds;
    struct tw_times *from = &model->nodes[idle->node].times, *to = &model->nodes[barrier].times;
    from->self_s = fmax(0, from->self_s - seconds);
    from->estimated_self_s = fmax(0, from->estimated_self_s - seconds);
    to->self_s += seconds;
    to->estimated_self_s += seconds;
    double *waiting_s = model->threads[worker->index].waiting_s;
    waiting_s[TW_KIND_WAIT] -= seconds;
    waiting_s[TW_KIND_BARRIER] += seconds;
    return seconds;
}
