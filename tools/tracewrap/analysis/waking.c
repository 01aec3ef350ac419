/* A thread that is slow to get a CPU after a barrier or condition has woken it counts twice. Its
 * own wait goes on, and is charged to whoever woke it. Then it is late for the next meeting, and
 * that is charged to its work. The cause of both is the call in which it lacked a CPU. */
#include "analysis/waking.h"

#include <math.h>

#include "profile/spent.h"

/* Less is noise: in seconds on one thread, and as a part of the waiting that it would explain. */
static const double least_s = 0.05, least_part = 0.15;

struct meeting_key {
    int owner, node; /* the owner is a thread, or a process */
};

/* The waiting at one node of a process, or the part of it that one thread is said to cause. */
struct meeting {
    struct meeting_key key;
    double wait_s;
    double waking_s;       /* of that thread, or of all */
    double own_part;       /* how much of others' rows that makes up */
    struct tw_wait sample; /* one of the rows */
};

struct sleeper {
    double waking_s;
    int node;                 /* where it had the most of that */
    double caused_s, other_s; /* others' waiting, and the part put down to other reasons */
    double late_part;         /* how much of other_s its waking explains */
};

struct row_key {
    int kind, lock, node, thread, cause_node;
};

struct waking_search {
    struct tw_model *model;
    struct sleeper *sleepers;           /* by thread */
    struct meeting *sites, *by_threads; /* hash maps */
    struct {
        struct row_key key;
        struct tw_wait value;
    } * rows; /* the new ones */
};

static bool is_meeting(const struct tw_wait *wait)
{
    return (wait->kind == TW_WAIT_BARRIER || wait->kind == TW_WAIT_CONDITION) &&
           wait->cause_thread != TW_NONE;
}

static struct meeting *site_at(struct meeting **sites, int owner, int node)
{
    struct meeting_key key = {owner, node};
    if (hmgeti(*sites, key) < 0)
        hmputs(*sites, (struct meeting){.key = key});
    return hmgetp(*sites, key);
}

static double waking_in(const struct tw_model *model, const struct tw_spent *spent)
{
    enum tw_function_kind kind =
        spent->key == TW_ROOT ? TW_KIND_MPI : tw_node_function(model, spent->key)->kind;
    return kind == TW_KIND_BARRIER || kind == TW_KIND_WAIT ? spent->seconds[TW_REASON_NO_CPU] : 0;
}

/* A thread that spins may lose its CPU long before the wait ends, which delays nobody. */
static void find_waking(void *context, int index, const struct tw_spent *times)
{
    struct waking_search *search = context;
    const struct tw_profile_thread *thread = &search->model->threads[index];
    struct sleeper *sleeper = &search->sleepers[index];
    double all_s = 0, most_s = 0;
    TW_EACH (spent, times)
        all_s += waking_in(search->model, spent);
    if (all_s < least_s || thread->woken_s < all_s / 3)
        return;
    sleeper->waking_s = all_s;
    TW_EACH (spent, times) {
        double seconds = waking_in(search->model, spent);
        if (!(seconds > 0))
            continue;
        site_at(&search->by_threads, index, spent->key)->waking_s = seconds;
        site_at(&search->sites, thread->process, spent->key)->waking_s += seconds;
        sleeper->node = seconds > most_s ? spent->key : sleeper->node;
        most_s = fmax(most_s, seconds);
    }
}

static void add_row(struct waking_search *search, struct tw_wait row, int thread, int cause_node)
{
    struct row_key key = {(int)row.kind, row.lock, row.node, thread, cause_node};
    struct tw_wait before = hmget(search->rows, key);
    row.cause_thread = thread;
    row.cause_node = cause_node;
    row.reason = TW_REASON_NO_CPU;
    row.wait_s += before.wait_s;
    row.own_s += before.own_s;
    row.extra_s += before.extra_s;
    hmput(search->rows, key, row);
}

static void shrink(struct tw_wait *wait, double part)
{
    wait->wait_s *= 1 - part;
    wait->extra_s *= 1 - part;
}

/* Rows do not say which thread waited. So a thread's waking comes out of all that others caused. */
static void take_out_of_own_waits(struct waking_search *search)
{
    struct tw_model *model = search->model;
    TW_EACH (wait, model->waits)
        if (is_meeting(wait)) {
            struct meeting *site = site_at(&search->sites, wait->process, wait->node);
            site->wait_s += wait->wait_s;
            site->sample = *wait;
            site_at(&search->by_threads, wait->cause_thread, wait->node)->wait_s += wait->wait_s;
        }
    for (ptrdiff_t i = 0; i < hmlen(search->by_threads); i++) {
        struct meeting *own = &search->by_threads[i];
        struct meeting *site =
            site_at(&search->sites, model->threads[own->key.owner].process, own->key.node);
        double others_s = site->wait_s - own->wait_s;
        if (!(others_s > 0 && own->waking_s > 0) || site->waking_s < least_part * site->wait_s)
            continue;
        struct tw_wait row = site->sample;
        row.wait_s = row.own_s = fmin(own->waking_s, others_s);
        row.extra_s = 0;
        add_row(search, row, own->key.owner, own->key.node);
        own->own_part = row.own_s / others_s;
        site->own_part += own->own_part;
    }
    TW_EACH (wait, model->waits)
        if (is_meeting(wait))
            shrink(
                wait,
                fmin(1,
                     site_at(&search->sites, wait->process, wait->node)->own_part -
                         site_at(&search->by_threads, wait->cause_thread, wait->node)->own_part));
}

/* For the threads from `first` to before `end`, which are those of one process. A thread is late
 * only by as much as it was slower to wake than those that it meets, apart from the one that woke
 * it. */
static void weigh_lateness(struct waking_search *search, int first, int end)
{
    const struct tw_profile_thread *threads = search->model->threads;
    double most_s = 0, waking_s = 0, peers = -1;
    for (int i = first; i < end; i++) {
        most_s = fmax(most_s, threads[i].waiting_s[TW_KIND_BARRIER]);
        waking_s += search->sleepers[i].waking_s;
    }
    for (int i = first; i < end; i++)
        peers += threads[i].waiting_s[TW_KIND_BARRIER] > most_s / 20;
    peers = fmax(1, peers);
    for (int i = first; i < end; i++) {
        struct sleeper *own = &search->sleepers[i];
        double in_peers_s = (waking_s - own->waking_s) * (peers - 1) / peers;
        double explained_s = fmin(own->other_s, own->waking_s * peers - in_peers_s);
        if (explained_s > least_part * own->caused_s)
            own->late_part = explained_s / own->other_s;
    }
}

static void take_out_of_others_waits(struct waking_search *search)
{
    struct tw_model *model = search->model;
    TW_EACH (wait, model->waits)
        if (is_meeting(wait)) {
            struct sleeper *cause = &search->sleepers[wait->cause_thread];
            cause->caused_s += wait->wait_s;
            cause->other_s += wait->reason == TW_REASON_NO_CPU ? 0 : wait->wait_s;
        }
    for (int first = 0, end; first < arrlen(model->threads); first = end) {
        end = (int)TW_COUNT_UP_TO(model->threads, process, model->threads[first].process);
        weigh_lateness(search, first, end);
    }
    TW_EACH (wait, model->waits) {
        const struct sleeper *cause =
            is_meeting(wait) ? &search->sleepers[wait->cause_thread] : NULL;
        if (!cause || !(cause->late_part > 0) || wait->reason == TW_REASON_NO_CPU)
            continue;
        struct tw_wait row = *wait;
        shrink(&row, 1 - cause->late_part);
        add_row(search, row, wait->cause_thread, cause->node);
        shrink(wait, cause->late_part);
    }
}

static void replace_rows(struct waking_search *search)
{
    struct tw_wait *rows = NULL;
    TW_EACH (wait, search->model->waits)
        if (wait->wait_s > 0 || !is_meeting(wait))
            arrput(rows, *wait);
    for (ptrdiff_t i = 0; i < hmlen(search->rows); i++)
        if (search->rows[i].value.wait_s > 0)
            arrput(rows, search->rows[i].value);
    arrfree(search->model->waits);
    search->model->waits = rows;
}

void tw_blame_slow_waking(struct tw_model *model)
{
    struct waking_search search = {
        .model = model, .sleepers = tw_zeroed(arrlenu(model->threads), sizeof *search.sleepers)};
    tw_visit_spent(model, NULL, find_waking, &search);
    if (search.sites) {
        take_out_of_own_waits(&search);
        take_out_of_others_waits(&search);
        replace_rows(&search);
    }
    free(search.sleepers);
    hmfree(search.sites);
    hmfree(search.by_threads);
    hmfree(search.rows);
}
