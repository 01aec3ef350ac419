/* Findings about time in MPI: from the timeline if that names a cause, and else from totals. */
#include <ctype.h>
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/wait_analysis.h"

static double on_other_ranks(const struct tw_model *model, const struct tw_function *function)
{
    return (function->times.estimated_self_s - function->slowest_rank_s) / (model->run.ranks - 1);
}

/* A rank that is kept off its CPU keeps the others waiting, whatever the program does. */
static const char *shared_cpus(struct tw_finder *finder)
{
    const struct tw_wait_analysis *analysis = finder->model->wait_analysis;
    TW_EACH (misplacement, analysis ? analysis->misplacements : NULL)
        if (strcmp(misplacement->kind, "shared_cpus") == 0)
            return TW_PHRASE(" %s", misplacement->text);
    return "";
}

static void find_mpi_time(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_function *call = NULL, *uneven = NULL;
    double mpi_s = 0, excess_s = 0;
    TW_EACH (function, model->functions) {
        double time_s = function->times.estimated_self_s;
        if (function->kind == TW_KIND_MPI && !tw_starts_or_ends_mpi(function)) {
            mpi_s += time_s;
            call = !call || time_s > call->times.estimated_self_s ? function : call;
        }
        double others_s = model->run.ranks > 1 ? on_other_ranks(model, function) : time_s;
        if (tw_is_own_work(function) && function->slowest_rank_s > 1.25 * others_s &&
            function->slowest_rank_s - others_s > excess_s) {
            excess_s = function->slowest_rank_s - others_s;
            uneven = function;
        }
    }
    if (!call || mpi_s <= TW_NOTABLE_WAIT * model->run.active_s)
        return;
    /* Every other rank may have had to wait out the excess. Ranks that share CPUs wait far longer
     * than that, so it is also set against their work. */
    if (uneven &&
        excess_s * (model->run.ranks - 1) > fmin(mpi_s, model->run.active_s - mpi_s) / 4) {
        finder->explained = (int)(uneven - model->functions);
        TW_FIND(
            "imbalance", mpi_s,
            "Rank %d spends %s in %s, against %s on the other ranks. Ranks spend %s in MPI calls, "
            "most of all in %s: spread that work more evenly.",
            uneven->slowest_rank, tw_seconds(uneven->slowest_rank_s).text,
            tw_phrase_name(finder, uneven), tw_seconds(on_other_ranks(model, uneven)).text,
            tw_phrase_share(finder, mpi_s), call->name);
        tw_finding_is_about(finder, uneven, call, NULL);
    } else {
        TW_FIND("mpi", mpi_s, "Ranks spend %s in MPI calls, most of all in %s (%s)%s.%s",
                tw_phrase_share(finder, mpi_s), call->name,
                tw_counted(call->times.calls, "call").text, tw_phrase_main_caller(finder, call),
                shared_cpus(finder));
        tw_finding_is_about(finder, call, call, NULL);
    }
}

/* The function whose own code has most of a node's time, if one has. */
static int main_part(const struct tw_model *model, int node)
{
    const struct tw_node *part = &model->nodes[node];
    double half_s = part->times.estimated_inclusive_s / 2;
    while (part->children && model->nodes[*part->children].times.estimated_inclusive_s > half_s)
        part = &model->nodes[*part->children];
    return part->function;
}

static const char *placement_of(const struct tw_model *model, const struct tw_delay *delay)
{
    TW_EACH (misplacement, model->wait_analysis->misplacements)
        TW_EACH (process, misplacement->processes)
            if (tw_has_int(delay->culprits, model->processes[*process].rank))
                return " That may be down to its placement: see below.";
    return "";
}

static const char *describe_delay(struct tw_finder *finder, const struct tw_delay *delay)
{
    const struct tw_model *model = finder->model;
    char *text = tw_ranks_text(delay->waiters);
    text[0] = (char)toupper(text[0]);
    tw_append(&text, delay->in_one_call ? " waited %s in %s" : " waited %s, most of all in %s,",
              tw_seconds(delay->wait_s).text, model->functions[delay->call].name);
    tw_append(
        &text, " because %s%s spent %s more in %s.%s",
        arrlen(delay->culprits) > 1 ? "whichever was last of " : "",
        tw_phrase_keep(finder, tw_ranks_text(delay->culprits)), tw_seconds(delay->extra_s).text,
        tw_phrase_name(finder, tw_node_function(model, delay->node)), placement_of(model, delay));
    if (model->wait_analysis->is_partial && !model->wait_analysis->is_range)
        tw_append(&text, " This is %s.",
                  tw_phrase_keep(finder, tw_coverage_text(model->wait_analysis)));
    if (model->wait_analysis->is_estimate)
        tw_append(&text, " This is an estimate, from a timeline with gaps.");
    return tw_phrase_keep(finder, text);
}

/* Returns whether the timeline has found work that ranks wait for. */
static bool find_delays(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    const struct tw_wait_analysis *analysis = model->wait_analysis;
    size_t before = arrlenu(finder->findings);
    if (!analysis)
        return false;
    double covered =
        analysis->is_partial ? (analysis->to_s - analysis->from_s) / model->run.wall_s : 1;
    TW_EACH (delay, analysis->delays) {
        if (!(delay->wait_s > TW_NOTABLE_WAIT * model->run.active_s * covered))
            continue;
        const struct tw_function *work = tw_node_function(model, delay->node);
        if (arrlenu(finder->findings) == before)
            finder->explained = main_part(model, delay->node);
        TW_FIND("imbalance", delay->wait_s, "%s", describe_delay(finder, delay));
        tw_finding_is_about(finder, work, &model->functions[delay->call], NULL);
        arrlast(finder->findings).is_estimate = analysis->is_estimate;
    }
    return arrlenu(finder->findings) > before;
}

void tw_find_mpi(struct tw_finder *finder)
{
    if (!find_delays(finder))
        find_mpi_time(finder);
}
