/* Matches the members of a collective with each other. */
#include <math.h>

#include "replay/synchronisation.h"
#include "replay/tallies.h"

/* An instance that nobody is inside is kept for its late members, until so many others have been
 * opened that they must have come in a gap. That is fewer in a wide job, where each is larger. */
enum {
    MOST_IDLE = 1 << 15,
    FEWEST_IDLE = 1 << 8,
    MOST_IDLE_MEMBERS = 1 << 21,
};

struct tw_collective_instance {
    uint64_t key;
    uint64_t serial;
    struct tw_collective_event event;
    uint32_t arrived, left;
    bool abandoned;
    struct tw_timestamp latest, root;
    double predicted_s;
    struct tw_cursor **waiters;
    struct tw_interval *members; /* if they are observed */
    struct member_place {
        int key; /* the process */
        ptrdiff_t value;
    } * places; /* of those, and of the members that a later call completes */
};

static uint64_t instance_key(const struct tw_collective_event *event)
{
    return (uint64_t)event->communicator << 32 | event->sequence;
}

/* An arrival or an exit. */
static void tally(struct tw_engine *engine, const struct tw_cursor *cursor,
                  const struct tw_collective_event *event)
{
    if (tw_is_stitched(engine->pass) && !cursor->in_lead &&
        event->members <= engine->sync->expected)
        tw_tally_member(&engine->pass->slice.tallies, instance_key(event), event->members);
}

/* Members come one after another, so it is mostly the same as last time. */
static struct tw_collective_instance *find_instance(struct tw_synchronisation *sync, uint64_t key)
{
    if (sync->recent >= hmlenu(sync->instances) || sync->instances[sync->recent].key != key)
        sync->recent = (size_t)hmgeti(sync->instances, key);
    return sync->recent == SIZE_MAX ? NULL : &sync->instances[sync->recent];
}

/* Viewers pair up the members' collectives by counting, so one that lacks a member is not shown
 * unless up to `absent` ranks have nothing more to pair. Processes of another job never come. */
static void close_instance(struct tw_engine *engine, struct tw_collective_instance *instance,
                           uint32_t absent)
{
    const struct tw_observer *observer = &engine->pass->observer;
    uint32_t members = instance->event.members;
    uint64_t key = instance->key;
    bool is_over = instance->left >= instance->arrived;
    if (instance->abandoned || (instance->left < members && members <= engine->sync->expected))
        tw_count_unmatched(engine, instance->latest.at_s);
    if (observer->collective && is_over &&
        (engine->pass->aligning || (uint64_t)instance->arrived + absent >= members))
        observer->collective(observer->context,
                             &(struct tw_matched_collective){instance->event, instance->members});
    tw_timestamp_clear(engine, &instance->latest);
    tw_timestamp_clear(engine, &instance->root);
    arrfree(instance->waiters);
    arrfree(instance->members);
    hmfree(instance->places);
    (void)hmdel(engine->sync->instances, key);
}

static struct tw_collective_instance *open_instance(struct tw_engine *engine,
                                                    const struct tw_collective_event *event)
{
    struct tw_synchronisation *sync = engine->sync;
    uint64_t kept = FEWEST_IDLE + MOST_IDLE_MEMBERS / ((uint64_t)sync->expected + 1);
    kept = kept < MOST_IDLE ? kept : MOST_IDLE;
    if (++sync->opened % kept == 0)
        for (ptrdiff_t i = hmlen(sync->instances) - 1; i >= 0; i--) {
            struct tw_collective_instance *old = &sync->instances[i];
            if (old->left >= old->arrived && old->serial + kept < sync->opened)
                close_instance(engine, old, sync->missing);
        }
    struct tw_collective_instance instance = {.key = instance_key(event),
                                              .serial = sync->opened,
                                              .event = *event,
                                              .predicted_s = -INFINITY};
    hmputs(sync->instances, instance);
    return find_instance(sync, instance.key);
}

void tw_arrive(struct tw_engine *engine, struct tw_cursor *cursor,
               const struct tw_collective_event *event)
{
    struct tw_collective_instance *instance = find_instance(engine->sync, instance_key(event));
    if (!instance)
        instance = open_instance(engine, event);
    struct tw_timestamp timestamp = tw_cursor_timestamp(engine, cursor);
    bool is_root = cursor->rank == event->root;
    tally(engine, cursor, event);
    if (!instance->latest.is_set || timestamp.at_s >= instance->latest.at_s)
        tw_timestamp_copy(engine, &instance->latest, &timestamp);
    if (is_root)
        tw_timestamp_copy(engine, &instance->root, &timestamp);
    instance->predicted_s = fmax(instance->predicted_s, timestamp.predicted_s);
    if (engine->pass->observer.collective || event->pending)
        hmput(instance->places, cursor->process, arrlen(instance->members));
    if (engine->pass->observer.collective) {
        arrput(instance->members, ((struct tw_interval){cursor->thread, timestamp.node,
                                                        timestamp.at_s, timestamp.at_s}));
    }
    tw_timestamp_clear(engine, &timestamp);
    if (++instance->arrived >= event->members || is_root)
        while (arrlen(instance->waiters) > 0)
            tw_cursor_wake(engine, arrpop(instance->waiters));
}

/* Missing ranks are surely members only where all ranks are. */
static void leave(struct tw_engine *engine, const struct tw_cursor *cursor,
                  struct tw_collective_instance *instance, double at_s)
{
    const struct tw_synchronisation *sync = engine->sync;
    uint32_t members = instance->event.members;
    uint64_t never_come = members == sync->expected ? sync->missing : 0;
    if (instance->members && hmgeti(instance->places, cursor->process) >= 0)
        instance->members[hmget(instance->places, cursor->process)].end_s = at_s;
    if (++instance->left >= instance->arrived &&
        (instance->abandoned || instance->left + never_come >= members))
        close_instance(engine, instance, sync->missing + sync->ended);
}

/* Whatever the shape, one who arrives during the call may be what it was waiting for: data is
 * passed on through other members, and a large block is not sent before it is asked for. */
bool tw_resolve_collective(struct tw_engine *engine, struct tw_cursor *cursor,
                           const struct tw_event *completion, double at_s, bool may_block)
{
    const struct tw_collective_event *event = &completion->collective;
    struct tw_collective_instance *instance = find_instance(engine->sync, instance_key(event));
    if (!instance) {
        tw_count_unmatched(engine, at_s);
        tally(engine, cursor, event);
        return true;
    }
    if (completion->kind == TW_EVENT_COLLECTED && hmgeti(instance->places, cursor->process) < 0) {
        if (instance->latest.at_s <= at_s) /* it was begun in a gap */
            tw_cursor_await(engine, cursor, &instance->latest, TW_WAIT_COLLECTIVE, false);
        tally(engine, cursor, event);
        return true;
    }
    bool needs_all = event->shape == TW_ALL_TO_ALL ||
                     (event->shape == TW_ALL_TO_ROOT && cursor->rank == event->root);
    bool needs_root = event->shape == TW_ROOT_TO_ALL && event->root >= 0;
    if (!instance->abandoned &&
        (needs_all ? instance->arrived < event->members : needs_root && !instance->root.is_set)) {
        if (may_block) {
            arrput(instance->waiters, cursor);
            return false;
        }
        instance->abandoned = true;
        while (arrlen(instance->waiters) > 0)
            tw_cursor_wake(engine, arrpop(instance->waiters));
    }
    if (needs_all)
        cursor->ready_s = fmax(cursor->ready_s, instance->predicted_s);
    if (needs_root)
        tw_cursor_await(engine, cursor, &instance->root, TW_WAIT_COLLECTIVE, true);
    if (needs_all || instance->latest.at_s <= at_s)
        tw_cursor_await(engine, cursor, &instance->latest, TW_WAIT_COLLECTIVE, needs_all);
    tally(engine, cursor, event);
    leave(engine, cursor, instance, at_s);
    return true;
}

void tw_collective_instances_free(struct tw_engine *engine)
{
    while (hmlen(engine->sync->instances) > 0)
        close_instance(engine, &engine->sync->instances[hmlen(engine->sync->instances) - 1],
                       engine->sync->missing);
    hmfree(engine->sync->instances);
}
