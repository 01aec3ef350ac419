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
struct target {
    const struct tw_function *work; /* timed */
    struct recent *recent;          /* by thread */
};

struct scanner {
    const struct tw_export *export;
    const struct tw_finding *findings;
    const struct tw_html_choice *choice;
    struct tw_prescan prescan;
    struct target *targets;
};

/* Cuts a stay down to the range. Returns whether any is left. */
static bool clip(const struct scanner *scanner, struct tw_interval *stay)
{
    stay->begin_s = fmax(stay->begin_s, scanner->export->from_s);
    stay->end_s = fmin(stay->end_s, scanner->export->to_s);
    return stay->begin_s <= stay->end_s && scanner->choice->threads[stay->thread] != TW_NONE;
}

static void cover(struct tw_prescan *prescan, const struct tw_interval *stay)
{
    prescan->from_s = fmin(prescan->from_s, stay->begin_s);
    prescan->to_s = fmax(prescan->to_s, stay->end_s);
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
    struct scanner *scanner = context;
    (void)thread;
    (void)node;
    tw_progress(at_s / scanner->export->model->run.wall_s);
}

static void on_exit_call(void *context, const struct tw_interval *whole)
{
    struct scanner *scanner = context;
    struct tw_prescan *prescan = &scanner->prescan;
    struct tw_interval stay = *whole;
    int thread = stay.thread, node = stay.node;
    if (!clip(scanner, &stay))
        return;
    cover(prescan, &stay);
    prescan->threads[thread].changes += 2;
    prescan->events += 2;
    const struct tw_function *function = tw_node_function(scanner->export->model, node);
    for (ptrdiff_t i = 0; i < arrlen(scanner->findings); i++) {
        const struct target *target = &scanner->targets[i];
        const struct tw_function *call = scanner->findings[i].call;
        struct tw_html_place *place = &prescan->places[i];
        struct recent *recent = &target->recent[thread];
        if (function == target->work)
            recent->calls[recent->count++ % RECENT_CALLS] = stay;
        if (function == (call ? call : target->work) && place->by_thread == TW_NONE &&
            stay.end_s - stay.begin_s > place->weight_s)
            *place = (struct tw_html_place){stay, TW_NONE, stay.end_s - stay.begin_s};
    }
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    struct scanner *scanner = context;
    struct tw_interval stay = wait->waiting;
    if (!clip(scanner, &stay))
        return;
    scanner->prescan.threads[stay.thread].waits++;
    if (wait->by_thread == TW_NONE || scanner->choice->threads[wait->by_thread] == TW_NONE)
        return;
    for (ptrdiff_t i = 0; i < arrlen(scanner->findings); i++) {
        struct tw_html_place *place = &scanner->prescan.places[i];
        if (!is_about(scanner->export->model, &scanner->findings[i], stay.node))
            continue;
        double weight_s = weight_of(&stay, &scanner->targets[i].recent[wait->by_thread]);
        if (place->by_thread == TW_NONE || weight_s > place->weight_s)
            *place = (struct tw_html_place){stay, wait->by_thread, weight_s};
    }
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    struct scanner *scanner = context;
    struct tw_interval flight = {message->to_thread, TW_NONE, message->sent_s, message->received_s};
    if (clip(scanner, &flight)) {
        scanner->prescan.messages++;
        scanner->prescan.events += 2;
    }
}

static void on_value(void *context, int thread, uint32_t label, double value, double at_s)
{
    struct scanner *scanner = context;
    struct tw_interval moment = {thread, TW_NONE, at_s, at_s};
    (void)label;
    (void)value;
    if (clip(scanner, &moment)) {
        cover(&scanner->prescan, &moment);
        scanner->prescan.events++;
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

struct tw_prescan tw_html_prescan(const struct tw_export *export, const struct tw_finding *findings,
                                  const struct tw_html_choice *choice)
{
    size_t threads = arrlenu(export->model->threads), count = arrlenu(findings);
    struct scanner scanner = {
        export, findings, choice,
        .prescan = {.from_s = INFINITY,
                    .to_s = -INFINITY,
                    .threads = tw_zeroed(threads + 1, sizeof(struct tw_thread_prescan)),
                    .places = tw_zeroed(count + 1, sizeof(struct tw_html_place))},
        .targets = tw_zeroed(count + 1, sizeof(struct target))};
    for (size_t i = 0; i < count; i++) {
        scanner.prescan.places[i].by_thread = TW_NONE;
        scanner.targets[i] = (struct target){timed_stand_in(export->model, findings[i].work),
                                             tw_zeroed(threads + 1, sizeof(struct recent))};
    }
    tw_progress_stage("Scanning the timeline");
    if (export->model->run.timeline_bytes)
        tw_replay(export->model, &(struct tw_observer){&scanner, on_enter, on_exit_call, on_value,
                                                       on_message, .wait = on_wait});
    for (size_t i = 0; i < count; i++)
        free(scanner.targets[i].recent);
    free(scanner.targets);
    return scanner.prescan;
}
