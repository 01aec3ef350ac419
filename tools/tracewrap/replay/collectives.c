/* Matches the members of a collective with each other. */
#include <math.h>

#include "replay/synchronisation.h"

struct tw_gathering {
    uint64_t key;
    uint32_t arrived, left;
    bool abandoned;
    struct tw_stamp latest, root;
    double predicted_s;
    struct tw_walker **sleepers;
    struct tw_interval *members; /* if they are observed */
    struct member_place {
        int key; /* the process */
        ptrdiff_t value;
    } * places;
};

static uint64_t gathering_key(const struct tw_collective_event *event)
{
    return (uint64_t)event->communicator << 32 | event->sequence;
}

/* Members come one after another, so it is mostly the same as last time. */
static struct tw_gathering *find_gathering(struct tw_meetings *meetings, uint64_t key)
{
    if (meetings->recent >= hmlenu(meetings->gatherings) ||
        meetings->gatherings[meetings->recent].key != key)
        meetings->recent = (size_t)hmgeti(meetings->gatherings, key);
    return meetings->recent == SIZE_MAX ? NULL : &meetings->gatherings[meetings->recent];
}

void tw_arrive(struct tw_engine *engine, struct tw_walker *walker,
               const struct tw_collective_event *event)
{
    struct tw_gathering **all = &engine->meetings->gatherings;
    uint64_t key = gathering_key(event);
    if (!find_gathering(engine->meetings, key))
        hmputs(*all, ((struct tw_gathering){.key = key, .predicted_s = -INFINITY}));
    struct tw_gathering *gathering = find_gathering(engine->meetings, key);
    struct tw_stamp stamp = tw_walker_stamp(engine, walker);
    bool is_root = walker->rank == event->root;
    if (!gathering->latest.is_set || stamp.at_s >= gathering->latest.at_s)
        tw_stamp_copy(engine, &gathering->latest, &stamp);
    if (is_root)
        tw_stamp_copy(engine, &gathering->root, &stamp);
    gathering->predicted_s = fmax(gathering->predicted_s, stamp.predicted_s);
    if (engine->pass->observer.collective) {
        hmput(gathering->places, walker->process, arrlen(gathering->members));
        arrput(gathering->members,
               ((struct tw_interval){walker->thread, stamp.node, stamp.at_s, stamp.at_s}));
    }
    tw_stamp_clear(engine, &stamp);
    if (++gathering->arrived >= event->members || is_root)
        while (arrlen(gathering->sleepers) > 0)
            tw_walker_wake(engine, arrpop(gathering->sleepers));
}

static void free_gathering(struct tw_engine *engine, struct tw_gathering *gathering)
{
    tw_stamp_clear(engine, &gathering->latest);
    tw_stamp_clear(engine, &gathering->root);
    arrfree(gathering->sleepers);
    arrfree(gathering->members);
    hmfree(gathering->places);
}

static void leave(struct tw_engine *engine, const struct tw_walker *walker,
                  struct tw_gathering *gathering, const struct tw_collective_event *event,
                  double at_s)
{
    const struct tw_observer *observer = &engine->pass->observer;
    if (gathering->members && hmgeti(gathering->places, walker->process) >= 0)
        gathering->members[hmget(gathering->places, walker->process)].end_s = at_s;
    if (++gathering->left < gathering->arrived ||
        (!gathering->abandoned &&
         (uint64_t)gathering->left + engine->meetings->absent < event->members))
        return;
    if (observer->collective)
        observer->collective(observer->context,
                             &(struct tw_matched_collective){*event, gathering->members});
    free_gathering(engine, gathering);
    (void)hmdel(engine->meetings->gatherings, gathering_key(event));
}

/* Whatever the shape, one who arrives during the call may be what it was waiting for: data is
 * passed on through other members, and a large block is not sent before it is asked for. */
bool tw_settle_collective(struct tw_engine *engine, struct tw_walker *walker,
                          const struct tw_collective_event *event, double at_s, bool patient)
{
    struct tw_gathering *gathering = find_gathering(engine->meetings, gathering_key(event));
    if (!gathering)
        return true;
    bool needs_all = event->shape == TW_ALL_TO_ALL ||
                     (event->shape == TW_ALL_TO_ROOT && walker->rank == event->root);
    bool needs_root = event->shape == TW_ROOT_TO_ALL && event->root >= 0;
    if (!gathering->abandoned &&
        (needs_all ? gathering->arrived < event->members : needs_root && !gathering->root.is_set)) {
        if (patient) {
            arrput(gathering->sleepers, walker);
            return false;
        }
        gathering->abandoned = true;
        engine->pass->unmatched += at_s >= engine->pass->from_s && at_s <= engine->pass->to_s;
        while (arrlen(gathering->sleepers) > 0)
            tw_walker_wake(engine, arrpop(gathering->sleepers));
    }
    if (needs_all)
        walker->ready_s = fmax(walker->ready_s, gathering->predicted_s);
    if (needs_root)
        tw_walker_await(engine, walker, &gathering->root, TW_WAIT_COLLECTIVE, true);
    if (needs_all || gathering->latest.at_s <= at_s)
        tw_walker_await(engine, walker, &gathering->latest, TW_WAIT_COLLECTIVE, needs_all);
    leave(engine, walker, gathering, event, at_s);
    return true;
}

void tw_gatherings_free(struct tw_engine *engine)
{
    for (ptrdiff_t i = 0; i < hmlen(engine->meetings->gatherings); i++)
        free_gathering(engine, &engine->meetings->gatherings[i]);
    hmfree(engine->meetings->gatherings);
}
