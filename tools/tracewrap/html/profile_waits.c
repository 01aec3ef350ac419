/* The profile's threads, and what they waited for. */
#include <math.h>

#include "analysis/wait_groups.h"
#include "base/units.h"
#include "html/builder.h"
#include "profile/tracks.h"

enum {
    MOST_THREADS = 4096,
    MOST_SITES = 3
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

static json_t *thread_json(const struct tw_model *model, int index)
{
    const struct tw_profile_thread *thread = &model->threads[index];
    const struct tw_process *process = &model->processes[thread->process];
    const double *waiting_s = thread->waiting_s, idle_s = waiting_s[TW_KIND_WAIT];
    double joining_s = model->tracks ? fmin(idle_s, model->tracks->tracks[index].joining_s) : 0;
    double blocked_s = isnan(thread->blocked_s) ? 0 : thread->blocked_s;
    return json_pack(
        "{s:i, s:i, s:I, s:o, s:o, s:{s:o, s:o, s:o, s:o, s:o, s:o, s:o}}", "rank", process->rank,
        "pid", process->pid, "number", (json_int_t)thread->number, "name",
        tw_html_text(thread->name), "host", tw_html_text(process->host), "states", "work",
        tw_json_real(fmax(0, thread->time_s - thread->wait_s - blocked_s)), "blocked",
        tw_json_real(blocked_s), "mpi", tw_json_real(waiting_s[TW_KIND_MPI]), "lock",
        tw_json_real(waiting_s[TW_KIND_LOCK]), "barrier", tw_json_real(waiting_s[TW_KIND_BARRIER]),
        "condition", tw_json_real(idle_s - joining_s), "join", tw_json_real(joining_s));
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

static json_t *site_json(struct tw_html_builder *builder, int node, const char *file, int line,
                         double wait_s)
{
    return json_pack("{s:i, s:o, s:o}", "func", tw_html_function_at(builder, node), "where",
                     tw_html_where(file, line, ""), "wait_s", tw_json_real(wait_s));
}

static json_t *lock_json(struct tw_html_builder *builder, const struct tw_lock *lock)
{
    json_t *sites = json_array(), *holders = json_array();
    TW_EACH (site, lock->sites)
        if (site - lock->sites < MOST_SITES)
            json_array_append_new(sites,
                                  site_json(builder, builder->model->nodes[site->node].parent,
                                            site->file, site->line, site->wait_s));
    TW_EACH (holder, lock->holders)
        if (holder - lock->holders < MOST_SITES)
            json_array_append_new(holders, site_json(builder, holder->node, holder->file,
                                                     holder->line, holder->caused_wait_s));
    return tw_html_with_columns(builder,
                                json_pack("{s:o, s:o}", "sites", sites, "holders", holders),
                                &tw_locks_table, lock, "name kind acquisitions contended wait_s");
}

json_t *tw_html_locks(struct tw_html_builder *builder)
{
    const struct tw_model *model = builder->model;
    json_t *list = json_array();
    for (int i = 0,
             kept = tw_html_fit(builder, "lock", arrlen(model->lock_ranking), TW_HTML_MOST_ROWS);
         i < kept; i++)
        json_array_append_new(list, lock_json(builder, &model->locks[model->lock_ranking[i]]));
    return list;
}

static json_t *wait_json(struct tw_html_builder *builder, const struct tw_wait_group *row)
{
    const struct tw_wait_key *key = &row->key;
    char *waiters = row->ranks ? tw_numbered("rank", row->ranks) : NULL;
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:i, s:i, s:i}", "kind", tw_wait_kind_name(key->kind), "wait_s",
                  tw_json_real(row->wait_s), "waiters", tw_html_text(waiters), "call",
                  tw_html_function(builder, key->call), "thread",
                  key->thread == TW_NONE ? TW_NONE : builder->choice->threads[key->thread], "work",
                  tw_html_function(builder, key->work));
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
        json_array_append_new(list, wait_json(builder, &rows[i]));
    tw_wait_groups_free(rows);
    return list;
}

json_t *tw_html_openmp(struct tw_html_builder *builder)
{
    const struct tw_parallel *regions = builder->model->openmp.regions;
    int kept = tw_html_fit(builder, "OpenMP region", arrlen(regions), TW_HTML_MOST_ROWS);
    json_t *list = json_array();
    for (const struct tw_parallel *region = regions; kept--; region++) {
        json_t *own = json_pack("{s:i, s:i}", "func", tw_html_function(builder, region->function),
                                "cause", tw_html_function_at(builder, region->cause_node));
        json_array_append_new(
            list, tw_html_with_columns(builder, own, &tw_openmp_table, region,
                                       "instances threads wall_s time_s wait_s barrier_s"));
    }
    return list;
}
