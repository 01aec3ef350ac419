/* docs/report.md describes the keys. Long lists are written an element at a time, so that memory
 * does not grow with the output. */

#include "analysis/findings/findings.h"
#include "common/version.h"
#include "json/json.h"
#include "json/metrics.h"
#include "json/mpi.h"
#include "json/parts.h"

static json_t *run_json(const struct tw_model *model)
{
    const struct tw_run *run = &model->run;
    json_t *warnings = json_array();
    TW_EACH (warning, run->warnings)
        json_array_append_new(warnings, json_string(*warning));
    char *directory = tw_valid_copy(run->directory);
    json_t *object = json_pack(
        "{s:s, s:s?, s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "version", TW_VERSION, "program", run->program, "directory", directory, "complete",
        run->complete, "wall_s", tw_json_real(run->wall_s), "active_s", tw_json_real(run->active_s),
        "processes", tw_json_count(arrlenu(model->processes)), "threads",
        tw_json_count(arrlenu(model->threads)), "samples", tw_json_count(run->samples), "sample_hz",
        tw_json_real((double)run->samples / run->sampled_s), "sampled_s",
        tw_json_real(run->sampled_s), "overhead_percent", tw_json_real(run->overhead_percent),
        "build_overhead_percent", tw_json_real(run->build_overhead_percent), "lost_events",
        tw_json_count(run->lost_events), "timeline_bytes", tw_json_count(run->timeline_bytes),
        "warnings", warnings);
    json_object_set_new(object, "serial_fraction",
                        tw_json_real(model->openmp.serial_s / model->openmp.span_s));
    json_object_set_new(object, "sample_rate_limit",
                        run->rate_limit ? json_string(run->rate_limit) : json_null());
    free(directory);
    json_object_set_new(object, "timeline_bytes_per_minute",
                        tw_json_real(model->traffic.timeline_bytes_per_minute));
    return object;
}

static json_t *findings_json(const struct tw_model *model)
{
    json_t *list = json_array();
    struct tw_finding *findings = tw_find(model);
    TW_EACH (finding, findings)
        json_array_append_new(list,
                              json_pack("{s:s, s:o, s:s}", "kind", finding->kind, "time_s",
                                        tw_json_real(finding->time_s), "text", finding->text));
    tw_findings_free(findings);
    return list;
}

static json_t *process_json(const struct tw_model *model, int index)
{
    const struct tw_process *process = &model->processes[index];
    return json_pack("{s:i, s:o, s:s, s:s, s:s, s:b, s:o, s:o, s:o}", "pid", process->pid, "rank",
                     tw_json_rank(process->rank), "host", process->host, "cpus", process->cpus,
                     "command", process->command, "complete", process->complete, "wall_s",
                     tw_json_real(process->wall_s), "wait_s", tw_json_real(process->wait_s),
                     "mpi_s", tw_json_real(process->mpi_s));
}

static json_t *with_states(json_t *object, const struct tw_profile_thread *thread)
{
    const double *waiting_s = thread->waiting_s;
    return tw_json_with(object, json_pack("{s:o, s:o, s:o, s:{s:o, s:o, s:o, s:o}}", "running_s",
                                          tw_json_real(thread->running_s), "descheduled_s",
                                          tw_json_real(thread->descheduled_s), "blocked_s",
                                          tw_json_real(thread->blocked_s), "waiting_s", "mpi",
                                          tw_json_real(waiting_s[TW_KIND_MPI]), "lock",
                                          tw_json_real(waiting_s[TW_KIND_LOCK]), "barrier",
                                          tw_json_real(waiting_s[TW_KIND_BARRIER]), "idle",
                                          tw_json_real(waiting_s[TW_KIND_WAIT])));
}

static json_t *thread_json(const struct tw_model *model, int index)
{
    const struct tw_profile_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    json_t *object = json_pack(
        "{s:i, s:o, s:o, s:i, s:s, s:o, s:o, s:o}", "pid", process->pid, "rank",
        tw_json_rank(process->rank), "thread", tw_json_count(thread->number), "tid", thread->tid,
        "name", thread->name, "time_s", tw_json_real(thread->time_s), "sampled_s",
        tw_json_real(thread->sampled_s), "wait_s", tw_json_real(thread->wait_s));
    return tw_with_metrics(with_states(object, thread), model, TW_PER_THREAD, index);
}

static json_t *with_times(json_t *object, const struct tw_times *times)
{
    return tw_json_with(
        object, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "calls", tw_json_count(times->calls),
                          "inclusive_s", tw_json_real(times->inclusive_s), "self_s",
                          tw_json_real(times->self_s), "sampled_s", tw_json_real(times->sampled_s),
                          "estimated_self_s", tw_json_real(times->estimated_self_s),
                          "estimated_inclusive_s", tw_json_real(times->estimated_inclusive_s)));
}

static json_t *function_json(const struct tw_model *model, int index)
{
    const struct tw_function *function = &model->functions[model->ranking[index]];
    json_t *object = with_times(
        json_pack("{s:s, s:s, s:s?, s:o, s:s?, s:b, s:b, s:o, s:{}}", "name", function->name,
                  "kind", tw_kind_name(function->kind), "file", function->file, "line",
                  tw_json_line(function->file, function->line), "module", function->module, "timed",
                  function->timed, "retired", function->retired, "sampled_with_inlined_s",
                  tw_json_real(function->sampled_with_inlined_s), "counters"),
        &function->times);
    tw_with_metrics(object, model, TW_PER_FUNCTION, model->ranking[index]);
    return tw_json_with_spread(object, model, model->ranking[index]);
}

static json_t *node_json(const struct tw_model *model, int index)
{
    json_t *object = with_times(tw_json_path(model, index + 1), &model->nodes[index + 1].times);
    tw_with_metrics(object, model, TW_PER_NODE, index + 1);
    return tw_json_with_path_bytes(object, model, index + 1);
}

static json_t *with_waits(json_t *object, uint64_t acquisitions, uint64_t contended, double wait_s)
{
    return tw_json_with(
        object, json_pack("{s:o, s:o, s:o}", "acquisitions", tw_json_count(acquisitions),
                          "contended", tw_json_count(contended), "wait_s", tw_json_real(wait_s)));
}

static json_t *lock_json(const struct tw_model *model, int index)
{
    const struct tw_lock *lock = &model->locks[model->lock_ranking[index]];
    json_t *sites = json_array(), *holders = json_array();
    TW_EACH (site, lock->sites) {
        json_t *object = tw_json_place(model, site->node, site->file, site->line);
        json_array_append_new(
            sites, with_waits(object, site->acquisitions, site->contended, site->wait_s));
    }
    TW_EACH (holder, lock->holders) {
        json_t *object = tw_json_place(model, holder->node, holder->file, holder->line);
        json_object_set_new(object, "caused_wait_s", tw_json_real(holder->caused_wait_s));
        json_array_append_new(holders, object);
    }
    return with_waits(json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", lock->name, "kind", lock->kind,
                                "contention_s", tw_json_real(lock->contention_s), "holders",
                                holders, "sites", sites),
                      lock->acquisitions, lock->contended, lock->wait_s);
}

static json_t *cause_json(const struct tw_model *model, const struct tw_wait *wait)
{
    if (wait->cause_thread == TW_NONE)
        return json_null();
    const struct tw_profile_thread *thread = &model->threads[wait->cause_thread];
    const struct tw_process *process = &model->processes[thread->process];
    json_t *cause = json_pack("{s:o, s:i, s:o}", "rank", tw_json_rank(process->rank), "pid",
                              process->pid, "thread", tw_json_count(thread->number));
    json_object_update_new(cause, tw_json_path(model, wait->cause_node));
    if (wait->extra_s > 0)
        json_object_set_new(cause, "extra_s", tw_json_real(wait->extra_s));
    return cause;
}

static json_t *wait_json(const struct tw_model *model, int index)
{
    const struct tw_wait *wait = &model->waits[index];
    json_t *cause = cause_json(model, wait);
    json_t *object = json_pack(
        "{s:s, s:o, s:o, s:s?, s:o}", "kind", tw_wait_kind_name(wait->kind), "wait_s",
        tw_json_real(wait->wait_s), "rank", tw_json_rank(model->processes[wait->process].rank),
        "lock", wait->lock == TW_NONE ? NULL : model->locks[wait->lock].name, "cause", cause);
    return tw_json_with(object, tw_json_path(model, wait->node));
}

static json_t *parallel_json(const struct tw_model *model, int index)
{
    const struct tw_parallel *region = &model->openmp.regions[index];
    const struct tw_function *function = &model->functions[region->function];
    json_t *cause = region->cause_node == TW_NONE ? NULL : tw_json_path(model, region->cause_node);
    if (cause)
        json_object_set_new(cause, "caused_wait_s", tw_json_real(region->caused_s));
    return json_pack("{s:s, s:s?, s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?}", "name",
                     region->name, "file", function->file, "line",
                     tw_json_line(function->file, function->line), "frame", function->place,
                     "instances", tw_json_count(region->instances), "threads",
                     tw_json_count(region->threads), "wall_s", tw_json_real(region->wall_s),
                     "time_s", tw_json_real(region->time_s), "wait_s", tw_json_real(region->wait_s),
                     "barrier_s", tw_json_real(region->barrier_s), "imbalance_percent",
                     tw_json_real(100 * region->barrier_s / region->time_s), "cause", cause);
}

static json_t *mpi_call_json(const struct tw_model *model, int index)
{
    const struct tw_function *call = &model->functions[model->ranking[index]];
    if (call->kind != TW_KIND_MPI)
        return NULL;
    json_t *object =
        json_pack("{s:s, s:o, s:o}", "name", call->name, "calls", tw_json_count(call->times.calls),
                  "time_s", tw_json_real(call->times.inclusive_s));
    return tw_json_with_call_bytes(object, model, model->ranking[index]);
}

static json_t *messages_json(const struct tw_model *model, int index)
{
    const struct tw_messages *messages = &model->messages[index];
    return json_pack("{s:i, s:i, s:o, s:o}", "from", messages->from, "to", messages->to, "count",
                     tw_json_count(messages->count), "bytes", tw_json_count(messages->bytes));
}

static json_t *mark_json(const struct tw_model *model, int index)
{
    const struct tw_series *series = &model->series[index];
    return series->is_counter ? NULL
                              : json_pack("{s:s, s:o}", "name", series->name, "count",
                                          tw_json_count(series->count));
}

static json_t *counter_json(const struct tw_model *model, int index)
{
    const struct tw_series *series = &model->series[index];
    if (!series->is_counter)
        return NULL;
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "name", series->name, "count",
                     tw_json_count(series->count), "last", tw_json_real(series->last), "min",
                     tw_json_real(series->min), "mean",
                     tw_json_real(series->sum / (double)series->count), "max",
                     tw_json_real(series->max));
}

/* `element` returns NULL for those that are not in the list. */
static void put_list(FILE *out, const char *before, const struct tw_model *model, ptrdiff_t length,
                     json_t *(*element)(const struct tw_model *model, int index))
{
    const char *separator = "\n  ";
    fprintf(out, "%s[", before);
    for (int i = 0; i < length; i++) {
        json_t *value = element(model, i);
        if (!value)
            continue;
        tw_json_put(out, separator, value);
        separator = ",\n  ";
    }
    fputc(']', out);
}

void tw_report_json(const struct tw_model *model, FILE *out)
{
    tw_json_put(out, "{\"run\": ", run_json(model));
    tw_json_put(out, ",\n\"findings\": ", findings_json(model));
    put_list(out, ",\n\"processes\": ", model, arrlen(model->processes), process_json);
    put_list(out, ",\n\"threads\": ", model, arrlen(model->threads), thread_json);
    put_list(out, ",\n\"metrics\": ", model, arrlen(model->metrics), tw_metric_json);
    put_list(out, ",\n\"functions\": ", model, arrlen(model->ranking), function_json);
    put_list(out, ",\n\"paths\": ", model, arrlen(model->nodes) - 1, node_json);
    put_list(out, ",\n\"locks\": ", model, arrlen(model->lock_ranking), lock_json);
    put_list(out, ",\n\"openmp\": ", model, arrlen(model->openmp.regions), parallel_json);
    put_list(out, ",\n\"waits\": ", model, arrlen(model->waits), wait_json);
    put_list(out, ",\n\"mpi\": {\"calls\": ", model, arrlen(model->ranking), mpi_call_json);
    tw_json_put(out, ",\n\"sizes\": ", tw_json_sizes(model));
    tw_json_put(out, ",\n\"collectives\": ", tw_json_collectives(model));
    put_list(out, ",\n\"messages\": ", model, arrlen(model->messages), messages_json);
    put_list(out, "},\n\"marks\": ", model, arrlen(model->series), mark_json);
    put_list(out, ",\n\"counters\": ", model, arrlen(model->series), counter_json);
    tw_json_io_heap(model, out);
    tw_json_wait_states(model, out);
    fputs("}\n", out);
}
