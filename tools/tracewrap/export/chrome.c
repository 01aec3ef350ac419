/* The Trace Event Format of chrome://tracing: JSON, with times in microseconds. Names are quoted
 * once, so that an event costs one fprintf(). */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "export/range.h"
#include "export/viewer_ids.h"

struct chrome {
    const struct tw_model *model;
    FILE *out;
    struct tw_viewer_ids ids;
    char **functions; /* the members that name each, made when it is first called */
};

/* Frees the object, and returns its members without the braces. */
static char *members_of(json_t *object)
{
    char *text = json_dumps(object, JSON_COMPACT | JSON_EMBED | JSON_ENSURE_ASCII);
    if (!text)
        tw_die("out of memory");
    json_decref(object);
    return text;
}

static void open_event(const struct chrome *chrome, char phase, int thread, int64_t at_ns)
{
    fprintf(chrome->out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d", phase,
            chrome->ids.processes[chrome->model->threads[thread].process].id,
            chrome->ids.threads[thread].id, at_ns / 1000, (int)(at_ns % 1000));
}

static void close_event(const struct chrome *chrome, json_t *object)
{
    char *members = members_of(object);
    fprintf(chrome->out, ",%s}", members);
    free(members);
}

static const char *function_members(struct chrome *chrome, int node)
{
    const struct tw_function *function = tw_node_function(chrome->model, node);
    char **members = &chrome->functions[chrome->model->nodes[node].function];
    if (!*members)
        *members = members_of(
            json_pack("{s:s, s:s}", "name", function->name, "cat", tw_kind_name(function->kind)));
    return *members;
}

static void on_begin(void *context, int thread, int node, int64_t at_ns)
{
    struct chrome *chrome = context;
    open_event(chrome, 'B', thread, at_ns);
    fprintf(chrome->out, ",%s}", function_members(chrome, node));
}

/* The format needs no name here, but speedscope does. */
static void on_end(void *context, const struct tw_slice *call)
{
    struct chrome *chrome = context;
    open_event(chrome, 'E', call->thread, call->end_ns);
    fprintf(chrome->out, ",%s}", function_members(chrome, call->node));
}

static void on_wait(void *context, const struct tw_slice *span, enum tw_wait_kind kind,
                    int by_thread)
{
    const struct chrome *chrome = context;
    int rank = tw_rank_of_thread(chrome->model, by_thread);
    for (int is_end = 0; is_end <= 1; is_end++) {
        open_event(chrome, is_end ? 'E' : 'B', span->thread,
                   is_end ? span->end_ns : span->begin_ns);
        fprintf(chrome->out, ",\"name\":\"[%s]\",\"cat\":\"waiting\",\"args\":{",
                tw_wait_kind_name(kind));
        if (rank >= 0)
            fprintf(chrome->out, "\"for_rank\":%d,", rank);
        fprintf(chrome->out, "\"for_thread\":%u}}", chrome->model->threads[by_thread].number);
    }
}

static void on_gap(void *context, const struct tw_slice *span)
{
    const struct chrome *chrome = context;
    open_event(chrome, 'i', span->thread, span->begin_ns);
    fprintf(chrome->out,
            ",\"name\":\"[gap]\",\"cat\":\"gap\",\"s\":\"t\",\"args\":{\"length_ns\":%" PRId64 "}}",
            span->end_ns - span->begin_ns);
}

static void on_value(void *context, int thread, const struct tw_value_label *label, double value,
                     int64_t at_ns)
{
    const struct chrome *chrome = context;
    if (label->is_counter && !isfinite(value))
        return;
    open_event(chrome, label->is_counter ? 'C' : 'i', thread, at_ns);
    close_event(chrome,
                label->is_counter
                    ? json_pack("{s:s, s:{s:f}}", "name", label->name, "args", "value", value)
                    : json_pack("{s:s, s:s, s:s}", "name", label->name, "cat", "mark", "s", "t"));
}

static void put_message_end(const struct chrome *chrome, const struct tw_range_message *message,
                            bool sends)
{
    const struct tw_message_end *own = sends ? &message->from : &message->to;
    const struct tw_message_end *other = sends ? &message->to : &message->from;
    if (!own->shown)
        return;
    open_event(chrome, 'i', own->thread, own->at_ns);
    fprintf(chrome->out,
            ",\"name\":\"[%s]\",\"cat\":\"message\",\"s\":\"t\",\"args\":{\"peer\":%d,"
            "\"bytes\":%" PRIu64 ",\"tag\":%d,\"communicator\":%u}}",
            sends ? "send" : "receive", other->rank, message->bytes, message->tag,
            message->communicator);
    if (!other->shown)
        return;
    open_event(chrome, sends ? 's' : 'f', own->thread, own->at_ns);
    fprintf(chrome->out, ",\"name\":\"message\",\"cat\":\"message\",\"id\":%" PRIu64 "%s}",
            message->number, sends ? "" : ",\"bp\":\"e\"");
}

static void on_message(void *context, const struct tw_range_message *message)
{
    put_message_end(context, message, true);
    put_message_end(context, message, false);
}

/* A flow's end with no binding point belongs to the next slice to begin. */
static void on_launch(void *context, const struct tw_range_launch *launch)
{
    const struct chrome *chrome = context;
    if (!launch->from.shown)
        return;
    for (int is_end = 0; is_end <= 1; is_end++) {
        const struct tw_message_end *own = is_end ? &launch->to : &launch->from;
        open_event(chrome, is_end ? 'f' : 's', own->thread, own->at_ns);
        fprintf(chrome->out, ",\"name\":\"launch\",\"cat\":\"launch\",\"id\":%" PRIu64 "}",
                launch->number);
    }
}

static void put_names(const struct chrome *chrome, const struct tw_export *export)
{
    const char *separator = "";
    TW_EACH (process, chrome->ids.processes) {
        if (!tw_shows_process(export, (int)(process - chrome->ids.processes)))
            continue;
        fprintf(chrome->out, "%s\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"ts\":0", separator,
                process->id, process->id);
        close_event(chrome, json_pack("{s:s, s:{s:s}}", "name", "process_name", "args", "name",
                                      process->name));
        separator = ",";
    }
    for (int thread = 0; thread < arrlen(chrome->ids.threads); thread++) {
        if (!tw_shows_thread(export, thread))
            continue;
        open_event(chrome, 'M', thread, 0);
        close_event(chrome, json_pack("{s:s, s:{s:s}}", "name", "thread_name", "args", "name",
                                      chrome->ids.threads[thread].name));
    }
}

void tw_export_chrome(const struct tw_export *export)
{
    const struct tw_model *model = export->model;
    struct chrome chrome = {model, export->out, tw_viewer_ids_of(model),
                            tw_zeroed(arrlenu(model->functions), sizeof(char *))};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", export->out);
    put_names(&chrome, export);
    tw_replay_range(export, &(struct tw_range_writer){.context = &chrome,
                                                      .begin = on_begin,
                                                      .end = on_end,
                                                      .wait = on_wait,
                                                      .gap = on_gap,
                                                      .value = on_value,
                                                      .message = on_message,
                                                      .launch = on_launch});
    fputs("\n]}\n", export->out);
    for (ptrdiff_t i = 0; i < arrlen(model->functions); i++)
        free(chrome.functions[i]);
    free(chrome.functions);
    tw_viewer_ids_free(&chrome.ids);
}
