#include "html/prescan.h"

#include <math.h>

#include "export/progress.h"

enum {
    RECENT_CALLS = 4
};

/* A thread's latest calls of what a finding blames. The replay may be a little ahead with it. */
struct recent {
    struct tw_interval calls[RECENT_CALLS];
    unsigned count;
};

/* What to look for, for one finding. */
struct quest {
    const struct tw_function *work; /* timed */
    struct recent *recent;          /* by thread */
};

struct surveyor {
    const struct tw_export *export;
    const struct tw_finding *findings;
    const struct tw_html_choice *choice;
    struct tw_survey survey;
    struct quest *quests;
    double **entered_s; /* by thread: an array, of its open calls */
};

/* Cuts a stay down to the range. Returns whether any is left. */
static bool clip(const struct surveyor *surveyor, struct tw_interval *stay)
{
    stay->begin_s = fmax(stay->begin_s, surveyor->export->from_s);
    stay->end_s = fmin(stay->end_s, surveyor->export->to_s);
    return stay->begin_s <= stay->end_s && surveyor->choice->threads[stay->thread] != TW_NONE;
}

static void cover(struct tw_survey *survey, const struct tw_interval *stay)
{
    survey->from_s = fmin(survey->from_s, stay->begin_s);
    survey->to_s = fmax(survey->to_s, stay->end_s);
}

/* Length only breaks ties: the longest wait of all is often the first, and has other causes. */
static double weight_of(const struct tw_interval *wait, const struct recent *culprit)
{
    double weight_s = (wait->end_s - wait->begin_s) / 1000;
    for (const struct tw_interval *call = culprit->calls; call < culprit->calls + RECENT_CALLS;
         call++)
        weight_s += fmax(0, fmin(call->end_s, wait->end_s) - fmax(call->begin_s, wait->begin_s));
    return weight_s;
}

/* Ranks may wait for the same work in several calls. */
static bool is_about(const struct tw_model *model, const struct tw_finding *finding, int node)
{
    if (!finding->call || node == TW_ROOT)
        return false;
    if (finding->site)
        return finding->site == &model->nodes[node];
    const struct tw_function *call = tw_node_function(model, node);
    return finding->work == finding->call ? call == finding->call
                                          : call->kind == finding->call->kind;
}

static void on_enter(void *context, int thread, int node, double at_s)
{
    struct surveyor *surveyor = context;
    (void)node;
    arrput(surveyor->entered_s[thread], at_s);
    tw_progress(at_s / surveyor->export->model->run.wall_s);
}

static void on_exit_call(void *context, int thread, int node, double at_s)
{
    struct surveyor *surveyor = context;
    struct tw_survey *survey = &surveyor->survey;
    struct tw_interval stay = {thread, node, arrpop(surveyor->entered_s[thread]), at_s};
    if (!clip(surveyor, &stay))
        return;
    cover(survey, &stay);
    survey->threads[thread].changes += 2;
    survey->events += 2;
    const struct tw_function *function = tw_node_function(surveyor->export->model, node);
    for (ptrdiff_t i = 0; i < arrlen(surveyor->findings); i++) {
        const struct quest *quest = &surveyor->quests[i];
        const struct tw_function *call = surveyor->findings[i].call;
        struct tw_html_place *place = &survey->places[i];
        struct recent *recent = &quest->recent[thread];
        if (function == quest->work)
            recent->calls[recent->count++ % RECENT_CALLS] = stay;
        if (function == (call ? call : quest->work) && place->by_thread == TW_NONE &&
            stay.end_s - stay.begin_s > place->weight_s)
            *place = (struct tw_html_place){stay, TW_NONE, stay.end_s - stay.begin_s};
    }
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct surveyor *surveyor = context;
    struct tw_interval stay = wait->waiting;
    if (!clip(surveyor, &stay))
        return;
    surveyor->survey.threads[stay.thread].waits++;
    if (wait->by_thread == TW_NONE || surveyor->choice->threads[wait->by_thread] == TW_NONE)
        return;
    for (ptrdiff_t i = 0; i < arrlen(surveyor->findings); i++) {
        struct tw_html_place *place = &surveyor->survey.places[i];
        if (!is_about(surveyor->export->model, &surveyor->findings[i], stay.node))
            continue;
        double weight_s = weight_of(&stay, &surveyor->quests[i].recent[wait->by_thread]);
        if (place->by_thread == TW_NONE || weight_s > place->weight_s)
            *place = (struct tw_html_place){stay, wait->by_thread, weight_s};
    }
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct surveyor *surveyor = context;
    struct tw_interval flight = {message->to_thread, TW_NONE, message->sent_s, message->received_s};
    if (clip(surveyor, &flight)) {
        surveyor->survey.messages++;
        surveyor->survey.events += 2;
    }
}

static void on_value(void *context, int thread, uint32_t label, double value, double at_s)
{
    struct surveyor *surveyor = context;
    struct tw_interval moment = {thread, TW_NONE, at_s, at_s};
    (void)label;
    (void)value;
    if (clip(surveyor, &moment)) {
        cover(&surveyor->survey, &moment);
        surveyor->survey.events++;
    }
}

/* Work that only samples have seen, for the most part, shows in the timed call around it. */
static const struct tw_function *timed_stand_in(const struct tw_model *model,
                                                const struct tw_function *work)
{
    const struct tw_node *largest = NULL;
    if (!work || tw_is_fully_timed(work))
        return work;
    TW_EACH (node, model->nodes)
        if (node->function == work - model->functions &&
            (!largest || node->times.estimated_inclusive_s > largest->times.estimated_inclusive_s))
            largest = node;
    for (; largest && largest->function != TW_NONE; largest = &model->nodes[largest->parent])
        if (largest->timed && tw_is_fully_timed(&model->functions[largest->function]))
            return &model->functions[largest->function];
    return NULL;
}

struct tw_survey tw_html_survey(const struct tw_export *export, const struct tw_finding *findings,
                                const struct tw_html_choice *choice)
{
    size_t threads = arrlenu(export->model->threads), count = arrlenu(findings);
    struct surveyor surveyor = {
        export,
        findings,
        choice,
        .survey = {.from_s = INFINITY,
                   .to_s = -INFINITY,
                   .threads = tw_zeroed(threads + 1, sizeof(struct tw_thread_survey)),
                   .places = tw_zeroed(count + 1, sizeof(struct tw_html_place))},
        .quests = tw_zeroed(count + 1, sizeof(struct quest)),
        .entered_s = tw_zeroed(threads + 1, sizeof(void *))};
    for (size_t i = 0; i < count; i++) {
        surveyor.survey.places[i].by_thread = TW_NONE;
        surveyor.quests[i] = (struct quest){timed_stand_in(export->model, findings[i].work),
                                            tw_zeroed(threads + 1, sizeof(struct recent))};
    }
    tw_progress_stage("Surveying the timeline");
    if (export->model->run.timeline_bytes)
        tw_replay(export->model, &(struct tw_observer){&surveyor, on_enter, on_exit_call, on_value,
                                                       on_message, .wait = on_wait});
    for (size_t i = 0; i < threads; i++)
        arrfree(surveyor.entered_s[i]);
    free((void *)surveyor.entered_s);
    for (size_t i = 0; i < count; i++)
        free(surveyor.quests[i].recent);
    free(surveyor.quests);
    return surveyor.survey;
}
