/* The slowest steps, from those that the threads listed. */
#include <math.h>

#include "analysis/steps/parts.h"

enum {
    MOST_SLOW_STEPS = 10
};

static const double least_ratio = 1.5;

/* What steps took around that one. Next to a change, the slower side counts. */
static double level_at(const struct tw_steps *steps, uint64_t number)
{
    double level_s = steps->changes ? steps->changes->before_s : steps->median_s;
    uint64_t slack = steps->count / (TW_STEP_MARKS / 2);
    TW_EACH (change, steps->changes)
        if (number >= change->number + slack)
            level_s = change->after_s;
        else if (number + slack >= change->number)
            level_s = fmax(level_s, change->after_s);
    return level_s;
}

static void answer_slow_steps(const struct tw_asked *asked, struct tw_packer *packer)
{
    const struct tw_steps *steps = asked->details;
    struct tw_repeated_call *calls = tw_asked_calls(asked);
    struct tw_slow_step *all = NULL;
    TW_EACH (call, calls) {
        struct tw_clock clock = tw_series_clock(asked->model, call->thread);
        for (size_t i = 0; call->record && i < TW_SLOW_CALLS; i++) {
            const struct tw_slow_call *slow = &call->record->slow[tw_slowness_of(steps)][i];
            uint64_t ticks = tw_step_ticks(steps, &slow->call);
            if (slow->call.ticks && ticks <= slow->call.end)
                arrput(all, ((struct tw_slow_step){
                                .number = slow->call.number,
                                .thread = asked->first_thread + call->thread,
                                .begin = slow->call.end - ticks,
                                .end = slow->call.end,
                                .at_s = tw_clock_seconds(&clock, slow->call.end - ticks),
                                .time_s = (double)ticks * clock.tick_s}));
        }
    }
    TW_PACK_ARRAY(packer, all);
    arrfree(all);
    arrfree(calls);
}

static void take_slow_steps(void *context, const struct tw_shard *shard, struct tw_packer *packer)
{
    struct tw_slow_step **all = context, *more = tw_unpack_elements(packer, sizeof *more);
    (void)shard;
    TW_EACH (step, more)
        arrput(*all, *step);
    arrfree(more);
}

static struct tw_slow_step *list_all(const struct tw_model *model, const struct tw_steps *steps)
{
    struct tw_slow_step *all = NULL;
    tw_ask_shards(model,
                  (struct tw_question){answer_slow_steps, take_slow_steps, TW_NONE, steps->node,
                                       steps, sizeof *steps},
                  (void *)&all);
    TW_EACH (step, all)
        step->usual_s = level_at(steps, step->number);
    return all;
}

static int by_time(const void *a, const void *b)
{
    const struct tw_slow_step *left = a, *right = b;
    int order = TW_ORDER(right->time_s, left->time_s);
    order = order ? order : TW_ORDER(left->number, right->number);
    return order ? order : left->thread - right->thread;
}

/* One thread's slow step may hold up the next step of another. */
static bool are_one_delay(const struct tw_steps *steps, const struct tw_slow_step *one,
                          const struct tw_slow_step *other)
{
    double shared_s =
        fmin(one->at_s + one->time_s, other->at_s + other->time_s) - fmax(one->at_s, other->at_s);
    return !steps->are_shared &&
           (one->number == other->number || shared_s > fmax(one->time_s, other->time_s) / 2);
}

static bool is_listed(const struct tw_steps *steps, const struct tw_slow_step *step)
{
    TW_EACH (listed, steps->slow)
        if (are_one_delay(steps, listed, step))
            return true;
    return false;
}

/* A delay goes by the number that it has on the thread that is to blame. */
static uint64_t number_at_cause(const struct tw_steps *steps, const struct tw_slow_step *all,
                                const struct tw_slow_step *step)
{
    TW_EACH (other, all)
        if (other->thread == step->cause.thread && are_one_delay(steps, other, step))
            return other->number;
    return step->number;
}

void tw_find_slow_steps(const struct tw_model *model, struct tw_steps *steps)
{
    struct tw_slow_step *all = list_all(model, steps);
    TW_SORT(all, by_time);
    TW_EACH (step, all) {
        if (arrlen(steps->slow) == MOST_SLOW_STEPS ||
            !(step->time_s >= least_ratio * step->usual_s) || is_listed(steps, step))
            continue;
        struct tw_slow_step slow = *step;
        slow.cause = tw_blame_slow_step(model, steps, &slow);
        slow.number = number_at_cause(steps, all, &slow);
        if (!is_listed(steps, &slow))
            arrput(steps->slow, slow);
    }
    arrfree(all);
}
