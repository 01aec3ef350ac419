/* The finding that the machine is the trouble: who went without a CPU, and who had it instead. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "analysis/reasons.h"
#include "profile/late_work.h"
#include "profile/spent.h"
#include "profile/wait_analysis.h"

/* Of the run's length; and a few of the scheduler's slices. */
static const double notable = 0.10, shortest_s = 0.05;

/* Of the worst thread's loss, for a thread to be named beside it. */
static const double comparable = 0.4;

struct loss {
    double lost_s;     /* without a CPU, where that held up its own work or that of others */
    double still_s;    /* the part of it for which it stood still in MPI */
    double inside_s;   /* and the part inside calls that wait */
    double caused_s;   /* others' waiting */
    double in_calls_s; /* its delay inside calls that wait, summed over those who then waited */
    double wanted_s;   /* lost_s, and its CPU time outside waits */
};

/* The threads of a process that did much of its waiting. */
static double count_waiters(const struct tw_model *model, int process)
{
    size_t first = TW_COUNT_UP_TO(model->threads, process, process - 1);
    size_t end = TW_COUNT_UP_TO(model->threads, process, process);
    double most_s = 0, count = 0;
    for (size_t i = first; i < end; i++)
        most_s = fmax(most_s, model->threads[i].wait_s);
    for (size_t i = first; i < end; i++)
        count += model->threads[i].wait_s >= most_s / 4;
    return fmax(1, count);
}

/* Returns the most that one thread waited for others' lack of a CPU. */
static double add_waits(const struct tw_model *model, struct loss *losses)
{
    struct tw_seconds_by_index *in_mpi = NULL, *for_threads = NULL;
    double most_s = 0;
    TW_EACH (wait, model->waits) {
        if (wait->reason != TW_REASON_NO_CPU || wait->node == TW_ROOT ||
            tw_starts_mpi(tw_node_function(model, wait->node)))
            continue;
        struct loss *loss = &losses[wait->cause_thread];
        loss->caused_s += tw_is_waiting_for_work(wait) ? 0 : wait->wait_s - wait->own_s;
        if (wait->cause_node != TW_ROOT && tw_is_wait(tw_node_function(model, wait->cause_node)))
            loss->in_calls_s += wait->wait_s;
        tw_add_seconds(tw_is_mpi_wait(wait->kind) ? &in_mpi : &for_threads, wait->process,
                       wait->wait_s);
    }
    for (ptrdiff_t i = 0; i < hmlen(in_mpi); i++)
        most_s = fmax(most_s, in_mpi[i].value);
    for (ptrdiff_t i = 0; i < hmlen(for_threads); i++)
        most_s = fmax(most_s, for_threads[i].value / count_waiters(model, for_threads[i].key));
    hmfree(in_mpi);
    hmfree(for_threads);
    return most_s;
}

/* Fills in the losses, and returns the wall time that they cost. */
static double find_losses(const struct tw_model *model, struct loss *losses)
{
    double *standstills = tw_find_standstills(model);
    double waited_s = add_waits(model, losses), longest_s = 0, busiest_s = 0, all_s = 0;
    TW_EACH (thread, model->threads) {
        struct loss *loss = &losses[thread - model->threads];
        if (isnan(thread->running_s))
            continue;
        double still_s = standstills[thread - model->threads];
        double kept_waiting_s = fmax(0, thread->kept_off_s - thread->descheduled_s);
        loss->still_s = still_s;
        loss->inside_s = fmin(kept_waiting_s, loss->in_calls_s);
        loss->lost_s = thread->descheduled_s + still_s + loss->inside_s;
        loss->wanted_s = loss->lost_s + thread->running_s;
        longest_s = fmax(longest_s, thread->running_s + thread->descheduled_s + still_s);
        busiest_s = fmax(busiest_s, thread->running_s);
        all_s += loss->lost_s;
    }
    arrfree(standstills);
    return fmax(longest_s - busiest_s, fmin(fmin(waited_s, all_s), model->run.wall_s - busiest_s));
}

/* Ranks that take turns on a CPU lose theirs while they wait for each other, and seem to lose
 * little. */
static double queued_s(const struct tw_model *model, int thread)
{
    struct tw_cpu_users users = tw_find_cpu_users(model, thread);
    free(users.who);
    free(users.cpus);
    return fmin(users.queued_s, model->threads[thread].kept_off_s);
}

/* What another finding's cure would take out of the run need not wait for a CPU any more. */
static double part_left(const struct tw_finder *finder)
{
    double most_s = 0;
    TW_EACH (finding, finder->findings)
        if (!finding->is_tuning && finding->reason != TW_REASON_NO_CPU)
            most_s = fmax(most_s, finding->gain_s);
    return 1 - most_s / finder->model->run.wall_s;
}

static void copy_spent(void *copy, int thread, const struct tw_spent *spent)
{
    (void)thread;
    *(struct tw_spent **)copy = TW_COPY(spent, arrlenu(spent));
}

/* The function in which a thread lost the most, or NULL. */
static const struct tw_function *worst_place(const struct tw_model *model, int thread,
                                             const struct loss *loss)
{
    const struct tw_profile_thread *own = &model->threads[thread];
    bool stood = loss->still_s > loss->lost_s / 2, in_call = own->descheduled_s < loss->lost_s / 2;
    struct tw_seconds_by_index *by_function = NULL;
    int worst = TW_NONE;
    double most_s = -1;
    struct tw_spent *times = NULL;
    int *only = TW_COPY(&thread, 1);
    tw_visit_spent(model, only, copy_spent, (void *)&times);
    arrfree(only);
    TW_EACH (spent, times) {
        int function = model->nodes[spent->key].function;
        if (function == TW_NONE || tw_is_wait(&model->functions[function]) != in_call ||
            tw_starts_or_ends_mpi(&model->functions[function]))
            continue;
        function = in_call ? function : model->nodes[tw_program_node(model, spent->key)].function;
        tw_add_seconds(&by_function, function,
                       spent->seconds[stood ? TW_REASON_BLOCKED : TW_REASON_NO_CPU]);
        if (hmget(by_function, function) > most_s) {
            most_s = hmget(by_function, function);
            worst = function;
        }
    }
    hmfree(by_function);
    arrfree(times);
    return worst == TW_NONE ? NULL : &model->functions[worst];
}

static void add_once(int **numbers, int number)
{
    size_t at = 0;
    while (at < arrlenu(*numbers) && (*numbers)[at] < number)
        at++;
    if (at == arrlenu(*numbers) || (*numbers)[at] != number)
        arrins(*numbers, at, number);
}

static bool has_teams(const struct tw_model *model)
{
    TW_EACH (region, model->openmp.regions)
        if (region->threads > 1)
            return true;
    return false;
}

/* Ranks, and threads unless those are just the ranks' own. Returns the sum of their losses. */
static struct loss name_losers(const struct tw_model *model, const struct loss *losses, int worst,
                               struct tw_finding *finding)
{
    struct loss sum = {0};
    TW_EACH (thread, model->threads) {
        const struct loss *loss = &losses[thread - model->threads];
        if (loss->lost_s < comparable * losses[worst].lost_s)
            continue;
        sum.inside_s += loss->inside_s;
        sum.lost_s += loss->lost_s;
        sum.caused_s += loss->caused_s;
        sum.wanted_s += loss->wanted_s;
        if (model->processes[thread->process].rank >= 0)
            add_once(&finding->ranks, model->processes[thread->process].rank);
        add_once(&finding->threads, (int)thread->number);
    }
    if (finding->ranks && arrlen(finding->threads) == 1 && *finding->threads == 0 &&
        !has_teams(model))
        arrfree(finding->threads);
    return sum;
}

/* Sets the finding's kind by the evidence, and returns that in words. */
static const char *explain(struct tw_finder *finder, int worst, struct tw_finding *finding)
{
    const struct tw_model *model = finder->model;
    const struct tw_profile_thread *thread = &model->threads[worst];
    const struct tw_process *process = &model->processes[thread->process];
    if (process->throttled_s > thread->kept_off_s / 3) {
        finding->kind = TW_FINDING_QUOTA;
        return TW_PHRASE("Its cgroup has a quota of %.3g CPUs, and was throttled for %s.",
                         process->quota_cpus, tw_seconds(process->throttled_s).text);
    }
    if (process->driver_cpu_s > thread->kept_off_s / 2) {
        finding->kind = TW_FINDING_DEVICE_ON_CPUS;
        return TW_PHRASE("The device's driver used %s of CPU time in %s of its own.",
                         tw_seconds(process->driver_cpu_s).text,
                         tw_counted((uint64_t)process->driver_threads, "thread").text);
    }
    struct tw_cpu_users users = tw_find_cpu_users(model, worst);
    const char *cpus = tw_phrase_keep(finder, users.cpus), *who = tw_phrase_keep(finder, users.who);
    if (users.are_too_many) {
        finding->kind = TW_FINDING_SHARED_CPUS;
        return TW_PHRASE("The %d busy threads of %s share %s on %s.", users.busy, who, cpus,
                         process->host);
    }
    finding->kind = TW_FINDING_BUSY_HOST;
    return TW_PHRASE(
        "The run has %s for %s on %s%s, so another process or a hypervisor took that time.",
        tw_counted((uint64_t)users.busy, "busy thread").text, cpus, process->host,
        thread->nice > 0 ? TW_PHRASE(", at nice %d", thread->nice) : "");
}

void tw_find_no_cpu(struct tw_finder *finder)
{
    const struct tw_model *model = finder->model;
    struct loss *losses = tw_zeroed(arrlenu(model->threads), sizeof *losses);
    double gain_s = find_losses(model, losses);
    int worst = 0;
    for (int i = 0; i < arrlen(model->threads); i++)
        worst = losses[i].lost_s > losses[worst].lost_s ? i : worst;
    if (model->threads && losses[worst].lost_s > 0)
        gain_s = fmax(gain_s, queued_s(model, worst)) * part_left(finder);
    if (!(gain_s >= fmax(shortest_s, notable * model->run.wall_s))) {
        free(losses);
        return;
    }
    struct tw_finding finding = {TW_FINDING_STOPPED, TW_REASON_NO_CPU, .gain_s = gain_s,
                                 .work = worst_place(model, worst, &losses[worst])};
    struct loss sum = name_losers(model, losses, worst, &finding);
    const char *evidence =
        losses[worst].still_s > losses[worst].lost_s / 2 ? "" : explain(finder, worst, &finding);
    const char *who = tw_host_rows(model) == 1 && !finding.ranks
                          ? "the program"
                          : tw_phrase_who(finder, finding.ranks, finding.threads);
    bool stands_out = arrlen(finding.ranks) + arrlen(finding.threads) == 1 ||
                      (finding.ranks && arrlen(finding.ranks) < model->run.ranks);
    if (stands_out && sum.caused_s > sum.lost_s / 4)
        who = TW_PHRASE("others waited %s because %s", tw_seconds(sum.caused_s).text, who);
    finding.time_s = fmax(sum.lost_s, sum.caused_s);
    const char *inside = model->threads[worst].woken_s > losses[worst].inside_s / 3
                             ? "mostly just after being woken"
                             : "mostly in calls where others waited for an answer";
    const char *part =
        sum.inside_s > sum.lost_s / 2
            ? inside
            : TW_PHRASE("%s of the time at work", tw_percent(sum.lost_s, sum.wanted_s).text);
    TW_FIND(finding, "subject", who, "lost", tw_seconds(sum.lost_s).text, "part", part, "where",
            finding.work ? TW_PHRASE(", most of all in %s", tw_phrase_name(finder, finding.work))
                         : "",
            "evidence", evidence);
    free(losses);
}
