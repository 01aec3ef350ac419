#include "profile/openmp.h"

#include "profile/late_work.h"

bool tw_is_openmp_barrier(const struct tw_lock *lock)
{
    return lock->is_barrier && strncmp(lock->kind, "omp ", 4) == 0;
}

/* For each node, the innermost region that it is in, or TW_NONE. */
static int *regions_of_nodes(const struct tw_model *model)
{
    int *regions = tw_zeroed(arrlenu(model->nodes), sizeof *regions);
    int *by_function = tw_zeroed(arrlenu(model->functions), sizeof *by_function);
    TW_EACH (region, model->openmp.regions)
        by_function[region->function] = (int)(region - model->openmp.regions) + 1;
    regions[TW_ROOT] = TW_NONE;
    for (int i = 1; i < arrlen(model->nodes); i++) {
        int own = by_function[model->nodes[i].function];
        regions[i] = own ? own - 1 : regions[model->nodes[i].parent];
    }
    free(by_function);
    return regions;
}

/* The key with the most seconds, or TW_NONE. Frees the map. */
static int largest(struct tw_seconds_by_index *map, double *seconds)
{
    int key = TW_NONE;
    *seconds = 0;
    for (ptrdiff_t i = 0; i < hmlen(map); i++)
        if (map[i].value > *seconds) {
            key = map[i].key;
            *seconds = map[i].value;
        }
    hmfree(map);
    return key;
}

static void add_up_nodes(struct tw_model *model, const int *regions)
{
    struct tw_seconds_by_index *serial = NULL;
    for (int i = 1; i < arrlen(model->nodes); i++) {
        const struct tw_times *times = &model->nodes[i].times;
        enum tw_function_kind kind = tw_node_function(model, i)->kind;
        struct tw_parallel *region =
            regions[i] == TW_NONE ? NULL : &model->openmp.regions[regions[i]];
        if (region && kind == TW_KIND_BARRIER)
            region->barrier_s += times->self_s;
        if (region && (kind == TW_KIND_BARRIER || kind == TW_KIND_LOCK))
            region->wait_s += times->self_s;
        if (!region && kind != TW_KIND_WAIT && kind != TW_KIND_OVERHEAD &&
            !tw_is_command(tw_node_function(model, i)))
            tw_add_seconds(&serial, model->nodes[i].function, times->estimated_self_s);
    }
    model->openmp.serial_function = largest(serial, &model->openmp.serial_function_s);
}

static void find_culprit(const struct tw_model *model, const int *regions,
                         struct tw_parallel *region)
{
    struct tw_seconds_by_index *by_node = NULL, *by_thread = NULL;
    int index = (int)(region - model->openmp.regions);
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_BARRIER && regions[wait->node] == index &&
            wait->cause_node != TW_ROOT)
            tw_add_seconds(&by_node, wait->cause_node, wait->wait_s);
    region->cause_node = largest(by_node, &region->caused_s);
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_BARRIER && regions[wait->node] == index &&
            wait->cause_node == region->cause_node)
            tw_add_seconds(&by_thread, wait->cause_thread, wait->wait_s);
    double seconds;
    int thread = largest(by_thread, &seconds);
    region->cause_thread = seconds > 0.75 * region->caused_s ? thread : TW_NONE;
}

static int by_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_parallel *)b)->time_s,
                    ((const struct tw_parallel *)a)->time_s);
}

void tw_openmp_finish(struct tw_model *model)
{
    if (!model->openmp.regions)
        return;
    int *regions = regions_of_nodes(model);
    add_up_nodes(model, regions);
    TW_EACH (region, model->openmp.regions) {
        region->time_s = model->functions[region->function].times.inclusive_s;
        find_culprit(model, regions, region);
    }
    free(regions);
    TW_SORT(model->openmp.regions, by_time);
}
