/* The totals of OpenMP's parallel regions. */
#include <math.h>

#include "common/limits.h"
#include "profile/load/loader.h"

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
    const struct tw_stored_label *label = path ? tw_loader_label(loader, path->label) : NULL;
    if (!label || !room)
        return TW_NONE;
    int parent =
        path->parent ? node_of_stored_path(loader, thread, path->parent, room - 1) : TW_ROOT;
    return parent == TW_NONE ? TW_NONE : tw_node_for(loader, parent, label, path->callers[0]);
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
