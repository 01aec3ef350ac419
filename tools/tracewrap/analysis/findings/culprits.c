/* Who is to blame for some waits: a few ranks or threads, or nobody, as they take turns. */
#include <math.h>

#include "analysis/findings/finder.h"
#include "profile/spent.h"
#include "profile/tracks.h"

/* A rank, or the threads that have one number. Lists of them are hash maps. */
struct party {
    int key;
    double caused_s, waited_s;
};

static struct party *party_of(struct party **parties, int number)
{
    if (hmgeti(*parties, number) < 0)
        hmputs(*parties, (struct party){.key = number});
    return hmgetp(*parties, number);
}

static int culprit_of(const struct tw_model *model, const struct tw_wait *wait, bool by_rank)
{
    return by_rank ? tw_rank_of_thread(model, wait->cause_thread)
                   : (int)model->threads[wait->cause_thread].number;
}

bool tw_has_been_in(const struct tw_model *model, int thread, int node)
{
    TW_EACH (own, model->tracks ? model->tracks->tracks[thread].nodes : NULL)
        if (*own > TW_ROOT && tw_is_under(model, *own, node))
            return true;
    return false;
}

/* Rows do not say which thread waited. So they are shared out by all of threads' waiting in calls
 * of that kind. Idle waits are too common for that alone: the thread must have made this one. */
static void add_waiting_threads(const struct tw_model *model, const struct tw_wait *wait,
                                double all_s, struct party **parties)
{
    enum tw_function_kind kind = tw_node_function(model, wait->node)->kind;
    double sum_s = 0;
    for (int i = 0; kind <= TW_KIND_WAIT && i < arrlen(model->threads); i++) {
        const struct tw_profile_thread *thread = &model->threads[i];
        if (kind == TW_KIND_WAIT && !tw_has_been_in(model, i, wait->node))
            continue;
        sum_s += thread->waiting_s[kind];
        party_of(parties, (int)thread->number)->waited_s += thread->waiting_s[kind];
    }
    for (ptrdiff_t i = 0; sum_s > 0 && i < hmlen(*parties); i++)
        (*parties)[i].waited_s *= all_s / sum_s;
}

/* A party that is always late makes others wait and never waits itself. With jitter, the two
 * cancel. Returns those that caused much more than they suffered, if that is most of the waiting,
 * and more than chance would leave after that many rounds.
 */
static int *steady_culprits(const struct party *parties, double all_s, double rounds)
{
    double enough_s = all_s * fmin(0.8, fmax(0.5, 4.5 / sqrt(fmax(1, rounds))));
    double net_s = 0, most_s = 0;
    int *numbers = NULL;
    for (const struct party *party = parties; party < parties + hmlen(parties); party++) {
        if (party->caused_s > 0.9 * all_s)
            return TW_COPY(&party->key, 1);
        net_s += fmax(0, party->caused_s - party->waited_s);
        most_s = fmax(most_s, party->caused_s - party->waited_s);
    }
    for (ptrdiff_t i = 0; net_s > enough_s && i < hmlen(parties); i++)
        if (parties[i].caused_s - parties[i].waited_s >= most_s / 4)
            arrput(numbers, parties[i].key);
    TW_SORT(numbers, tw_compare_ints);
    return numbers;
}

/* One thread's time in a function and its callees, and that of the others that ran it. */
struct times_in_function {
    const struct tw_model *model;
    int function, thread;
    double own_s, others_s, others;
};

static void add_time_in_function(void *context, int thread, const struct tw_spent *times)
{
    struct times_in_function *sums = context;
    const struct tw_node *nodes = sums->model->nodes;
    double seconds = 0;
    TW_EACH (spent, times) {
        int node = spent->key;
        while (node != TW_ROOT && nodes[node].function != sums->function)
            node = nodes[node].parent;
        seconds += node == TW_ROOT ? 0 : tw_spent_seconds(spent);
    }
    *(thread == sums->thread ? &sums->own_s : &sums->others_s) += seconds;
    sums->others += thread != sums->thread && seconds > 0;
}

/* Where threads are late in turn, totals lay each one's delays at whatever it chanced to have a
 * little more of. That looks like a culprit, but its extra time there is far less than the delay.
 */
static bool is_chance(const struct tw_model *model, const struct tw_wait *waits)
{
    if (waits->kind != TW_WAIT_BARRIER || waits->cause_node == TW_ROOT)
        return false;
    int late = waits->cause_thread, process = model->threads[late].process, *threads = NULL;
    struct times_in_function times = {model, model->nodes[waits->cause_node].function,
                                      .thread = late};
    double waited_s = 0;
    TW_EACH (wait, waits)
        waited_s += wait->cause_thread == late ? wait->wait_s : 0;
    for (int i = (int)TW_COUNT_UP_TO(model->threads, process, process - 1);
         i < arrlen(model->threads) && model->threads[i].process == process; i++)
        arrput(threads, i);
    tw_visit_spent(model, threads, add_time_in_function, &times);
    arrfree(threads);
    if (times.others == 0)
        return false;
    double delay_s = waited_s / times.others;
    return model->threads[late].waiting_s[TW_KIND_BARRIER] > delay_s / 2 &&
           times.own_s - times.others_s / times.others < delay_s / 2;
}

/* The ranks in which threads waited for each other, unless all ranks have their part in that. */
static int *ranks_affected(const struct tw_model *model, const struct tw_wait *waits)
{
    struct party *parties = NULL;
    double most_s = 0;
    int *ranks = NULL;
    TW_EACH (wait, waits) {
        struct party *party = party_of(&parties, model->processes[wait->process].rank);
        most_s = fmax(most_s, party->waited_s += wait->wait_s);
    }
    for (ptrdiff_t i = 0; i < hmlen(parties); i++)
        if (parties[i].key >= 0 && parties[i].waited_s >= most_s / 4)
            arrput(ranks, parties[i].key);
    hmfree(parties);
    if (arrlen(ranks) >= model->run.ranks)
        arrfree(ranks);
    TW_SORT(ranks, tw_compare_ints);
    return ranks;
}

/* A busy machine stretches any delay, and has a finding of its own. So a lack of CPU is the reason
 * only if the program's own doing is a small part. */
static enum tw_reason main_reason(const double *by_reason)
{
    enum tw_reason reason = TW_REASON_WORK;
    for (enum tw_reason other = TW_REASON_BLOCKED; other < TW_REASONS; other++)
        reason = by_reason[other] > by_reason[reason] ? other : reason;
    return by_reason[TW_REASON_NO_CPU] > 3 * by_reason[reason] ? TW_REASON_NO_CPU : reason;
}

struct tw_culprits tw_find_culprits(const struct tw_model *model, struct tw_wait *waits)
{
    struct tw_culprits culprits = {0};
    struct party *parties = NULL;
    double all_s = 0, by_reason[TW_REASONS] = {0};
    if (!waits)
        return culprits;
    bool by_rank = tw_is_mpi_wait(waits->kind);
    TW_EACH (wait, waits) {
        all_s += wait->wait_s;
        party_of(&parties, culprit_of(model, wait, by_rank))->caused_s += wait->wait_s;
        if (by_rank)
            party_of(&parties, model->processes[wait->process].rank)->waited_s += wait->wait_s;
    }
    if (!by_rank)
        add_waiting_threads(model, waits, all_s, &parties);
    double rounds = (double)model->nodes[waits->node].times.calls / (double)hmlen(parties);
    int *numbers = is_chance(model, waits) ? NULL : steady_culprits(parties, all_s, rounds);
    TW_EACH (wait, waits)
        if (!numbers || tw_has_int(numbers, culprit_of(model, wait, by_rank))) {
            culprits.wait_s += wait->wait_s;
            by_reason[wait->reason] += wait->wait_s;
        }
    culprits.reason = main_reason(by_reason);
    culprits.is_jitter = !numbers;
    culprits.ranks = by_rank ? numbers : numbers ? ranks_affected(model, waits) : NULL;
    culprits.threads = by_rank ? NULL : numbers;
    hmfree(parties);
    arrfree(waits);
    return culprits;
}

/* Others wait out all of what one does alone, but only a small part of what all do. */
bool tw_is_noise(const struct tw_finding *finding)
{
    return !finding->work || finding->time_s < 0.7 * finding->work->times.estimated_inclusive_s;
}

enum tw_reason tw_reason_under(const struct tw_model *model, int node)
{
    double by_reason[TW_REASONS] = {0};
    if (node != TW_ROOT && tw_is_command(tw_node_function(model, node)))
        return TW_REASON_WORK;
    if (!tw_knows_reasons(model))
        return TW_REASON_UNKNOWN;
    for (int i = node; i < arrlen(model->nodes); i++) {
        const struct tw_times *times = &model->nodes[i].times;
        if (!tw_is_under(model, i, node))
            continue;
        by_reason[TW_REASON_WORK] +=
            times->estimated_self_s - times->no_cpu_s - times->system_s - times->blocked_s;
        by_reason[TW_REASON_KERNEL] += times->system_s;
        by_reason[TW_REASON_BLOCKED] += times->blocked_s;
    }
    return main_reason(by_reason);
}
