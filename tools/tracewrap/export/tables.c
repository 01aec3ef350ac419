#include "export/tables.h"

#include "analysis/findings/findings.h"
#include "common/version.h"
#include "export/range.h"
#include "profile/metrics.h"
#include "profile/wait_analysis.h"

#define ID "id INTEGER PRIMARY KEY, "
#define THREAD " INTEGER REFERENCES threads, "
#define PATH " INTEGER REFERENCES paths, "
#define TIMES                                                                                      \
    "calls INTEGER, self_s REAL, inclusive_s REAL, sampled_s REAL, estimated_self_s REAL, "        \
    "estimated_inclusive_s REAL, bytes_sent INTEGER, bytes_received INTEGER"

const struct tw_table_schema tw_table_schemas[TW_TABLES] = {
    [TW_TABLE_RUN] = {"run",
                      .columns =
                          "version TEXT, program TEXT, directory TEXT, complete INTEGER, "
                          "wall_s REAL, active_s REAL, samples INTEGER, overhead_percent REAL, "
                          "lost_events INTEGER, rank INTEGER, from_s REAL, to_s REAL, "
                          "min_duration_s REAL"},
    [TW_TABLE_WARNINGS] = {"warnings", .columns = "text TEXT", .needs_wait_analysis = true},
    [TW_TABLE_FINDINGS] = {"findings", .columns = "kind TEXT, time_s REAL, text TEXT",
                           .needs_wait_analysis = true},
    [TW_TABLE_PROCESSES] = {"processes", .columns = ID
                                         "pid INTEGER, rank INTEGER, host TEXT, command TEXT, "
                                         "complete INTEGER, wall_s REAL, wait_s REAL, mpi_s REAL"},
    [TW_TABLE_THREADS] = {"threads", .columns =
                                         ID "process INTEGER REFERENCES processes, rank INTEGER, "
                                            "number INTEGER, tid INTEGER, name TEXT, time_s REAL, "
                                            "sampled_s REAL, wait_s REAL"},
    [TW_TABLE_FUNCTIONS] = {"functions", .columns = ID
                                         "name TEXT, kind TEXT, file TEXT, line INTEGER, "
                                         "module TEXT, timed INTEGER, retired INTEGER, " TIMES},
    [TW_TABLE_PATHS] = {"paths", .columns =
                                     ID "parent" PATH "function INTEGER REFERENCES functions, "
                                        "name TEXT, depth INTEGER, " TIMES},
    [TW_TABLE_LINES] = {"lines", .columns =
                                     "function INTEGER REFERENCES functions, name TEXT, file TEXT, "
                                     "line INTEGER, self_s REAL, total_s REAL"},
    [TW_TABLE_METRICS] = {"metrics", .columns =
                                         "metric TEXT, function INTEGER REFERENCES functions, "
                                         "name TEXT, self REAL, total REAL"},
    [TW_TABLE_LOCKS] = {"locks", .columns = ID "name TEXT, kind TEXT, acquisitions INTEGER, "
                                               "contended INTEGER, wait_s REAL, contention_s REAL"},
    [TW_TABLE_WAITS] = {"waits",
                        .columns = "kind TEXT, process INTEGER REFERENCES processes, path" PATH
                                   "lock INTEGER REFERENCES locks, cause_thread" THREAD
                                   "cause_path" PATH "wait_s REAL",
                        .needs_wait_analysis = true},
    [TW_TABLE_TRAFFIC] = {"traffic",
                          .columns =
                              "from_rank INTEGER, to_rank INTEGER, count INTEGER, bytes INTEGER"},
    [TW_TABLE_SERIES] = {"series", .columns =
                                       "name TEXT, kind TEXT, count INTEGER, last REAL, min REAL, "
                                       "mean REAL, max REAL"},
    [TW_TABLE_CALLS] = {"calls", .columns = "thread" THREAD "rank INTEGER, path" PATH
                                            "name TEXT, begin_s REAL, end_s REAL"},
    [TW_TABLE_STALLS] = {"stalls", .columns =
                                       "thread" THREAD "rank INTEGER, path" PATH "name TEXT, "
                                       "begin_s REAL, end_s REAL, kind TEXT, cause_thread" THREAD
                                       "cause_rank INTEGER"},
    [TW_TABLE_MESSAGES] = {"messages", .columns =
                                           "from_thread" THREAD "from_rank INTEGER, from_path" PATH
                                           "sent_s REAL, to_thread" THREAD
                                           "to_rank INTEGER, to_path" PATH
                                           "received_s REAL, bytes INTEGER, tag INTEGER, "
                                           "communicator INTEGER"},
    [TW_TABLE_COLLECTIVES] = {"collectives",
                              .columns = "thread" THREAD "rank INTEGER, path" PATH "name TEXT, "
                                         "begin_s REAL, end_s REAL, communicator INTEGER, "
                                         "sequence INTEGER, root INTEGER"},
    [TW_TABLE_READINGS] = {"readings", .columns =
                                           "thread" THREAD "rank INTEGER, name TEXT, kind TEXT, "
                                           "at_s REAL, value REAL"},
};

struct tables {
    const struct tw_export *export;
    const struct tw_model *model;
    enum tw_table_id wanted;
    struct tw_row_writer writer;
};

static bool wants(const struct tables *tables, enum tw_table_id table)
{
    return tables->wanted == TW_TABLES || tables->wanted == table;
}

#define ROW(tables, table, ...)                                                                    \
    do {                                                                                           \
        const struct tw_cell cells_[] = {__VA_ARGS__};                                             \
        if (wants(tables, table))                                                                  \
            (tables)->writer.row((tables)->writer.context, table, cells_,                          \
                                 sizeof cells_ / sizeof *cells_);                                  \
    } while (0)

/* ---- Cells ---- */

static const struct tw_cell null = {.type = TW_CELL_NULL};

static struct tw_cell integer(int64_t value)
{
    return (struct tw_cell){TW_CELL_INTEGER, .integer = value};
}

static struct tw_cell count(uint64_t value)
{
    return integer(value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

/* A rank or an index, of which a negative one is none. */
static struct tw_cell number(int value)
{
    return value < 0 ? null : integer(value);
}

static struct tw_cell real(double value)
{
    return isfinite(value) ? (struct tw_cell){TW_CELL_REAL, .real = value} : null;
}

static struct tw_cell moment(int64_t at_ns)
{
    return real((double)at_ns / 1e9);
}

static struct tw_cell text(const char *value)
{
    return value ? (struct tw_cell){TW_CELL_TEXT, .text = value} : null;
}

static struct tw_cell path(int node)
{
    return node > TW_ROOT ? integer(node) : null;
}

static struct tw_cell name_at(const struct tw_model *model, int node)
{
    return node > TW_ROOT ? text(tw_node_function(model, node)->name) : null;
}

static struct tw_cell series_kind(bool is_counter)
{
    return text(is_counter ? "counter" : "mark");
}

#define TIME_CELLS(times, bytes)                                                                   \
    count((times).calls), real((times).self_s), real((times).inclusive_s),                         \
        real((times).sampled_s), real((times).estimated_self_s),                                   \
        real((times).estimated_inclusive_s), count((bytes).sent), count((bytes).received)

#define THREAD_CELLS(model, thread) integer(thread), number(tw_rank_of_thread(model, thread))

#define SPAN_CELLS(model, span)                                                                    \
    THREAD_CELLS(model, (span)->thread), path((span)->node), name_at(model, (span)->node),         \
        moment((span)->begin_ns), moment((span)->end_ns)

/* ---- Totals ---- */

static void put_run(const struct tables *tables)
{
    const struct tw_export *export = tables->export;
    const struct tw_model *model = tables->model;
    const struct tw_run *run = &model->run;
    const struct tw_wait_analysis *range =
        model->wait_analysis && model->wait_analysis->is_range ? model->wait_analysis : NULL;
    char *directory = tw_valid_copy(run->directory);
    ROW(tables, TW_TABLE_RUN, text(TW_VERSION), text(run->program), text(directory),
        integer(run->complete), real(run->wall_s), real(run->active_s), count(run->samples),
        real(run->overhead_percent), count(run->lost_events), number(export->selection.rank),
        range ? real(range->from_s) : null, range ? real(range->to_s) : null,
        real(export->min_duration_s));
    free(directory);
    TW_EACH (warning, run->warnings)
        ROW(tables, TW_TABLE_WARNINGS, text(*warning));
    struct tw_finding *findings = wants(tables, TW_TABLE_FINDINGS) ? tw_find(model) : NULL;
    TW_EACH (finding, findings)
        ROW(tables, TW_TABLE_FINDINGS, text(finding->kind), real(finding->time_s),
            text(finding->text));
    tw_findings_free(findings);
}

static void put_threads(const struct tables *tables)
{
    const struct tw_model *model = tables->model;
    TW_EACH (process, model->processes)
        ROW(tables, TW_TABLE_PROCESSES, integer(process - model->processes), integer(process->pid),
            number(process->rank), text(process->host), text(process->command),
            integer(process->complete), real(process->wall_s), real(process->wait_s),
            real(process->mpi_s));
    TW_EACH (thread, model->threads)
        ROW(tables, TW_TABLE_THREADS, integer(thread - model->threads), integer(thread->process),
            number(model->processes[thread->process].rank), integer(thread->number),
            integer(thread->tid), text(thread->name), real(thread->time_s), real(thread->sampled_s),
            real(thread->wait_s));
}

/* A function's id is its place in the ranking, as in the report's JSON. */
static void put_functions(const struct tables *tables)
{
    const struct tw_model *model = tables->model;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        struct tw_bytes_moved bytes = tw_bytes_of(model->traffic.by_function, *index);
        ROW(tables, TW_TABLE_FUNCTIONS, integer(function->place), text(function->name),
            text(tw_kind_name(function->kind)), text(function->file),
            function->file ? integer(function->line) : null, text(function->module),
            integer(function->timed), integer(function->retired),
            TIME_CELLS(function->times, bytes));
    }
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++) {
        const struct tw_node *node = &model->nodes[i];
        struct tw_bytes_moved bytes = tw_bytes_of(model->traffic.by_node, i);
        ROW(tables, TW_TABLE_PATHS, integer(i), path(node->parent),
            integer(tw_node_function(model, i)->place), name_at(model, i), integer(node->depth),
            TIME_CELLS(node->times, bytes));
    }
    TW_EACH (line, model->lines)
        ROW(tables, TW_TABLE_LINES, integer(model->functions[line->function].place),
            text(model->functions[line->function].name), text(line->file), integer(line->line),
            real(line->self_s), real(line->total_s));
    TW_EACH (metric, model->metrics)
        TW_EACH (amount, metric->functions) {
            const struct tw_function *function = &model->functions[amount - metric->functions];
            if (amount->total != 0 || amount->self != 0)
                ROW(tables, TW_TABLE_METRICS, text(metric->name), integer(function->place),
                    text(function->name), real(amount->self), real(amount->total));
        }
}

static void put_dealings(const struct tables *tables)
{
    const struct tw_model *model = tables->model;
    TW_EACH (lock, model->locks)
        ROW(tables, TW_TABLE_LOCKS, integer(lock - model->locks), text(lock->name),
            text(lock->kind), count(lock->acquisitions), count(lock->contended), real(lock->wait_s),
            real(lock->contention_s));
    TW_EACH (wait, model->waits)
        ROW(tables, TW_TABLE_WAITS, text(tw_wait_kind_name(wait->kind)), integer(wait->process),
            path(wait->node), number(wait->lock), number(wait->cause_thread),
            wait->cause_thread == TW_NONE ? null : path(wait->cause_node), real(wait->wait_s));
    TW_EACH (messages, model->messages)
        ROW(tables, TW_TABLE_TRAFFIC, integer(messages->from), integer(messages->to),
            count(messages->count), count(messages->bytes));
    TW_EACH (series, model->series) {
        double unless_mark = series->is_counter ? 0 : NAN;
        ROW(tables, TW_TABLE_SERIES, text(series->name), series_kind(series->is_counter),
            count(series->count), real(series->last + unless_mark), real(series->min + unless_mark),
            real(series->sum / (double)series->count + unless_mark),
            real(series->max + unless_mark));
    }
}

/* ---- The timeline ---- */

static void on_end(void *context, const struct tw_slice *call)
{
    const struct tables *tables = context;
    ROW(tables, TW_TABLE_CALLS, SPAN_CELLS(tables->model, call));
}

static void on_wait(void *context, const struct tw_slice *span, enum tw_wait_kind kind,
                    int by_thread)
{
    const struct tables *tables = context;
    ROW(tables, TW_TABLE_STALLS, SPAN_CELLS(tables->model, span), text(tw_wait_kind_name(kind)),
        THREAD_CELLS(tables->model, by_thread));
}

static void on_value(void *context, int thread, const struct tw_value_label *label, double value,
                     int64_t at_ns)
{
    const struct tables *tables = context;
    ROW(tables, TW_TABLE_READINGS, THREAD_CELLS(tables->model, thread), text(label->name),
        series_kind(label->is_counter), moment(at_ns), label->is_counter ? real(value) : null);
}

/* Like the report, this counts a message where it was sent. */
static void on_message(void *context, const struct tw_range_message *message)
{
    const struct tables *tables = context;
    const struct tw_message_end *from = &message->from, *to = &message->to;
    if (from->shown)
        ROW(tables, TW_TABLE_MESSAGES, integer(from->thread), number(from->rank), path(from->node),
            moment(from->at_ns), integer(to->thread), number(to->rank), path(to->node),
            moment(to->at_ns), count(message->bytes), integer(message->tag),
            integer(message->communicator));
}

static void on_collective(void *context, const struct tw_collective_event *event,
                          const struct tw_slice *members)
{
    const struct tables *tables = context;
    TW_EACH (member, members)
        if (tw_shows_thread(tables->export, member->thread))
            ROW(tables, TW_TABLE_COLLECTIVES, SPAN_CELLS(tables->model, member),
                integer(event->communicator), integer(event->sequence), number(event->root));
}

void tw_tables_write(const struct tw_export *export, enum tw_table_id table,
                     struct tw_row_writer writer)
{
    struct tables tables = {export, export->model, table, writer};
    put_run(&tables);
    put_threads(&tables);
    put_functions(&tables);
    put_dealings(&tables);
    if (table >= TW_TABLE_CALLS && export->model->run.timeline_bytes)
        tw_replay_range(export, &(struct tw_range_writer){.context = &tables,
                                                          .end = on_end,
                                                          .wait = on_wait,
                                                          .value = on_value,
                                                          .message = on_message,
                                                          .collective = on_collective});
}
