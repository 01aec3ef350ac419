#include "wrap/devices/commands.h"

#include "output/file.h"
#include "wrap/devices/full_queues.h"
#include "wrap/devices/order.h"
#include "wrap/devices/waits.h"

static struct tw_label *label_for(enum tw_command_kind kind, const char *kernel)
{
    static const char *const names[TW_COMMAND_KINDS] = {
        [TW_COMMAND_TO_DEVICE] = "copy to device",
        [TW_COMMAND_TO_HOST] = "copy to host",
        [TW_COMMAND_ON_DEVICE] = "copy on device",
        [TW_COMMAND_BETWEEN_DEVICES] = "copy between devices",
        [TW_COMMAND_ON_HOST] = "copy on host",
        [TW_COMMAND_FILL] = "fill",
        [TW_COMMAND_MAP] = "map",
        [TW_COMMAND_UNMAP] = "unmap",
        [TW_COMMAND_MIGRATE] = "migration",
    };
    if (kind == TW_COMMAND_KERNEL) {
        const char *name = kernel && *kernel ? kernel : "[unnamed kernel]";
        return tw_label_named(TW_LABEL_KERNEL, tw_name_key(name), name);
    }
    struct tw_label *label = tw_label_get(TW_LABEL_COPY, (uintptr_t)names[kind], 0, names[kind]);
    if (label)
        label->context = kind;
    return label;
}

/* ---- Kernels and copies, as their device and their queue's record count them ---- */

static void add_work(struct tw_live_command *command)
{
    struct tw_live_device *device = command->queue->device;
    struct tw_pending_command *pending = &command->queue->lanes->record->pending;
    tw_describe_pending(pending, pending->count + 1, pending->count ? NULL : command);
    tw_commands_append(&device->commands, TW_OF_DEVICE, command);
    command->busy_until = device->busy_until;
    device->busy_until = 0;
    if (!command->launched)
        return;
    uint64_t pauses = TW_LOAD(tw_header->pauses);
    command->is_paused = tw_is_paused(pauses);
    command->paused_ticks = tw_paused_ticks(pauses, command->launched);
    command->just_paused = tw_ticks_between(device->paused_ticks, command->paused_ticks);
    device->paused_ticks = command->paused_ticks;
}

static void remove_work(struct tw_live_command *command, uint64_t end)
{
    struct tw_live_device *device = command->queue->device;
    struct tw_live_command *next = command->links[TW_OF_DEVICE].next;
    uint64_t *busy_until = next ? &next->busy_until : &device->busy_until;
    *busy_until = tw_later_of(*busy_until, tw_later_of(command->busy_until, end));
    tw_commands_remove(&device->commands, TW_OF_DEVICE, command);

    struct tw_pending_command *pending = &command->queue->lanes->record->pending;
    struct tw_live_command *oldest = command->queue->commands.first;
    while (oldest && (oldest == command || !oldest->label))
        oldest = oldest->links[TW_OF_QUEUE].next;
    tw_describe_pending(pending, pending->count - 1, oldest);
}

struct tw_live_command *tw_command_new(const struct tw_device_call *call,
                                       struct tw_live_queue *queue, struct tw_launcher launcher)
{
    bool is_work = call->actions & TW_LAUNCHES;
    struct tw_label *label = is_work && queue ? label_for(call->kind, call->kernel) : NULL;
    bool can_be_kept = is_work ? label && tw_lanes_begin(queue, launcher.ticks)
                               : queue || call->actions & TW_MAKES_GATE;
    struct tw_live_command *command = can_be_kept && tw_devices->live_commands < TW_MAX_COMMANDS
                                          ? tw_pool_take(&tw_devices->command_pool, sizeof *command)
                                          : NULL;
    if (!command) {
        tw_file_count_loss(TW_LOST_COMMANDS, is_work);
        return NULL;
    }
    tw_devices->live_commands++;
    tw_devices->launches = tw_devices->launches == UINT32_MAX ? 1 : tw_devices->launches + 1;
    *command = (struct tw_live_command){.queue = queue,
                                        .label = label,
                                        .number = tw_devices->launches,
                                        .thread = launcher.thread,
                                        .path = launcher.path,
                                        .kind = call->kind,
                                        .is_reported = call->actions & TW_MARKS,
                                        .launched = launcher.ticks};
    if (launcher.ticks)
        tw_command_follow(command, call);
    tw_command_set_key(command, call->key);
    tw_commands_append(&tw_devices->commands, TW_OF_PROCESS, command);
    if (queue)
        tw_commands_append(&queue->commands, TW_OF_QUEUE, command);
    if (queue && label)
        add_work(command);
    return command;
}

/* ---- Settling ---- */

/* Returns when the kernel or copy ended, or 0 if that is not known. */
static uint64_t write_work(struct tw_live_command *command)
{
    bool has_times = command->start_ns && command->end_ns >= command->start_ns;
    struct tw_command_span span =
        has_times ? tw_command_span(command) : (struct tw_command_span){0};
    if (tw_header->end) {
        has_times &= span.start < tw_header->end;
        span.end = tw_earlier_of(span.end, tw_header->end);
    }
    if (!has_times || command->is_paused) {
        command->queue->lanes->record->untimed += !command->is_paused;
        tw_settle_claims(command, NULL);
        tw_settle_room_waits(command, NULL);
        return has_times ? span.end : command->ended_by;
    }
    struct tw_placed_command placed = tw_lane_enter(command, span);
    tw_settle_claims(command, &placed);
    tw_settle_room_waits(command, &placed);
    tw_lane_leave(&placed);
    return placed.span.end;
}

static bool is_ready(const struct tw_live_command *command)
{
    return command->is_reported && command->accepted && !command->unsettled_predecessors;
}

static void forget(struct tw_live_command *command, struct tw_predecessor result)
{
    struct tw_live_queue *queue = command->queue;
    if (queue && queue->barrier == command) {
        queue->barrier = NULL;
        queue->settled_barrier = result;
    }
    if (queue)
        tw_commands_remove(&queue->commands, TW_OF_QUEUE, command);
    if (command->due)
        tw_commands_remove(&tw_devices->overdue, TW_OVERDUE, command);
    tw_commands_remove(&tw_devices->commands, TW_OF_PROCESS, command);
    tw_command_set_key(command, NULL);
    for (struct tw_dependency *link = command->predecessors, *next; link; link = next) {
        next = link->next_of_later;
        tw_pool_give(&tw_devices->dependency_pool, link);
    }
    tw_pool_give(&tw_devices->command_pool, command);
    tw_devices->live_commands--;
}

/* Takes a dependency away, and adds its later command to `ready` if nothing else holds that back.
 */
static void lift(struct tw_dependency *link, struct tw_live_command **ready)
{
    struct tw_live_command *later = link->later;
    link->earlier = NULL;
    later->unsettled_predecessors--;
    if (is_ready(later)) {
        later->next_ready = *ready;
        *ready = later;
    }
}

/* Settles the commands of a list, and then those that were waiting only for them. A marker hands on
 * what it followed. */
static void settle(struct tw_live_command *ready)
{
    while (ready) {
        struct tw_live_command *command = ready;
        struct tw_predecessor result = command->after;
        ready = command->next_ready;
        if (command->label) {
            result = (struct tw_predecessor){command->number, write_work(command)};
            remove_work(command, result.end);
        }
        for (struct tw_dependency *link = command->successors; link; link = link->next_of_earlier) {
            struct tw_live_command *later = link->later;
            if (result.end > later->after.end)
                later->after = result;
            if (!command->label)
                later->gate_opened = tw_later_of(later->gate_opened, command->gate_opened);
            lift(link, &ready);
        }
        forget(command, result);
    }
}

void tw_command_accept(struct tw_live_command *command, uint64_t now)
{
    command->accepted = now;
    if (command->label && command->launched && command->follows_queue)
        tw_note_launch_time(command);
    command->is_unordered =
        command->queue && command->follows_queue && command->links[TW_OF_QUEUE].next;
    if (is_ready(command))
        settle(command);
}

/* It stays as a marker, since another thread's command may follow it already. */
void tw_command_refuse(struct tw_live_command *command, uint64_t now)
{
    if (command->label) {
        command->queue->lanes->record->refused++;
        tw_settle_claims(command, NULL);
        remove_work(command, 0);
        command->label = NULL;
    }
    tw_command_set_key(command, NULL);
    command->is_reported = true;
    tw_command_accept(command, now);
}

void tw_command_report(struct tw_live_command *command, const struct tw_command_report *report,
                       uint64_t now)
{
    struct tw_label *label = report->queue ? label_for(report->kind, report->kernel) : NULL;
    if (label && command->label) {
        command->label = label;
        command->kind = report->kind;
        command->bytes = report->bytes;
    }
    command->is_reported = true;
    command->start_ns = report->start_ns;
    command->end_ns = report->end_ns;
    command->launch_ns = report->launch_ns;
    command->ended_by = command->ended_by ? command->ended_by : now;
    if (!command->queue)
        command->gate_opened = now;
    if (is_ready(command))
        settle(command);
    else if (command->label && command->start_ns) /* one may fail while those before it run */
        tw_command_expect(command, now);
}

/* ---- Reports that never come, as for a command that failed ---- */

static void give_up(struct tw_live_command *command)
{
    command->is_reported = true;
    settle(command);
}

static void stop_following(struct tw_dependency *link)
{
    struct tw_dependency **place = &link->earlier->successors;
    struct tw_live_command *ready = NULL;
    while (*place != link)
        place = &(*place)->next_of_earlier;
    *place = link->next_of_earlier;
    lift(link, &ready);
    settle(ready);
}

/* Gives up on the first command that holds this one back, unless that may yet run. */
static void hurry(struct tw_live_command *command)
{
    while (command->unsettled_predecessors) {
        struct tw_dependency *link = command->predecessors;
        while (!link->earlier)
            link = link->next_of_later;
        if (!link->earlier->accepted || (link->earlier->is_unordered && !link->earlier->due)) {
            stop_following(link);
            return;
        }
        command = link->earlier;
    }
    if (command->accepted) {
        give_up(command);
        return;
    }
    tw_commands_remove(&tw_devices->overdue, TW_OVERDUE, command);
    command->due = 0;
}

void tw_commands_give_up_overdue(uint64_t now)
{
    while (tw_devices->overdue.first && tw_devices->overdue.first->due < now)
        hurry(tw_devices->overdue.first);
}

void tw_commands_give_up_all(void)
{
    while (tw_devices->commands.first)
        give_up(tw_devices->commands.first);
}
