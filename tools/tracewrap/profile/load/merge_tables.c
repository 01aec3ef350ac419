/* Adds the rows of a shard's tables to the whole model's. Each is found as loading finds it. */
#include <math.h>

#include "profile/load/merging.h"
#include "profile/metrics.h"

static int node_of(const struct tw_merge *merge, int node)
{
    return tw_in_whole(merge->shard.nodes, node);
}

static int function_of(const struct tw_merge *merge, int function)
{
    return tw_in_whole(merge->shard.functions, function);
}

/* ---- Samples and values ---- */

static void merge_lines(struct tw_merge *merge)
{
    const struct tw_source_file *files = merge->more->source_files;
    for (ptrdiff_t i = 0; i < shlen(files); i++)
        tw_note_source_file(merge->whole, files[i].key, files[i].value);
    TW_EACH (more, merge->more->lines) {
        const char *file = shgetp(merge->whole->source_files, more->file)->key;
        struct tw_line *line =
            tw_line_for(merge->loader, &(struct tw_place_frame){function_of(merge, more->function),
                                                                file, more->line, false});
        line->self_s += more->self_s;
        line->total_s += more->total_s;
    }
}

static void merge_metrics(struct tw_merge *merge)
{
    TW_EACH (more, merge->more->metrics) {
        arrput(merge->metrics, tw_metric_for(merge->whole, more->name, more->counted));
        tw_metric_merge(&merge->whole->metrics[arrlast(merge->metrics)], more, merge->shard.nodes,
                        merge->shard.first_thread);
    }
}

static void merge_values(struct tw_merge *merge)
{
    TW_EACH (more, merge->more->series)
        arrput(merge->shard.values, tw_add_series(merge->loader, more));
}

/* ---- Locks and OpenMP ---- */

static void merge_lock(struct tw_merge *merge, int index, const struct tw_lock *more)
{
    struct tw_lock *lock = &merge->whole->locks[index];
    lock->is_barrier = more->sites ? more->is_barrier : lock->is_barrier;
    lock->waits_for_work |= more->waits_for_work;
    lock->acquisitions += more->acquisitions;
    lock->contended += more->contended;
    lock->wait_s += more->wait_s;
    lock->contention_s += more->contention_s;
    TW_EACH (site, more->sites) {
        struct tw_source_place place = {node_of(merge, site->node), site->file, site->line};
        struct tw_lock_site *sum = tw_lock_site_for(merge->loader, index, place);
        sum->acquisitions += site->acquisitions;
        sum->contended += site->contended;
        sum->wait_s += site->wait_s;
    }
    TW_EACH (holder, more->holders) {
        struct tw_source_place place = {node_of(merge, holder->node), holder->file, holder->line};
        tw_holder_for(merge->loader, index, place)->caused_wait_s += holder->caused_wait_s;
    }
}

static struct tw_parallel *region_for(struct tw_openmp *openmp, int function, const char *name)
{
    TW_EACH (region, openmp->regions)
        if (region->function == function)
            return region;
    arrput(openmp->regions, ((struct tw_parallel){function, .name = tw_format("%s", name)}));
    return &arrlast(openmp->regions);
}

static void merge_openmp(struct tw_merge *merge)
{
    struct tw_openmp *openmp = &merge->whole->openmp;
    openmp->span_s += merge->more->openmp.span_s;
    openmp->serial_s += merge->more->openmp.serial_s;
    TW_EACH (more, merge->more->openmp.regions) {
        struct tw_parallel *region =
            region_for(openmp, function_of(merge, more->function), more->name);
        region->instances += more->instances;
        region->threads = more->threads > region->threads ? more->threads : region->threads;
        region->wall_s += more->wall_s;
    }
}

/* ---- MPI ---- */

static void merge_bytes(struct tw_bytes_moved **map, const struct tw_bytes_moved *more,
                        const int *indices)
{
    for (ptrdiff_t i = 0; i < hmlen(more); i++) {
        struct tw_bytes_moved moved = tw_bytes_of(*map, tw_in_whole(indices, more[i].key));
        moved.sent += more[i].sent;
        moved.received += more[i].received;
        hmputs(*map, moved);
    }
}

static void merge_traffic(struct tw_merge *merge)
{
    struct tw_traffic *traffic = &merge->whole->traffic;
    const struct tw_traffic *more = &merge->more->traffic;
    traffic->ranks += more->ranks;
    traffic->timeline_bytes_per_minute =
        fmax(traffic->timeline_bytes_per_minute, more->timeline_bytes_per_minute);
    merge_bytes(&traffic->by_node, more->by_node, merge->shard.nodes);
    merge_bytes(&traffic->by_function, more->by_function, merge->shard.functions);
    for (size_t i = 0; i < TW_SIZE_CLASSES; i++) {
        traffic->sizes[i].count += more->sizes[i].count;
        traffic->sizes[i].bytes += more->sizes[i].bytes;
    }
    for (ptrdiff_t i = 0; i < hmlen(more->collectives); i++) {
        struct tw_collective_key key = more->collectives[i].key;
        key.function = function_of(merge, key.function);
        struct tw_collective *collective = tw_collective_for(traffic, key);
        collective->calls += more->collectives[i].calls;
        tw_spread_add(&collective->time, more->collectives[i].time);
    }
    for (ptrdiff_t i = 0; i < hmlen(more->spreads); i++)
        tw_add_function_spread(traffic, function_of(merge, more->spreads[i].key),
                               more->spreads[i].self);
    TW_EACH (messages, merge->more->messages)
        tw_add_messages(merge->loader, *messages);
}

/* ---- Files, the heap and devices ---- */

static struct tw_source_place place_of(const struct tw_merge *merge, struct tw_io_heap_place place)
{
    return (struct tw_source_place){node_of(merge, place.node), place.file, place.line};
}

static void merge_io_heap(struct tw_merge *merge)
{
    const struct tw_io_heap *more = &merge->more->io_heap;
    merge->whole->io_heap.heap.peak_bytes += more->heap.peak_bytes;
    TW_EACH (file, more->files)
        TW_EACH (path, file->paths)
            tw_add_io(merge->loader, file->name, path->call, place_of(merge, path->place),
                      path->totals);
    TW_EACH (path, more->heap_paths)
        tw_add_heap(merge->loader, place_of(merge, path->place), path->totals);
}

static void merge_devices(struct tw_merge *merge)
{
    struct tw_devices *devices = &merge->whole->devices, *more = &merge->more->devices;
    if (more->list)
        devices->latency_node = node_of(merge, more->latency_node);
    TW_EACH (device, more->list)
        device->process += merge->shard.first_process;
    TW_MOVE_ALL(devices->list, more->list);
    TW_EACH (command, more->commands)
        TW_EACH (site, command->sites)
            tw_add_to_command(merge->loader, node_of(merge, command->node),
                              merge->first_device + command->device, command->kind,
                              (struct tw_launch_site){node_of(merge, site->node), site->launches});
}

void tw_merge_tables(struct tw_merge *merge, char **lock_keys)
{
    merge_lines(merge);
    merge_metrics(merge);
    merge_values(merge);
    TW_EACH (lock, merge->more->locks) {
        char *key = tw_format("%s", lock_keys[lock - merge->more->locks]);
        arrput(merge->locks, tw_lock_for(merge->loader, key, lock->name, lock->kind));
        merge_lock(merge, arrlast(merge->locks), lock);
    }
    merge_openmp(merge);
    merge_traffic(merge);
    merge_io_heap(merge);
    merge_devices(merge);
}
