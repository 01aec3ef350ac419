#include "analysis/findings.h"

#include <math.h>
#include <string.h>

#include "analysis/openmp.h"
#include "analysis/replay/study.h"
#include "analysis/units.h"
#include "common/names.h"

enum {
    MOST_FINDINGS = 3,
    LONGEST_NAME = 60
};

/* Shares of the run's active time below which something is not worth a sentence. */
static const double notable = 0.10, notable_wait = 0.05;

struct search {
    const struct tw_model *model;
    struct tw_finding *findings;
    char **scraps; /* text to free at the end */
    int explained; /* a function that an earlier finding has named */
};

static const char *keep(struct search *search, char *text)
{
    arrput(search->scraps, text);
    return text;
}

#define PHRASE(...) keep(search, tw_format(__VA_ARGS__))
#define FIND(kind, time_s, ...)                                                                    \
    arrput(search->findings, ((struct tw_finding){kind, time_s, .text = tw_format(__VA_ARGS__)}))

/* Says what the latest finding is about. */
static void about(struct search *search, const struct tw_function *work,
                  const struct tw_function *call, const struct tw_node *site)
{
    struct tw_finding *finding = &arrlast(search->findings);
    finding->work = work;
    finding->call = call;
    finding->site = site;
}

static const char *share(struct search *search, double time_s)
{
    return PHRASE("%s (%s of the time)", tw_seconds(time_s).text,
                  tw_percent(time_s, search->model->run.active_s).text);
}

static const char *name_at(struct search *search, const struct tw_function *function,
                           const char *file, int line)
{
    struct tw_span name = {function->name, strlen(function->name)};
    if (function->kind == TW_KIND_REGION)
        return PHRASE("region \"%s\"", function->name);
    if (name.length > LONGEST_NAME)
        name = tw_name_stem(function->name);
    if (file)
        return PHRASE("%.*s (%s:%d)", (int)name.length, name.start, basename(file), line);
    if (function->module && !strstr(function->name, function->module))
        return PHRASE("%.*s (%s)", (int)name.length, name.start, function->module);
    return PHRASE("%.*s", (int)name.length, name.start);
}

static const char *name_of(struct search *search, const struct tw_function *function)
{
    return name_at(search, function, function->file, function->line);
}

/* Passes over inlined helpers, unless nothing above them is timed. */
static int timed_caller(const struct tw_model *model, const struct tw_node *node)
{
    int above = node->parent;
    while (above != TW_ROOT && !model->nodes[above].timed)
        above = model->nodes[above].parent;
    return model->nodes[above == TW_ROOT ? node->parent : above].function;
}

/* ", mostly under X", if one caller accounts for most of a function's own time. */
static const char *main_caller(struct search *search, const struct tw_function *function)
{
    const struct tw_model *model = search->model;
    double *time_s = tw_zeroed(arrlenu(model->functions), sizeof *time_s);
    int index = (int)(function - model->functions), caller = TW_NONE;
    TW_EACH (node, model->nodes) {
        int parent = node->function == index ? timed_caller(model, node) : TW_NONE;
        if (parent != TW_NONE && parent != index &&
            (time_s[parent] += node->times.estimated_self_s) > function->times.estimated_self_s / 2)
            caller = parent;
    }
    free(time_s);
    if (caller == TW_NONE || model->functions[caller].kind == TW_KIND_FOLDED)
        return "";
    return PHRASE(", mostly under %s", name_of(search, &model->functions[caller]));
}

static const char *place_of(struct search *search, int node, const char *file, int line)
{
    return name_at(search, tw_node_function(search->model, node), file, line);
}

/* "thread 3 was", if one thread caused most of a holder's waiting. */
static const char *latecomer(struct search *search, int lock, const struct tw_holder *holder)
{
    const struct tw_model *model = search->model;
    double *time_s = tw_zeroed(arrlenu(model->threads), sizeof *time_s);
    const struct tw_thread *late = NULL;
    TW_EACH (wait, model->waits)
        if (wait->lock == lock && wait->cause_node == holder->node &&
            (time_s[wait->cause_thread] += wait->wait_s) > 0.75 * holder->caused_wait_s)
            late = &model->threads[wait->cause_thread];
    free(time_s);
    return late ? PHRASE("thread %u", late->number) : "the last thread";
}

const struct tw_function *tw_holder_caller(const struct tw_model *model, const struct tw_lock *lock,
                                           const struct tw_holder *holder)
{
    const struct tw_node *nodes = model->nodes;
    int nearest = TW_ROOT;
    if (lock->is_barrier || lock->contention_s == 0)
        return NULL;
    TW_EACH (site, lock->sites) {
        int own = holder->node, other = nodes[site->node].parent;
        while (own != TW_ROOT && other != TW_NONE && nodes[own].function == nodes[other].function) {
            own = nodes[own].parent;
            other = nodes[other].parent;
        }
        if (own != holder->node && nodes[own].depth > nodes[nearest].depth)
            nearest = own;
    }
    return nearest == TW_ROOT ? NULL : tw_node_function(model, nearest);
}

static const char *blame(struct search *search, int index)
{
    const struct tw_lock *lock = &search->model->locks[index];
    const struct tw_holder *holder = lock->holders;
    if (!holder || holder->node == TW_ROOT)
        return "";
    const char *place = place_of(search, holder->node, holder->file, holder->line);
    if (lock->is_barrier)
        return PHRASE(" For %s of that, %s was still in %s.",
                      tw_seconds(holder->caused_wait_s).text, latecomer(search, index, holder),
                      place);
    const struct tw_function *caller = tw_holder_caller(search->model, lock, holder);
    return PHRASE(" For %s of that, it was held in %s%s.", tw_seconds(holder->caused_wait_s).text,
                  place, caller ? PHRASE(", under %s", name_of(search, caller)) : "");
}

static void find_contended_locks(struct search *search)
{
    const struct tw_model *model = search->model;
    TW_EACH (index, model->lock_ranking) {
        const struct tw_lock *lock = &model->locks[*index];
        if (lock->contention_s <= notable_wait * model->run.active_s)
            return;
        if (tw_is_openmp_barrier(lock))
            continue;
        const struct tw_lock_site *site = &lock->sites[0];
        int caller = model->nodes[site->node].parent;
        const char *where =
            caller == TW_ROOT
                ? ""
                : PHRASE(", most of all in %s", place_of(search, caller, site->file, site->line));
        FIND(lock->is_barrier ? "barrier" : "lock", lock->contention_s,
             "Threads waited %s %s %s%s.%s", share(search, lock->contention_s),
             lock->is_barrier ? "at" : "for", lock->name, where, blame(search, *index));
        int holder = lock->holders ? lock->holders->node : caller;
        about(search, holder == TW_ROOT ? NULL : tw_node_function(model, holder),
              tw_node_function(model, site->node), &model->nodes[site->node]);
    }
}

static bool is_own_work(const struct tw_function *function)
{
    return function->kind == TW_KIND_FUNCTION || function->kind == TW_KIND_REGION;
}

static double on_other_ranks(const struct tw_model *model, const struct tw_function *function)
{
    return (function->times.estimated_self_s - function->slowest_rank_s) / (model->run.ranks - 1);
}

static bool is_start_or_end(const struct tw_function *function)
{
    return strncmp(function->name, "MPI_Init", 8) == 0 ||
           strcmp(function->name, "MPI_Finalize") == 0;
}

static void find_mpi_time(struct search *search)
{
    const struct tw_model *model = search->model;
    const struct tw_function *call = NULL, *uneven = NULL;
    double mpi_s = 0, excess_s = 0;
    TW_EACH (function, model->functions) {
        double time_s = function->times.estimated_self_s;
        if (function->kind == TW_KIND_MPI && !is_start_or_end(function)) {
            mpi_s += time_s;
            call = !call || time_s > call->times.estimated_self_s ? function : call;
        }
        double others_s = model->run.ranks > 1 ? on_other_ranks(model, function) : time_s;
        if (is_own_work(function) && function->slowest_rank_s > 1.25 * others_s &&
            function->slowest_rank_s - others_s > excess_s) {
            excess_s = function->slowest_rank_s - others_s;
            uneven = function;
        }
    }
    if (!call || mpi_s <= notable_wait * model->run.active_s)
        return;
    /* Every other rank may have had to wait out the excess. Ranks that share CPUs wait far longer
     * than that, so it is also set against their work. */
    if (uneven &&
        excess_s * (model->run.ranks - 1) > fmin(mpi_s, model->run.active_s - mpi_s) / 4) {
        search->explained = (int)(uneven - model->functions);
        FIND("imbalance", mpi_s,
             "Rank %d spends %s in %s, against %s on the other ranks. Ranks spend %s in MPI calls, "
             "most of all in %s: spread that work more evenly.",
             uneven->slowest_rank, tw_seconds(uneven->slowest_rank_s).text, name_of(search, uneven),
             tw_seconds(on_other_ranks(model, uneven)).text, share(search, mpi_s), call->name);
        about(search, uneven, call, NULL);
    } else {
        FIND("mpi", mpi_s, "Ranks spend %s in MPI calls, most of all in %s (%s)%s.",
             share(search, mpi_s), call->name, tw_counted(call->times.calls, "call").text,
             main_caller(search, call));
        about(search, call, call, NULL);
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

/* Returns whether the timeline has found work that ranks wait for. */
static bool find_delays(struct search *search)
{
    const struct tw_model *model = search->model;
    const struct tw_study *study = model->study;
    size_t before = arrlenu(search->findings);
    if (!study)
        return false;
    double covered = study->is_partial ? (study->to_s - study->from_s) / model->run.wall_s : 1;
    TW_EACH (delay, study->delays) {
        if (!(delay->wait_s > notable_wait * model->run.active_s * covered))
            continue;
        const struct tw_function *work = tw_node_function(model, delay->node);
        if (arrlenu(search->findings) == before)
            search->explained = main_part(model, delay->node);
        FIND("imbalance", delay->wait_s, "%s",
             keep(search, tw_delay_sentence(model, delay, name_of(search, work))));
        about(search, work, &model->functions[delay->call], NULL);
    }
    return arrlenu(search->findings) > before;
}

/* Neither hooks nor samples see a retired function sleep, so that time stays with its caller. */
static const char *retired_callees(struct search *search, const struct tw_function *function)
{
    const struct tw_model *model = search->model;
    TW_EACH (node, model->nodes) {
        if (node->parent == TW_NONE || node->parent == TW_ROOT ||
            tw_node_function(model, node->parent) != function)
            continue;
        const struct tw_function *callee = &model->functions[node->function];
        if (callee->retired && callee != function)
            return PHRASE(
                " That may include retired callees such as %s; TRACE_BUDGET=unlimited tells "
                "them apart.",
                name_of(search, callee));
    }
    return "";
}

static void describe_function(struct search *search, const struct tw_function *function)
{
    const struct tw_times *times = &function->times;
    const char *name = name_of(search, function), *time = share(search, times->estimated_self_s);
    /* A few milliseconds may fall between two samples. */
    if (times->blocked_s > 0.75 * times->estimated_self_s && times->blocked_s > 0.05)
        FIND("blocked", times->estimated_self_s,
             "%s spends %s mostly off the CPU: asleep, in I/O, descheduled, or in a wait that is "
             "not wrapped.%s",
             name, time, retired_callees(search, function));
    else if (tw_is_fully_timed(function) && times->calls)
        FIND("function", times->estimated_self_s, "%s takes %s in its own code, over %s.", name,
             time, tw_counted(times->calls, "call").text);
    else
        FIND("function", times->estimated_self_s, "%s takes about %s%s.", name, time,
             main_caller(search, function));
    about(search, function, NULL, NULL);
}

static void find_hot_functions(struct search *search)
{
    const struct tw_model *model = search->model;
    TW_EACH (index, model->ranking) {
        const struct tw_function *function = &model->functions[*index];
        double time_s = function->times.estimated_self_s;
        if (time_s <= 0 || (search->findings && time_s < notable * model->run.active_s))
            return;
        if (is_own_work(function) && *index != search->explained)
            describe_function(search, function);
    }
}

/* The innermost region that holds most of the time says more than one around everything. */
static void find_dominant_region(struct search *search)
{
    const struct tw_model *model = search->model;
    const struct tw_function *found = NULL;
    TW_EACH (function, model->functions) {
        double time_s = function->times.estimated_inclusive_s;
        if (function->kind == TW_KIND_REGION && time_s > model->run.active_s / 2 &&
            function->times.estimated_self_s < time_s / 2 &&
            (!found || time_s < found->times.estimated_inclusive_s))
            found = function;
    }
    if (!found || found->times.estimated_inclusive_s > model->run.active_s)
        return;
    if (found->times.calls <= arrlenu(model->threads) &&
        found->times.estimated_inclusive_s > 0.9 * model->run.active_s)
        return; /* one pass around everything tells nothing */
    FIND("region", found->times.estimated_inclusive_s, "Region \"%s\" holds %s, over %s.",
         found->name, share(search, found->times.estimated_inclusive_s),
         tw_counted(found->times.calls, "pass").text);
    about(search, found, NULL, NULL);
}

static int by_time(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_finding *)b)->time_s, ((const struct tw_finding *)a)->time_s);
}

struct tw_finding *tw_find(const struct tw_model *model)
{
    struct search search = {.model = model, .explained = TW_NONE};
    find_contended_locks(&search);
    if (!find_delays(&search))
        find_mpi_time(&search);
    tw_find_openmp(model, &search.findings);
    find_hot_functions(&search);
    find_dominant_region(&search);
    TW_SORT(search.findings, by_time);
    while (arrlen(search.findings) > MOST_FINDINGS)
        free(arrpop(search.findings).text);
    TW_EACH (finding, search.findings)
        if (model->study && model->study->is_range)
            finding->text = tw_format("%s This is %s.", keep(&search, finding->text),
                                      keep(&search, tw_coverage_text(model->study)));
    TW_EACH (scrap, search.scraps)
        free(*scrap);
    arrfree(search.scraps);
    return search.findings;
}

void tw_findings_free(struct tw_finding *findings)
{
    TW_EACH (finding, findings)
        free(finding->text);
    arrfree(findings);
}
