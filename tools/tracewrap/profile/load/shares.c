/* Shares a path's measured time out by its samples: among untimed callees, and among reasons. */
#include <math.h>

#include "profile/load/samples.h"

/* The kernel's usual tick, for a thread that has no samples to tell its own period by. */
static const double usual_period_s = 0.004;

/* The part of a thread's time below which a node's reasons are not kept. */
static const double trifle = 0.0005;

static void add_spent(struct tw_thread_load *load, int node, const struct tw_share_of_time *share)
{
    if (hmgeti(load->spent, node) < 0)
        hmputs(load->spent, (struct tw_spent){.key = node});
    float *seconds = hmgetp(load->spent, node)->seconds;
    seconds[TW_REASON_NO_CPU] += (float)share->no_cpu_s;
    seconds[TW_REASON_BLOCKED] += (float)share->blocked_s;
    seconds[TW_REASON_KERNEL] += (float)share->system_s;
    seconds[TW_REASON_WORK] +=
        (float)fmax(0, share->all_s - share->no_cpu_s - share->blocked_s - share->system_s);
}

void tw_add_share(struct tw_loader *loader, int node, struct tw_share_of_time share)
{
    struct tw_times *times = &loader->model->nodes[node].times;
    times->estimated_self_s = fmax(0, times->estimated_self_s + share.all_s);
    times->no_cpu_s = fmax(0, times->no_cpu_s + share.no_cpu_s);
    times->blocked_s += share.blocked_s;
    times->system_s += share.system_s;
    times->fault_s += share.fault_s;
    if (node != TW_ROOT && share.all_s != 0)
        tw_add_seconds(&loader->process_self_s, loader->model->nodes[node].function,
                       share.all_s - share.no_cpu_s);
}

static void add_estimate(struct tw_loader *loader, struct tw_thread_load *load, int node,
                         struct tw_share_of_time share)
{
    if (!(share.all_s > 0))
        return;
    add_spent(load, node, &share);
    if (node == TW_ROOT)
        return;
    tw_add_share(loader, node, share);
    enum tw_function_kind kind = tw_node_function(loader->model, node)->kind;
    if (kind != TW_KIND_BARRIER && kind != TW_KIND_WAIT)
        tw_add_seconds(&load->work.own, node, share.all_s);
}

struct tw_share_of_time tw_share_of_sample(const struct tw_sample_row *row, double cpu_scale,
                                           double no_cpu_scale)
{
    double cpu_s = (double)row->weight / 1e9 * cpu_scale;
    double no_cpu_s = (double)tw_ticks_between(row->weight, row->runnable_ns) / 1e9 * no_cpu_scale;
    double system_s = fmin(cpu_s, (double)row->system_ns / 1e9 * cpu_scale);
    return (struct tw_share_of_time){.all_s = cpu_s + no_cpu_s,
                                     .no_cpu_s = no_cpu_s,
                                     .system_s = system_s,
                                     .fault_s = row->faults ? system_s : 0};
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* The hooks' cost, which was taken out of the measurement, is itself known only roughly. This keeps
 * the samples of a path within what is left. */
static double fit(const struct tw_path_load *path)
{
    double in_hooks_s = fmin(path->runtime_s * ratio(path->cpu_s, path->sampled_s), path->hooks_s);
    double running_s = path->cpu_s + path->no_cpu_s - in_hooks_s;
    double most_s = fmax(0, path->self_s + path->hooks_s / 5 - path->blocked_s);
    return running_s > most_s ? most_s / running_s : 1;
}

/* Samples speak for the time that they missed by chance, and for no more. */
static double scale_for(const struct tw_thread_load *load, const struct tw_path_load *path,
                        double seconds, double sampled_s)
{
    double most_s = sampled_s + tw_sampling_error_s(sampled_s, load->thread->period_s);
    return fit(path) * ratio(fmin(seconds, most_s), sampled_s);
}

/* A thread loses its CPU only while it runs, and would have lost it without tracewrap too. So what
 * the samples of a path's own code do not tell of that goes with their CPU time. */
static void add_unsampled_delay(const struct tw_path_load *path, double told_s,
                                struct tw_share_of_time *share)
{
    double cpu_s = path->cpu_s * fit(path) * (1 - ratio(path->runtime_s, path->sampled_s));
    double seconds = fmax(0, path->preempted_s * fit(path) - told_s) *
                     fmin(1, ratio(share->all_s - share->no_cpu_s, cpu_s));
    share->all_s += seconds;
    share->no_cpu_s += seconds;
}

/* Samples may find a runtime spinning where no wrapper has timed it. */
static void add_if_waiting(const struct tw_model *model, struct tw_profile_thread *thread, int node,
                           double seconds)
{
    if (node == TW_ROOT || !tw_is_wait(tw_node_function(model, node)))
        return;
    thread->wait_s += seconds;
    thread->waiting_s[tw_node_function(model, node)->kind] += seconds;
}

static void estimate_hit(struct tw_loader *loader, struct tw_thread_load *load, struct tw_hit *hit)
{
    const struct tw_sample_row *row = &load->stored->samples[hit->row];
    struct tw_path_load *path = hit->path;
    double delay_s = path->runnable_s - path->sampled_s;
    double delay_scale = scale_for(load, path, path->no_cpu_s, delay_s);
    struct tw_share_of_time share =
        tw_share_of_sample(row, scale_for(load, path, path->cpu_s, path->sampled_s), delay_scale);
    add_unsampled_delay(path, (delay_s - path->runtime_delay_s) * delay_scale, &share);
    if (hit->in_runtime)
        return;
    loader->model->nodes[hit->moves ? hit->node : path->node].times.faults += (double)row->faults;
    if (hit->moves) {
        hit->seconds = share.all_s;
        path->own.all_s -= share.all_s;
        path->own.no_cpu_s -= share.no_cpu_s;
        add_estimate(loader, load, hit->node, share);
        add_if_waiting(loader->model, load->thread, hit->node, share.all_s);
    } else {
        path->own.system_s += share.system_s;
        path->own.fault_s += share.fault_s;
    }
}

/* What its hits have left of a path. */
static void estimate_path(struct tw_loader *loader, struct tw_thread_load *load,
                          struct tw_path_load *path)
{
    struct tw_share_of_time *own = &path->own;
    double in_runtime_s = path->runtime_s * ratio(path->cpu_s, path->sampled_s);
    double unexplained_s = fmax(0, in_runtime_s - path->hooks_s) * fit(path);
    own->all_s = fmax(0, own->all_s + path->self_s - unexplained_s);
    own->blocked_s = fmin(own->all_s, path->blocked_s);
    own->no_cpu_s =
        fmin(own->all_s - own->blocked_s, fmax(0, own->no_cpu_s + path->no_cpu_s * fit(path)));
    own->system_s = fmin(own->system_s, own->all_s - own->blocked_s - own->no_cpu_s);
    own->fault_s = fmin(own->fault_s, own->system_s);
    add_estimate(loader, load, path->node, *own);
}

/* Waits are measured, and samples share out the rest. */
static void divide_thread_time(const struct tw_model *model, const struct tw_thread_load *load)
{
    struct tw_profile_thread *thread = load->thread;
    double rest_s = fmax(0, thread->time_s - thread->wait_s), cpu_s = 0, no_cpu_s = 0;
    for (ptrdiff_t i = 0; i < arrlen(load->stored->paths); i++) {
        const struct tw_path_load *path = &load->paths[i];
        if (tw_takes_time(path) &&
            (path->node == TW_ROOT || !tw_is_wait(tw_node_function(model, path->node)))) {
            cpu_s += path->cpu_s;
            no_cpu_s += path->no_cpu_s;
        }
    }
    thread->running_s = fmin(cpu_s, rest_s);
    thread->descheduled_s = fmin(no_cpu_s, rest_s - thread->running_s);
    thread->blocked_s = fmax(0, rest_s - thread->running_s - thread->descheduled_s);
}

static void keep_spent(struct tw_model *model, const struct tw_thread_load *load)
{
    for (ptrdiff_t i = 0; i < hmlen(load->spent); i++)
        if (tw_spent_seconds(&load->spent[i]) > trifle * load->thread->time_s)
            arrput(model->spent[load->index], load->spent[i]);
}

/* Its clocks also run during pauses, so a process that had any cannot be checked by them. */
static struct tw_unsampled unsampled_time(const struct tw_loader *loader,
                                          const struct tw_thread_load *load)
{
    const struct tw_thread_record *record = &load->stored->record;
    if (loader->stored->header.pauses)
        return (struct tw_unsampled){0};
    return (struct tw_unsampled){.cpu_s = fmax(0, load->thread->cpu_s - load->thread->sampled_s),
                                 .preempted_s = (double)record->unsampled_delay_ns / 1e9,
                                 .woken_s = (double)record->wake_delay_ns / 1e9};
}

static void note_sampling(const struct tw_loader *loader, const struct tw_thread_load *load)
{
    const struct tw_thread_record *record = &load->stored->record;
    struct tw_profile_thread *thread = load->thread;
    struct tw_process *process = tw_loading_process(loader);
    double count = 0;
    TW_EACH (hit, load->hits)
        count += (double)load->stored->samples[hit->row].count;
    thread->period_s = count > 0 ? thread->sampled_s / count
                                 : fmax(usual_period_s, ratio(1, loader->model->run.requested_hz));
    thread->cpus = (struct tw_cpus){record->cpu_count, record->first_cpu, record->last_cpu};
    thread->cpu_s = (double)record->cpu_ns / 1e9;
    thread->nice = record->nice;
    if ((double)record->throttled_ns / 1e9 > process->throttled_s) {
        process->throttled_s = (double)record->throttled_ns / 1e9;
        process->quota_cpus = (double)record->quota / 1000;
    }
}

void tw_load_shares(struct tw_loader *loader, struct tw_thread_load *load)
{
    struct tw_profile_thread *thread = load->thread;
    bool without_samples = loader->selection.without_samples || thread->is_of_driver;
    load->hits = without_samples ? NULL : tw_load_samples(loader, load);
    note_sampling(loader, load);
    struct tw_unsampled unsampled =
        without_samples ? (struct tw_unsampled){0} : unsampled_time(loader, load);
    thread->kept_off_s += unsampled.preempted_s + unsampled.woken_s;
    thread->woken_s = unsampled.woken_s;
    bool knows_reasons = tw_place_unsampled_time(loader->model, load, unsampled,
                                                 loader->has_samples && !without_samples);
    TW_EACH (hit, load->hits)
        estimate_hit(loader, load, hit);
    for (ptrdiff_t i = 0; i < arrlen(load->stored->paths); i++)
        if (tw_takes_time(&load->paths[i]))
            estimate_path(loader, load, &load->paths[i]);
    if (knows_reasons)
        divide_thread_time(loader->model, load);
    else
        thread->running_s = thread->descheduled_s = thread->blocked_s = NAN;
    if (!without_samples)
        keep_spent(loader->model, load);
    hmfree(load->spent);
}
