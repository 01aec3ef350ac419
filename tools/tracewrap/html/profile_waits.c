/* The profile's threads, and what they waited for. */
#include <math.h>

#include "analysis/wait_groups.h"
#include "base/units.h"
#include "html/builder.h"
#include "profile/tracks.h"

enum {
    MOST_THREADS = 4096,
    MOST_SITES = 3,
    ROWS_WITH_PLACES = 10 /* each is looked for at every wait */
};

/* ---- Threads ---- */

/* Main threads first. */
static int by_thread_weight(const void *a, const void *b, void *threads)
{
    const struct tw_profile_thread *left = (struct tw_profile_thread *)threads + *(const int *)a;
    const struct tw_profile_thread *right = (struct tw_profile_thread *)threads + *(const int *)b;
    int order = TW_ORDER(left->number > 0, right->number > 0);
    return order ? order : TW_ORDER(right->time_s - right->wait_s, left->time_s - left->wait_s);
}

static int by_thread_name(const void *a, const void *b, void *whole)
{
    const struct tw_model *model = whole;
    const struct tw_profile_thread *left = &model->threads[*(const int *)a];
    const struct tw_profile_thread *right = &model->threads[*(const int *)b];
    int order =
        TW_ORDER(model->processes[left->process].rank, model->processes[right->process].rank);
    order = order ? order : TW_ORDER(left->process, right->process);
    return order ? order : TW_ORDER(left->number, right->number);
}

/* Without samples, a thread that sleeps outside any wrapper cannot be told from one that works. */
static json_t *states_json(const struct tw_model *model, int index)
{
    const struct tw_profile_thread *thread = &model->threads[index];
    const double *waiting_s = thread->waiting_s, idle_s = waiting_s[TW_KIND_WAIT];
    double joining_s = model->tracks ? fmin(idle_s, model->tracks->tracks[index].joining_s) : 0;
    const struct {
        const char *name;
        double time_s;
    } states[] = {
        {"work", thread->running_s},
        {"unsampled", isnan(thread->running_s) ? thread->time_s - thread->wait_s : 0},
        {"no_cpu", thread->descheduled_s},
        {"blocked", thread->blocked_s},
        {"mpi", waiting_s[TW_KIND_MPI]},
        {"lock", waiting_s[TW_KIND_LOCK]},
        {"barrier", waiting_s[TW_KIND_BARRIER]},
        {"condition", idle_s - joining_s},
        {"join", joining_s},
        {"device", waiting_s[TW_KIND_DEVICE]},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        json_object_set_new(json, states[i].name, tw_json_real(fmax(0, states[i].time_s)));
    return json;
}

static json_t *thread_json(const struct tw_model *model, int index)
{
    const struct tw_profile_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    const char *kind = thread->is_queue ? "queue" : thread->is_of_driver ? "driver" : "program";
    return json_pack("{s:s, s:i, s:i, s:I, s:o, s:o, s:o}", "kind", kind, "rank", process->rank,
                     "pid", process->pid, "number", (json_int_t)thread->number, "name",
                     tw_html_text(thread->name), "host", tw_html_text(process->host), "states",
                     states_json(model, index));
}

json_t *tw_html_threads(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    int *order = tw_sorted_indices(arrlen(model->threads), by_thread_weight, model->threads);
    int kept = tw_html_fit(builder, "thread", arrlen(model->threads), MOST_THREADS);
    json_t *list = json_array();
    qsort_r(order, (size_t)kept, sizeof *order, by_thread_name, (void *)model);
    for (int i = 0; i < arrlen(model->threads); i++)
        builder->choice->threads[order[i]] = i < kept ? i : TW_NONE;
    for (int i = 0; i < kept; i++)
        json_array_append_new(list, thread_json(model, order[i]));
    builder->choice->thread_count = kept;
    free(order);
    return list;
}

/* ---- Waiting ---- */

/* `party` is where the lock was awaited or held. Its caller is named if that tells it apart. */
static json_t *site_json(struct tw_html_builder *builder, const struct tw_lock *lock,
                         const struct tw_holder *party, int place)
{
    const struct tw_function *caller = tw_holder_caller(builder->model, lock, party);
    return json_pack(
        "{s:i, s:i, s:i, s:o, s:o, s:i}", "func", tw_html_function_at(builder, party->node), "node",
        builder->choice->nodes[party->node], "under",
        caller ? tw_html_function(builder, (int)(caller - builder->model->functions)) : TW_NONE,
        "where", tw_html_where(party->file, party->line, ""), "wait_s",
        tw_json_real(party->caused_wait_s), "place", place);
}

/* The call that goes on while the lock is held. A helper that takes it for others has returned. */
static int holding_call(const struct tw_model *model, const struct tw_lock *lock,
                        const struct tw_holder *holder)
{
    const struct tw_function *caller = tw_holder_caller(model, lock, holder);
    int node = holder->node;
    while (caller && tw_node_function(model, node) != caller)
        node = model->nodes[node].parent;
    while (caller && node != TW_ROOT && !tw_is_fully_timed(tw_node_function(model, node)))
        node = model->nodes[node].parent;
    return node;
}

/* A wait at that site; with a holder, one that it caused. */
static int place_of_wait(struct tw_html_builder *builder, const struct tw_lock *lock,
                         const struct tw_lock_site *site, const struct tw_holder *holder,
                         ptrdiff_t row)
{
    const struct tw_model *model = builder->model;
    if (!site || site->node == TW_ROOT || !(site->wait_s > 0) || row >= ROWS_WITH_PLACES)
        return TW_NONE;
    struct tw_html_subject subject = tw_html_row_about(TW_NONE, row);
    subject.call = model->nodes[site->node].function;
    subject.site = site->node;
    if (holder) {
        int node = holding_call(model, lock, holder);
        subject.work = model->nodes[node].function;
        subject.work_node = node;
        subject.needs_culprit = arrlen(lock->holders) > 1;
    }
    if (site != lock->sites || (holder && holder != lock->holders))
        subject.weight = TW_HTML_LESSER_ROW;
    return tw_html_place(builder, subject);
}

static json_t *lock_json(struct tw_html_builder *builder, const struct tw_lock *lock, ptrdiff_t row)
{
    json_t *sites = json_array(), *holders = json_array(), *nodes = json_array();
    TW_EACH (site, lock->sites) {
        const struct tw_node *call = &builder->model->nodes[site->node];
        struct tw_holder waiter = {call->parent, site->file, site->line, site->wait_s};
        if (site->wait_s > 0 && json_array_size(nodes) < TW_HTML_MOST_ROWS)
            json_array_append_new(nodes, json_integer(builder->choice->nodes[site->node]));
        if (site - lock->sites < MOST_SITES && site->node != TW_ROOT)
            json_array_append_new(sites, site_json(builder, lock, &waiter,
                                                   place_of_wait(builder, lock, site, NULL, row)));
    }
    TW_EACH (holder, lock->holders)
        if (holder - lock->holders < MOST_SITES)
            json_array_append_new(
                holders, site_json(builder, lock, holder,
                                   place_of_wait(builder, lock, lock->sites, holder, row)));
    bool is_idle = lock->waits_for_work && lock->contention_s <= lock->wait_s / 2;
    return tw_html_with_columns(builder,
                                json_pack("{s:o, s:o, s:o, s:b}", "sites", sites, "holders",
                                          holders, "nodes", nodes, "is_idle", is_idle),
                                &tw_locks_table, lock, "name kind acquisitions contended wait_s");
}

json_t *tw_html_locks(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    json_t *list = json_array();
    for (int i = 0,
             kept = tw_html_fit(builder, "lock", arrlen(model->lock_ranking), TW_HTML_MOST_ROWS);
         i < kept; i++)
        json_array_append_new(list, lock_json(builder, &model->locks[model->lock_ranking[i]], i));
    return list;
}

static json_t *wait_json(struct tw_html_builder *builder, const struct tw_wait_group *group,
                         ptrdiff_t row)
{
    const struct tw_wait_key *key = &group->key;
    struct tw_html_subject subject = tw_html_row_about(key->work, row);
    subject.call = key->kind == TW_WAIT_DEVICE_IDLE ? TW_NONE : key->call; /* it is in no call */
    subject.thread = key->thread;
    subject.needs_culprit = key->kind != TW_WAIT_LOCK; /* a lock's taker may have returned */
    bool has_place = row < ROWS_WITH_PLACES && key->call != TW_NONE && key->work != TW_NONE;
    char *waiters = group->ranks ? tw_numbered("rank", group->ranks) : NULL;
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:i, s:i, s:i, s:b, s:i}", "kind", tw_wait_kind_name(key->kind),
                  "wait_s", tw_json_real(group->wait_s), "waiters", tw_html_text(waiters), "call",
                  tw_html_function(builder, key->call), "thread",
                  key->thread == TW_NONE ? TW_NONE : builder->choice->threads[key->thread], "work",
                  tw_html_function(builder, key->work), "is_idle", group->for_work, "place",
                  has_place ? tw_html_place(builder, subject) : TW_NONE);
    free(waiters);
    return object;
}

static int by_weight(const void *a, const void *b)
{
    const struct tw_wait_group *left = a, *right = b;
    int order = left->for_work - right->for_work;
    return order ? order : TW_ORDER(right->wait_s, left->wait_s);
}

json_t *tw_html_waits(struct tw_html_builder *builder)
{
    struct tw_wait_group *rows = tw_group_waits(builder->model, false);
    json_t *list = json_array();
    TW_SORT(rows, by_weight);
    for (int i = 0, kept = tw_html_fit(builder, "wait", arrlen(rows), TW_HTML_MOST_ROWS);
         rows && i < kept; i++)
        json_array_append_new(list, wait_json(builder, &rows[i], i));
    tw_wait_groups_free(rows);
    return list;
}

json_t *tw_html_openmp(struct tw_html_builder *builder)
{
    const struct tw_parallel *regions = builder->model->openmp.regions;
    int kept = tw_html_fit(builder, "OpenMP region", arrlen(regions), TW_HTML_MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_parallel *region = regions; kept--; region++) {
        json_t *own = json_pack(
            "{s:i, s:i, s:i}", "func", tw_html_function(builder, region->function), "cause",
            tw_html_function_at(builder, region->cause_node), "place",
            tw_html_place(builder, tw_html_row_about(region->function, region - regions)));
        json_array_append_new(
            list, tw_html_with_columns(builder, own, &tw_openmp_table, region,
                                       "instances threads wall_s time_s wait_s barrier_s"));
    }
    return list;
}
