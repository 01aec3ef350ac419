#include "analysis/steps/steps.h"

#include <math.h>

#include "analysis/steps/parts.h"
#include "profile/lookup.h"

/* A node, over the threads that repeat it. */
struct candidate {
    int key; /* the node */
    double time_s;
    int ranks, last_process;
    bool covers;       /* most of some process's time */
    bool is_in_a_loop; /* that does so, together with its other calls */
};

static double process_seconds(const struct tw_model *model, int thread, const double *by_process)
{
    return by_process[model->threads[thread].process];
}

/* Less pauses, and less the start and end of MPI. */
static double *working_seconds_by_process(const struct tw_model *model)
{
    double *seconds = tw_zeroed(arrlenu(model->processes), sizeof *seconds);
    TW_EACH (thread, model->threads)
        if (!thread->is_queue)
            seconds[thread->process] =
                fmax(seconds[thread->process],
                     thread->time_s - model->tracks->tracks[thread - model->threads].starting_s);
    return seconds;
}

static double span_seconds(const struct tw_model *model, const struct tw_repeated_call *call)
{
    if (call->marks < 2)
        return 0;
    const struct tw_step_mark *marks = call->record->marks;
    return (double)(marks[call->marks - 1].call.end - marks->call.end) *
           tw_series_clock(model, call->thread).tick_s;
}

static void answer_candidates(const struct tw_asked *asked, struct tw_packer *packer)
{
    const struct tw_model *model = asked->model;
    struct candidate *candidates = NULL;
    double *working_s = working_seconds_by_process(model);
    TW_EACH (call, model->repetition->calls) {
        if (hmgeti(candidates, call->node) < 0)
            hmputs(candidates, ((struct candidate){.key = call->node, .last_process = TW_NONE}));
        struct candidate *candidate = hmgetp(candidates, call->node);
        int process = model->threads[call->thread].process;
        double half_s = process_seconds(model, call->thread, working_s) / 2;
        candidate->time_s += call->time_s;
        candidate->ranks += process != candidate->last_process;
        candidate->last_process = process;
        candidate->covers |= call->time_s > half_s;
        candidate->is_in_a_loop |= call->loop_s > half_s && span_seconds(model, call) > half_s;
    }
    free(working_s);
    TW_PACK_MAP(packer, candidates);
    hmfree(candidates);
}

static void take_candidates(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct candidate **candidates = context, *own = tw_unpack_elements(packer, sizeof *own);
    TW_EACH (more, own) {
        int node = tw_in_whole(shard->nodes, more->key);
        struct candidate sum = hmgets(*candidates, node);
        sum.key = node;
        sum.time_s += more->time_s;
        sum.ranks += more->ranks;
        sum.covers |= more->covers;
        sum.is_in_a_loop |= more->is_in_a_loop;
        hmputs(*candidates, sum);
    }
    arrfree(own);
}

/* A server's threads may each be idle for most of the run. */
static bool covers_the_run(const struct tw_model *model, const struct candidate *candidate)
{
    return candidate->covers || candidate->time_s > model->run.active_s / 2;
}

static bool is_better(const struct tw_model *model, const struct candidate *one,
                      const struct candidate *other)
{
    int order = covers_the_run(model, one) - covers_the_run(model, other);
    order = order ? order : model->nodes[other->key].depth - model->nodes[one->key].depth;
    return order ? order > 0 : one->time_s > other->time_s;
}

static bool may_be_the_step(const struct tw_model *model, const struct candidate *candidate)
{
    return !tw_node_function(model, candidate->key)->retired &&
           2 * candidate->ranks >= model->run.ranks &&
           (covers_the_run(model, candidate) || candidate->is_in_a_loop);
}

static bool is_among(const int *functions, int function)
{
    TW_EACH (each, functions)
        if (*each == function)
            return true;
    return false;
}

/* Of the functions that the user has named, if any, the path with the most time. */
static bool choose_step(const struct tw_model *model, const int *named, struct tw_steps *steps)
{
    struct candidate *candidates = NULL, *best = NULL;
    tw_ask_shards(model,
                  (struct tw_question){answer_candidates, take_candidates, .thread = TW_NONE},
                  (void *)&candidates);
    for (struct candidate *each = candidates; each && each < candidates + hmlen(candidates); each++)
        if (named ? is_among(named, model->nodes[each->key].function) &&
                        (!best || each->time_s > best->time_s)
                  : may_be_the_step(model, each) && (!best || is_better(model, each, best)))
            best = each;
    bool found = best;
    if (found) {
        steps->node = best->key;
        steps->are_periods = !named && !covers_the_run(model, best);
    }
    hmfree(candidates);
    return found;
}

/* Of the step's calls, over the threads that make them. */
struct step_totals {
    uint64_t threads, most, fewest, all;
    double time_s, stalls_s; /* the second is in those that were listed as slow */
    struct tw_repeated_call leader;
};

static void add_step_totals(struct step_totals *sum, struct step_totals more)
{
    sum->fewest = !sum->threads || more.fewest < sum->fewest ? more.fewest : sum->fewest;
    sum->most = more.most > sum->most ? more.most : sum->most;
    sum->threads += more.threads;
    sum->all += more.all;
    sum->time_s += more.time_s;
    sum->stalls_s += more.stalls_s;
}

static void answer_step_totals(const struct tw_asked *asked, struct tw_packer *packer)
{
    struct tw_repeated_call *calls = tw_asked_calls(asked);
    struct step_totals totals = {.leader = calls ? *calls : (struct tw_repeated_call){0}};
    TW_EACH (call, calls) {
        struct step_totals own = {1, call->calls, call->calls, call->calls, .time_s = call->time_s};
        for (size_t i = 0; call->record && i < TW_SLOW_CALLS; i++)
            own.stalls_s += (double)call->record->slow[TW_SLOW_CALL][i].call.ticks *
                            tw_series_clock(asked->model, call->thread).tick_s;
        add_step_totals(&totals, own);
    }
    TW_PACK_VALUE(packer, totals);
    if (totals.leader.record)
        TW_PACK_VALUE(packer, *totals.leader.record);
    arrfree(calls);
}

static void take_step_totals(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct step_totals *sum = context, more = {0};
    TW_PACK_VALUE(packer, more);
    if (!more.threads)
        return;
    more.leader.thread += shard->first_thread;
    more.leader.node = tw_in_whole(shard->nodes, more.leader.node);
    if (!sum->threads || tw_compare_repeated_calls(&more.leader, &sum->leader) < 0) {
        free(sum->leader.record);
        sum->leader = more.leader;
        if (more.leader.record) {
            sum->leader.record = tw_resize(NULL, sizeof *sum->leader.record);
            TW_PACK_VALUE(packer, *sum->leader.record);
        }
    }
    add_step_totals(sum, more);
}

/* Ranks, and threads with equal counts, take their steps together. A kill may part them by one. */
static struct step_totals count_steps(const struct tw_model *model, struct tw_steps *steps)
{
    struct step_totals totals = {0};
    tw_ask_shards(
        model,
        (struct tw_question){answer_step_totals, take_step_totals, TW_NONE, .node = steps->node},
        &totals);
    bool are_ranks = totals.threads <= (uint64_t)model->run.ranks;
    steps->leader = totals.leader;
    steps->threads = totals.threads;
    steps->are_shared =
        totals.most - totals.fewest > !model->run.complete && !(are_ranks && !model->run.complete);
    steps->count = steps->are_shared ? totals.all : totals.most;
    return totals;
}

static char *explain_absence(const struct tw_model *model, const int *named)
{
    TW_EACH (index, named)
        if (model->functions[*index].retired)
            return tw_format(
                "--steps: %s was retired, so not all its calls were timed; record with "
                "TRACE_BUDGET=unlimited, or put a region around it",
                model->functions[*index].name);
    return tw_format("--steps: %s is not a timed function or region of the program's",
                     model->functions[*named].name);
}

static bool is_recursive(const struct tw_model *model, int step)
{
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++)
        if (node != step && model->nodes[node].function == model->nodes[step].function &&
            (tw_is_under(model, node, step) || tw_is_under(model, step, node)))
            return true;
    return false;
}

/* Where nine calls in ten account for next to none of the time, the others are not slow steps but
 * something else, as with an interpreter's loop. Only a few of them may be stalls. */
static bool are_alike(const struct tw_model *model, const struct tw_steps *steps,
                      const struct step_totals *totals)
{
    double usual_s = (double)totals->all * steps->high_s;
    if (steps->are_periods || !(usual_s < totals->time_s / 5))
        return true;
    return totals->time_s - totals->stalls_s < 10 * usual_s && !is_recursive(model, steps->node);
}

char *tw_find_steps(struct tw_model *model, const char *name)
{
    struct tw_steps steps = {0};
    char *problem = NULL, *error = NULL;
    int *named = name ? tw_look_up(model, name, &problem) : NULL;
    bool found = !problem && model->repetition && choose_step(model, named, &steps) &&
                 !tw_node_function(model, steps.node)->retired;
    if (problem)
        error = tw_format("--steps: %s", problem);
    else if (named && !found)
        error = explain_absence(model, named);
    free(problem);
    arrfree(named);
    if (!found)
        return error;
    struct step_totals totals = count_steps(model, &steps);
    tw_measure_steps(model, &steps);
    if (!name && !are_alike(model, &steps, &totals)) {
        free(steps.leader.record);
        return NULL;
    }
    tw_find_step_changes(model, &steps);
    tw_find_slow_steps(model, &steps);
    model->repetition->steps = memcpy(tw_resize(NULL, sizeof steps), &steps, sizeof steps);
    return NULL;
}
