/* A late thread's time in the cause is compared, reason by reason, with that of the threads that
 * waited for it. What it has more of is why it was late. All this comes from totals. */
#include "analysis/reasons.h"

#include <math.h>

#include "analysis/waking.h"
#include "profile/late_work.h"
#include "profile/spent.h"

enum {
    /* Waits are judged for a batch of processes at a time, so that few threads' times are here. */
    FEWEST_IN_BATCH = 64,
    MOST_BATCHES = 64,
    MOST_PEERS = 8,
    FEWEST_PERIODS = 3, /* of samples, for a reason other than work */
};

/* A smaller part of a wait is taken for noise, and goes to the other reasons. */
static const double sliver = 0.15;

/* Work takes this many times as long on a CPU that it shares with one other thread. */
static const double shared_stretch = 2;

struct amounts {
    double of[TW_REASON_UNKNOWN]; /* seconds, by reason */
};

/* A thread's time. The hash maps are by node, and by ~function. */
struct thread_summary {
    bool is_made; /* else it has no times, or is not needed for this batch */
    struct amounts outside_waits;
    struct amounts_by_index {
        int key;
        struct amounts value;
    } * own, *inclusive;
};

/* Where the threads of one process waited. */
struct site_key {
    int process, node;
};

struct cause_key {
    int process, is_mpi, cause_thread, cause_node;
};

struct judge {
    const struct tw_model *model;
    struct thread_summary *summaries; /* by thread */
    double *standstills;
    struct waiting_site {
        struct site_key key;
        int *threads; /* an array of those that came by */
    } * sites;
    struct {
        struct cause_key key;
        double value;
    } * waited_s;
};

/* ---- Amounts ---- */

static double sum(struct amounts amounts)
{
    double seconds = 0;
    for (int reason = 0; reason < TW_REASON_UNKNOWN; reason++)
        seconds += amounts.of[reason];
    return seconds;
}

static double on_cpu(struct amounts amounts)
{
    return amounts.of[TW_REASON_WORK] + amounts.of[TW_REASON_KERNEL];
}

static double off_cpu(struct amounts amounts)
{
    return amounts.of[TW_REASON_NO_CPU] + amounts.of[TW_REASON_BLOCKED];
}

static double stretch(struct amounts amounts)
{
    const double little_s = 0.02; /* says little about the machine */
    return 1 + amounts.of[TW_REASON_NO_CPU] / (on_cpu(amounts) + little_s);
}

static void add(struct amounts *to, struct amounts more, double factor)
{
    for (int reason = 0; reason < TW_REASON_UNKNOWN; reason++)
        to->of[reason] = fmax(0, to->of[reason] + more.of[reason] * factor);
}

static void scale_cpu_time(struct amounts *amounts, double seconds)
{
    double factor = on_cpu(*amounts) > 0 ? seconds / on_cpu(*amounts) : 0;
    amounts->of[TW_REASON_WORK] *= factor;
    amounts->of[TW_REASON_KERNEL] *= factor;
}

/* On a busy machine, work brings waiting for a CPU with it, and that goes when the work does. */
static struct amounts stretched(struct amounts amounts, double factor)
{
    double moved_s = fmin(amounts.of[TW_REASON_NO_CPU], on_cpu(amounts) * (factor - 1));
    scale_cpu_time(&amounts, on_cpu(amounts) + moved_s);
    amounts.of[TW_REASON_NO_CPU] -= moved_s;
    return amounts;
}

/* ---- Standing still ---- */

static bool is_communication(const struct tw_model *model, int node)
{
    const struct tw_function *function = node == TW_ROOT ? NULL : tw_node_function(model, node);
    static const char *const may_sleep[] = {"MPI_File", "MPI_Comm_", "MPI_Win_", "MPI_Abort"};
    bool is = function && function->kind == TW_KIND_MPI && !tw_starts_or_ends_mpi(function);
    for (size_t i = 0; is && i < sizeof may_sleep / sizeof *may_sleep; i++)
        is = strncmp(function->name, may_sleep[i], strlen(may_sleep[i])) != 0;
    return is;
}

struct standstills {
    const struct tw_model *model;
    double *asleep_s; /* an array by thread */
    double most_polled_s;
};

static void add_standstill(void *context, int thread, const struct tw_spent *times)
{
    struct standstills *found = context;
    double blocked_s = 0, all_s = 0;
    TW_EACH (spent, times)
        if (is_communication(found->model, spent->key)) {
            blocked_s += spent->seconds[TW_REASON_BLOCKED];
            all_s += tw_spent_seconds(spent);
        }
    found->asleep_s[thread] = blocked_s;
    found->most_polled_s =
        fmax(found->most_polled_s, blocked_s < all_s / 2 ? all_s - blocked_s : 0);
}

double *tw_find_standstills(const struct tw_model *model)
{
    struct standstills found = {.model = model};
    for (ptrdiff_t i = 0; i < arrlen(model->threads); i++)
        arrput(found.asleep_s, 0);
    tw_visit_spent(model, NULL, add_standstill, &found);
    TW_EACH (seconds, found.asleep_s)
        *seconds = *seconds < 2 * found.most_polled_s ? *seconds : 0;
    return found.asleep_s;
}

/* ---- Threads' times ---- */

static void add_at(struct amounts_by_index **map, int key, struct amounts more)
{
    struct amounts amounts = hmget(*map, key);
    add(&amounts, more, 1);
    hmput(*map, key, amounts);
}

static void add_to_node(const struct tw_model *model, struct amounts_by_index **map, int node,
                        struct amounts amounts)
{
    add_at(map, node, amounts);
    if (node != TW_ROOT)
        add_at(map, ~model->nodes[node].function, amounts);
}

static void summarise(void *context, int thread, const struct tw_spent *times)
{
    struct judge *judge = context;
    const struct tw_model *model = judge->model;
    struct thread_summary *summary = &judge->summaries[thread];
    TW_EACH (spent, times) {
        struct amounts amounts;
        for (int reason = 0; reason < TW_REASON_UNKNOWN; reason++)
            amounts.of[reason] = spent->seconds[reason];
        if (judge->standstills[thread] > 0 && is_communication(model, spent->key)) {
            amounts.of[TW_REASON_NO_CPU] += amounts.of[TW_REASON_BLOCKED];
            amounts.of[TW_REASON_BLOCKED] = 0;
        }
        add_to_node(model, &summary->own, tw_own_code(model, spent->key), amounts);
        if (spent->key != TW_ROOT && tw_is_wait(tw_node_function(model, spent->key)))
            amounts = (struct amounts){0};
        add(&summary->outside_waits, amounts, 1);
        for (int node = spent->key; node != TW_NONE; node = model->nodes[node].parent)
            add_to_node(model, &summary->inclusive, node, amounts);
    }
    summary->is_made = true;
}

static struct thread_summary *summary_of(struct judge *judge, int thread)
{
    return &judge->summaries[thread];
}

/* A row does not say which of its process's threads waited. An OpenMP worker has no time of its own
 * at the barrier that ends a region, so it is enough to have been in the caller. */
static const int *threads_at(struct judge *judge, const struct tw_wait *wait)
{
    const struct tw_model *model = judge->model;
    struct waiting_site site = {.key = {wait->process, wait->node}};
    if (hmgeti(judge->sites, site.key) >= 0)
        return hmgetp(judge->sites, site.key)->threads;
    int place = model->nodes[wait->node].depth > 1 && !tw_is_mpi_wait(wait->kind)
                    ? model->nodes[wait->node].parent
                    : wait->node;
    for (int thread = (int)TW_COUNT_UP_TO(model->threads, process, wait->process - 1);
         thread < arrlen(model->threads) && model->threads[thread].process == wait->process;
         thread++)
        if (hmgeti(summary_of(judge, thread)->inclusive, place) >= 0)
            arrput(site.threads, thread);
    hmputs(judge->sites, site);
    return site.threads;
}

static struct amounts time_at(struct judge *judge, int thread, int key, bool is_own)
{
    struct thread_summary *summary = summary_of(judge, thread);
    return is_own ? hmget(summary->own, key) : hmget(summary->inclusive, key);
}

/* The mean of the threads that waited. */
struct peers {
    int count;
    struct amounts in_cause, outside_waits;
};

static struct peers peers_of(struct judge *judge, const struct tw_wait *wait, int key, bool is_own)
{
    struct peers peers = {0};
    const int *threads = threads_at(judge, wait);
    int compared[MOST_PEERS], count = 0;
    peers.count = (int)arrlen(threads) - tw_has_int(threads, wait->cause_thread);
    for (ptrdiff_t i = 0; i < arrlen(threads); i += arrlen(threads) / MOST_PEERS + 1)
        if (threads[i] != wait->cause_thread)
            compared[count++] = threads[i];
    for (int i = 0; i < count; i++) {
        add(&peers.in_cause, time_at(judge, compared[i], key, is_own), 1.0 / count);
        add(&peers.outside_waits, summary_of(judge, compared[i])->outside_waits, 1.0 / count);
    }
    return peers;
}

/* ---- One wait ---- */

static struct cause_key cause_of(const struct tw_wait *wait)
{
    return (struct cause_key){wait->process, tw_is_mpi_wait(wait->kind), wait->cause_thread,
                              wait->cause_node};
}

/* For a delay that totals do not show, as when threads are late in turn. Time off the CPU varies
 * most from pass to pass, so it is to blame if there was enough of it. */
static struct amounts unseen_excess(struct amounts late, double delay_s, double factor)
{
    struct amounts excess = {0};
    if (off_cpu(late) >= 0.8 * delay_s)
        scale_cpu_time(&late, 0);
    add(&excess, stretched(late, factor), sum(late) > 0 ? delay_s / sum(late) : 0);
    return excess;
}

/* For a thread that others wait to catch up with them. `are_alike` if it has the same job. */
static struct amounts excess_over(struct amounts late, struct amounts late_in_all,
                                  const struct peers *peers, double delay_s, bool are_alike)
{
    bool does_more = on_cpu(late_in_all) > 1.1 * on_cpu(peers->outside_waits);
    double factor =
        fmax(stretch(peers->outside_waits), does_more && are_alike ? shared_stretch : 1);
    struct amounts excess = late;
    add(&excess, peers->in_cause, -1);
    /* Samples tell the kernel from user code less well than they tell the sum of the two. */
    scale_cpu_time(&excess, fmax(0, on_cpu(late) - on_cpu(peers->in_cause)));
    excess = stretched(excess, factor);
    if (!does_more) /* then the others had as much to do elsewhere */
        scale_cpu_time(&excess, fmin(on_cpu(excess), fmax(0, delay_s - off_cpu(excess))));
    if (sum(excess) < delay_s / 2)
        add(&excess,
            unseen_excess(late, delay_s - sum(excess),
                          fmax(factor, are_alike ? shared_stretch : 1)),
            1);
    return excess;
}

/* In proportion to the parts of the wait. All zeros if nothing is known. */
static struct amounts weigh_reasons(struct judge *judge, const struct tw_wait *wait)
{
    const struct tw_model *model = judge->model;
    int thread = wait->cause_thread, node = wait->cause_node;
    bool is_call = node != TW_ROOT && tw_is_wait(tw_node_function(model, node));
    bool compares = wait->kind != TW_WAIT_LOCK && wait->kind != TW_WAIT_JOIN &&
                    wait->kind != TW_WAIT_DEVICE_IDLE;
    /* An OpenMP lock knows only its nearest untimed caller, so samples may have another node. */
    bool by_function = !is_call && node != TW_ROOT && (compares || !model->nodes[node].timed);
    int key = by_function ? ~model->nodes[node].function : node;
    /* The replay names a node for its own time, and totals name it with its callees. */
    bool is_own = is_call || (wait->extra_s > 0 && sum(time_at(judge, thread, key, true)) > 0);
    struct amounts late = time_at(judge, thread, key, is_own);
    struct amounts in_all = summary_of(judge, thread)->outside_waits;
    struct peers peers = peers_of(judge, wait, key, is_own);
    double delay_s = hmget(judge->waited_s, cause_of(wait)) / fmax(1, peers.count);
    if (!(sum(late) > 0))
        return (struct amounts){.of[TW_REASON_WORK] = 1};
    if (is_call) /* most of whose time may be waiting of its own */
        return unseen_excess(late, delay_s, 1);
    if (!compares)
        return stretched(late, stretch(peers.outside_waits));
    /* A condition may be part of a barrier that is made by hand, or wake a consumer. */
    bool are_alike = wait->kind != TW_WAIT_CONDITION || on_cpu(peers.in_cause) > on_cpu(late) / 4;
    return excess_over(late, in_all, &peers, fmin(delay_s, sum(late)), are_alike);
}

static void drop_noise(struct amounts *parts, double period_s)
{
    for (int reason = TW_REASON_WORK + 1; reason < TW_REASON_UNKNOWN; reason++)
        if (parts->of[reason] < fmin(FEWEST_PERIODS * period_s, 0.9 * sum(*parts))) {
            parts->of[TW_REASON_WORK] += parts->of[reason];
            parts->of[reason] = 0;
        }
    double least_s = sliver * sum(*parts);
    for (int reason = 0; reason < TW_REASON_UNKNOWN; reason++)
        parts->of[reason] = parts->of[reason] < least_s ? 0 : parts->of[reason];
}

static void split(struct judge *judge, struct tw_wait wait, struct tw_wait **rows)
{
    const struct tw_profile_thread *late =
        wait.cause_thread == TW_NONE ? NULL : &judge->model->threads[wait.cause_thread];
    bool is_known =
        late && summary_of(judge, wait.cause_thread)->is_made && !isnan(late->running_s);
    struct amounts parts = is_known ? weigh_reasons(judge, &wait) : (struct amounts){0};
    drop_noise(&parts, late ? late->period_s : 0);
    if (!(sum(parts) > 0 && isfinite(sum(parts)))) {
        wait.reason = is_known || (late && late->is_queue) ? TW_REASON_WORK : TW_REASON_UNKNOWN;
        arrput(*rows, wait);
        return;
    }
    for (enum tw_reason reason = 0; reason < TW_REASON_UNKNOWN; reason++) {
        struct tw_wait row = wait;
        row.reason = reason;
        row.wait_s *= parts.of[reason] / sum(parts);
        row.extra_s *= parts.of[reason] / sum(parts);
        if (parts.of[reason] > 0)
            arrput(*rows, row);
    }
}

static void need(bool *is_needed, int **threads, int thread)
{
    if (!is_needed[thread])
        arrput(*threads, thread);
    is_needed[thread] = true;
}

/* A sorted array: the threads of those processes, and the threads that they waited for. */
static int *threads_for(const struct tw_model *model, int first, int end,
                        const struct tw_wait *waits)
{
    bool *is_needed = tw_zeroed(arrlenu(model->threads), sizeof *is_needed);
    int *threads = NULL;
    TW_EACH (wait, waits)
        if (wait->cause_thread != TW_NONE)
            need(is_needed, &threads, wait->cause_thread);
    int end_thread = threads ? (int)TW_COUNT_UP_TO(model->threads, process, end - 1) : 0;
    for (int thread = (int)TW_COUNT_UP_TO(model->threads, process, first - 1); thread < end_thread;
         thread++)
        need(is_needed, &threads, thread);
    free(is_needed);
    TW_SORT(threads, tw_compare_ints);
    return threads;
}

/* The waits of the processes from `first` to before `end`. */
static void judge_batch(struct judge *judge, int first, int end, struct tw_wait **rows)
{
    struct tw_wait *waits = NULL;
    TW_EACH (wait, judge->model->waits)
        if (first <= wait->process && wait->process < end)
            arrput(waits, *wait);
    TW_EACH (wait, waits) {
        double seconds = hmget(judge->waited_s, cause_of(wait)) + wait->wait_s;
        hmput(judge->waited_s, cause_of(wait), seconds);
    }
    int *threads = threads_for(judge->model, first, end, waits);
    if (threads)
        tw_visit_spent(judge->model, threads, summarise, judge);
    TW_EACH (wait, waits)
        split(judge, *wait, rows);
    TW_EACH (thread, threads) {
        hmfree(judge->summaries[*thread].own);
        hmfree(judge->summaries[*thread].inclusive);
        judge->summaries[*thread] = (struct thread_summary){0};
    }
    for (ptrdiff_t i = 0; i < hmlen(judge->sites); i++)
        arrfree(judge->sites[i].threads);
    hmfree(judge->sites);
    hmfree(judge->waited_s);
    arrfree(threads);
    arrfree(waits);
}

void tw_give_reasons(struct tw_model *model)
{
    struct judge judge = {.model = model,
                          .summaries =
                              tw_zeroed(arrlenu(model->threads), sizeof(struct thread_summary)),
                          .standstills = tw_find_standstills(model)};
    struct tw_wait *rows = NULL;
    int processes = (int)arrlen(model->processes),
        batch = processes / MOST_BATCHES + FEWEST_IN_BATCH;
    for (int first = 0; first < processes; first += batch)
        judge_batch(&judge, first, first + batch, &rows);
    arrfree(model->waits);
    model->waits = rows;
    tw_blame_slow_waking(model);
    TW_SORT(model->waits, tw_compare_waits);
    free(judge.summaries);
    arrfree(judge.standstills);
}
