#include "export/range.h"

#include <math.h>

#include "export/progress.h"
#include "replay/coverage.h"

/* A call is not passed on before it is known to last long enough. Its callers then do too. */
struct thread_calls {
    struct tw_slice *open; /* an array */
    ptrdiff_t begun;       /* how many of those the writer knows of */
    bool has_launch;
    struct tw_matched_launch launch; /* of a queue's open command */
};

struct export_range {
    const struct tw_export *export;
    const struct tw_range_writer *writer;
    int64_t from_ns, to_ns, shortest_ns;
    struct thread_calls *threads;
    struct tw_slice *members;
    uint64_t links; /* messages and launches */
    bool has_gaps;
    double reached_s, length_s;
};

static int64_t clipped(const struct export_range *range, int64_t at_ns)
{
    return at_ns < range->from_ns ? range->from_ns : at_ns > range->to_ns ? range->to_ns : at_ns;
}

static bool in_time(const struct export_range *range, int64_t at_ns)
{
    return at_ns >= range->from_ns && at_ns < range->to_ns;
}

static bool is_kept(const struct export_range *range, int64_t begin_ns, int64_t end_ns)
{
    return (in_time(range, begin_ns) || (begin_ns < range->from_ns && end_ns > range->from_ns)) &&
           clipped(range, end_ns) - clipped(range, begin_ns) >= range->shortest_ns;
}

static struct tw_slice span_of(const struct export_range *range, const struct tw_interval *interval)
{
    return (struct tw_slice){interval->thread, interval->node,
                             clipped(range, tw_nanoseconds(interval->begin_s)),
                             clipped(range, tw_nanoseconds(interval->end_s))};
}

static void pass_on_launch(struct export_range *range, struct thread_calls *calls);

/* The thread's open calls have lasted at least until `at_ns`. */
static void begin_calls(struct export_range *range, int thread, int64_t at_ns)
{
    struct thread_calls *calls = &range->threads[thread];
    for (; calls->begun < arrlen(calls->open); calls->begun++) {
        const struct tw_slice *call = &calls->open[calls->begun];
        if (call->begin_ns > at_ns || !is_kept(range, call->begin_ns, at_ns))
            return;
        if (calls->has_launch)
            pass_on_launch(range, calls);
        if (range->writer->begin)
            range->writer->begin(range->writer->context, thread, call->node,
                                 clipped(range, call->begin_ns));
    }
}

static void on_enter(void *context, int thread, int node, double at_s)
{
    struct export_range *range = context;
    if (at_s > range->reached_s) {
        tw_progress(at_s / range->length_s);
        range->reached_s = at_s + range->length_s / 200;
    }
    if (tw_shows_thread(range->export, thread))
        arrput(range->threads[thread].open,
               ((struct tw_slice){thread, node, tw_nanoseconds(at_s), 0}));
}

static void on_exit_call(void *context, const struct tw_interval *call)
{
    struct export_range *range = context;
    int thread = call->thread, node = call->node;
    struct thread_calls *calls = &range->threads[thread];
    if (arrlen(calls->open) == 0)
        return;
    int64_t at_ns = tw_nanoseconds(call->end_s);
    begin_calls(range, thread, at_ns);
    calls->has_launch = false;
    int64_t begin_ns = arrpop(calls->open).begin_ns;
    if (calls->begun <= arrlen(calls->open))
        return;
    calls->begun--;
    if (range->writer->end)
        range->writer->end(
            range->writer->context,
            &(struct tw_slice){thread, node, clipped(range, begin_ns), clipped(range, at_ns)});
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct export_range *range = context;
    struct tw_slice span = span_of(range, &wait->waiting);
    if (!tw_shows_thread(range->export, span.thread) || span.end_ns <= span.begin_ns ||
        !is_kept(range, span.begin_ns, span.end_ns) || span.node == TW_ROOT)
        return;
    begin_calls(range, span.thread, span.end_ns);
    range->writer->wait(range->writer->context, &span, wait->kind, wait->by_thread);
}

static void on_gap(void *context, const struct tw_interval *gap)
{
    struct export_range *range = context;
    struct tw_slice span = span_of(range, gap);
    if (tw_shows_thread(range->export, span.thread) && span.begin_ns < span.end_ns)
        range->writer->gap(range->writer->context, &span);
}

static void on_value(void *context, int thread, uint32_t id, double value, double at_s)
{
    struct export_range *range = context;
    const struct tw_model *model = range->export->model;
    const struct tw_value_label *label = tw_value_label(model, thread, id);
    int64_t at_ns = tw_nanoseconds(at_s);
    if (!label || !tw_shows_thread(range->export, thread) || !in_time(range, at_ns))
        return;
    begin_calls(range, thread, at_ns);
    range->writer->value(range->writer->context, thread, label, value, at_ns);
}

static struct tw_message_end end_at(const struct export_range *range, int thread, int node,
                                    double at_s)
{
    struct tw_message_end end = {.thread = thread,
                                 .node = node,
                                 .rank = tw_rank_of_thread(range->export->model, thread),
                                 .at_ns = tw_nanoseconds(at_s)};
    end.in_time = in_time(range, end.at_ns);
    end.shown = end.in_time && tw_shows_thread(range->export, thread);
    return end;
}

static struct tw_message_end message_end(struct export_range *range, int thread, int node,
                                         double at_s)
{
    struct tw_message_end end = end_at(range, thread, node, at_s);
    if (end.shown)
        begin_calls(range, thread, end.at_ns);
    return end;
}

static void on_message(void *context, const struct tw_matched_message *matched)
{
    struct export_range *range = context;
    struct tw_range_message message = {
        .from = message_end(range, matched->from_thread, matched->from_node, matched->sent_s),
        .to = message_end(range, matched->to_thread, matched->to_node, matched->received_s),
        .bytes = matched->bytes,
        .communicator = matched->communicator,
        .tag = matched->tag,
        .matched = matched};
    if ((!message.from.shown && !message.to.shown) ||
        message.to.at_ns - message.from.at_ns < range->shortest_ns)
        return;
    message.number = ++range->links;
    range->writer->message(range->writer->context, &message);
}

static void on_launch(void *context, const struct tw_matched_launch *launch)
{
    struct export_range *range = context;
    range->threads[launch->to_thread].has_launch = true;
    range->threads[launch->to_thread].launch = *launch;
}

static void pass_on_launch(struct export_range *range, struct thread_calls *calls)
{
    const struct tw_matched_launch *matched = &calls->launch;
    calls->has_launch = false;
    struct tw_range_launch launch = {
        .number = ++range->links,
        .from = message_end(range, matched->from_thread, matched->from_node, matched->launched_s),
        .to = end_at(range, matched->to_thread, matched->to_node, matched->started_s),
        .bytes = matched->bytes};
    if (launch.to.shown)
        range->writer->launch(range->writer->context, &launch);
}

/* It is kept whole or not at all, since a viewer pairs up the members' collectives by counting. */
static void on_collective(void *context, const struct tw_matched_collective *collective)
{
    struct export_range *range = context;
    int64_t first_ns = INT64_MAX, last_ns = 0;
    TW_SHORTEN(range->members, 0);
    TW_EACH (member, collective->members) {
        struct tw_slice span = {member->thread, member->node, tw_nanoseconds(member->begin_s),
                                tw_nanoseconds(fmax(member->begin_s, member->end_s))};
        first_ns = span.begin_ns < first_ns ? span.begin_ns : first_ns;
        last_ns = span.end_ns > last_ns ? span.end_ns : last_ns;
        arrput(range->members, span);
    }
    bool is_whole = !range->has_gaps || arrlenu(collective->members) >= collective->event.members;
    if (is_whole && in_time(range, first_ns) && last_ns <= range->to_ns &&
        last_ns - first_ns >= range->shortest_ns)
        range->writer->collective(range->writer->context, &collective->event, range->members);
}

void tw_replay_range(const struct tw_export *export, const struct tw_range_writer *writer)
{
    const struct tw_model *model = export->model;
    struct export_range range = {.export = export,
                                 .writer = writer,
                                 .has_gaps = tw_has_gaps(model),
                                 .from_ns = tw_nanoseconds(export->from_s),
                                 .to_ns = tw_nanoseconds(export->to_s),
                                 .shortest_ns = tw_nanoseconds(export->min_duration_s),
                                 .threads =
                                     tw_zeroed(arrlenu(model->threads), sizeof *range.threads)};
    TW_EACH (recording, model->tracks->recordings)
        range.length_s =
            fmax(range.length_s,
                 recording->tick_s *
                     (double)tw_ticks_between(recording->header.start.ticks, recording->end));
    tw_replay(model,
              &(struct tw_observer){.context = &range,
                                    .enter = on_enter,
                                    .exit = on_exit_call,
                                    .wait = writer->wait ? on_wait : NULL,
                                    .gap = writer->gap ? on_gap : NULL,
                                    .value = writer->value ? on_value : NULL,
                                    .message = writer->message ? on_message : NULL,
                                    .launch = writer->launch ? on_launch : NULL,
                                    .collective = writer->collective ? on_collective : NULL});
    for (ptrdiff_t i = 0; i < arrlen(model->threads); i++)
        arrfree(range.threads[i].open);
    arrfree(range.members);
    free(range.threads);
}
