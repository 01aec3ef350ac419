/* The work to blame for a step's extra time. Each thread's time by node is set against what it
 * usually spends in a step. If the step's own thread worked longer, that is the cause. If it
 * waited, the cause is on the thread whose work grew the most. */
#include <math.h>

#include "analysis/steps/parts.h"
#include "common/hash.h"

/* A thread's own time by node, and the part of its work in which it had no CPU. */
struct times {
    struct tw_seconds_by_index *nodes;
    double no_cpu_s;
};

/* How much more each of them was than usual. */
struct excess {
    int thread;
    struct times times;
    double work_s;
};

/* It goes to the shards, which follow none of its pointers. */
struct question {
    struct tw_steps steps;
    int thread, process; /* in the whole model */
    uint64_t host;       /* of that process: see host_hash() */
    double usual_s, extra_s;
    bool is_of_slow_step; /* or else of the two stretches */
    struct tw_slow_step slow;
    struct tw_stretch faster, slower;

    /* Set in a shard. */
    const struct tw_model *model;
    int first_process;
    struct tw_repeated_call *calls; /* an array: the step's */
};

static uint64_t host_hash(const struct tw_model *model, int process)
{
    const char *host = model->processes[process].host;
    return tw_hash_bytes(TW_HASH_START, host, strlen(host));
}

static bool is_waiting(const struct tw_model *model, int node)
{
    return node != TW_ROOT && tw_is_wait(tw_node_function(model, node));
}

static void add_scaled(struct times *sum, struct times part, double factor)
{
    for (ptrdiff_t i = 0; i < hmlen(part.nodes); i++)
        tw_add_seconds(&sum->nodes, part.nodes[i].key, factor * part.nodes[i].value);
    sum->no_cpu_s += factor * part.no_cpu_s;
    hmfree(part.nodes);
}

/* ---- Where a thread was in a span ---- */

static struct times from_series(const struct tw_model *model, int thread, struct tw_tick_span span)
{
    const struct tw_thread_series *series = &model->time_series->threads[thread];
    return (struct times){tw_series_times(model, thread, span.begin, span.end),
                          tw_series_node_time(series, &series->no_cpu, span.begin, span.end)};
}

static uint64_t overlap(struct tw_tick_span one, struct tw_tick_span other)
{
    return tw_ticks_between(one.begin > other.begin ? one.begin : other.begin,
                            one.end < other.end ? one.end : other.end);
}

/* The finest that covers nearly all of the span, or NULL. */
static const struct tw_excerpt *excerpt_for(const struct tw_model *model, int thread,
                                            struct tw_tick_span span)
{
    const struct tw_excerpt *best = NULL;
    uint64_t length = overlap(span, model->time_series->lives[thread]);
    TW_EACH (excerpt, model->repetition->threads[thread].excerpts) {
        uint64_t apart = 1ULL << excerpt->shift;
        struct tw_tick_span kept = {tw_ticks_between(apart, excerpt->first),
                                    excerpt->first + arrlenu(excerpt->points) * apart};
        if (overlap(kept, span) >= length / 4 * 3 && apart <= length &&
            (!best || excerpt->shift < best->shift))
            best = excerpt;
    }
    return best;
}

static struct times from_excerpt(const struct tw_model *model, const struct tw_excerpt *excerpt,
                                 struct tw_tick_span span, double tick_s)
{
    struct times times = {0};
    double apart_s = ldexp(tick_s, (int)excerpt->shift);
    TW_EACH (point, excerpt->points) {
        uint64_t at = excerpt->first + ((uint64_t)(point - excerpt->points) << excerpt->shift);
        if (at <= span.begin || at > span.end || point->node == TW_NONE)
            continue;
        tw_add_seconds(&times.nodes, point->node, apart_s);
        times.no_cpu_s += point->has_no_cpu && !is_waiting(model, point->node) ? apart_s : 0;
    }
    return times;
}

/* Only the innermost of calls in one another counts, and only if it lies in the span. */
static struct times from_long_calls(const struct tw_model *model, int thread,
                                    struct tw_tick_span span, double tick_s)
{
    const struct tw_long_call *calls = model->repetition->threads[thread].long_calls, *best = NULL;
    struct times times = {0};
    TW_EACH (call, calls) {
        uint64_t shared = overlap(span, (struct tw_tick_span){call->begin, call->end});
        if (shared > (span.end - span.begin) / 2 && shared > (call->end - call->begin) / 2 &&
            (!best || model->nodes[call->node].depth > model->nodes[best->node].depth))
            best = call;
    }
    if (best)
        tw_add_seconds(&times.nodes, best->node,
                       (double)overlap(span, (struct tw_tick_span){best->begin, best->end}) *
                           tick_s);
    return times;
}

static struct times times_in_step(const struct tw_model *model, int thread,
                                  struct tw_tick_span span)
{
    double tick_s = tw_series_clock(model, thread).tick_s;
    const struct tw_excerpt *excerpt = excerpt_for(model, thread, span);
    if (excerpt)
        return from_excerpt(model, excerpt, span, tick_s);
    struct tw_tick_span life = model->time_series->lives[thread];
    double interval_s = model->time_series->processes[model->threads[thread].process].interval_s;
    if (overlap(span, life) > (life.end - life.begin) / 4 * 3 ||
        (interval_s > 0 && (double)(span.end - span.begin) * tick_s >= 2 * interval_s))
        return from_series(model, thread, span);
    return from_long_calls(model, thread, span, tick_s);
}

/* ---- Against the usual ---- */

static struct tw_tick_span span_on(const struct tw_model *model, int thread, double from_s,
                                   double to_s)
{
    struct tw_clock clock = tw_series_clock(model, thread);
    return (struct tw_tick_span){tw_clock_ticks(&clock, from_s), tw_clock_ticks(&clock, to_s)};
}

/* Hosts' clocks may disagree by more than a step, so a process's own record of it goes first. */
static struct tw_tick_span step_on(const struct question *question, int thread)
{
    const struct tw_model *model = question->model;
    const struct tw_slow_step *slow = &question->slow;
    int process = model->threads[thread].process;
    if (question->first_process + process == question->process)
        return (struct tw_tick_span){slow->begin, slow->end};
    if (host_hash(model, process) != question->host)
        TW_EACH (call, question->calls)
            for (size_t i = 0; call->record && model->threads[call->thread].process == process &&
                               i < TW_SLOW_CALLS;
                 i++) {
                const struct tw_timed_call *there =
                    &call->record->slow[tw_slowness_of(&question->steps)][i].call;
                uint64_t ticks = tw_step_ticks(&question->steps, there);
                if (there->number == slow->number && ticks > (slow->end - slow->begin) / 2)
                    return (struct tw_tick_span){tw_ticks_between(ticks, there->end), there->end};
            }
    return span_on(model, thread, slow->at_s, slow->at_s + slow->time_s);
}

/* The usual is taken from both sides of the step, clear of the intervals that it touches. */
static struct times slow_step_excess(const struct question *question, int thread)
{
    const struct tw_model *model = question->model;
    const struct tw_slow_step *slow = &question->slow;
    struct times excess = times_in_step(model, thread, step_on(question, thread));
    if (!excess.nodes)
        return excess;
    double clear_s = model->time_series->processes[model->threads[thread].process].interval_s;
    double side_s = 4 * fmax(clear_s, slow->usual_s), end_s = slow->at_s + slow->time_s;
    struct tw_tick_span life = model->time_series->lives[thread];
    struct tw_tick_span sides[] = {
        span_on(model, thread, slow->at_s - clear_s - side_s, slow->at_s - clear_s),
        span_on(model, thread, end_s + clear_s, end_s + clear_s + side_s)};
    double both_s = (double)(overlap(sides[0], life) + overlap(sides[1], life)) *
                    tw_series_clock(model, thread).tick_s;
    for (size_t i = 0; i < 2 && both_s > 0; i++)
        add_scaled(&excess, from_series(model, thread, sides[i]), -slow->usual_s / both_s);
    return excess;
}

static struct times change_excess(const struct question *question, int thread)
{
    const struct tw_model *model = question->model;
    struct tw_stretch slower = question->slower, faster = question->faster;
    struct times excess = {0};
    add_scaled(&excess,
               from_series(model, thread, span_on(model, thread, slower.from_s, slower.to_s)),
               1 / slower.steps);
    add_scaled(&excess,
               from_series(model, thread, span_on(model, thread, faster.from_s, faster.to_s)),
               -1 / faster.steps);
    return excess;
}

/* A thread that takes no steps and never waits does more in a longer step, but is not its cause. */
static bool is_bystander(const struct question *question, int thread)
{
    const struct tw_model *model = question->model;
    if (model->threads[thread].is_queue || model->threads[thread].wait_s > 0 ||
        model->threads[thread].time_s < model->run.wall_s / 2)
        return false;
    TW_EACH (call, question->calls)
        if (call->thread == thread)
            return false;
    return true;
}

static struct excess excess_on(const struct question *question, int thread)
{
    struct excess excess = {.thread = thread,
                            .times = question->is_of_slow_step ? slow_step_excess(question, thread)
                                                               : change_excess(question, thread)};
    for (ptrdiff_t i = 0; i < hmlen(excess.times.nodes); i++)
        if (!is_waiting(question->model, excess.times.nodes[i].key))
            excess.work_s += excess.times.nodes[i].value;
    return excess;
}

static struct excess largest_excess(const struct question *question)
{
    struct excess best = {.thread = TW_NONE};
    for (int thread = 0; thread < arrlen(question->model->threads); thread++) {
        struct excess each = excess_on(question, thread);
        if (each.work_s > best.work_s && !is_bystander(question, thread)) {
            hmfree(best.times.nodes);
            best = each;
        } else {
            hmfree(each.times.nodes);
        }
    }
    return best;
}

/* The excess of the thread that is asked about, or else the largest. */
static void answer_excess(const struct tw_asked *asked, struct tw_packer *packer)
{
    struct question question = *(const struct question *)asked->details;
    question.model = asked->model;
    question.first_process = asked->first_process;
    question.calls = tw_asked_calls(asked);
    struct excess excess =
        asked->thread == TW_NONE ? largest_excess(&question) : excess_on(&question, asked->thread);
    TW_PACK_VALUE(packer, excess);
    TW_PACK_MAP(packer, excess.times.nodes);
    hmfree(excess.times.nodes);
    arrfree(question.calls);
}

static void take_excess(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct excess *best = context, more = {0};
    TW_PACK_VALUE(packer, more);
    if (more.thread == TW_NONE || (best->thread != TW_NONE && !(more.work_s > best->work_s)))
        return;
    hmfree(best->times.nodes);
    *best = (struct excess){
        shard->first_thread + more.thread, {NULL, more.times.no_cpu_s}, more.work_s};
    struct tw_seconds_by_index *nodes = tw_unpack_elements(packer, sizeof *nodes);
    TW_EACH (node, nodes)
        tw_add_seconds(&best->times.nodes, tw_in_whole(shard->nodes, node->key), node->value);
    arrfree(nodes);
}

static struct excess ask_excess(const struct tw_model *model, const struct question *question,
                                int thread)
{
    struct excess excess = {.thread = TW_NONE};
    tw_ask_shards(model,
                  (struct tw_question){answer_excess, take_excess, thread, question->steps.node,
                                       question, sizeof *question},
                  &excess);
    return excess;
}

/* ---- Blame ---- */

static bool is_worth_naming(const struct tw_model *model, int node, bool waits)
{
    const struct tw_function *function = tw_node_function(model, node);
    return model->nodes[node].timed ||
           (!tw_is_in_libc(function) && function->kind != TW_KIND_OVERHEAD &&
            !tw_is_system_header(function->file)) ||
           waits;
}

/* Goes down from the root for as long as one callee has most of the excess. */
static struct tw_step_cause cause_on(const struct tw_model *model, const struct excess *excess,
                                     bool waits)
{
    struct tw_seconds_by_index *inclusive = NULL;
    for (ptrdiff_t i = 0; i < hmlen(excess->times.nodes); i++) {
        struct tw_seconds_by_index own = excess->times.nodes[i];
        for (int node = own.key; is_waiting(model, own.key) == waits && node != TW_NONE;
             node = model->nodes[node].parent)
            tw_add_seconds(&inclusive, node, own.value);
    }
    double all_s = hmget(inclusive, TW_ROOT);
    struct tw_step_cause cause = {excess->thread, TW_NONE, all_s, TW_CAUSE_WORK};
    for (int node = TW_ROOT, next = TW_ROOT; next != TW_NONE && all_s > 0; node = next) {
        double most_s = all_s / 2;
        next = TW_NONE;
        TW_EACH (child, model->nodes[node].children)
            if (hmget(inclusive, *child) > most_s)
                most_s = hmget(inclusive, next = *child);
        if (next != TW_NONE && is_worth_naming(model, next, waits)) {
            cause.node = next;
            cause.extra_s = most_s;
        }
    }
    hmfree(inclusive);
    cause.thread = cause.node == TW_NONE ? TW_NONE : cause.thread;
    cause.reason = waits ? TW_CAUSE_WAITING : TW_CAUSE_WORK;
    return cause;
}

/* Whether, had the thread kept its CPU, the step would have been about as long as usual. */
static bool lacked_a_cpu(const struct question *question, const struct excess *excess)
{
    double rest_s = excess->work_s - excess->times.no_cpu_s;
    return rest_s < excess->work_s / 2 && rest_s < fmax(excess->work_s / 8, question->usual_s / 3);
}

static struct tw_step_cause find_cause(const struct tw_model *model, struct question *question)
{
    question->process = model->threads[question->thread].process;
    question->host = host_hash(model, question->process);
    struct excess own = ask_excess(model, question, question->thread), other = {.thread = TW_NONE};
    if (own.work_s < 0.75 * question->extra_s)
        other = ask_excess(model, question, TW_NONE);
    const struct excess *best = other.work_s > own.work_s ? &other : &own;
    struct tw_step_cause cause = best->work_s >= question->extra_s / 3
                                     ? cause_on(model, best, false)
                                     : cause_on(model, &own, true);
    if (cause.reason == TW_CAUSE_WORK && lacked_a_cpu(question, best))
        cause.reason = TW_CAUSE_NO_CPU;
    if (cause.extra_s < question->extra_s / 6)
        cause = (struct tw_step_cause){.thread = TW_NONE, .node = TW_NONE};
    hmfree(own.times.nodes);
    hmfree(other.times.nodes);
    return cause;
}

struct tw_step_cause tw_blame_slow_step(const struct tw_model *model, const struct tw_steps *steps,
                                        const struct tw_slow_step *slow)
{
    return find_cause(model, &(struct question){*steps, slow->thread, .usual_s = slow->usual_s,
                                                .extra_s = slow->time_s - slow->usual_s,
                                                .is_of_slow_step = true, .slow = *slow});
}

struct tw_step_cause tw_blame_change(const struct tw_model *model, const struct tw_steps *steps,
                                     int thread, struct tw_stretch faster, struct tw_stretch slower)
{
    return find_cause(model, &(struct question){*steps, thread, .usual_s = faster.median_s,
                                                .extra_s = slower.median_s - faster.median_s,
                                                .faster = faster, .slower = slower});
}
