#include "export/range.h"

#include <math.h>

#include "export/progress.h"

/* A call is not passed on before it is known to last long enough. Its callers then do too. */
struct lane {
    struct tw_slice *open; /* an array */
    ptrdiff_t begun;       /* how many of those the writer knows of */
};

struct cut {
    const struct tw_export *export;
    const struct tw_cut_writer *writer;
    int64_t from_ns, to_ns, shortest_ns;
    struct lane *lanes;
    struct tw_slice *members;
    uint64_t messages;
    double reached_s, length_s;
};

static int64_t clipped(const struct cut *cut, int64_t at_ns)
{
    return at_ns < cut->from_ns ? cut->from_ns : at_ns > cut->to_ns ? cut->to_ns : at_ns;
}

static bool in_time(const struct cut *cut, int64_t at_ns)
{
    return at_ns >= cut->from_ns && at_ns < cut->to_ns;
}

static bool is_kept(const struct cut *cut, int64_t begin_ns, int64_t end_ns)
{
    return (in_time(cut, begin_ns) || (begin_ns < cut->from_ns && end_ns > cut->from_ns)) &&
           clipped(cut, end_ns) - clipped(cut, begin_ns) >= cut->shortest_ns;
}

static struct tw_slice span_of(const struct cut *cut, const struct tw_interval *interval)
{
    return (struct tw_slice){interval->thread, interval->node,
                             clipped(cut, tw_nanoseconds(interval->begin_s)),
                             clipped(cut, tw_nanoseconds(interval->end_s))};
}

/* The thread's open calls have lasted at least until `at_ns`. */
static void begin_calls(struct cut *cut, int thread, int64_t at_ns)
{
    struct lane *lane = &cut->lanes[thread];
    for (; lane->begun < arrlen(lane->open); lane->begun++) {
        const struct tw_slice *call = &lane->open[lane->begun];
        if (call->begin_ns > at_ns || !is_kept(cut, call->begin_ns, at_ns))
            return;
        if (cut->writer->begin)
            cut->writer->begin(cut->writer->context, thread, call->node,
                               clipped(cut, call->begin_ns));
    }
}

static void on_enter(void *context, int thread, int node, double at_s)
{
    struct cut *cut = context;
    if (at_s > cut->reached_s) {
        tw_progress(at_s / cut->length_s);
        cut->reached_s = at_s + cut->length_s / 200;
    }
    if (tw_shows_thread(cut->export, thread))
        arrput(cut->lanes[thread].open, ((struct tw_slice){thread, node, tw_nanoseconds(at_s), 0}));
}

static void on_exit_call(void *context, int thread, int node, double at_s)
{
    struct cut *cut = context;
    struct lane *lane = &cut->lanes[thread];
    if (arrlen(lane->open) == 0)
        return;
    int64_t at_ns = tw_nanoseconds(at_s);
    begin_calls(cut, thread, at_ns);
    int64_t begin_ns = arrpop(lane->open).begin_ns;
    if (lane->begun <= arrlen(lane->open))
        return;
    lane->begun--;
    if (cut->writer->end)
        cut->writer->end(
            cut->writer->context,
            &(struct tw_slice){thread, node, clipped(cut, begin_ns), clipped(cut, at_ns)});
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct cut *cut = context;
    struct tw_slice span = span_of(cut, &wait->waiting);
    if (!tw_shows_thread(cut->export, span.thread) || span.end_ns <= span.begin_ns ||
        !is_kept(cut, span.begin_ns, span.end_ns) || span.node == TW_ROOT)
        return;
    begin_calls(cut, span.thread, span.end_ns);
    cut->writer->wait(cut->writer->context, &span, wait->kind, wait->by_thread);
}

static void on_value(void *context, int thread, uint32_t id, double value, double at_s)
{
    struct cut *cut = context;
    const struct tw_model *model = cut->export->model;
    const struct tw_value_label *label = tw_value_label(model, thread, id);
    int64_t at_ns = tw_nanoseconds(at_s);
    if (!label || !tw_shows_thread(cut->export, thread) || !in_time(cut, at_ns))
        return;
    begin_calls(cut, thread, at_ns);
    cut->writer->value(cut->writer->context, thread, label, value, at_ns);
}

static struct tw_message_end message_end(struct cut *cut, int thread, int node, double at_s)
{
    struct tw_message_end end = {.thread = thread,
                                 .node = node,
                                 .rank = tw_rank_of_thread(cut->export->model, thread),
                                 .at_ns = tw_nanoseconds(at_s)};
    end.in_time = in_time(cut, end.at_ns);
    end.shown = end.in_time && tw_shows_thread(cut->export, thread);
    if (end.shown)
        begin_calls(cut, thread, end.at_ns);
    return end;
}

static void on_message(void *context, const struct tw_matched_message *matched)
{
    struct cut *cut = context;
    struct tw_cut_message message = {
        .from = message_end(cut, matched->from_thread, matched->from_node, matched->sent_s),
        .to = message_end(cut, matched->to_thread, matched->to_node, matched->received_s),
        .bytes = matched->bytes,
        .communicator = matched->communicator,
        .tag = matched->tag};
    if ((!message.from.shown && !message.to.shown) ||
        message.to.at_ns - message.from.at_ns < cut->shortest_ns)
        return;
    message.number = ++cut->messages;
    cut->writer->message(cut->writer->context, &message);
}

/* It is kept whole or not at all, since a viewer pairs up the members' collectives by counting. */
static void on_collective(void *context, const struct tw_matched_collective *collective)
{
    struct cut *cut = context;
    int64_t first_ns = INT64_MAX, last_ns = 0;
    TW_SHORTEN(cut->members, 0);
    TW_EACH (member, collective->members) {
        struct tw_slice span = {member->thread, member->node, tw_nanoseconds(member->begin_s),
                                tw_nanoseconds(fmax(member->begin_s, member->end_s))};
        first_ns = span.begin_ns < first_ns ? span.begin_ns : first_ns;
        last_ns = span.end_ns > last_ns ? span.end_ns : last_ns;
        arrput(cut->members, span);
    }
    if (in_time(cut, first_ns) && last_ns <= cut->to_ns && last_ns - first_ns >= cut->shortest_ns)
        cut->writer->collective(cut->writer->context, &collective->event, cut->members);
}

void tw_cut_replay(const struct tw_export *export, const struct tw_cut_writer *writer)
{
    const struct tw_model *model = export->model;
    struct cut cut = {.export = export,
                      .writer = writer,
                      .from_ns = tw_nanoseconds(export->from_s),
                      .to_ns = tw_nanoseconds(export->to_s),
                      .shortest_ns = tw_nanoseconds(export->min_duration_s),
                      .lanes = tw_zeroed(arrlenu(model->threads), sizeof *cut.lanes)};
    TW_EACH (recording, model->tracks->recordings)
        cut.length_s = fmax(cut.length_s,
                            recording->tick_s * (double)tw_ticks_between(
                                                    recording->header.start.ticks, recording->end));
    tw_replay(model,
              &(struct tw_observer){.context = &cut,
                                    .enter = on_enter,
                                    .exit = on_exit_call,
                                    .wait = writer->wait ? on_wait : NULL,
                                    .value = writer->value ? on_value : NULL,
                                    .message = writer->message ? on_message : NULL,
                                    .collective = writer->collective ? on_collective : NULL});
    for (ptrdiff_t i = 0; i < arrlen(model->threads); i++)
        arrfree(cut.lanes[i].open);
    arrfree(cut.members);
    free(cut.lanes);
}
