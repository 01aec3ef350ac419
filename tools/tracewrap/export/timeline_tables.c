#include "export/timeline_tables.h"

#include "export/range.h"

struct stall {
    struct tw_slice span;
    enum tw_wait_kind kind;
    int by_thread;
};

struct collective_member {
    struct tw_slice span;
    const struct tw_collective_event *event;
};

struct reading {
    int thread;
    const struct tw_value_label *label;
    double value;
    int64_t at_ns;
};

/* ---- Columns ---- */

static double seconds(int64_t at_ns)
{
    return (double)at_ns / 1e9;
}

static void thread_columns(struct tw_writer *out, int thread)
{
    TW_PUT_THREAD(out, thread);
    TW_PUT_INDEX(out, "rank", tw_rank_of_thread(out->model, thread));
}

static void call_columns(struct tw_writer *out, const void *row)
{
    const struct tw_slice *span = row;
    thread_columns(out, TW_OF_ROW(out, span->thread));
    TW_PUT_PATH(out, "path", span->node);
    TW_PUT_TEXT(out, "name",
                span->node > TW_ROOT ? tw_node_function(out->model, span->node)->name : NULL);
    TW_PUT_REAL(out, "begin_s", seconds(span->begin_ns));
    TW_PUT_REAL(out, "end_s", seconds(span->end_ns));
}

static void stall_columns(struct tw_writer *out, const void *row)
{
    const struct stall *stall = row;
    call_columns(out, TW_OF_ROW(out, &stall->span));
    TW_PUT_TEXT(out, "kind", tw_wait_kind_name(stall->kind));
    TW_OBJECT (out, "cause", true)
        thread_columns(out, TW_OF_ROW(out, stall->by_thread));
}

static void message_end_columns(struct tw_writer *out, const char *name,
                                const struct tw_message_end *end)
{
    TW_OBJECT (out, name, true) {
        TW_PUT_THREAD(out, end->thread);
        TW_PUT_INDEX(out, "rank", end->rank);
        TW_PUT_PATH(out, "path", end->node);
    }
}

static void message_columns(struct tw_writer *out, const void *row)
{
    const struct tw_range_message *message = row;
    message_end_columns(out, "from", TW_OF_ROW(out, &message->from));
    TW_PUT_REAL(out, "sent_s", seconds(message->from.at_ns));
    message_end_columns(out, "to", TW_OF_ROW(out, &message->to));
    TW_PUT_REAL(out, "received_s", seconds(message->to.at_ns));
    TW_PUT_COUNT(out, "bytes", message->bytes);
    TW_PUT_INTEGER(out, "tag", message->tag);
    TW_PUT_INTEGER(out, "communicator", message->communicator);
}

static void launch_columns(struct tw_writer *out, const void *row)
{
    const struct tw_range_launch *launch = row;
    message_end_columns(out, "from", TW_OF_ROW(out, &launch->from));
    TW_PUT_REAL(out, "launched_s", seconds(launch->from.at_ns));
    message_end_columns(out, "to", TW_OF_ROW(out, &launch->to));
    TW_PUT_REAL(out, "started_s", seconds(launch->to.at_ns));
    TW_PUT_COUNT(out, "bytes", launch->bytes);
}

static void collective_columns(struct tw_writer *out, const void *row)
{
    const struct collective_member *member = row;
    call_columns(out, TW_OF_ROW(out, &member->span));
    TW_PUT_INTEGER(out, "communicator", member->event->communicator);
    TW_PUT_INTEGER(out, "sequence", member->event->sequence);
    TW_PUT_INDEX(out, "root", member->event->root);
}

static void reading_columns(struct tw_writer *out, const void *row)
{
    const struct reading *reading = row;
    thread_columns(out, TW_OF_ROW(out, reading->thread));
    TW_PUT_TEXT(out, "name", reading->label->name);
    TW_PUT_TEXT(out, "kind", reading->label->is_counter ? "counter" : "mark");
    TW_PUT_REAL(out, "at_s", seconds(reading->at_ns));
    TW_PUT_REAL(out, "value", reading->label->is_counter ? reading->value : NAN);
}

const struct tw_table_schema tw_timeline_tables[TW_TIMELINE_TABLES] = {
    [TW_TABLE_CALLS] = {"calls", "one call", .columns = call_columns},
    [TW_TABLE_STALLS] = {"stalls", "the part of one call that was spent waiting for another thread",
                         .columns = stall_columns},
    [TW_TABLE_MESSAGES] = {"messages", "one message, sent between `--from` and `--to`",
                           .columns = message_columns},
    [TW_TABLE_COLLECTIVES] =
        {"collectives",
         "one member's part in the collective that `communicator` and `sequence` identify",
         .columns = collective_columns},
    [TW_TABLE_READINGS] = {"readings", "one mark, or one value of a counter",
                           .columns = reading_columns},
    [TW_TABLE_LAUNCHES] = {"launches", "one kernel or copy, from its launch to its start",
                           .columns = launch_columns},
};

/* ---- Rows ---- */

struct row_sink {
    const struct tw_export *export;
    tw_timeline_row *add_row;
    void *context;
};

static void on_end(void *context, const struct tw_slice *call)
{
    const struct row_sink *sink = context;
    sink->add_row(sink->context, TW_TABLE_CALLS, call);
}

static void on_wait(void *context, const struct tw_slice *span, enum tw_wait_kind kind,
                    int by_thread)
{
    const struct row_sink *sink = context;
    sink->add_row(sink->context, TW_TABLE_STALLS, &(struct stall){*span, kind, by_thread});
}

static void on_value(void *context, int thread, const struct tw_value_label *label, double value,
                     int64_t at_ns)
{
    const struct row_sink *sink = context;
    sink->add_row(sink->context, TW_TABLE_READINGS, &(struct reading){thread, label, value, at_ns});
}

/* Like the report, this counts a message where it was sent. */
static void on_message(void *context, const struct tw_range_message *message)
{
    const struct row_sink *sink = context;
    if (message->from.shown)
        sink->add_row(sink->context, TW_TABLE_MESSAGES, message);
}

static void on_launch(void *context, const struct tw_range_launch *launch)
{
    const struct row_sink *sink = context;
    sink->add_row(sink->context, TW_TABLE_LAUNCHES, launch);
}

static void on_collective(void *context, const struct tw_collective_event *event,
                          const struct tw_slice *members)
{
    const struct row_sink *sink = context;
    TW_EACH (member, members)
        if (tw_shows_thread(sink->export, member->thread))
            sink->add_row(sink->context, TW_TABLE_COLLECTIVES,
                          &(struct collective_member){*member, event});
}

void tw_timeline_rows(const struct tw_export *export, tw_timeline_row *add_row, void *context)
{
    struct row_sink sink = {export, add_row, context};
    tw_replay_range(export, &(struct tw_range_writer){.context = &sink,
                                                      .end = on_end,
                                                      .wait = on_wait,
                                                      .value = on_value,
                                                      .message = on_message,
                                                      .launch = on_launch,
                                                      .collective = on_collective});
}
