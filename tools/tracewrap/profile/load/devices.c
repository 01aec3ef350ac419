/* A process's devices: what their queues ran, who launched it, and who waited for whom. */
#include <math.h>

#include "profile/load/samples.h"
#include "symbols/symbol_names.h"

/* How many nodes may be looked at, to explain the idle time before the launches of one row. */
static const double effort_per_row = 1e5;

bool tw_is_driver_thread(const struct tw_stored_thread *thread)
{
    return thread->record.flags & TW_DRIVER_THREAD;
}

int tw_name_command(struct tw_loader *loader, const struct tw_stored_label *label)
{
    if (label->kind != TW_LABEL_KERNEL)
        return tw_name_function(loader->naming, TW_KIND_TRANSFER, label->name);
    char *demangled = tw_demangle(label->name);
    int function =
        tw_name_function(loader->naming, TW_KIND_KERNEL, demangled ? demangled : label->name);
    free(demangled);
    return function;
}

/* A queue has no samples, and its time between commands is nobody's work. */
void tw_load_queue_times(struct tw_loader *loader, struct tw_thread_load *load)
{
    load->thread->running_s = load->thread->descheduled_s = load->thread->blocked_s = NAN;
    for (ptrdiff_t i = 0; i < arrlen(load->stored->paths); i++) {
        struct tw_path_load *path = &load->paths[i];
        if (path->node > TW_ROOT)
            tw_add_share(loader, path->node, (struct tw_share_of_time){.all_s = path->self_s});
        else
            path->self_s = 0;
        load->thread->busy_s += path->self_s;
    }
}

/* ---- Devices ---- */

static double seconds_of(const struct tw_loader *loader, uint64_t ticks)
{
    return (double)ticks * loader->tick_s;
}

static int loading_index(const struct tw_loader *loader)
{
    return (int)arrlen(loader->model->processes) - 1;
}

static int device_for(struct tw_loader *loader, const struct tw_queue_record *queue)
{
    struct tw_device **list = &loader->model->devices.list;
    for (ptrdiff_t i = arrlen(*list) - 1; i >= 0 && (*list)[i].process == loading_index(loader);
         i--)
        if ((*list)[i].number == queue->device)
            return (int)i;
    struct tw_device device = {.process = loading_index(loader),
                               .number = queue->device,
                               .name = tw_valid_text(queue->device_name, sizeof queue->device_name),
                               .api = tw_valid_text(queue->api, sizeof queue->api)};
    arrput(*list, device);
    return (int)arrlen(*list) - 1;
}

/* A queue's own time leaves out pauses, so the span is no longer than the longest of those. */
static void measure_span(struct tw_loader *loader, const struct tw_thread_load *loads, int index)
{
    const struct tw_stored_process *stored = loader->stored;
    struct tw_device *device = &loader->model->devices.list[index];
    uint64_t first = UINT64_MAX, last = 0;
    double longest_s = 0;
    TW_EACH (load, loads) {
        const struct tw_profile_thread *lane = &loader->model->threads[load->index];
        const struct tw_thread_record *record = &load->stored->record;
        if (!lane->is_queue || lane->device != index)
            continue;
        first = record->start < first ? record->start : first;
        last = record->last > last ? record->last : last;
        longest_s = fmax(longest_s, lane->time_s);
    }
    first = first > stored->from ? first : stored->from;
    last = stored->to && stored->to < last ? stored->to : last;
    device->span_s = fmin(longest_s, seconds_of(loader, tw_ticks_between(first, last)));
    device->idle_s = fmin(device->idle_s, device->span_s);
}

/* ---- Commands ---- */

static struct tw_device_command *command_for(struct tw_loader *loader, int node, int device,
                                             enum tw_command_kind kind)
{
    struct tw_devices *devices = &loader->model->devices;
    struct tw_pair key = {node, 0};
    while (strcmp(devices->list[key.b].name, devices->list[device].name) != 0)
        key.b++;
    if (hmgeti(loader->commands, key) < 0) {
        hmput(loader->commands, key, (int)arrlen(devices->commands));
        arrput(devices->commands, ((struct tw_device_command){node, key.b, .kind = kind}));
    }
    return &devices->commands[hmget(loader->commands, key)];
}

static struct tw_launch_site *launch_site_for(struct tw_device_command *command, int node)
{
    TW_EACH (site, command->sites)
        if (site->node == node)
            return site;
    arrput(command->sites, (struct tw_launch_site){.node = node});
    return &arrlast(command->sites);
}

void tw_add_to_command(struct tw_loader *loader, int node, int device, enum tw_command_kind kind,
                       struct tw_launch_site more)
{
    struct tw_device_command *command = command_for(loader, node, device, kind);
    tw_add_launches(&command->all, &more.launches);
    tw_add_launches(&launch_site_for(command, more.node)->launches, &more.launches);
}

/* The command of a row, or TW_NONE if the row is damaged. */
static int command_node(const struct tw_thread_load *lane, const struct tw_launch_row *row)
{
    const struct tw_path_load *path = tw_loaded_path(lane, row->path);
    unsigned label = row->kind == TW_COMMAND_KERNEL ? TW_LABEL_KERNEL : TW_LABEL_COPY;
    return path && path->label->kind == label && row->kind < TW_COMMAND_KINDS ? path->node
                                                                              : TW_NONE;
}

/* One call may launch several kernels in turn, and each takes its part of the call's time. */
static double launching_seconds(const struct tw_thread_load *host, const struct tw_launch_row *row)
{
    const struct tw_path_load *call = host ? tw_loaded_path(host, row->launch_path) : NULL;
    if (!call || call->label->kind != TW_LABEL_LAUNCH)
        return 0;
    double calls = (double)host->stored->paths[call - host->paths].totals[0].calls;
    return call->self_s * fmin(1, (double)row->calls / fmax(1, calls));
}

static int call_node_of(const struct tw_thread_load *host, uint32_t path)
{
    const struct tw_path_load *call = host ? tw_loaded_path(host, path) : NULL;
    return call ? call->node : TW_ROOT;
}

static void add_row(struct tw_loader *loader, int index, int node, const struct tw_launch_row *row,
                    const struct tw_thread_load *host)
{
    struct tw_device *device = &loader->model->devices.list[index];
    struct tw_launches launches = {.calls = row->calls,
                                   .bytes = row->bytes,
                                   .time_s = seconds_of(loader, row->ticks),
                                   .latency_s = seconds_of(loader, row->latency_ticks),
                                   .first_latency_s =
                                       fmin(seconds_of(loader, row->latency_ticks),
                                            seconds_of(loader, row->longest_latency_ticks)),
                                   .launching_s = launching_seconds(host, row)};
    tw_add_to_command(loader, node, index, row->kind,
                      (struct tw_launch_site){call_node_of(host, row->launch_path), launches});
    device->commands += row->calls;
    device->idle_s += seconds_of(loader, row->idle_ticks);
    *(row->kind == TW_COMMAND_KERNEL ? &device->kernel_s : &device->transfer_s) += launches.time_s;
}

/* ---- Waits ---- */

static void add_device_wait(struct tw_loader *loader, struct tw_wait wait)
{
    struct tw_model *model = loader->model;
    char *key =
        tw_format("device %d %d %d %d", wait.kind, wait.node, wait.cause_thread, wait.cause_node);
    int index = tw_index_for(&loader->waits, key, arrlen(model->waits));
    wait.lock = TW_NONE;
    wait.process = loading_index(loader);
    if (index == arrlen(model->waits))
        arrput(model->waits, wait);
    else
        model->waits[index].wait_s += wait.wait_s;
}

/* Whether a node is in a call that was made once, and that `place` is not in. */
static bool is_set_up(const struct tw_model *model, struct tw_thread_load *host, int node,
                      int place)
{
    for (; !tw_is_under(model, place, node); node = model->nodes[node].parent)
        if (hmget(host->work.calls, node) == 1 && !tw_node_function(model, node)->retired)
            return true;
    return false;
}

/* What a thread may have done while its device was idle. That leaves out its waiting while commands
 * ran and, for a launch that repeats, what it did only once. */
static struct tw_work work_between_launches(struct tw_loader *loader, struct tw_thread_load *host,
                                            int place, bool repeats)
{
    struct tw_work work = {0};
    for (ptrdiff_t i = 0; i < hmlen(host->work.own); i++) {
        int node = host->work.own[i].key;
        double seconds = host->work.own[i].value - hmget(host->awaited_commands, node);
        if (seconds > 0 && !(repeats && is_set_up(loader->model, host, node, place)))
            tw_add_seconds(&work.own, node, seconds);
    }
    return work;
}

/* Totals say only which launch came late. The cause is taken to be the work near that launch which
 * lasted about as long. Where there is a whole timeline, its replay replaces these rows. */
static void blame_idle_time(struct tw_loader *loader, struct tw_thread_load *host, int node,
                            const struct tw_launch_row *row)
{
    const struct tw_model *model = loader->model;
    int call = call_node_of(host, row->launch_path);
    int place = call == TW_ROOT ? TW_ROOT : model->nodes[call].parent;
    double idle_s = seconds_of(loader, row->idle_ticks);
    struct tw_work work = work_between_launches(loader, host, place, row->calls > 1), none = {0};
    struct tw_late_work late = tw_delaying_work(
        model, (struct tw_lateness){place, idle_s, &work, &none, .effort = effort_per_row});
    TW_EACH (part, late.parts)
        add_device_wait(
            loader, (struct tw_wait){TW_WAIT_DEVICE_IDLE, .node = node, .cause_thread = host->index,
                                     .cause_node = part->key, .wait_s = idle_s * part->value});
    arrfree(late.parts);
    tw_work_free(&work);
    tw_work_free(&none);
}

static void blame_late_launches(struct tw_loader *loader, struct tw_thread_load *loads,
                                const struct tw_thread_load *lane)
{
    TW_EACH (row, lane->stored->launches) {
        struct tw_thread_load *host = tw_loaded_thread(loads, row->launch_thread);
        int node = command_node(lane, row);
        if (node != TW_NONE && host && seconds_of(loader, row->idle_ticks) > 0)
            blame_idle_time(loader, host, node, row);
    }
}

static void load_lane(struct tw_loader *loader, struct tw_thread_load *loads,
                      const struct tw_thread_load *lane)
{
    const struct tw_queue_record *queue = &lane->stored->queue;
    int index = loader->model->threads[lane->index].device = device_for(loader, queue);
    struct tw_index_by_pair *nodes = NULL; /* by a row's id and 0 */
    loader->model->devices.list[index].queues += queue->lane == 0;
    loader->model->devices.list[index].failed += queue->refused + queue->untimed;
    TW_EACH (row, lane->stored->launches) {
        int node = command_node(lane, row);
        if (node == TW_NONE)
            continue;
        hmput(nodes, ((struct tw_pair){(int)row->row.id, 0}), node);
        if (row->calls || row->ticks || row->idle_ticks)
            add_row(loader, index, node, row, tw_loaded_thread(loads, row->launch_thread));
    }
    TW_EACH (blame, lane->stored->device_blame) {
        struct tw_thread_load *waiter = tw_loaded_thread(loads, blame->waiter_thread);
        struct tw_wait wait = {TW_WAIT_DEVICE, .node = call_node_of(waiter, blame->waiter_path),
                               .cause_thread = lane->index,
                               .cause_node =
                                   hmget(nodes, ((struct tw_pair){(int)blame->launch, 0})),
                               .wait_s = seconds_of(loader, blame->ticks)};
        if (!waiter || wait.node == TW_ROOT || wait.cause_node == TW_ROOT || !blame->ticks)
            continue;
        add_device_wait(loader, wait);
        tw_add_seconds(&waiter->awaited_commands, wait.node, wait.wait_s);
    }
    hmfree(nodes);
}

/* ---- The whole ---- */

static void count_driver_threads(struct tw_loader *loader)
{
    struct tw_process *process = tw_loading_process(loader);
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++) {
        const struct tw_stored_thread *thread = &loader->stored->threads[i];
        if (!tw_is_driver_thread(thread))
            continue;
        process->driver_threads++;
        process->driver_cpu_s += (double)thread->record.cpu_ns / 1e9;
    }
}

static void find_awaited_sites(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct tw_model *model = loader->model;
    for (ptrdiff_t i = tw_loading_process(loader)->first_status; i < arrlen(model->statuses); i++) {
        struct tw_thread_status *status = &model->statuses[i];
        const struct tw_pending_command *oldest =
            &loads[status->thread - loads->index].stored->device_wait.pending;
        status->command.site = call_node_of(tw_loaded_thread(loads, oldest->thread), oldest->path);
    }
}

void tw_load_devices(struct tw_loader *loader, struct tw_thread_load *loads)
{
    struct tw_devices *devices = &loader->model->devices;
    int first = (int)arrlen(devices->list);
    count_driver_threads(loader);
    TW_EACH (load, loads)
        if (loader->model->threads[load->index].is_queue)
            load_lane(loader, loads, load);
    TW_EACH (load, loads)
        if (loader->model->threads[load->index].is_queue)
            blame_late_launches(loader, loads, load);
    TW_EACH (load, loads)
        hmfree(load->awaited_commands);
    for (int index = first; index < arrlen(devices->list); index++)
        measure_span(loader, loads, index);
    if (devices->list)
        devices->latency_node = tw_child_node(
            loader, TW_ROOT, tw_name_function(loader->naming, TW_KIND_DEVICE, TW_LATENCY_NAME));
    if (loads)
        find_awaited_sites(loader, loads);
}
