/* Findings about how the run changed as it went: slower steps, a slow step, growing memory. */
#include <inttypes.h>
#include <math.h>

#include "analysis/brief_names.h"
#include "analysis/findings/finder.h"
#include "analysis/steps/wording.h"
#include "profile/series.h"

/* Less than this is within the noise of a shared machine. */
static const double least_loss_s = 0.05, least_loss = 0.03; /* of the wall time */

static const char *place_of(struct tw_finder *finder, const struct tw_step_cause *cause)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *caller = tw_caller_to_name(model, cause->node);
    const char *under =
        caller ? TW_PHRASE(" under %s", tw_phrase_keep(finder, tw_brief_name(caller))) : "";
    return TW_PHRASE("%s%s%s", tw_phrase_name(finder, tw_node_function(model, cause->node)), under,
                     tw_phrase_keep(finder, tw_on_thread_text(model, cause->thread)));
}

static const char *blame(struct tw_finder *finder, const char *subject,
                         const struct tw_step_cause *cause)
{
    if (cause->node == TW_NONE)
        return "";
    return TW_PHRASE("; the %s is %sin %s", subject,
                     cause->reason == TW_CAUSE_WAITING ? "waiting " : "", place_of(finder, cause));
}

static bool is_notable(const struct tw_model *model, double lost_s)
{
    return lost_s >= least_loss_s && lost_s >= least_loss * model->run.wall_s;
}

/* Where all threads take each step, all lose its extra time. Where they share the steps out, the
 * others go on meanwhile. */
static struct tw_finding loss_of(const struct tw_finder *finder, enum tw_finding_kind kind,
                                 const struct tw_step_cause *cause, double lost_s)
{
    const struct tw_model *model = finder->model;
    const struct tw_steps *steps = tw_steps_of(model);
    double threads = (double)steps->threads;
    struct tw_finding finding = {kind, .time_s = steps->are_shared ? lost_s : lost_s * threads,
                                 .gain_s = steps->are_shared ? lost_s / threads : lost_s};
    /* A contended lock multiplies any growth, and that part of the loss is the lock's. */
    TW_EACH (lock, finder->findings)
        if (lock->kind == TW_FINDING_LOCK && lock->gain_s > finding.gain_s / 2)
            finding.gain_s -= lock->gain_s;
    if (cause->node == TW_NONE)
        return finding;
    finding.work = tw_node_function(model, cause->node);
    finding.reason =
        cause->reason == TW_CAUSE_WAITING ? TW_REASON_BLOCKED : tw_reason_under(model, cause->node);
    if (model->run.ranks > 1 && tw_rank_of_thread(model, cause->thread) >= 0)
        arrput(finding.ranks, tw_rank_of_thread(model, cause->thread));
    else if (threads > 1 && !model->threads[cause->thread].is_queue)
        arrput(finding.threads, (int)model->threads[cause->thread].number);
    return finding;
}

/* Steps that slow down for no work of their own are what contention, or a lack of CPUs, looks like
 * from inside. */
static bool is_symptom(const struct tw_finder *finder, const struct tw_step_cause *cause,
                       double lost_s)
{
    if (cause->node != TW_NONE && cause->reason != TW_CAUSE_WAITING)
        return false;
    TW_EACH (finding, finder->findings)
        if ((finding->call || finding->reason == TW_REASON_NO_CPU) && !finding->is_tuning &&
            finding->gain_s > lost_s / 2)
            return true;
    return false;
}

/* The change after which steps never came back to what they took, and that lost the most. */
static void find_slowdown(struct tw_finder *finder, const struct tw_steps *steps)
{
    const struct tw_step_change *worst = NULL;
    double worst_lost_s = 0, worst_after_s = 0;
    TW_EACH (change, steps->changes) {
        double lost_s = 0, count = 0;
        bool lasts = change->cause.reason != TW_CAUSE_NO_CPU;
        for (const struct tw_step_change *later = change; later <= &arrlast(steps->changes);
             later++) {
            lasts &= later->after_s > 1.2 * change->before_s;
            lost_s += (later->after_s - change->before_s) * (double)later->steps;
            count += (double)later->steps;
        }
        /* A small rise just before a large one would add to the sum, but is not the news. */
        double own_s = (change->after_s - change->before_s) * count;
        if (lasts && is_notable(finder->model, lost_s) && own_s > worst_lost_s) {
            worst = change;
            worst_lost_s = own_s;
            worst_after_s = change->before_s + lost_s / count;
        }
    }
    if (!worst || worst_after_s < 1.4 * worst->before_s)
        return;
    double lost_s =
        worst_lost_s * (worst_after_s - worst->before_s) / (worst->after_s - worst->before_s);
    /* Medians can add up to more than the steps took. */
    lost_s = fmin(lost_s, (finder->model->run.wall_s - worst->at_s) *
                              (1 - worst->before_s / worst_after_s));
    if (is_symptom(finder, &worst->cause, lost_s))
        return;
    struct tw_finding finding = loss_of(finder, TW_FINDING_SLOWDOWN, &worst->cause, lost_s);
    finding.step_change = worst;
    TW_FIND(finding, "at", tw_seconds(worst->at_s).text, "step",
            TW_PHRASE("%" PRIu64, worst->number), "factor",
            TW_PHRASE("%.1f", worst_after_s / worst->before_s), "after",
            tw_seconds(worst_after_s).text, "before", tw_seconds(worst->before_s).text, "blame",
            blame(finder, "growth", &worst->cause));
}

static void find_slow_step(struct tw_finder *finder, const struct tw_steps *steps)
{
    TW_EACH (slow, steps->slow) {
        double lost_s = slow->time_s - slow->usual_s;
        /* If many long calls hold nearly all of the time, the short ones are no measure. */
        bool is_one_of_many =
            slow->usual_s * (double)steps->count < finder->model->run.wall_s / 10 &&
            lost_s < finder->model->run.wall_s / 4;
        if (slow->cause.reason == TW_CAUSE_NO_CPU || is_one_of_many ||
            !is_notable(finder->model, lost_s) || slow->time_s < 3 * slow->usual_s ||
            is_symptom(finder, &slow->cause, lost_s) ||
            (!steps->changes && slow->time_s < 2 * steps->high_s && steps->count > 10))
            continue;
        struct tw_finding finding = loss_of(finder, TW_FINDING_SLOW_STEP, &slow->cause, lost_s);
        finding.slow_step = slow;
        TW_FIND(finding, "step", TW_PHRASE("%" PRIu64, slow->number), "length",
                tw_seconds(slow->time_s).text, "factor",
                tw_count((uint64_t)fmin(round(slow->time_s / slow->usual_s), 0x1p63)).text, "blame",
                blame(finder, "extra time", &slow->cause));
        return;
    }
}

/* ---- Memory ---- */

struct growth {
    double bytes, per_second, last;
};

/* The least of each fifth of the run's readings, so that buffers which come and go do not count.
 * It must rise from each to the next, the first fifth aside. Else `bytes` is 0. */
static struct growth steady_growth(const struct tw_process_series *process)
{
    enum {
        PARTS = 5
    };
    const double least_bytes = 8 << 20;
    size_t count = arrlenu(process->memory);
    if (count < 2 * (size_t)PARTS)
        return (struct growth){0};
    struct tw_memory_reading lows[PARTS];
    for (size_t part = 0; part < PARTS; part++) {
        lows[part] = process->memory[part * count / PARTS];
        for (size_t i = part * count / PARTS; i < (part + 1) * count / PARTS; i++)
            lows[part] =
                process->memory[i].bytes <= lows[part].bytes ? process->memory[i] : lows[part];
    }
    double bytes = lows[PARTS - 1].bytes - lows[1].bytes;
    bool is_steady = bytes >= least_bytes * 3 / PARTS && bytes >= lows[1].bytes / 20;
    for (size_t part = 2; part < PARTS; part++)
        is_steady &= lows[part].bytes - lows[part - 1].bytes >= bytes / 8;
    /* Touching a buffer that was allocated at the start has an end, and is no leak. */
    if (lows[1].allocated_bytes > 0 && lows[PARTS - 1].allocated_bytes > 0)
        is_steady &= lows[PARTS - 1].allocated_bytes - lows[1].allocated_bytes >= bytes / 4;
    double seconds = (double)(lows[PARTS - 1].ticks - lows[1].ticks) * process->clock.tick_s;
    return is_steady && seconds > 0 && arrlast(process->memory).bytes >= lows[PARTS - 1].bytes
               ? (struct growth){bytes, bytes / seconds, arrlast(process->memory).bytes}
               : (struct growth){0};
}

static void find_memory_growth(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    struct growth fastest = {0};
    int *ranks = NULL, rank = TW_NONE;
    TW_EACH (process, model->time_series ? model->time_series->processes : NULL) {
        struct growth growth = steady_growth(process);
        int own = model->processes[process - model->time_series->processes].rank;
        if (growth.bytes > 0 && own >= 0)
            arrput(ranks, own);
        if (growth.per_second > fastest.per_second) {
            fastest = growth;
            rank = own;
        }
    }
    bool by_the_minute = model->run.wall_s >= 60;
    const char *where = rank < 0 ? "" : TW_PHRASE(" on rank %d", rank);
    if (fastest.bytes <= 0)
        return;
    const char *note =
        arrlen(ranks) > 1 ? TW_PHRASE(" It grows on %s.", tw_phrase_who(finder, ranks, NULL)) : "";
    if (arrlen(ranks) >= model->run.ranks)
        arrfree(ranks); /* none stands out */
    TW_SORT(ranks, tw_compare_ints);
    TW_FIND(((struct tw_finding){TW_FINDING_MEMORY, .ranks = ranks}), "rate",
            TW_PHRASE("%s a %s", tw_bytes(fastest.per_second * (by_the_minute ? 60 : 1)).text,
                      by_the_minute ? "minute" : "second"),
            "where", where, "last", tw_bytes(fastest.last).text, "note", note);
}

void tw_find_over_time(struct tw_finder *finder)
{
    const struct tw_steps *steps = tw_steps_of(finder->model);
    if (steps) {
        find_slowdown(finder, steps);
        find_slow_step(finder, steps);
    }
    find_memory_growth(finder);
}
