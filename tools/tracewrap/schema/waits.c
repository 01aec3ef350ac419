/* Locks, OpenMP regions, and waiting by its cause. */
#include "schema/tables.h"

static void site_rows(struct tw_writer *out)
{
    const struct tw_lock *lock = out->parent;
    TW_EACH (site, lock->sites)
        tw_add_row(out, site);
}

static void site_columns(struct tw_writer *out, const void *row)
{
    const struct tw_lock_site *site = row;
    TW_PUT_PATH(out, "path", site->node);
    TW_PUT_FILE_AND_LINE(out, site->file, site->line);
    TW_PUT_COUNT(out, "acquisitions", site->acquisitions);
    TW_PUT_COUNT(out, "contended", site->contended);
    TW_PUT_REAL(out, "wait_s", site->wait_s);
}

static const struct tw_table_schema sites_table = {
    .name = "lock_sites",
    .row_is = "a place where a lock was taken",
    .rows = site_rows,
    .columns = site_columns,
    .parent_column = "lock",
};

static void holder_rows(struct tw_writer *out)
{
    const struct tw_lock *lock = out->parent;
    TW_EACH (holder, lock->holders)
        tw_add_row(out, holder);
}

static void holder_columns(struct tw_writer *out, const void *row)
{
    const struct tw_holder *holder = row;
    TW_PUT_PATH(out, "path", holder->node);
    TW_PUT_FILE_AND_LINE(out, holder->file, holder->line);
    TW_PUT_REAL(out, "caused_wait_s", holder->caused_wait_s);
}

static const struct tw_table_schema holders_table = {
    .name = "lock_holders",
    .row_is = "a place that held a lock while others waited",
    .rows = holder_rows,
    .columns = holder_columns,
    .parent_column = "lock",
};

/* JSON has the most contended first. A table is in the order of its ids. */
static void lock_rows(struct tw_writer *out)
{
    const struct tw_model *model = out->model;
    if (out->in_json)
        TW_EACH (index, model->lock_ranking)
            tw_add_row(out, &model->locks[*index]);
    else
        TW_EACH (lock, model->locks)
            tw_add_row(out, lock);
}

static void lock_columns(struct tw_writer *out, const void *row)
{
    const struct tw_lock *lock = row;
    TW_PUT_ID(out, lock - out->model->locks);
    TW_PUT_TEXT(out, "name", lock->name);
    TW_PUT_TEXT(out, "kind", lock->kind);
    TW_PUT_COUNT(out, "acquisitions", lock->acquisitions);
    TW_PUT_COUNT(out, "contended", lock->contended);
    TW_PUT_REAL(out, "wait_s", lock->wait_s);
    TW_PUT_REAL(out, "contention_s", lock->contention_s);
    TW_PUT_LIST(out, "holders", &holders_table);
    TW_PUT_LIST(out, "sites", &sites_table);
}

const struct tw_table_schema tw_locks_table = {
    .name = "locks",
    .row_is = "a lock, barrier or condition",
    .rows = lock_rows,
    .columns = lock_columns,
};

static void region_rows(struct tw_writer *out)
{
    TW_EACH (region, out->model->openmp.regions)
        tw_add_row(out, region);
}

static void region_columns(struct tw_writer *out, const void *row)
{
    const struct tw_parallel *region = row;
    const struct tw_function *function = TW_OF_ROW(out, &out->model->functions[region->function]);
    TW_PUT_TEXT(out, "name", region->name);
    TW_PUT_FILE_AND_LINE(out, function->file, function->line);
    TW_PUT_FUNCTION(out, out->in_json ? "frame" : "function", region->function);
    TW_PUT_COUNT(out, "instances", region->instances);
    TW_PUT_COUNT(out, "threads", region->threads);
    TW_PUT_REAL(out, "wall_s", region->wall_s);
    TW_PUT_REAL(out, "time_s", region->time_s);
    TW_PUT_REAL(out, "wait_s", region->wait_s);
    TW_PUT_REAL(out, "barrier_s", region->barrier_s);
    TW_PUT_REAL(out, "imbalance_percent", 100 * region->barrier_s / region->time_s);
    TW_OBJECT (out, "cause", region->cause_node != TW_NONE) {
        TW_PUT_PATH(out, "path", region->cause_node);
        TW_PUT_REAL(out, "caused_wait_s", region->caused_s);
    }
}

const struct tw_table_schema tw_openmp_table = {
    .name = "openmp",
    .row_is = "an OpenMP parallel region",
    .rows = region_rows,
    .columns = region_columns,
};

static void wait_rows(struct tw_writer *out)
{
    TW_EACH (wait, out->model->waits)
        tw_add_row(out, wait);
}

static void wait_columns(struct tw_writer *out, const void *row)
{
    const struct tw_wait *wait = row;
    TW_PUT_TEXT(out, "kind", tw_wait_kind_name(wait->kind));
    TW_PUT_PROCESS(out, wait->process);
    TW_PUT_PATH(out, "path", wait->node);
    TW_PUT_LOCK(out, wait->lock);
    TW_OBJECT (out, "cause", wait->cause_thread != TW_NONE) {
        TW_PUT_THREAD(out, wait->cause_thread);
        TW_PUT_PATH(out, "path", wait->cause_node);
    }
    TW_PUT_REAL(out, "wait_s", wait->wait_s);
    TW_PUT_INDEX(out, "rank", out->model->processes[wait->process].rank);
    TW_OBJECT (out, "cause", wait->cause_thread != TW_NONE) {
        TW_OPTIONAL (out, wait->extra_s > 0)
            TW_PUT_REAL(out, "extra_s", wait->extra_s);
        TW_PUT_TEXT(out, "reason", tw_reason_name(wait->reason));
    }
}

const struct tw_table_schema tw_waits_table = {
    .name = "waits",
    .row_is = "all waiting at one path for one cause",
    .rows = wait_rows,
    .columns = wait_columns,
    .needs_wait_analysis = true,
};
