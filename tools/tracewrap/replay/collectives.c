/* Matches the members of a collective with each other. */
#include <math.h>

#include "replay/synchronisation.h"

struct tw_collective_instance {
    uint64_t key;
    uint32_t arrived, left;
    bool abandoned;
    struct tw_timestamp latest, root;
    double predicted_s;
    struct tw_cursor **waiters;
    struct tw_interval *members; /* if they are observed */
    struct member_place {
        int key; /* the process */
        ptrdiff_t value;
    } * places;
};

static uint64_t instance_key(const struct tw_collective_event *event)
{
    return (uint64_t)event->communicator << 32 | event->sequence;
}

/* Members come one after another, so it is mostly the same as last time. */
static struct tw_collective_instance *find_instance(struct tw_synchronisation *sync, uint64_t key)
{
    if (sync->recent >= hmlenu(sync->instances) || sync->instances[sync->recent].key != key)
        sync->recent = (size_t)hmgeti(sync->instances, key);
    return sync->recent == SIZE_MAX ? NULL : &sync->instances[sync->recent];
}

void tw_arrive(struct tw_engine *engine, struct tw_cursor *cursor,
               const struct tw_collective_event *event)
{
    struct tw_collective_instance **all = &engine->sync->instances;
    uint64_t key = instance_key(event);
    if (!find_instance(engine->sync, key))
        hmputs(*all, ((struct tw_collective_instance){.key = key, .predicted_s = -INFINITY}));
    struct tw_collective_instance *instance = find_instance(engine->sync, key);
    struct tw_timestamp timestamp = tw_cursor_timestamp(engine, cursor);
    bool is_root = cursor->rank == event->root;
    if (!instance->latest.is_set || timestamp.at_s >= instance->latest.at_s)
        tw_timestamp_copy(engine, &instance->latest, &timestamp);
    if (is_root)
        tw_timestamp_copy(engine, &instance->root, &timestamp);
    instance->predicted_s = fmax(instance->predicted_s, timestamp.predicted_s);
    if (engine->pass->observer.collective) {
        hmput(instance->places, cursor->process, arrlen(instance->members));
        arrput(instance->members, ((struct tw_interval){cursor->thread, timestamp.node,
                                                        timestamp.at_s, timestamp.at_s}));
    }
    tw_timestamp_clear(engine, &timestamp);
    if (++instance->arrived >= event->members || is_root)
        while (arrlen(instance->waiters) > 0)
            tw_cursor_wake(engine, arrpop(instance->waiters));
}

static void free_instance(struct tw_engine *engine, struct tw_collective_instance *instance)
{
    tw_timestamp_clear(engine, &instance->latest);
    tw_timestamp_clear(engine, &instance->root);
    arrfree(instance->waiters);
    arrfree(instance->members);
    hmfree(instance->places);
}

static void leave(struct tw_engine *engine, const struct tw_cursor *cursor,
                  struct tw_collective_instance *instance, const struct tw_collective_event *event,
                  double at_s)
{
    const struct tw_observer *observer = &engine->pass->observer;
    if (instance->members && hmgeti(instance->places, cursor->process) >= 0)
        instance->members[hmget(instance->places, cursor->process)].end_s = at_s;
    if (++instance->left < instance->arrived ||
        (!instance->abandoned && (uint64_t)instance->left + engine->sync->absent < event->members))
        return;
    if (observer->collective)
        observer->collective(observer->context,
                             &(struct tw_matched_collective){*event, instance->members});
    free_instance(engine, instance);
    (void)hmdel(engine->sync->instances, instance_key(event));
}

/* Whatever the shape, one who arrives during the call may be what it was waiting for: data is
 * passed on through other members, and a large block is not sent before it is asked for. */
bool tw_resolve_collective(struct tw_engine *engine, struct tw_cursor *cursor,
                           const struct tw_collective_event *event, double at_s, bool may_block)
{
    struct tw_collective_instance *instance = find_instance(engine->sync, instance_key(event));
    if (!instance)
        return true;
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
        engine->pass->unmatched += at_s >= engine->pass->from_s && at_s <= engine->pass->to_s;
        while (arrlen(instance->waiters) > 0)
            tw_cursor_wake(engine, arrpop(instance->waiters));
    }
    if (needs_all)
        cursor->ready_s = fmax(cursor->ready_s, instance->predicted_s);
    if (needs_root)
        tw_cursor_await(engine, cursor, &instance->root, TW_WAIT_COLLECTIVE, true);
    if (needs_all || instance->latest.at_s <= at_s)
        tw_cursor_await(engine, cursor, &instance->latest, TW_WAIT_COLLECTIVE, needs_all);
    leave(engine, cursor, instance, event, at_s);
    return true;
}

void tw_collective_instances_free(struct tw_engine *engine)
{
    for (ptrdiff_t i = 0; i < hmlen(engine->sync->instances); i++)
        free_instance(engine, &engine->sync->instances[i]);
    hmfree(engine->sync->instances);
}
