/* Where threads meet: passes each event that concerns others to the file for its kind. */
#include <math.h>

#include "replay/aligned_arrays.h"
#include "replay/synchronisation.h"

enum {
    MOST_RANKS = 1 << 20
};

static bool has_probes(const struct tw_engine *engine, const struct tw_walker *walker)
{
    for (size_t i = 0; i < walker->path_count; i++)
        if (walker->paths[i].node != TW_NONE && engine->roles[walker->paths[i].node] == TW_PROBES)
            return true;
    return false;
}

struct tw_meetings *tw_meetings_new(const struct tw_engine *engine)
{
    const struct tw_model *model = engine->model;
    struct tw_meetings *meetings = tw_zeroed(1, sizeof *meetings);
    int expected = 0, present = 0;
    meetings->ended_s = tw_zeroed(arrlenu(model->processes), sizeof(double));
    TW_EACH (recording, model->tracks->recordings)
        expected = recording->header.ranks > expected ? recording->header.ranks : expected;
    TW_EACH (turn, engine->schedule) {
        int number = turn->walker->rank;
        if (number < 0 || number >= MOST_RANKS)
            continue;
        while (arrlen(meetings->ranks) <= number)
            arrput(meetings->ranks, NULL);
        if (!meetings->ranks[number])
            meetings->ranks[number] = tw_zeroed(1, sizeof(struct tw_rank));
        present += meetings->ranks[number]->walking++ == 0;
        meetings->ranks[number]->probes |= has_probes(engine, turn->walker);
    }
    meetings->absent = expected > present ? (uint32_t)(expected - present) : 0;
    return meetings;
}

void tw_meetings_expect(const struct tw_engine *engine, const struct tw_walker *walker)
{
    const struct tw_event *event = &walker->event;
    bool has_peer = event->kind == TW_EVENT_SEND || event->kind == TW_EVENT_RECEIVED;
    const struct tw_rank *own = tw_rank_numbered(engine, walker->rank);
    const struct tw_rank *peer = has_peer ? tw_rank_numbered(engine, event->message.peer) : NULL;
    tw_prefetch(own, sizeof *own);
    tw_prefetch(peer, sizeof *peer);
}

void tw_meet_end(struct tw_engine *engine, struct tw_walker *walker)
{
    struct tw_rank *rank = tw_rank_numbered(engine, walker->rank);
    double *ended_s = &engine->meetings->ended_s[walker->process];
    if (rank && --rank->walking == 0)
        engine->meetings->absent++;
    if (engine->model->tracks->tracks[walker->thread].end)
        *ended_s = fmax(*ended_s, fmin(walker->now_s, engine->pass->to_s) - walker->saved_s);
}

void tw_meet(struct tw_engine *engine, struct tw_walker *walker, const struct tw_event *event)
{
    bool is_awaited = true;
    switch (event->kind) {
    case TW_EVENT_SEND:
        tw_send_letter(engine, walker, &event->message);
        is_awaited = !event->message.pending;
        break;
    case TW_EVENT_RECEIVED:
        tw_post_receive(engine, walker, &event->message);
        break;
    case TW_EVENT_COLLECTIVE:
        tw_arrive(engine, walker, &event->collective);
        is_awaited = !event->collective.pending;
        break;
    case TW_EVENT_RELEASE: /* the last to reach a barrier is not woken, but might not be last */
        tw_release(engine, walker, event->token);
        is_awaited = tw_open_kind(engine, walker) == TW_KIND_BARRIER;
        break;
    default:
        break;
    }
    if (is_awaited)
        arrput(walker->pending, *event);
}

static bool settle_event(struct tw_engine *engine, struct tw_walker *walker,
                         const struct tw_event *event, double at_s, bool patient)
{
    switch (event->kind) {
    case TW_EVENT_RECEIVED:
        return tw_settle_receive(engine, walker, &event->message, at_s, patient);
    case TW_EVENT_COLLECTIVE:
    case TW_EVENT_COLLECTED:
        return tw_settle_collective(engine, walker, &event->collective, at_s, patient);
    case TW_EVENT_SEND:
    case TW_EVENT_SENT:
        tw_settle_send(engine, walker, &event->message);
        return true;
    default:
        tw_settle_wake_up(engine, walker, event->token);
        return true;
    }
}

bool tw_settle(struct tw_engine *engine, struct tw_walker *walker, double at_s, bool patient)
{
    for (; walker->settled < arrlenu(walker->pending); walker->settled++)
        if (!settle_event(engine, walker, &walker->pending[walker->settled], at_s, patient))
            return false;
    TW_SHORTEN(walker->pending, 0);
    walker->settled = 0;
    const struct tw_rank *rank = tw_rank_numbered(engine, walker->rank);
    enum tw_role role = engine->roles[walker->top->node];
    if (role == TW_PROBES && rank)
        tw_walker_await(engine, walker, &rank->last_letter, TW_WAIT_LATE_SENDER, false);
    /* A join that did not have to wait does not say which thread it was for. */
    if (role == TW_JOINS && !walker->awaited.is_set)
        walker->ready_s = fmax(walker->ready_s, engine->meetings->ended_s[walker->process]);
    tw_walker_resume(engine, walker);
    return true;
}

void tw_meetings_free(struct tw_engine *engine)
{
    struct tw_meetings *meetings = engine->meetings;
    TW_EACH (rank, meetings->ranks)
        tw_rank_free(*rank);
    tw_gatherings_free(engine);
    arrfree(meetings->ranks);
    tw_releases_free(meetings);
    free(meetings->ended_s);
    free(meetings);
}
