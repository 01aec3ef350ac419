/* Passes each event that concerns other threads to the file for its kind. */
#include <math.h>

#include "replay/aligned_arrays.h"
#include "replay/synchronisation.h"

enum {
    MOST_RANKS = 1 << 20
};

static bool has_probes(const struct tw_engine *engine, const struct tw_cursor *cursor)
{
    for (size_t i = 0; i < cursor->path_count; i++)
        if (cursor->paths[i].node != TW_NONE && engine->roles[cursor->paths[i].node] == TW_PROBES)
            return true;
    return false;
}

struct tw_synchronisation *tw_synchronisation_new(const struct tw_engine *engine)
{
    const struct tw_model *model = engine->model;
    struct tw_synchronisation *sync = tw_zeroed(1, sizeof *sync);
    int expected = 0, present = 0;
    sync->ended_s = tw_zeroed(arrlenu(model->processes), sizeof(double));
    sync->devices = tw_device_replay_new(model);
    TW_EACH (recording, model->tracks->recordings)
        expected = recording->header.ranks > expected ? recording->header.ranks : expected;
    TW_EACH (turn, engine->schedule) {
        int number = turn->cursor->rank;
        if (number < 0 || number >= MOST_RANKS || turn->cursor->is_queue)
            continue;
        while (arrlen(sync->ranks) <= number)
            arrput(sync->ranks, NULL);
        if (!sync->ranks[number])
            sync->ranks[number] = tw_zeroed(1, sizeof(struct tw_rank));
        sync->ranks[number]->number = number;
        present += sync->ranks[number]->running_threads++ == 0;
        sync->ranks[number]->probes |= has_probes(engine, turn->cursor);
    }
    sync->expected = (uint32_t)expected;
    sync->missing = expected > present ? (uint32_t)(expected - present) : 0;
    return sync;
}

void tw_synchronisation_prefetch(const struct tw_engine *engine, const struct tw_cursor *cursor)
{
    const struct tw_event *event = &cursor->event;
    bool has_peer = event->kind == TW_EVENT_SEND || event->kind == TW_EVENT_RECEIVED;
    const struct tw_rank *own = tw_rank_numbered(engine, cursor->rank);
    const struct tw_rank *peer = has_peer ? tw_rank_numbered(engine, event->message.peer) : NULL;
    tw_prefetch(own, sizeof *own);
    tw_prefetch(peer, sizeof *peer);
}

void tw_synchronise_end(struct tw_engine *engine, struct tw_cursor *cursor)
{
    struct tw_rank *rank = tw_rank_numbered(engine, cursor->rank);
    double *ended_s = &engine->sync->ended_s[cursor->process];
    if (rank && !cursor->is_queue && --rank->running_threads == 0)
        engine->sync->ended++;
    if (engine->model->tracks->tracks[cursor->thread].end)
        *ended_s = fmax(*ended_s, fmin(cursor->now_s, engine->pass->to_s) - cursor->saved_s);
}

void tw_synchronise(struct tw_engine *engine, struct tw_cursor *cursor,
                    const struct tw_event *event)
{
    bool is_awaited = true;
    switch (event->kind) {
    case TW_EVENT_SEND:
        tw_send_message(engine, cursor, &event->message);
        is_awaited = !event->message.pending;
        break;
    case TW_EVENT_RECEIVED:
        tw_post_receive(engine, cursor, &event->message);
        break;
    case TW_EVENT_WITHDRAWN:
        tw_withdraw_message(engine, cursor, &event->message);
        is_awaited = false;
        break;
    case TW_EVENT_COLLECTIVE:
        tw_arrive(engine, cursor, &event->collective);
        is_awaited = !event->collective.pending;
        break;
    case TW_EVENT_RELEASE: /* the last to reach a barrier is not woken, but might not be last */
        tw_release(engine, cursor, event->token);
        if (event->link.pool && engine->pass->saving)
            tw_make_task(engine, cursor, event->link.pool);
        is_awaited = tw_open_kind(engine, cursor) == TW_KIND_BARRIER;
        break;
    case TW_EVENT_LAUNCH:
        tw_launch_command(engine, cursor, event->launch);
        is_awaited = false;
        break;
    case TW_EVENT_WOKEN: /* which then stands in for its own arrival */
        if (arrlen(cursor->pending) > 0 && arrlast(cursor->pending).kind == TW_EVENT_RELEASE)
            (void)arrpop(cursor->pending);
        break;
    default:
        break;
    }
    if (is_awaited)
        arrput(cursor->pending, *event);
}

static bool resolve_event(struct tw_engine *engine, struct tw_cursor *cursor,
                          const struct tw_event *event, double at_s, bool may_block)
{
    switch (event->kind) {
    case TW_EVENT_RECEIVED:
    case TW_EVENT_PROBED:
        return tw_resolve_receive(engine, cursor, event, at_s, may_block);
    case TW_EVENT_COLLECTIVE:
    case TW_EVENT_COLLECTED:
        return tw_resolve_collective(engine, cursor, event, at_s, may_block);
    case TW_EVENT_SEND:
    case TW_EVENT_SENT:
        tw_resolve_send(engine, cursor, &event->message);
        return true;
    default:
        if (event->link.pool && engine->pass->saving)
            tw_take_task(engine, cursor, &event->link);
        tw_resolve_wake_up(engine, cursor, event->token);
        return true;
    }
}

bool tw_resolve(struct tw_engine *engine, struct tw_cursor *cursor, double at_s, bool may_block)
{
    for (; cursor->resolved < arrlenu(cursor->pending); cursor->resolved++)
        if (!resolve_event(engine, cursor, &cursor->pending[cursor->resolved], at_s, may_block))
            return false;
    TW_SHORTEN(cursor->pending, 0);
    cursor->resolved = 0;
    const struct tw_rank *rank = tw_rank_numbered(engine, cursor->rank);
    enum tw_role role = engine->roles[cursor->top->node];
    if (role == TW_PROBES && rank)
        tw_cursor_await(engine, cursor, &rank->last_message, TW_WAIT_LATE_SENDER, false);
    /* A join that did not have to wait does not say which thread it was for. */
    if (role == TW_JOINS && !cursor->awaited.is_set)
        cursor->ready_s = fmax(cursor->ready_s, engine->sync->ended_s[cursor->process]);
    if (role == TW_AWAITS_COMMANDS)
        tw_await_own_commands(engine, cursor);
    tw_cursor_resume(engine, cursor);
    return true;
}

void tw_synchronisation_free(struct tw_engine *engine)
{
    struct tw_synchronisation *sync = engine->sync;
    TW_EACH (rank, sync->ranks)
        tw_rank_free(engine, *rank);
    tw_collective_instances_free(engine);
    arrfree(sync->ranks);
    tw_releases_free(engine);
    tw_task_pools_free(sync);
    tw_device_replay_free(engine);
    free(sync->ended_s);
    free(sync);
}
