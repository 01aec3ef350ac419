/* Finds when a step began and ended: from the threads' marks and slow steps, or else by counting
 * calls on the timeline from the mark before it. */
#include <math.h>

#include "analysis/steps/parts.h"
#include "analysis/steps/steps.h"
#include "read/call_stack.h"
#include "replay/engine.h"

static bool find_kept(const struct tw_steps *steps, const struct tw_repeated_call *call,
                      uint64_t number, struct tw_timed_call *found)
{
    for (size_t i = 0; call->record && i < TW_SLOW_CALLS + call->marks; i++) {
        *found = i < TW_SLOW_CALLS ? call->record->slow[tw_slowness_of(steps)][i].call
                                   : call->record->marks[i - TW_SLOW_CALLS].call;
        if (found->ticks && found->number == number && (found->gap || !steps->are_periods))
            return true;
    }
    return false;
}

/* The marks on either side of a step. The thread's start and end stand in for those it lacks. */
struct bracket {
    uint64_t first, last; /* steps */
    uint64_t begin, end;
};

static struct bracket bracket_of(const struct tw_model *model, const struct tw_repeated_call *call,
                                 uint64_t number)
{
    struct tw_tick_span life = model->time_series->lives[call->thread];
    struct bracket bracket = {0, call->calls - 1, life.begin, life.end};
    for (size_t i = call->marks; i-- > 0;) {
        const struct tw_timed_call *mark = &call->record->marks[i].call;
        if (mark->number < number)
            return (struct bracket){mark->number + 1, bracket.last, mark->end, bracket.end};
        bracket.last = mark->number;
        bracket.end = mark->end;
    }
    return bracket;
}

/* It holds only if the timeline has every step of the bracket. */
static bool count_on_timeline(const struct tw_model *model, const struct tw_repeated_call *call,
                              struct bracket bracket, uint64_t number, struct tw_timed_call *found)
{
    const struct tw_recording *recording =
        &model->tracks->recordings[model->threads[call->thread].process];
    struct tw_timeline timeline;
    struct tw_open_call *stack = NULL, left;
    uint64_t next = bracket.first, last_end = 0;
    *found = (struct tw_timed_call){.number = number};
    tw_open_stream(&timeline, recording, NULL, model->tracks->tracks[call->thread].events);
    for (struct tw_event event;
         tw_timeline_next(&timeline, &event) && event.ticks <= bracket.end;) {
        if (event.kind == TW_EVENT_ENTER || event.kind == TW_EVENT_RESUME)
            tw_call_enter(&stack, (struct tw_open_call){event.path, false, {event.ticks}});
        if (event.kind == TW_EVENT_ENTER && event.path == call->path &&
            event.ticks >= bracket.begin && next++ == number) {
            found->gap = last_end ? event.ticks - last_end : 0;
            found->end = event.ticks;
        }
        if (event.kind != TW_EVENT_EXIT || !tw_call_leave(stack, &left) || left.path != call->path)
            continue;
        last_end = event.ticks;
        if (next == number + 1 && found->end) {
            found->ticks += event.ticks - found->end;
            found->end = event.ticks;
        }
    }
    arrfree(stack);
    return next == bracket.last + 1 && found->ticks;
}

char *tw_locate_step(const struct tw_model *model, uint64_t number, struct tw_step_span *span)
{
    const struct tw_steps *steps = tw_steps_of(model);
    if (!steps)
        return tw_format("--step: no timed function or region repeats for most of the run; name "
                         "one with --steps");
    const struct tw_repeated_call *call = &steps->leader;
    if (number >= call->calls)
        return tw_format("--step: the steps%s go from 0 to %llu",
                         steps->are_shared ? " of the busiest thread" : "",
                         (unsigned long long)call->calls - 1);
    struct bracket bracket = bracket_of(model, call, number);
    struct tw_timed_call found = {0};
    int thread = call->thread;
    bool is_known = false;
    TW_EACH (slow, steps->slow)
        if (slow->number == number && !is_known) {
            found = (struct tw_timed_call){.ticks = slow->end - slow->begin, .end = slow->end};
            thread = slow->thread;
            is_known = true;
        }
    if (is_known || find_kept(steps, call, number, &found) ||
        count_on_timeline(model, call, bracket, number, &found))
        bracket = (struct bracket){
            number, number, tw_ticks_between(tw_step_ticks(steps, &found), found.end), found.end};
    tw_align_clocks(model);
    const struct tw_clock *clock = &model->tracks->recordings[model->threads[thread].process].clock;
    *span =
        (struct tw_step_span){bracket.first, bracket.last, tw_clock_seconds(clock, bracket.begin),
                              tw_clock_seconds(clock, bracket.end)};
    return NULL;
}
