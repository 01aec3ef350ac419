/* docs/report.md describes the keys. Long lists are written an element at a time, so that memory
 * does not grow with the output. */
#include <jansson.h>
#include <math.h>

#include "analysis/findings.h"
#include "common/version.h"
#include "report/json_mpi.h"
#include "report/metrics.h"
#include "report/reports.h"

static json_t *real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count(uint64_t value)
{
    return json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value);
}

static json_t *rank_or_null(int rank)
{
    return rank < 0 ? json_null() : json_integer(rank);
}

static json_t *line_or_null(const char *file, int line)
{
    return file ? json_integer(line) : json_null();
}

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
        run->complete, "wall_s", real(run->wall_s), "active_s", real(run->active_s), "processes",
        count(arrlenu(model->processes)), "threads", count(arrlenu(model->threads)), "samples",
        count(run->samples), "sample_hz", real((double)run->samples / run->sampled_s), "sampled_s",
        real(run->sampled_s), "overhead_percent", real(run->overhead_percent),
        "build_overhead_percent", real(run->build_overhead_percent), "lost_events",
        count(run->lost_events), "timeline_bytes", count(run->timeline_bytes), "warnings",
        warnings);
    json_object_set_new(object, "serial_fraction",
                        real(model->openmp.serial_s / model->openmp.span_s));
    json_object_set_new(object, "sample_rate_limit",
                        run->rate_limit ? json_string(run->rate_limit) : json_null());
    free(directory);
    json_object_set_new(object, "timeline_bytes_per_minute",
                        real(model->traffic.timeline_bytes_per_minute));
    return object;
}

static json_t *findings_json(const struct tw_model *model)
{
    json_t *list = json_array();
    struct tw_finding *findings = tw_find(model);
    TW_EACH (finding, findings)
        json_array_append_new(list, json_pack("{s:s, s:o, s:s}", "kind", finding->kind, "time_s",
                                              real(finding->time_s), "text", finding->text));
    tw_findings_free(findings);
    return list;
}

static json_t *process_json(const struct tw_model *model, int index)
{
    const struct tw_process *process = &model->processes[index];
    return json_pack("{s:i, s:o, s:s, s:s, s:s, s:b, s:o, s:o, s:o}", "pid", process->pid, "rank",
                     rank_or_null(process->rank), "host", process->host, "cpus", process->cpus,
                     "command", process->command, "complete", process->complete, "wall_s",
                     real(process->wall_s), "wait_s", real(process->wait_s), "mpi_s",
                     real(process->mpi_s));
}

static json_t *with_states(json_t *object, const struct tw_thread *thread)
{
    const double *waiting_s = thread->waiting_s;
    json_object_update_new(
        object,
        json_pack("{s:o, s:o, s:o, s:{s:o, s:o, s:o, s:o}}", "running_s", real(thread->running_s),
                  "descheduled_s", real(thread->descheduled_s), "blocked_s",
                  real(thread->blocked_s), "waiting_s", "mpi", real(waiting_s[TW_KIND_MPI]), "lock",
                  real(waiting_s[TW_KIND_LOCK]), "barrier", real(waiting_s[TW_KIND_BARRIER]),
                  "idle", real(waiting_s[TW_KIND_WAIT])));
    return object;
}

static json_t *thread_json(const struct tw_model *model, int index)
{
    const struct tw_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    json_t *object =
        json_pack("{s:i, s:o, s:o, s:i, s:s, s:o, s:o, s:o}", "pid", process->pid, "rank",
                  rank_or_null(process->rank), "thread", count(thread->number), "tid", thread->tid,
                  "name", thread->name, "time_s", real(thread->time_s), "sampled_s",
                  real(thread->sampled_s), "wait_s", real(thread->wait_s));
    return tw_with_metrics(with_states(object, thread), model, TW_PER_THREAD, index);
}

static json_t *with_times(json_t *object, const struct tw_times *times)
{
    json_object_update_new(object,
                           json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "calls", count(times->calls),
                                     "inclusive_s", real(times->inclusive_s), "self_s",
                                     real(times->self_s), "sampled_s", real(times->sampled_s),
                                     "estimated_self_s", real(times->estimated_self_s),
                                     "estimated_inclusive_s", real(times->estimated_inclusive_s)));
    return object;
}

static json_t *function_json(const struct tw_model *model, int index)
{
    const struct tw_function *function = &model->functions[model->ranking[index]];
    json_t *object = with_times(
        json_pack("{s:s, s:s, s:s?, s:o, s:s?, s:b, s:b, s:o, s:{}}", "name", function->name,
                  "kind", tw_kind_name(function->kind), "file", function->file, "line",
                  line_or_null(function->file, function->line), "module", function->module, "timed",
                  function->timed, "retired", function->retired, "sampled_with_inlined_s",
                  real(function->sampled_with_inlined_s), "counters"),
        &function->times);
    tw_with_metrics(object, model, TW_PER_FUNCTION, model->ranking[index]);
    return tw_json_with_spread(object, model, model->ranking[index]);
}

static json_t *path_json(const struct tw_model *model, int node)
{
    json_t *names = json_array(), *frames = json_array();
    for (; node != TW_ROOT; node = model->nodes[node].parent) {
        json_array_insert_new(names, 0, json_string(tw_node_function(model, node)->name));
        json_array_insert_new(frames, 0, json_integer(tw_node_function(model, node)->place));
    }
    return json_pack("{s:o, s:o}", "path", names, "frames", frames);
}

static json_t *node_json(const struct tw_model *model, int index)
{
    json_t *object = with_times(path_json(model, index + 1), &model->nodes[index + 1].times);
    tw_with_metrics(object, model, TW_PER_NODE, index + 1);
    return tw_json_with_path_bytes(object, model, index + 1);
}

static json_t *with_waits(json_t *object, uint64_t acquisitions, uint64_t contended, double wait_s)
{
    json_object_update_new(object,
                           json_pack("{s:o, s:o, s:o}", "acquisitions", count(acquisitions),
                                     "contended", count(contended), "wait_s", real(wait_s)));
    return object;
}

static json_t *place_json(const struct tw_model *model, int node, const char *file, int line)
{
    json_t *object = path_json(model, node);
    json_object_update_new(
        object, json_pack("{s:s?, s:o}", "file", file, "line", line_or_null(file, line)));
    return object;
}

static json_t *lock_json(const struct tw_model *model, int index)
{
    const struct tw_lock *lock = &model->locks[model->lock_ranking[index]];
    json_t *sites = json_array(), *holders = json_array();
    TW_EACH (site, lock->sites) {
        json_t *object = place_json(model, site->node, site->file, site->line);
        json_array_append_new(
            sites, with_waits(object, site->acquisitions, site->contended, site->wait_s));
    }
    TW_EACH (holder, lock->holders) {
        json_t *object = place_json(model, holder->node, holder->file, holder->line);
        json_object_set_new(object, "caused_wait_s", real(holder->caused_wait_s));
        json_array_append_new(holders, object);
    }
    return with_waits(json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", lock->name, "kind", lock->kind,
                                "contention_s", real(lock->contention_s), "holders", holders,
                                "sites", sites),
                      lock->acquisitions, lock->contended, lock->wait_s);
}

static json_t *cause_json(const struct tw_model *model, const struct tw_wait *wait)
{
    if (wait->cause_thread == TW_NONE)
        return json_null();
    const struct tw_thread *thread = &model->threads[wait->cause_thread];
    const struct tw_process *process = &model->processes[thread->process];
    json_t *cause = json_pack("{s:o, s:i, s:o}", "rank", rank_or_null(process->rank), "pid",
                              process->pid, "thread", count(thread->number));
    json_object_update_new(cause, path_json(model, wait->cause_node));
    if (wait->extra_s > 0)
        json_object_set_new(cause, "extra_s", real(wait->extra_s));
    return cause;
}

static json_t *wait_json(const struct tw_model *model, int index)
{
    const struct tw_wait *wait = &model->waits[index];
    json_t *cause = cause_json(model, wait);
    json_t *object = json_pack(
        "{s:s, s:o, s:o, s:s?, s:o}", "kind", tw_wait_kind_name(wait->kind), "wait_s",
        real(wait->wait_s), "rank", rank_or_null(model->processes[wait->process].rank), "lock",
        wait->lock == TW_NONE ? NULL : model->locks[wait->lock].name, "cause", cause);
    json_object_update_new(object, path_json(model, wait->node));
    return object;
}

static json_t *parallel_json(const struct tw_model *model, int index)
{
    const struct tw_parallel *region = &model->openmp.regions[index];
    const struct tw_function *function = &model->functions[region->function];
    json_t *cause = region->cause_node == TW_NONE ? NULL : path_json(model, region->cause_node);
    if (cause)
        json_object_set_new(cause, "caused_wait_s", real(region->caused_s));
    return json_pack(
        "{s:s, s:s?, s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?}", "name", region->name,
        "file", function->file, "line", line_or_null(function->file, function->line), "frame",
        function->place, "instances", count(region->instances), "threads", count(region->threads),
        "wall_s", real(region->wall_s), "time_s", real(region->time_s), "wait_s",
        real(region->wait_s), "barrier_s", real(region->barrier_s), "imbalance_percent",
        real(100 * region->barrier_s / region->time_s), "cause", cause);
}

static json_t *mpi_call_json(const struct tw_model *model, int index)
{
    const struct tw_function *call = &model->functions[model->ranking[index]];
    if (call->kind != TW_KIND_MPI)
        return NULL;
    json_t *object = json_pack("{s:s, s:o, s:o}", "name", call->name, "calls",
                               count(call->times.calls), "time_s", real(call->times.inclusive_s));
    return tw_json_with_call_bytes(object, model, model->ranking[index]);
}

static json_t *messages_json(const struct tw_model *model, int index)
{
    const struct tw_messages *messages = &model->messages[index];
    return json_pack("{s:i, s:i, s:o, s:o}", "from", messages->from, "to", messages->to, "count",
                     count(messages->count), "bytes", count(messages->bytes));
}

static json_t *mark_json(const struct tw_model *model, int index)
{
    const struct tw_series *series = &model->series[index];
    return series->is_counter
               ? NULL
               : json_pack("{s:s, s:o}", "name", series->name, "count", count(series->count));
}

static json_t *counter_json(const struct tw_model *model, int index)
{
    const struct tw_series *series = &model->series[index];
    if (!series->is_counter)
        return NULL;
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "name", series->name, "count",
                     count(series->count), "last", real(series->last), "min", real(series->min),
                     "mean", real(series->sum / (double)series->count), "max", real(series->max));
}

/* Prints and releases it. */
static void put(FILE *out, const char *before, json_t *value)
{
    fputs(before, out);
    json_dumpf(value, out, JSON_REAL_PRECISION(12));
    json_decref(value);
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
        put(out, separator, value);
        separator = ",\n  ";
    }
    fputc(']', out);
}

void tw_report_json(const struct tw_model *model, FILE *out)
{
    put(out, "{\"run\": ", run_json(model));
    put(out, ",\n\"findings\": ", findings_json(model));
    put_list(out, ",\n\"processes\": ", model, arrlen(model->processes), process_json);
    put_list(out, ",\n\"threads\": ", model, arrlen(model->threads), thread_json);
    put_list(out, ",\n\"metrics\": ", model, arrlen(model->metrics), tw_metric_json);
    put_list(out, ",\n\"functions\": ", model, arrlen(model->ranking), function_json);
    put_list(out, ",\n\"paths\": ", model, arrlen(model->nodes) - 1, node_json);
    put_list(out, ",\n\"locks\": ", model, arrlen(model->lock_ranking), lock_json);
    put_list(out, ",\n\"openmp\": ", model, arrlen(model->openmp.regions), parallel_json);
    put_list(out, ",\n\"waits\": ", model, arrlen(model->waits), wait_json);
    put_list(out, ",\n\"mpi\": {\"calls\": ", model, arrlen(model->ranking), mpi_call_json);
    put(out, ",\n\"sizes\": ", tw_json_sizes(model));
    put(out, ",\n\"collectives\": ", tw_json_collectives(model));
    put_list(out, ",\n\"messages\": ", model, arrlen(model->messages), messages_json);
    put_list(out, "},\n\"marks\": ", model, arrlen(model->series), mark_json);
    put_list(out, ",\n\"counters\": ", model, arrlen(model->series), counter_json);
    tw_json_usage(model, out);
    tw_json_study(model, out);
    fputs("}\n", out);
}
