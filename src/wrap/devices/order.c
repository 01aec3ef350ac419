#include "wrap/devices/order.h"

#include "wrap/devices/clocks.h"

/* How long after its end a command's report may come. */
static const uint64_t patience_ns = 1000000000, patience_if_late_ns = 2000000000;

static struct tw_live_command **place_of(const void *key)
{
    struct tw_live_command **place =
        &tw_devices->by_key[tw_hash_word((uintptr_t)key) >> (64 - TW_KEY_BITS)];
    while (*place && (*place)->key != key)
        place = &(*place)->next_with_key;
    return place;
}

struct tw_live_command *tw_find_command(const void *key)
{
    return *place_of(key);
}

static void forget_key(const void *key)
{
    struct tw_live_command **place = place_of(key), *command = *place;
    if (command) {
        *place = command->next_with_key;
        command->key = command->next_with_key = NULL;
    }
}

void tw_command_set_key(struct tw_live_command *command, const void *key)
{
    if (command->key)
        forget_key(command->key);
    if (!key)
        return;
    forget_key(key);
    *place_of(key) = command;
    command->key = key;
}

static void visit_queue(const struct tw_live_queue *queue,
                        void (*visit)(struct tw_live_command *earlier, void *context),
                        void *context)
{
    for (struct tw_live_command *command = queue->commands.last; command;
         command = command->follows_queue ? NULL : command->links[TW_OF_QUEUE].previous)
        visit(command, context);
}

static bool needs_other_queue(const struct tw_device_call *call, const struct tw_live_queue *other,
                              const struct tw_live_queue *queue)
{
    if (call->actions & TW_AFTER_DEVICE)
        return other->device->key == call->device;
    if (!queue || other == queue)
        return false;
    bool makes_command = call->actions & (TW_LAUNCHES | TW_MARKS);
    return other->default_queue == queue->key ||
           (makes_command && other->key && other->key == queue->default_queue);
}

void tw_visit_prerequisites(const struct tw_device_call *call, const struct tw_live_queue *queue,
                            void (*visit)(struct tw_live_command *earlier, void *context),
                            void *context)
{
    for (uint32_t i = 0; call->events && i < call->event_count; i++) {
        struct tw_live_command *command = tw_find_command(call->events[i]);
        if (command)
            visit(command, context);
    }
    if (queue && call->actions & TW_AFTER_QUEUE)
        visit_queue(queue, visit, context);
    else if (queue && queue->barrier)
        visit(queue->barrier, context);
    for (uint32_t i = 0; i < tw_devices->queue_count; i++)
        if (needs_other_queue(call, &tw_devices->queues[i], queue))
            visit_queue(&tw_devices->queues[i], visit, context);
}

static void add_dependency(struct tw_live_command *earlier, void *context)
{
    struct tw_live_command *later = context;
    struct tw_dependency *link = tw_pool_take(&tw_devices->dependency_pool, sizeof *link);
    if (!link)
        return;
    *link = (struct tw_dependency){earlier, later, earlier->successors, later->predecessors};
    earlier->successors = later->predecessors = link;
    later->unsettled_predecessors++;
}

void tw_command_follow(struct tw_live_command *command, const struct tw_device_call *call)
{
    struct tw_live_queue *queue = command->queue;
    tw_visit_prerequisites(call, queue, add_dependency, command);
    if (!queue)
        return;
    bool is_in_order = !(queue->flags & TW_QUEUE_OUT_OF_ORDER);
    command->follows_queue = is_in_order || call->actions & TW_AFTER_QUEUE;
    command->after = queue->settled_barrier;
    if (is_in_order || call->actions & TW_BARS_QUEUE)
        queue->barrier = command;
}

void tw_command_expect(struct tw_live_command *command, uint64_t now)
{
    bool is_late = command->queue->flags & TW_QUEUE_REPORTS_LATE;
    if (!command->ended_by)
        command->ended_by = now;
    /* Late reports come in batches, so only one that others have overtaken is missing. */
    if (command->due || (is_late && !command->is_reported))
        return;
    command->due = now + tw_ticks_in_ns(is_late ? patience_if_late_ns : patience_ns);
    tw_commands_append(&tw_devices->overdue, TW_OVERDUE, command);
}
