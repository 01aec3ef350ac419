/* The run, its processes and its threads. */
#include "common/version.h"
#include "profile/wait_analysis.h"
#include "schema/tables.h"

static void warning_rows(struct tw_writer *out)
{
    TW_EACH (warning, out->model->run.warnings)
        tw_add_row(out, *warning);
}

static void warning_columns(struct tw_writer *out, const void *row)
{
    TW_PUT_TEXT(out, "text", row);
}

static const struct tw_table_schema warnings_table = {
    .name = "warnings",
    .row_is = "a warning",
    .rows = warning_rows,
    .columns = warning_columns,
    .is_bare = true,
    .needs_wait_analysis = true,
};

static void coverage_rows(struct tw_writer *out)
{
    TW_EACH (span, out->model->wait_analysis ? out->model->wait_analysis->coverage : NULL)
        tw_add_row(out, span);
}

static void coverage_columns(struct tw_writer *out, const void *row)
{
    const struct tw_time_span *span = row;
    TW_PUT_REAL(out, "from_s", span->from_s);
    TW_PUT_REAL(out, "to_s", span->to_s);
}

static const struct tw_table_schema coverage_table = {
    .name = "coverage",
    .row_is = "a span for which all processes have a timeline",
    .rows = coverage_rows,
    .columns = coverage_columns,
    .needs_wait_analysis = true,
};

static void run_rows(struct tw_writer *out)
{
    struct tw_run run = out->model->run;
    run.directory = tw_valid_copy(run.directory);
    tw_add_row(out, &run);
    free(run.directory);
}

/* What `tracewrap export` was asked to leave out. */
static void selection_columns(struct tw_writer *out)
{
    const struct tw_model *model = out->model;
    TW_PUT_INDEX(out, "rank", out->rank);
    TW_OPTIONAL (out, model->wait_analysis && model->wait_analysis->is_range) {
        TW_PUT_REAL(out, "from_s", model->wait_analysis->from_s);
        TW_PUT_REAL(out, "to_s", model->wait_analysis->to_s);
    }
    TW_PUT_REAL(out, "min_duration_s", out->min_duration_s);
}

static void run_columns(struct tw_writer *out, const void *row)
{
    const struct tw_model *model = out->model;
    const struct tw_run *run = row;
    TW_PUT_TEXT(out, "version", TW_VERSION);
    TW_PUT_TEXT(out, "program", run->program);
    TW_PUT_TEXT(out, "directory", run->directory);
    TW_PUT_BOOLEAN(out, "complete", run->complete);
    TW_PUT_REAL(out, "wall_s", run->wall_s);
    TW_PUT_REAL(out, "active_s", run->active_s);
    TW_PUT_COUNT(out, "samples", run->samples);
    TW_PUT_REAL(out, "overhead_percent", run->overhead_percent);
    TW_PUT_COUNT(out, "lost_events", run->lost_events);
    if (!out->in_json)
        selection_columns(out);
    TW_PUT_COUNT(out, "processes", arrlenu(model->processes));
    TW_PUT_COUNT(out, "threads", model->run.threads);
    TW_PUT_REAL(out, "sample_hz", (double)run->samples / run->sampled_s);
    TW_PUT_REAL(out, "sampled_s", run->sampled_s);
    TW_PUT_TEXT(out, "sample_rate_limit", run->rate_limit);
    TW_PUT_REAL(out, "build_overhead_percent", run->build_overhead_percent);
    TW_PUT_COUNT(out, "timeline_bytes", run->timeline_bytes);
    TW_PUT_REAL(out, "timeline_bytes_per_minute", model->traffic.timeline_bytes_per_minute);
    TW_PUT_REAL(out, "serial_fraction", model->openmp.serial_s / model->openmp.span_s);
    TW_PUT_TEXT(out, "slow_clock", run->slow_clock);
    TW_PUT_LIST(out, "warnings", &warnings_table);
    TW_PUT_LIST(out, "coverage", &coverage_table);
}

const struct tw_table_schema tw_run_table = {
    .name = "run",
    .row_is = "the run, and how it was cut",
    .rows = run_rows,
    .columns = run_columns,
};

static void process_rows(struct tw_writer *out)
{
    TW_EACH (process, out->model->processes)
        tw_add_row(out, process);
}

static void process_columns(struct tw_writer *out, const void *row)
{
    const struct tw_process *process = row;
    TW_PUT_ID(out, process - out->model->processes);
    TW_PUT_INTEGER(out, "pid", process->pid);
    TW_PUT_INDEX(out, "rank", process->rank);
    TW_PUT_TEXT(out, "host", process->host);
    TW_PUT_TEXT(out, "command", process->command);
    TW_PUT_BOOLEAN(out, "complete", process->complete);
    TW_PUT_REAL(out, "wall_s", process->wall_s);
    TW_PUT_REAL(out, "wait_s", process->wait_s);
    TW_PUT_REAL(out, "mpi_s", process->mpi_s);
    TW_PUT_TEXT(out, "cpus", process->cpus);
}

const struct tw_table_schema tw_processes_table = {
    .name = "processes",
    .row_is = "a process",
    .rows = process_rows,
    .columns = process_columns,
};

/* JSON has queues under `devices` alone. A table has them too, since others refer to their ids. */
static void thread_rows(struct tw_writer *out)
{
    TW_EACH (thread, out->model->threads)
        if (!thread->is_queue || !out->in_json)
            tw_add_row(out, thread);
}

static void thread_columns(struct tw_writer *out, const void *row)
{
    const struct tw_model *model = out->model;
    const struct tw_profile_thread *thread = row;
    TW_PUT_ID(out, thread - model->threads);
    TW_PUT_PROCESS(out, thread->process);
    TW_PUT_INDEX(out, "rank", model->processes[thread->process].rank);
    TW_PUT_INTEGER(out, out->in_json ? "thread" : "number", thread->number);
    TW_PUT_INTEGER(out, "tid", thread->tid);
    TW_PUT_TEXT(out, "name", thread->name);
    TW_PUT_REAL(out, "time_s", thread->time_s);
    TW_PUT_REAL(out, "sampled_s", thread->sampled_s);
    TW_PUT_REAL(out, "wait_s", thread->wait_s);
    TW_PUT_INTEGER(out, "pid", model->processes[thread->process].pid);
    TW_PUT_REAL(out, "running_s", thread->running_s);
    TW_PUT_REAL(out, "descheduled_s", thread->descheduled_s);
    TW_PUT_REAL(out, "blocked_s", thread->blocked_s);
    TW_OBJECT (out, out->in_json ? "waiting_s" : "waiting", true) {
        TW_PUT_REAL(out, out->in_json ? "mpi" : "mpi_s", thread->waiting_s[TW_KIND_MPI]);
        TW_PUT_REAL(out, out->in_json ? "lock" : "lock_s", thread->waiting_s[TW_KIND_LOCK]);
        TW_PUT_REAL(out, out->in_json ? "barrier" : "barrier_s",
                    thread->waiting_s[TW_KIND_BARRIER]);
        TW_PUT_REAL(out, out->in_json ? "idle" : "idle_s", thread->waiting_s[TW_KIND_WAIT]);
    }
    TW_PUT_INTEGER(out, "count", thread->count);
    TW_OBJECT (out, out->in_json ? "waiting_s" : "waiting", true)
        TW_PUT_REAL(out, out->in_json ? "device" : "device_s", thread->waiting_s[TW_KIND_DEVICE]);
    if (!out->in_json)
        TW_PUT_BOOLEAN(out, "is_queue", thread->is_queue);
    if (out->in_json)
        tw_metric_keys(out, TW_PER_THREAD, TW_OF_ROW(out, (int)(thread - model->threads)));
}

const struct tw_table_schema tw_threads_table = {
    .name = "threads",
    .row_is = "a thread; the main one has number 0",
    .rows = thread_rows,
    .columns = thread_columns,
};
