#include "replay/thread_waits.h"

#include <math.h>

#include "profile/lock_pairs.h"

/* Seconds by thread and node. */
struct party_time {
    uint64_t key;
    double value;
};

struct lock {
    uint64_t key;
    struct party_time *waiters, *holders; /* hash maps */
    struct party_time *releasers; /* stand in for the holders in a run that has no blame events */
};

struct tw_thread_waits {
    struct lock *locks; /* a hash map */
    struct team {
        uint64_t key;
        int *idle; /* an array of threads, some of which may have gone on since */
    } * teams;     /* a hash map */
    struct arrival {
        struct tw_timestamp timestamp; /* set while the worker waits for its team */
        uint32_t token;
    } * arrivals; /* by thread */
};

struct tw_thread_waits *tw_thread_waits_new(const struct tw_model *model)
{
    struct tw_thread_waits *waits = tw_zeroed(1, sizeof *waits);
    waits->arrivals = tw_zeroed(arrlenu(model->threads), sizeof *waits->arrivals);
    return waits;
}

/* ---- Locks ---- */

static struct lock *lock_of(struct tw_engine *engine, const struct tw_cursor *cursor,
                            uint32_t token)
{
    struct lock **locks = &engine->thread_waits->locks;
    uint64_t key = tw_token_key(cursor, token);
    if (hmgeti(*locks, key) < 0)
        hmputs(*locks, (struct lock){.key = key});
    return hmgetp(*locks, key);
}

static void add(struct party_time **tallies, int thread, int node, double seconds)
{
    uint64_t key = (uint64_t)thread << 32 | (uint32_t)node;
    double sum = hmget(*tallies, key) + seconds;
    hmput(*tallies, key, sum);
}

/* The program's own function around a call. */
static int caller_of(const struct tw_model *model, int node)
{
    if (node != TW_ROOT && tw_is_wrapped_call(tw_node_function(model, node)))
        node = model->nodes[node].parent;
    while (model->nodes[node].depth > 1 && tw_is_system_header(tw_node_function(model, node)->file))
        node = model->nodes[node].parent;
    return node;
}

/* A process's threads are side by side, in the order of their numbers. */
static const struct tw_cursor *sibling(const struct tw_engine *engine,
                                       const struct tw_cursor *cursor, uint32_t number)
{
    const struct tw_profile_thread *threads = engine->model->threads;
    size_t low = 0, high = arrlenu(threads);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = TW_ORDER(threads[middle].process, cursor->process);
        order = order ? order : TW_ORDER(threads[middle].number, number);
        if (order == 0)
            return &engine->cursors[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

void tw_note_blame(struct tw_engine *engine, const struct tw_cursor *cursor, double at_s)
{
    const struct tw_blame_event *blame = &cursor->event.blame;
    const struct tw_cursor *holder = sibling(engine, cursor, blame->thread);
    double unit_s = TW_BLAME_UNIT * cursor->clock.tick_s, span_s = (blame->span + 1.0) * unit_s;
    double within_s = fmin(at_s, engine->pass->to_s) - fmax(at_s - span_s, engine->pass->from_s);
    if (!holder || !holder->paths || blame->path >= holder->path_count ||
        holder->paths[blame->path].node == TW_NONE || !(within_s > 0))
        return;
    add(&lock_of(engine, cursor, blame->token)->holders, holder->thread,
        caller_of(engine->model, holder->paths[blame->path].node),
        blame->waited * unit_s * within_s / span_s);
}

/* An array. Adds their seconds to `sum`. */
static struct tw_lock_party *parties_of(const struct party_time *tallies, double *sum)
{
    struct tw_lock_party *parties = NULL;
    for (ptrdiff_t i = 0; i < hmlen(tallies); i++) {
        arrput(parties, ((struct tw_lock_party){(int)(tallies[i].key >> 32),
                                                (int)(uint32_t)tallies[i].key, tallies[i].value}));
        *sum += tallies[i].value;
    }
    return parties;
}

static void list_lock(struct tw_pass *pass, const struct lock *lock)
{
    double waited_s = 0, charged_s = 0;
    struct tw_lock_party *waiters = parties_of(lock->waiters, &waited_s);
    struct tw_lock_party *holders =
        parties_of(lock->holders ? lock->holders : lock->releasers, &charged_s);
    TW_EACH (holder, holders)
        holder->seconds *= charged_s > 0 ? waited_s / charged_s : 0;
    struct tw_lock_pair *pairs = tw_pair_with_holders(waiters, holders);
    TW_EACH (pair, pairs)
        arrput(pass->waits, ((struct tw_wait){.kind = TW_WAIT_LOCK,
                                              .lock = TW_NONE,
                                              .process = (int)(lock->key >> 32),
                                              .node = pair->node,
                                              .cause_thread = holders[pair->holder].thread,
                                              .cause_node = holders[pair->holder].node,
                                              .wait_s = pair->seconds}));
    arrfree(pairs);
    arrfree(holders);
    arrfree(waiters);
}

/* ---- The ends of OpenMP regions ---- */

static bool is_idle(const struct tw_engine *engine, int node)
{
    return engine->roles[node] == TW_WAITS &&
           strcmp(tw_node_function(engine->model, node)->name, TW_OPENMP_IDLE) == 0;
}

static void forget_arrival(struct tw_engine *engine, int thread)
{
    struct arrival *arrival = &engine->thread_waits->arrivals[thread];
    tw_path_log_drop(&engine->path_log, arrival->timestamp.chain);
    *arrival = (struct arrival){0};
}

/* A worker's last release before it goes idle is its arrival at the end of a region. */
void tw_note_entry(struct tw_engine *engine, const struct tw_cursor *cursor)
{
    struct tw_thread_waits *waits = engine->thread_waits;
    if (!is_idle(engine, cursor->top->node) || cursor->released.at_s != cursor->now_s)
        return;
    forget_arrival(engine, cursor->thread);
    waits->arrivals[cursor->thread] =
        (struct arrival){{.is_set = true,
                          .thread = cursor->thread,
                          .node = cursor->released.node,
                          .chain = tw_path_log_hold(&engine->path_log, cursor->chain),
                          .at_s = cursor->now_s},
                         cursor->released.token};
    struct team team = {.key = tw_token_key(cursor, cursor->released.token)};
    team.idle = hmgets(waits->teams, team.key).idle;
    arrput(team.idle, cursor->thread);
    hmputs(waits->teams, team);
}

void tw_end_idle_waits(struct tw_engine *engine, uint32_t token, const struct tw_timestamp *own,
                       const struct tw_timestamp *latest)
{
    const struct tw_pass *pass = engine->pass;
    const struct tw_timestamp *late = own->at_s > latest->at_s ? own : latest;
    uint64_t key = tw_token_key(&engine->cursors[own->thread], token);
    int *idle = hmgets(engine->thread_waits->teams, key).idle;
    TW_EACH (thread, idle) {
        const struct arrival *arrival = &engine->thread_waits->arrivals[*thread];
        if (!arrival->timestamp.is_set || arrival->token != token)
            continue;
        struct tw_wait_interval wait = {TW_WAIT_BARRIER,
                                        {*thread, own->node,
                                         fmax(arrival->timestamp.at_s, pass->from_s),
                                         fmin(late->at_s, pass->to_s)},
                                        late->thread};
        if (wait.waiting.end_s > wait.waiting.begin_s)
            tw_path_log_wait(&engine->path_log, &wait, late->chain, arrival->timestamp.chain);
        forget_arrival(engine, *thread);
    }
    TW_SHORTEN(idle, 0);
}

/* A worker that is woken for a task is still at its region's barrier. Between regions it is not. */
static bool place_idle_wait(struct tw_engine *engine, struct tw_wait_interval *wait)
{
    const struct tw_model *model = engine->model;
    struct tw_timestamp arrival = engine->thread_waits->arrivals[wait->waiting.thread].timestamp;
    TW_EACH (child, arrival.is_set ? model->nodes[arrival.node].children : NULL)
        if (strcmp(tw_node_function(model, *child)->name, TW_OPENMP_BARRIER) == 0) {
            wait->kind = TW_WAIT_BARRIER;
            wait->waiting.node = *child;
            return true;
        }
    return false;
}

/* ---- Either ---- */

bool tw_place_thread_wait(struct tw_engine *engine, const struct tw_cursor *cursor,
                          struct tw_wait_interval *wait)
{
    if (is_idle(engine, wait->waiting.node))
        return place_idle_wait(engine, wait);
    if (wait->kind != TW_WAIT_LOCK)
        return true;
    struct lock *lock = lock_of(engine, cursor, cursor->awaited_token);
    double seconds = wait->waiting.end_s - wait->waiting.begin_s;
    add(&lock->waiters, cursor->thread, wait->waiting.node, seconds);
    add(&lock->releasers, wait->by_thread, caller_of(engine->model, cursor->awaited.node), seconds);
    return false;
}

void tw_thread_waits_finish(struct tw_engine *engine)
{
    struct tw_thread_waits *waits = engine->thread_waits;
    for (ptrdiff_t i = 0; i < hmlen(waits->locks); i++) {
        list_lock(engine->pass, &waits->locks[i]);
        hmfree(waits->locks[i].waiters);
        hmfree(waits->locks[i].holders);
        hmfree(waits->locks[i].releasers);
    }
    for (ptrdiff_t i = 0; i < hmlen(waits->teams); i++)
        arrfree(waits->teams[i].idle);
    hmfree(waits->locks);
    hmfree(waits->teams);
    free(waits->arrivals);
    free(waits);
}
