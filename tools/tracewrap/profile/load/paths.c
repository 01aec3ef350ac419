/* Adds a thread's call tree to the model's. */
#include <math.h>

#include "profile/load/samples.h"

static double open_ticks(const struct tw_loader *loader, const struct tw_thread_load *load,
                         const struct tw_path_row *row)
{
    return (double)tw_open_ticks(loader->stored, load->stored, row, load->end);
}

static void place_path(struct tw_loader *loader, struct tw_thread_load *load, int index)
{
    const struct tw_path_row *row = &load->stored->paths[index];
    struct tw_path_load *path = &load->paths[index];
    const struct tw_path_load *parent =
        row->parent < row->row.id ? tw_loaded_path(load, row->parent) : NULL;
    *path = (struct tw_path_load){.node = TW_NONE,
                                  .parent = parent ? (int)(parent - load->paths) : TW_NONE,
                                  .label = hmgetp_null(loader->stored->labels, row->label)};
    if (!path->label || (row->parent && !parent)) {
        loader->unnamed_paths++;
        return;
    }
    path->node = tw_node_for(loader, parent ? parent->node : TW_ROOT, path->label, row->callers[0]);
    path->folded = parent && parent->label->kind == TW_LABEL_FOLDED;
    path->open =
        row->entered && !load->stored->record.end && (!parent || parent->open || path->folded);
    path->ticks = (double)row->totals[0].ticks;
    if (path->open && !path->folded)
        path->ticks += open_ticks(loader, load, row);
}

/* Uncontended locks are counted without reading the clock, and so are semaphores. */
static uint64_t timed_calls(const struct tw_path_row *row, const struct tw_path_load *path)
{
    return path->label->kind == TW_LABEL_LOCKING || path->label->kind == TW_LABEL_WAITING
               ? 0
               : row->totals[0].calls;
}

/* Part of a timed call's cost falls inside its own time, and the rest in its caller's. */
static void measure_path(struct tw_loader *loader, struct tw_thread_load *load, int index)
{
    const struct tw_header *header = &loader->stored->header;
    const struct tw_path_row *row = &load->stored->paths[index];
    struct tw_path_load *path = &load->paths[index];
    double inner = (double)header->inner_cost / TW_COST_SCALE;
    double outer = fmax(0, (double)header->call_cost / TW_COST_SCALE - inner);
    if (load->thread->is_queue) /* a device times its commands without hooks */
        inner = outer = 0;
    double calls = (double)timed_calls(row, path);
    double hooks = calls * (path->folded ? inner + outer : inner) +
                   (double)path->child_calls * outer + (double)row->service_ticks;
    double away = path->folded ? 0 : path->child_ticks + (double)row->fold_ticks;
    path->ticks = fmax(path->ticks, away);
    path->hooks_s = hooks * loader->tick_s;
    path->self_s = fmax(0, path->ticks - away - hooks) * loader->tick_s;
    if (path->parent != TW_NONE && !path->folded) {
        load->paths[path->parent].child_ticks += path->ticks;
        load->paths[path->parent].child_calls += timed_calls(row, path);
    }
}

static void add_path(struct tw_loader *loader, struct tw_thread_load *load, int index)
{
    const struct tw_path_row *row = &load->stored->paths[index];
    const struct tw_path_load *path = &load->paths[index];
    struct tw_node *node = &loader->model->nodes[path->node];
    if (path->node == TW_ROOT) {
        load->thread->time_s += path->ticks * loader->tick_s;
        return;
    }
    if (path->label->kind == TW_LABEL_VACANT) { /* it has a node only for the timeline */
        load->thread->time_s -= path->ticks * loader->tick_s;
        return;
    }
    struct tw_function *function = tw_node_function(loader->model, path->node);
    function->timed = node->timed = true;
    if (path->parent == TW_NONE || load->paths[path->parent].node != path->node) /* outlined */
        node->times.calls += row->totals[0].calls;
    tw_add_seconds(&load->work.calls, path->node, (double)row->totals[0].calls);
    node->times.self_s += path->self_s;
    double open = path->open ? open_ticks(loader, load, row) : 0;
    function->longest_s =
        fmax(function->longest_s, fmax((double)row->longest_ticks, open) * loader->tick_s);
    if (path->folded) {
        double inclusive_s = ((double)row->fold_ticks + open) * loader->tick_s;
        function->times.inclusive_s += inclusive_s;
        function->times.estimated_inclusive_s += inclusive_s;
        loader->folded_calls += row->totals[0].calls;
    } else {
        node->folded_s += (double)row->fold_ticks * loader->tick_s;
    }
    if (tw_is_wait(function)) {
        load->thread->wait_s += path->self_s;
        load->thread->waiting_s[function->kind] += path->self_s;
    }
    if (function->kind == TW_KIND_MPI)
        tw_loading_process(loader)->mpi_s += path->self_s;
}

/* The runtime's slow paths are timed by the wall clock. A thread that lost its CPU in one would
 * have lost it anyway, so they count only as far as the thread had a CPU in general. */
static void add_hooks_cost(struct tw_loader *loader, const struct tw_thread_load *load)
{
    double cpu_s = (double)load->stored->record.cpu_ns / 1e9, hooks_s = 0, service_s = 0;
    for (ptrdiff_t i = 0; i < arrlen(load->stored->paths); i++) {
        hooks_s += load->paths[i].hooks_s;
        if (load->paths[i].hooks_s > 0)
            service_s += (double)load->stored->paths[i].service_ticks * loader->tick_s;
    }
    double awake_s = fmax(service_s, load->thread->time_s - load->thread->wait_s);
    double off_cpu_s = cpu_s > 0 && cpu_s < awake_s ? service_s * (1 - cpu_s / awake_s) : 0;
    loader->hooks_s += hooks_s - off_cpu_s;
    loader->service_s += service_s - off_cpu_s;
}

void tw_load_paths(struct tw_loader *loader, struct tw_thread_load *load)
{
    int count = (int)arrlen(load->stored->paths);
    load->paths = tw_zeroed((size_t)count, sizeof *load->paths);
    for (int i = 0; i < count; i++)
        place_path(loader, load, i);
    for (int i = count - 1; i >= 0; i--)
        if (load->paths[i].node != TW_NONE && load->paths[i].label->kind != TW_LABEL_SIGNALLING) {
            measure_path(loader, load, i);
            add_path(loader, load, i);
        }
    add_hooks_cost(loader, load);
    if (load->thread->is_queue)
        tw_load_queue_times(loader, load);
    else
        tw_load_shares(loader, load);
}
