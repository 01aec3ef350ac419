/* After a change, a task that is ready would go to whichever thread came free first, not to the one
 * that ran it. So the thread that takes one trades predictions with that thread. Tasks keep the
 * order in which they began. */
#include <math.h>

#include "replay/synchronisation.h"

struct tw_task_pool {
    uint64_t key;
    double *made_s; /* an array: predictions for the making of tasks, */
    size_t taken;   /* of which this many are past. The last stays */
    int *threads;   /* an array of those that have taken any */
};

static struct tw_task_pool *pool_of(struct tw_engine *engine, const struct tw_cursor *cursor,
                                    uint32_t token)
{
    uint64_t key = tw_token_key(cursor, token);
    if (hmgeti(engine->sync->task_pools, key) < 0)
        hmputs(engine->sync->task_pools, (struct tw_task_pool){.key = key});
    return hmgetp(engine->sync->task_pools, key);
}

void tw_make_task(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t token)
{
    struct tw_task_pool *pool = pool_of(engine, cursor, token);
    if (pool->taken > arrlenu(pool->made_s) / 2) {
        arrdeln(pool->made_s, 0, pool->taken);
        pool->taken = 0;
    }
    arrput(pool->made_s, tw_cursor_prediction(engine, cursor));
}

/* When the oldest task would be made. A thread that has waited for one finds only the latest. */
static double take_oldest(struct tw_task_pool *pool, bool has_waited)
{
    size_t count = arrlenu(pool->made_s);
    if (!count)
        return INFINITY;
    if (has_waited || pool->taken == count)
        pool->taken = count - 1;
    return pool->made_s[pool->taken++];
}

/* Whether the cursor has only the end of its task before it. It is then taken that far. */
static bool reach_end_of_task(struct tw_engine *engine, struct tw_cursor *cursor)
{
    if (!cursor->has_event || cursor->has_ended || cursor->event.kind != TW_EVENT_RELEASE ||
        cursor->event.link.pool || cursor->top->node == TW_ROOT ||
        strcmp(tw_node_function(engine->model, cursor->top->node)->name, "omp task") != 0)
        return false;
    tw_cursor_work(engine, cursor, tw_clock_seconds(&cursor->clock, cursor->event.ticks));
    return true;
}

void tw_take_task(struct tw_engine *engine, struct tw_cursor *cursor,
                  const struct tw_link_event *link)
{
    struct tw_task_pool *pool = pool_of(engine, cursor, link->pool);
    double made_s = take_oldest(pool, link->token != TW_NO_TOKEN);
    double own_s = tw_cursor_prediction(engine, cursor), free_s = own_s;
    struct tw_cursor *first = NULL;
    bool is_listed = false;
    cursor->task_pool = link->pool;
    TW_EACH (thread, pool->threads) {
        struct tw_cursor *other = &engine->cursors[*thread];
        is_listed |= other == cursor;
        if (other != cursor && other->task_pool == link->pool && reach_end_of_task(engine, other) &&
            tw_cursor_prediction(engine, other) < free_s) {
            first = other;
            free_s = tw_cursor_prediction(engine, other);
        }
    }
    if (!is_listed)
        arrput(pool->threads, cursor->thread);
    if (!first || made_s >= own_s)
        return;
    cursor->saved_s += own_s - fmax(free_s, made_s);
    first->saved_s -= own_s - free_s;
}

void tw_task_pools_free(struct tw_synchronisation *sync)
{
    for (ptrdiff_t i = 0; i < hmlen(sync->task_pools); i++) {
        arrfree(sync->task_pools[i].made_s);
        arrfree(sync->task_pools[i].threads);
    }
    hmfree(sync->task_pools);
}
