/* Finds the untimed callees of paths that are too short to be sampled.
 *
 * Of 1,000 paths of 0.4 ms each, about 100 get a sample, which stands for 4 ms. It can move only
 * 0.4 ms of its own path to the callee that it found. The rest is taken here from the 900 without
 * samples, on any thread. Functions' totals are then right, and each such path is as rough as in
 * any sampled profile. So this is done only where much time is at stake. */
#include <math.h>

#include "profile/load/samples.h"

enum {
    LONGEST_IN_PERIODS = 4,
    FEWEST_PERIODS = 8,
};

/* Of the process's CPU time. */
static const double least_part = 0.02;

/* For a hit, the CPU time that did not fit its path. For a path without samples, its running time.
 */
struct leftover {
    int function; /* of the path */
    int node;
    bool is_hit, moves;
    double left; /* the part of `share` that no pool has used */
    struct tw_share_of_time share;
};

static struct tw_share_of_time scaled(struct tw_share_of_time share, double factor)
{
    return (struct tw_share_of_time){.all_s = share.all_s * factor,
                                     .no_cpu_s = share.no_cpu_s * factor,
                                     .system_s = share.system_s * factor,
                                     .fault_s = share.fault_s * factor};
}

static bool is_work(const struct tw_model *model, const struct tw_path_load *path)
{
    return tw_takes_time(path) && path->node != TW_ROOT &&
           !tw_is_wrapped_call(tw_node_function(model, path->node));
}

static void list_entries(const struct tw_model *model, const struct tw_thread_load *load,
                         struct leftover **entries)
{
    TW_EACH (hit, load->hits) {
        const struct tw_path_load *path = hit->path;
        double lost = 1 - path->cpu_s / path->sampled_s;
        if (!is_work(model, path) || hit->in_runtime || !(lost > 0) ||
            path->cpu_s > LONGEST_IN_PERIODS * model->threads[load->index].period_s)
            continue;
        arrput(*entries,
               ((struct leftover){model->nodes[path->node].function, hit->node, true, hit->moves, 1,
                                  tw_share_of_sample(&load->stored->samples[hit->row], lost, 0)}));
    }
    for (ptrdiff_t i = 0; i < arrlen(load->stored->paths); i++) {
        const struct tw_path_load *path = &load->paths[i];
        struct tw_share_of_time running = {.all_s = path->own.all_s - path->own.blocked_s,
                                           .no_cpu_s = path->own.no_cpu_s};
        if (is_work(model, path) && path->runnable_s == 0 && running.all_s > 0)
            arrput(*entries, ((struct leftover){model->nodes[path->node].function, path->node,
                                                false, false, 1, running}));
    }
}

/* The hits say what the paths without samples did. */
static void share_out(struct tw_loader *loader, struct leftover *first, const struct leftover *end,
                      double least_s)
{
    double found_s = 0, unsampled_s = 0, no_cpu_s = 0, moved_s = 0;
    struct tw_share_of_time in_own_code = {0};
    for (const struct leftover *entry = first; entry < end; entry++) {
        struct tw_share_of_time share = scaled(entry->share, entry->left);
        *(entry->is_hit ? &found_s : &unsampled_s) += share.all_s - share.no_cpu_s;
        no_cpu_s += share.no_cpu_s;
        moved_s += entry->moves ? share.all_s : 0;
        in_own_code.system_s += entry->moves ? 0 : share.system_s;
        in_own_code.fault_s += entry->moves ? 0 : share.fault_s;
    }
    double seconds = fmin(found_s, unsampled_s);
    if (!(seconds >= least_s && seconds > 0))
        return;
    for (struct leftover *entry = first; entry < end; entry++) {
        double used = seconds / (entry->is_hit ? found_s : unsampled_s);
        struct tw_share_of_time share = scaled(entry->share, entry->left * used);
        if (entry->moves) {
            share.no_cpu_s = share.all_s * no_cpu_s / unsampled_s;
            share.all_s += share.no_cpu_s;
            tw_add_share(loader, entry->node, share);
        } else if (!entry->is_hit) {
            tw_add_share(loader, entry->node, scaled(share, -moved_s / found_s));
            tw_add_share(loader, entry->node,
                         scaled(in_own_code, (share.all_s - share.no_cpu_s) / found_s));
        }
        entry->left *= 1 - used;
    }
}

static int by_function(const void *a, const void *b)
{
    return TW_ORDER(((const struct leftover *)a)->function, ((const struct leftover *)b)->function);
}

/* First among the paths of each function, which are most alike, and then among all. */
void tw_load_short_paths(struct tw_loader *loader, const struct tw_thread_load *loads)
{
    const struct tw_model *model = loader->model;
    struct leftover *entries = NULL;
    double sampled_s = 0, period_s = 0;
    TW_EACH (load, loads) {
        list_entries(model, load, &entries);
        sampled_s += model->threads[load->index].sampled_s;
        period_s = fmax(period_s, model->threads[load->index].period_s);
    }
    if (!entries)
        return;
    double least_s = fmax(FEWEST_PERIODS * period_s, least_part * sampled_s);
    TW_SORT(entries, by_function);
    struct leftover *first = entries;
    TW_EACH (entry, entries)
        if (entry == &arrlast(entries) || entry[1].function != entry->function) {
            share_out(loader, first, entry + 1, least_s);
            first = entry + 1;
        }
    share_out(loader, entries, first, least_s);
    arrfree(entries);
}
