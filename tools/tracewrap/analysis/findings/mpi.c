/* Findings about time in MPI: from the timeline if that names a cause, and else from totals. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/late_work.h"
#include "profile/wait_analysis.h"

/* Were a late rank's extra work spread over all, the run would gain what a rank waits on average.
 */
static double per_rank(const struct tw_model *model, double time_s)
{
    return time_s / fmax(1, model->run.ranks);
}

/* ---- From totals ---- */

/* Like the slowest rank's time, this leaves out that without a CPU. */
static double on_other_ranks(const struct tw_model *model, const struct tw_function *function)
{
    return (function->times.estimated_self_s - function->times.no_cpu_s -
            function->slowest_rank_s) /
           (model->run.ranks - 1);
}

/* Totals do not tell the reasons of one rank from another's. */
static enum tw_reason reason_for_excess(const struct tw_model *model,
                                        const struct tw_function *function)
{
    if (tw_is_command(function))
        return TW_REASON_WORK;
    if (!tw_knows_reasons(model))
        return TW_REASON_UNKNOWN;
    const struct tw_times *times = &function->times;
    double enough_s = (times->estimated_self_s - times->no_cpu_s) / 2;
    return times->blocked_s > enough_s  ? TW_REASON_BLOCKED
           : times->system_s > enough_s ? TW_REASON_KERNEL
                                        : TW_REASON_WORK;
}

/* Apart from starting and ending it. Sets `call` to the one with the most, or NULL. */
static double time_in_mpi(const struct tw_model *model, const struct tw_function **call)
{
    double mpi_s = 0;
    *call = NULL;
    TW_EACH (function, model->functions) {
        double time_s = function->times.estimated_self_s;
        if (function->kind == TW_KIND_MPI && !tw_starts_or_ends_mpi(function)) {
            mpi_s += time_s;
            *call = !*call || time_s > (*call)->times.estimated_self_s ? function : *call;
        }
    }
    return mpi_s;
}

/* Ranks that share CPUs spend most of their time in MPI calls, waiting for their turn. */
static double without_cpu_in_mpi(const struct tw_model *model)
{
    double no_cpu_s = 0;
    TW_EACH (function, model->functions)
        if (function->kind == TW_KIND_MPI && !tw_starts_or_ends_mpi(function))
            no_cpu_s += function->times.no_cpu_s;
    return no_cpu_s;
}

static double work_with_cpu(const struct tw_model *model)
{
    double work_s = 0;
    TW_EACH (function, model->functions)
        if (!tw_is_wait(function))
            work_s += function->times.estimated_self_s - function->times.no_cpu_s;
    return work_s;
}

/* Returns the waiting that it explains. */
static double find_uneven_ranks(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *call, *uneven = NULL;
    double mpi_s = time_in_mpi(model, &call), excess_s = 0;
    TW_EACH (function, model->run.ranks > 1 ? model->functions : NULL) {
        double others_s = on_other_ranks(model, function);
        if ((tw_is_own_work(function) || tw_is_command(function)) &&
            function->slowest_rank_s > 1.25 * others_s &&
            function->slowest_rank_s - others_s > excess_s) {
            excess_s = function->slowest_rank_s - others_s;
            uneven = function;
        }
    }
    /* Every other rank may have had to wait out the excess. Ranks that share CPUs wait far longer
     * than that, so it is also set against their work. */
    double wait_s = fmin(mpi_s, excess_s * (model->run.ranks - 1));
    if (!call || !uneven || wait_s <= fmin(mpi_s, work_with_cpu(model)) / 4 ||
        wait_s <= TW_NOTABLE_WAIT * (model->run.active_s - without_cpu_in_mpi(model)))
        return 0;
    TW_FIND(
        ((struct tw_finding){TW_FINDING_UNEVEN_RANKS, reason_for_excess(model, uneven), wait_s,
                             per_rank(model, wait_s), .ranks = TW_COPY(&uneven->slowest_rank, 1),
                             .work = uneven, .call = call}),
        "most", tw_seconds(uneven->slowest_rank_s).text, "others",
        tw_seconds(on_other_ranks(model, uneven)).text, "mpi", tw_phrase_share(finder, mpi_s),
        "call", call->name);
    return wait_s;
}

/* Unless other findings explain most of it. */
static void find_mpi_time(struct tw_finder *finder, double explained_s)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *call;
    double mpi_s = time_in_mpi(model, &call);
    TW_EACH (wait, model->waits)
        if (tw_is_mpi_wait(wait->kind) && wait->reason == TW_REASON_NO_CPU &&
            wait->node != TW_ROOT && !tw_starts_or_ends_mpi(tw_node_function(model, wait->node)))
            explained_s += wait->wait_s;
    explained_s = fmax(explained_s, without_cpu_in_mpi(model));
    /* A call that has not returned may be a hang, which is reported as that. */
    TW_EACH (status, model->statuses)
        explained_s += status->awaited == TW_AWAITS_MPI ? status->for_s : 0;
    if (!call || mpi_s - explained_s <= fmax(explained_s, TW_NOTABLE_WAIT * model->run.active_s))
        return;
    TW_FIND(((struct tw_finding){TW_FINDING_MPI, .time_s = mpi_s,
                                 .gain_s = per_rank(model, mpi_s - explained_s), .is_tuning = true,
                                 .work = call, .call = call}),
            "call", call->name, "calls", tw_counted(call->times.calls, "call").text, "caller",
            tw_phrase_main_caller(finder, call));
}

static bool is_collective(const struct tw_model *model, int function)
{
    for (ptrdiff_t i = 0; i < hmlen(model->traffic.collectives); i++)
        if (model->traffic.collectives[i].key.function == function)
            return true;
    return false;
}

/* `blamed_s` is waiting in MPI that other findings put down to a late rank. */
static bool find_tiny_messages(struct tw_finder *finder, double blamed_s)
{
    /* Below this size, latency is most of a message's cost. Above this cost, it is not latency. */
    const uint64_t tiny_bytes = 1024, fewest = 5000;
    const double dearest_s = 50e-6;
    const struct tw_model *model = finder->model;
    uint64_t all = 0, tiny = 0, tiny_total = 0;
    for (int i = 0; i < TW_SIZE_CLASSES; i++) {
        all += model->traffic.sizes[i].count;
        if (tw_size_class_most(i) < tiny_bytes) {
            tiny += model->traffic.sizes[i].count;
            tiny_total += model->traffic.sizes[i].bytes;
        }
    }
    if (tiny < fewest || (double)tiny < 0.9 * (double)all)
        return false;
    double time_s = -blamed_s;
    const struct tw_node *most = NULL;
    TW_EACH (node, model->nodes) {
        if (node->function == TW_NONE || model->functions[node->function].kind != TW_KIND_MPI ||
            node->times.calls < all / 100 || is_collective(model, node->function))
            continue;
        time_s += node->times.estimated_self_s;
        most = !most || node->times.calls > most->times.calls ? node : most;
    }
    if (!most || time_s <= 2 * TW_NOTABLE_WAIT * model->run.active_s ||
        time_s > dearest_s * (double)all)
        return false;
    int caller = tw_own_code(model, most->parent);
    struct tw_finding finding = {TW_FINDING_TINY_MESSAGES,
                                 .time_s = time_s,
                                 .gain_s = per_rank(model, time_s),
                                 .work = caller == TW_ROOT ? NULL : tw_node_function(model, caller),
                                 .call = &model->functions[most->function],
                                 .site = most};
    TW_FIND(finding, "count", tw_count(tiny).text, "size",
            tw_bytes((double)tiny_total / (double)tiny).text, "caller",
            finding.work ? TW_PHRASE(", most of all in %s", tw_phrase_name(finder, finding.work))
                         : "");
    return true;
}

/* ---- From the timeline ---- */

static const char *notes_on(struct tw_finder *finder, const int *culprits)
{
    const struct tw_model *model = finder->model;
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    bool is_misplaced = false;
    TW_EACH (misplacement, analysis->misplacements)
        TW_EACH (process, misplacement->processes)
            is_misplaced |= strcmp(misplacement->kind, "slow_host") == 0 &&
                            tw_has_int(culprits, model->processes[*process].rank);
    char *text =
        tw_format("%s", is_misplaced ? " That may be down to its placement: see below." : "");
    if (analysis->is_partial && !analysis->is_range)
        tw_append(&text, " This is %s.", tw_phrase_keep(finder, tw_coverage_text(analysis)));
    if (analysis->is_estimate)
        tw_append(&text, " This is an estimate, from a timeline with gaps.");
    return tw_phrase_keep(finder, text);
}

static struct tw_culprits culprits_of(const struct tw_model *model, const struct tw_delay *delay)
{
    struct tw_wait *waits = NULL;
    TW_EACH (wait, model->waits) {
        bool belongs = tw_is_mpi_wait(wait->kind) && wait->cause_thread != TW_NONE &&
                       wait->reason != TW_REASON_NO_CPU &&
                       tw_is_under(model, wait->cause_node, delay->node);
        for (const struct tw_delay *earlier = model->wait_analysis->delays; earlier < delay;
             earlier++)
            belongs = belongs && (earlier->node == delay->node ||
                                  !tw_is_under(model, wait->cause_node, earlier->node));
        if (belongs)
            arrput(waits, *wait);
    }
    return tw_find_culprits(model, waits);
}

static void describe_delay(struct tw_finder *finder, const struct tw_delay *delay,
                           struct tw_culprits culprits)
{
    const struct tw_model *model = finder->model;
    const char *call = model->functions[delay->call].name;
    double wait_s = fmin(delay->wait_s, culprits.wait_s);
    struct tw_finding finding = {TW_FINDING_LATE_RANK,
                                 culprits.reason,
                                 wait_s,
                                 per_rank(model, wait_s),
                                 .ranks = culprits.ranks,
                                 .is_estimate = model->wait_analysis->is_estimate,
                                 .work = tw_node_function(model, delay->node),
                                 .call = &model->functions[delay->call]};
    finding.is_tuning = culprits.is_jitter && tw_is_noise(&finding);
    if (culprits.is_jitter)
        finding.kind = finding.is_tuning ? TW_FINDING_RANK_JITTER : TW_FINDING_RANKS_IN_TURN;
    int *waiters = NULL;
    TW_EACH (rank, delay->waiters)
        if (!tw_has_int(culprits.ranks, *rank))
            arrput(waiters, *rank);
    /* The delay's extra time is a mean over all of its waiters. */
    double extra_s = delay->extra_s * wait_s / delay->wait_s * (double)arrlen(delay->waiters) /
                     fmax(1, (double)arrlen(waiters));
    TW_FIND(finding, "waiters", waiters ? tw_phrase_who(finder, waiters, NULL) : "ranks", "call",
            TW_PHRASE(delay->in_one_call ? " in %s" : ", most of all in %s,", call), "extra",
            tw_seconds(extra_s).text, "note", notes_on(finder, culprits.ranks));
    arrfree(waiters);
}

static bool is_notable(const struct tw_model *model, const struct tw_delay *delay)
{
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    double covered =
        analysis->is_partial ? (analysis->to_s - analysis->from_s) / model->run.wall_s : 1;
    return delay->wait_s > TW_NOTABLE_WAIT * model->run.active_s * covered;
}

/* Adds those that are jitter, or the others. Returns the waiting that they explain. */
static double find_delays(struct tw_finder *finder, bool jitter)
{
    const struct tw_model *model = finder->model;
    double wait_s = 0;
    TW_EACH (delay, model->wait_analysis ? model->wait_analysis->delays : NULL) {
        if (!is_notable(model, delay))
            continue;
        struct tw_culprits culprits = culprits_of(model, delay);
        if (culprits.is_jitter != jitter) {
            arrfree(culprits.ranks);
            continue;
        }
        describe_delay(finder, delay, culprits);
        wait_s += arrlast(finder->findings).time_s;
    }
    return wait_s;
}

/* Ranks that trade tiny messages wait for each other by turns, and that is not worth saying too. */
void tw_find_mpi(struct tw_finder *finder)
{
    double explained_s = find_delays(finder, false);
    bool are_tiny = find_tiny_messages(finder, explained_s);
    if (!are_tiny)
        explained_s += find_delays(finder, true);
    if (explained_s == 0)
        explained_s = find_uneven_ranks(finder);
    if (!are_tiny)
        find_mpi_time(finder, explained_s);
}
