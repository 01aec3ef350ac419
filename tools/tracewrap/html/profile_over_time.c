/* The run over time: its series of totals, and its steps. */
#include "analysis/intervals.h"
#include "analysis/steps/parts.h"
#include "analysis/steps/steps.h"
#include "analysis/steps/wording.h"
#include "html/builder.h"
#include "replay/engine.h"

enum {
    FUNCTIONS_IN_INTERVAL = 12
};

json_t *tw_html_intervals(struct tw_html_builder *builder)
{
    struct tw_interval_totals *intervals =
        builder->model->time_series ? tw_find_intervals(builder->model) : NULL;
    json_t *list = json_array();
    TW_EACH (interval, intervals) {
        json_t *functions = json_array();
        TW_EACH (function, interval->functions)
            if (function - interval->functions < FUNCTIONS_IN_INTERVAL)
                json_array_append_new(functions,
                                      json_pack("[i, o]", tw_html_function(builder, function->key),
                                                tw_json_real(function->value)));
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "from_s",
                            tw_json_real(interval->from_s), "to_s", tw_json_real(interval->to_s),
                            "work_s", tw_json_real(interval->work_s), "wait_s",
                            tw_json_real(interval->wait_s), "idle_s",
                            tw_json_real(interval->idle_s), "memory",
                            json_real(fmax(0, interval->memory_bytes)), "functions", functions));
    }
    tw_intervals_free(intervals);
    return list;
}

/* On the timeline's clock. */
static struct tw_interval step_between(const struct tw_model *model, int thread, uint64_t begin,
                                       uint64_t end)
{
    const struct tw_clock *clock = &model->tracks->recordings[model->threads[thread].process].clock;
    tw_align_clocks(model);
    return (struct tw_interval){thread, tw_steps_of(model)->node, tw_clock_seconds(clock, begin),
                                tw_clock_seconds(clock, end)};
}

struct tw_interval tw_html_step_of(const struct tw_model *model, const struct tw_finding *finding)
{
    const struct tw_steps *steps = tw_steps_of(model);
    struct tw_step_span span = {0};
    if (finding->slow_step)
        return step_between(model, finding->slow_step->thread, finding->slow_step->begin,
                            finding->slow_step->end);
    if (!finding->step_change)
        return (struct tw_interval){0};
    free(tw_locate_step(model, finding->step_change->number, &span));
    return (struct tw_interval){steps->leader.thread, steps->node, span.from_s, span.to_s};
}

static json_t *step_json(const struct tw_html_builder *builder, uint64_t number,
                         struct tw_interval step)
{
    return json_pack("{s:f, s:i, s:o, s:o}", "step", (double)number, "thread",
                     builder->choice->threads[step.thread], "at_s", tw_json_real(step.begin_s),
                     "time_s", tw_json_real(step.end_s - step.begin_s));
}

/* Those whose own times were kept, of the thread with the most time in steps. */
static json_t *kept_steps_json(const struct tw_html_builder *builder, const struct tw_steps *steps)
{
    const struct tw_repeated_call *call = &steps->leader;
    json_t *list = json_array();
    for (size_t i = 0; i < call->marks; i++) {
        const struct tw_timed_call *mark = &call->record->marks[i].call;
        uint64_t begin = tw_ticks_between(tw_step_ticks(steps, mark), mark->end);
        if (mark->gap || !steps->are_periods)
            json_array_append_new(
                list, step_json(builder, mark->number,
                                step_between(builder->model, call->thread, begin, mark->end)));
    }
    return list;
}

static json_t *slow_steps_json(struct tw_html_builder *builder, const struct tw_steps *steps)
{
    json_t *list = json_array();
    TW_EACH (slow, steps->slow) {
        struct tw_html_subject subject = tw_html_row_about(TW_NONE, slow - steps->slow);
        subject.step = step_between(builder->model, slow->thread, slow->begin, slow->end);
        char *cause = tw_step_cause_text(builder->model, &slow->cause);
        json_t *json = step_json(builder, slow->number, subject.step);
        json_object_update_new(json,
                               json_pack("{s:o, s:o, s:i, s:i}", "usual_s",
                                         tw_json_real(slow->usual_s), "cause", tw_html_text(cause),
                                         "work", tw_html_function_at(builder, slow->cause.node),
                                         "place", tw_html_place(builder, subject)));
        json_array_append_new(list, json);
        free(cause);
    }
    return list;
}

json_t *tw_html_steps(struct tw_html_builder *builder)
{
    const struct tw_steps *steps = tw_steps_of(builder->model);
    if (!steps)
        return json_null();
    json_t *sentences = json_array();
    char **texts = tw_steps_sentences(builder->model);
    TW_EACH (text, texts)
        json_array_append_new(sentences, tw_html_text(*text));
    tw_free_texts(texts);
    return json_pack("{s:f, s:o, s:o, s:o}", "count", (double)steps->count, "sentences", sentences,
                     "kept", kept_steps_json(builder, steps), "slow",
                     slow_steps_json(builder, steps));
}
