#include "analysis/wait_states.h"

#include <math.h>

#include "analysis/estimates/estimates.h"
#include "analysis/pop.h"
#include "analysis/reasons.h"
#include "base/units.h"
#include "profile/late_work.h"
#include "profile/lookup.h"
#include "replay/cache.h"
#include "replay/divided.h"

/* ---- Changes ---- */

/* A function's time includes its waits for a device. So where it is changed, the commands that it
 * waits for are too, by the part of their time that it waits. */
static void pass_savings_to_commands(const struct tw_model *model,
                                     const struct tw_change *const *change_of, double *saving)
{
    TW_EACH (wait, model->waits) {
        const struct tw_node *command = &model->nodes[wait->cause_node];
        if (wait->kind == TW_WAIT_DEVICE && !change_of[command->function] &&
            command->times.self_s > 0)
            saving[wait->cause_node] =
                fmin(1, saving[wait->cause_node] +
                            saving[wait->node] * wait->wait_s / command->times.self_s);
    }
}

/* By node. Where changed functions nest, the innermost counts. */
static char *find_savings(const struct tw_model *model, const struct tw_change *changes,
                          double *saving)
{
    const struct tw_change **change_of = tw_zeroed(arrlenu(model->functions), sizeof(void *));
    char *error = NULL;
    TW_EACH (change, changes) {
        char *problem = NULL;
        int *found = tw_look_up(model, change->name, &problem);
        TW_EACH (function, found)
            change_of[*function] = change;
        if (problem && !error)
            error = tw_format("--what-if: %s", problem);
        free(problem);
        arrfree(found);
    }
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_change *change = change_of[model->nodes[node].function];
        saving[node] = change ? 1 - change->factor : saving[model->nodes[node].parent];
    }
    pass_savings_to_commands(model, change_of, saving);
    free((void *)change_of);
    return error;
}

/* ---- The critical path ---- */

static int by_time(const void *a, const void *b)
{
    const struct tw_critical_function *left = a, *right = b;
    int order = TW_ORDER(right->time_s, left->time_s);
    return order ? order : left->function - right->function;
}

static struct tw_critical_function *by_function(const struct tw_model *model,
                                                const struct tw_share *shares)
{
    struct tw_critical_function *all = tw_zeroed(arrlenu(model->functions) + 1, sizeof *all);
    struct tw_critical_function *critical = NULL;
    struct {
        uint64_t key;
        double value;
    } *on_thread = NULL;
    TW_EACH (share, shares) {
        int function = model->nodes[share->node].function;
        struct tw_critical_function *entry = &all[function + 1];
        uint64_t key = (uint64_t)(function + 1) << 32 | (uint32_t)share->thread;
        double thread_s = hmget(on_thread, key) + share->seconds;
        hmput(on_thread, key, thread_s);
        entry->function = function;
        entry->time_s += share->seconds;
        if (thread_s > entry->thread_s) {
            entry->thread = share->thread;
            entry->thread_s = thread_s;
        }
    }
    for (size_t i = 0; i <= arrlenu(model->functions); i++)
        if (all[i].time_s > 0)
            arrput(critical, all[i]);
    TW_SORT(critical, by_time);
    hmfree(on_thread);
    free(all);
    return critical;
}

/* A lone thread is its own critical path, so its events need not be read. */
static void take_from_totals(const struct tw_model *model, struct tw_pass *pass)
{
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        double seconds = model->nodes[node].times.estimated_self_s;
        arrput(pass->critical, ((struct tw_share){node, 0, seconds}));
        model->wait_analysis->predicted_wall_s -= pass->saving ? seconds * pass->saving[node] : 0;
    }
}

/* ---- The replay ---- */

static void judge_replay(struct tw_model *model, const struct tw_pass *pass)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    if (analysis->is_partial && !analysis->is_range) {
        char *coverage = tw_coverage_text(analysis);
        TW_WARN(
            model,
            "Waits in MPI calls and the critical path are known only %s, where all threads have a "
            "timeline.",
            coverage);
        free(coverage);
    }
    if (analysis->is_estimate) {
        char *basis = tw_estimate_text(analysis);
        TW_WARN(model, "Waits in MPI calls, the critical path and --what-if are estimates: %s.",
                basis);
        free(basis);
    }
    if (pass->broken)
        TW_WARN(
            model,
            "A timeline ends early, at a gap or at damage. Waits and the critical path are known "
            "as far as it goes.");
    if (pass->unmatched && !model->run.complete && !analysis->is_estimate)
        TW_WARN(
            model,
            "For %s, the other side is not in the run. Waiting in those is left out, or blamed on "
            "the last of the ranks that are there.",
            tw_counted(pass->unmatched, "MPI operation").text);
    else if (pass->unmatched > 0 && !analysis->is_partial && !analysis->is_estimate)
        TW_WARN(model, "For %s, the other side was not recorded. Waiting in those has no cause.",
                tw_counted(pass->unmatched, "MPI operation").text);
    if (isnan(analysis->clock_error_s))
        TW_WARN(
            model,
            "Some hosts' clocks could not be checked, for want of messages both ways. Waits are "
            "as wrong as their times of day differ.");
}

/* An array, for the caller to free. */
static struct tw_time_span *coverage_of(const struct tw_model *model)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    struct tw_time_span *all = tw_find_coverage(model), *spans = NULL;
    TW_EACH (span, all) {
        if (analysis->is_range)
            *span = (struct tw_time_span){fmax(span->from_s, analysis->from_s),
                                          fmin(span->to_s, analysis->to_s)};
        if (span->from_s < span->to_s)
            arrput(spans, *span);
    }
    arrfree(all);
    return spans;
}

static bool needs_estimate(const struct tw_model *model)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    if (!analysis->is_range || !tw_has_gaps(model))
        return tw_has_gaps(model);
    struct tw_time_span *spans = coverage_of(model);
    bool is_covered = spans && spans->from_s <= analysis->from_s && spans->to_s >= analysis->to_s;
    arrfree(spans);
    return !is_covered;
}

static void run_pass(const struct tw_model *model, struct tw_pass *pass)
{
    struct tw_time_span recorded = tw_recorded_span(model);
    pass->from_s = fmax(pass->from_s, recorded.from_s);
    pass->to_s = fmax(pass->from_s, fmin(pass->to_s, recorded.to_s));
    if (needs_estimate(model)) {
        struct tw_time_span *coverage = coverage_of(model);
        pass->thread_waits = false;
        tw_estimate_pass(model, coverage, pass);
        arrfree(coverage);
    } else if (!tw_run_in_slices(model, pass, tw_slice_count(model))) {
        tw_run_pass(model, pass);
    }
}

/* A whole timeline says what the host did while a device was idle, where totals only suggest it. Of
 * a thread's wait for a device, only the part in which commands ran has a cause. */
static void take_waits(struct tw_model *model, const struct tw_pass *pass)
{
    bool replaces = tw_knows_idle_causes(model->wait_analysis);
    size_t kept = 0;
    TW_EACH (wait, model->waits)
        if (wait->kind != TW_WAIT_DEVICE_IDLE || !replaces)
            model->waits[kept++] = *wait;
    TW_SHORTEN(model->waits, kept);
    TW_EACH (wait, pass->waits)
        if (wait->kind == TW_WAIT_DEVICE_IDLE
                ? replaces
                : wait->kind != TW_WAIT_DEVICE ||
                      (wait->cause_node != TW_ROOT &&
                       tw_is_command(tw_node_function(model, wait->cause_node))))
            arrput(model->waits, *wait);
}

/* For a part of the run, devices' idle time is only the whole run's in proportion, until a replay
 * has found it. That gives a sum for each process, which its devices share as they did before. */
static void correct_idle_times(struct tw_model *model)
{
    struct tw_seconds_by_index *found = NULL, *guessed = NULL;
    TW_EACH (wait, model->waits)
        if (wait->kind == TW_WAIT_DEVICE_IDLE)
            tw_add_seconds(&found, wait->process, wait->wait_s);
    TW_EACH (device, model->devices.list)
        tw_add_seconds(&guessed, device->process, device->idle_s);
    TW_EACH (device, model->devices.list)
        if (device->idle_s > 0)
            device->idle_s = fmin(device->span_s, device->idle_s * hmget(found, device->process) /
                                                      hmget(guessed, device->process));
    hmfree(found);
    hmfree(guessed);
}

static void replay(struct tw_model *model, struct tw_pass *pass)
{
    struct tw_wait_analysis *analysis = model->wait_analysis;
    uint64_t key = analysis->is_range || pass->saving ? 0 : tw_cache_key(model);
    if (!tw_cache_read(model, key, pass)) {
        tw_align_clocks(model);
        run_pass(model, pass);
        tw_cache_write(model, key, pass);
    }
    analysis->is_estimate = needs_estimate(model);
    analysis->from_totals = pass->from_totals;
    analysis->replayed = true;
    analysis->clocks = model->tracks->domains;
    analysis->clock_error_s = model->tracks->clock_error_s;
    analysis->unmatched = pass->unmatched;
    if (pass->saving)
        analysis->predicted_wall_s -= pass->to_s - pass->predicted_s;
    if (!analysis->is_range) {
        analysis->from_s = pass->from_s;
        analysis->to_s = pass->to_s;
        TW_EACH (recording, model->tracks->recordings)
            analysis->is_partial |= recording->windowed || recording->header.timeline_end;
    }
    take_waits(model, pass);
    if (analysis->is_range && tw_knows_idle_causes(analysis))
        correct_idle_times(model);
    arrfree(pass->waits);
}

char *tw_analyse_waits(struct tw_model *model, struct tw_selection selection,
                       const struct tw_change *changes)
{
    if (!model->wait_analysis) {
        model->wait_analysis = tw_zeroed(1, sizeof *model->wait_analysis);
        model->wait_analysis->to_s = model->run.wall_s;
    }
    struct tw_wait_analysis *analysis = model->wait_analysis;
    double *saving = tw_zeroed(arrlenu(model->nodes), sizeof *saving);
    struct tw_pass pass = {.from_s = analysis->from_s,
                           .to_s = analysis->is_range ? analysis->to_s : INFINITY,
                           .tracing = true,
                           .thread_waits = analysis->is_range,
                           .saving = changes ? saving : NULL};
    bool is_whole = selection.rank == TW_EVERY && selection.thread == TW_EVERY;
    char *error = changes ? find_savings(model, changes, saving) : NULL;
    analysis->changes = changes;
    analysis->predicted_wall_s = model->run.wall_s;
    if (!error && is_whole && arrlen(model->threads) == 1)
        take_from_totals(model, &pass);
    else if (!error && is_whole && model->run.timeline_bytes)
        replay(model, &pass);
    else if (!error && changes)
        error = tw_format(is_whole ? "--what-if needs a timeline, and this run has none; record it "
                                     "with TRACE_MODE=trace"
                                   : "--what-if needs the whole run, not one rank or thread");
    if (!error && model->tracks && model->run.timeline_bytes) {
        tw_align_clocks(model);
        analysis->coverage = coverage_of(model);
    }
    tw_give_reasons(model);
    if (analysis->replayed) {
        analysis->delays = tw_find_delays(model);
        judge_replay(model, &pass);
    }
    analysis->critical = by_function(model, pass.critical);
    TW_EACH (share, pass.critical)
        arrput(analysis->critical_nodes,
               ((struct tw_seconds_by_index){share->node, share->seconds}));
    if (is_whole && model->tracks) {
        analysis->pop = tw_find_pop(model);
        analysis->efficiency = tw_find_efficiency(model);
        analysis->misplacements = tw_find_misplacements(model);
    }
    arrfree(pass.critical);
    free(saving);
    return error;
}

double tw_gain_of_ideal_network(const struct tw_model *model)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    if (!analysis->replayed || analysis->is_partial)
        return NAN;
    double *saving = tw_zeroed(arrlenu(model->nodes), sizeof *saving);
    for (int node = TW_ROOT + 1; node < arrlen(model->nodes); node++) {
        const struct tw_function *function = tw_node_function(model, node);
        saving[node] = function->kind == TW_KIND_MPI ? !tw_starts_or_ends_mpi(function)
                                                     : saving[model->nodes[node].parent];
    }
    struct tw_pass pass = {.to_s = INFINITY, .tracing = true, .saving = saving};
    run_pass(model, &pass);
    arrfree(pass.waits);
    arrfree(pass.critical);
    free(saving);
    return pass.to_s - pass.predicted_s;
}
