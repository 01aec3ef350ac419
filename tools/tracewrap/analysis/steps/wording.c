#include "analysis/steps/wording.h"

#include <math.h>

#include "base/units.h"
#include "common/names.h"

/* A long C++ name loses its parameters. */
static void append_name(char **text, const struct tw_function *function)
{
    enum {
        LONGEST = 32
    };
    struct tw_span stem = tw_name_stem(function->name);
    size_t length = strlen(function->name);
    if (length > LONGEST && function->kind == TW_KIND_FUNCTION)
        length = (size_t)(stem.start - function->name) + stem.length;
    tw_append(text, "%.*s", (int)length, function->name);
}

char *tw_on_thread_text(const struct tw_model *model, int thread)
{
    const struct tw_process *process = &model->processes[model->threads[thread].process];
    uint32_t number = model->threads[thread].number;
    char *text = process->rank >= 0             ? tw_format(" on rank %d", process->rank)
                 : arrlen(model->processes) > 1 ? tw_format(" on pid %d", process->pid)
                                                : tw_format("%s", "");
    if (model->threads[thread].is_queue)
        tw_append(&text, "%s %s", *text ? "," : " on", model->threads[thread].name);
    else if (*text ? number > 0 : tw_host_rows(model) > 1)
        tw_append(&text, "%s thread %u", *text ? "," : " on", number);
    return text;
}

const struct tw_function *tw_caller_to_name(const struct tw_model *model, int node)
{
    int parent = model->nodes[node].parent;
    return model->nodes[node].timed || parent == TW_ROOT ? NULL : tw_node_function(model, parent);
}

char *tw_step_cause_text(const struct tw_model *model, const struct tw_step_cause *cause)
{
    static const char *const leads[] = {
        [TW_CAUSE_WORK] = "", [TW_CAUSE_NO_CPU] = "no CPU in ", [TW_CAUSE_WAITING] = "waiting in "};
    if (cause->node == TW_NONE)
        return tw_format("not known");
    char *where = tw_on_thread_text(model, cause->thread);
    const struct tw_function *caller = tw_caller_to_name(model, cause->node);
    char *text = tw_format("%s", leads[cause->reason]);
    append_name(&text, tw_node_function(model, cause->node));
    if (caller) {
        tw_append(&text, " under ");
        append_name(&text, caller);
    }
    tw_append(&text, "%s", where);
    free(where);
    return text;
}

static char *summary_text(const struct tw_model *model)
{
    const struct tw_steps *steps = tw_steps_of(model);
    const struct tw_function *function = tw_node_function(model, steps->node);
    char *text = tw_format("%s, each %s%s %s", tw_counted(steps->count, "step").text,
                           steps->are_periods ? "a turn of the loop that ends with " : "",
                           function->kind == TW_KIND_REGION ? "a pass of region" : "a call of",
                           function->name);
    if (steps->are_shared)
        tw_append(&text, ", shared among %s", tw_counted(steps->threads, "thread").text);
    if (isnan(steps->median_s))
        tw_append(&text, ". Their single times were not kept.");
    else
        tw_append(&text, ". The median is %s, and 8 in 10 take from %s to %s.",
                  tw_seconds(steps->median_s).text, tw_seconds(steps->low_s).text,
                  tw_seconds(steps->high_s).text);
    return text;
}

static char *change_text(const struct tw_model *model, const struct tw_step_change *change)
{
    char *text = tw_format("From step %llu (%s) on, they take %s in place of %s",
                           (unsigned long long)change->number, tw_seconds(change->at_s).text,
                           tw_seconds(change->after_s).text, tw_seconds(change->before_s).text);
    char *cause = tw_step_cause_text(model, &change->cause);
    if (change->cause.node != TW_NONE)
        tw_append(&text, ": %s takes %s %s", cause, tw_seconds(change->cause.extra_s).text,
                  change->after_s > change->before_s ? "more" : "less");
    tw_append(&text, ".");
    free(cause);
    return text;
}

char **tw_steps_sentences(const struct tw_model *model)
{
    char **sentences = NULL;
    uint64_t for_want_of_cpu = 0;
    arrput(sentences, summary_text(model));
    TW_EACH (change, tw_steps_of(model)->changes)
        if (change->cause.reason == TW_CAUSE_NO_CPU)
            for_want_of_cpu++;
        else
            arrput(sentences, change_text(model, change));
    if (for_want_of_cpu)
        arrput(sentences, tw_format("At %s their time changes with how long threads go without a "
                                    "CPU, and not with their work.",
                                    tw_counted(for_want_of_cpu, "point").text));
    return sentences;
}
