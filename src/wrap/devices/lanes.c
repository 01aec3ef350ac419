#include "wrap/devices/lanes.h"

#include <stdio.h>
#include <string.h>

#include "core/stack.h"
#include "wrap/records.h"

static struct tw_lane *new_lane(const struct tw_live_queue *queue, uint32_t place, uint64_t start)
{
    uint32_t number = TW_FIRST_LANE + tw_devices->lane_count;
    struct tw_lane *lane = tw_alloc(sizeof *lane);
    if (!lane || !tw_thread_begin_lane(&lane->thread, number, start))
        return NULL;
    tw_devices->lane_count++;
    lane->record = tw_record_new(TW_CHUNK_QUEUE, number, sizeof *lane->record);
    if (!lane->record)
        return NULL;
    const struct tw_live_device *device = queue->device;
    *lane->record = (struct tw_queue_record){.queue = place ? queue->lanes->thread.number : number,
                                             .lane = place,
                                             .index = queue->index,
                                             .device = (uint32_t)(device - tw_devices->devices),
                                             .flags = queue->flags};
    memcpy(lane->record->api, device->api, sizeof device->api);
    memcpy(lane->record->device_name, device->name, sizeof device->name);
    snprintf(lane->thread.record->name, sizeof lane->thread.record->name,
             place ? "queue %td.%u" : "queue %td", queue - tw_devices->queues, place);
    tw_table_init(&lane->launches, TW_CHUNK_LAUNCHES, sizeof(struct tw_launch_row), number);
    tw_table_init(&lane->blame, TW_CHUNK_DEVICE_BLAME, sizeof(struct tw_device_blame_row), number);
    return lane;
}

bool tw_lanes_begin(struct tw_live_queue *queue, uint64_t start)
{
    if (!queue->lanes)
        queue->lanes = new_lane(queue, 0, start);
    return queue->lanes;
}

/* The first lane that is free, or else the last. The device's own clock decides, since the offset
 * from the host's may have moved since a lane's last command. */
static struct tw_lane *choose_lane(const struct tw_live_command *command, uint64_t start)
{
    struct tw_lane *lane = command->queue->lanes;
    for (uint32_t place = 1; lane->end_ns > command->start_ns; place++, lane = lane->next) {
        if (!lane->next && place < TW_MAX_LANES)
            lane->next = new_lane(command->queue, place, start);
        if (!lane->next)
            break;
    }
    return lane;
}

/* A lane's own time leaves out the pauses before the command's launch. */
static void follow_pauses(struct tw_thread *thread, const struct tw_live_command *command,
                          uint64_t start)
{
    struct tw_thread_record *record = thread->record;
    uint64_t missed = tw_ticks_between(record->synced_pause, command->paused_ticks);
    thread->frames->path->stored.entered += tw_earlier_of(missed, start - record->last);
    record->synced_pause += missed;
}

static struct tw_launch_row *launch_row(struct tw_lane *lane, const struct tw_path *path,
                                        const struct tw_live_command *command)
{
    uint64_t site = (uint64_t)command->thread << 32 | command->path;
    struct tw_launch_row *row = tw_table_find(&lane->launches, path->stored.row.id, site);
    if (row)
        return row;
    struct tw_launch_row fresh = {.row.key = {path->stored.row.id, site},
                                  .path = path->stored.row.id,
                                  .kind = command->kind,
                                  .launch_thread = command->thread,
                                  .launch_path = command->path};
    return tw_table_add(&lane->launches, &fresh.row);
}

static void count_launch(struct tw_launch_row *row, const struct tw_live_command *command,
                         struct tw_command_span span)
{
    row->calls++;
    row->ticks += span.end - span.start;
    row->bytes += command->bytes;
    if (!command->launched)
        return;
    uint64_t launched = tw_later_of(command->launched, command->gate_opened);
    uint64_t latency = tw_ticks_between(tw_later_of(launched, command->after.end), span.start);
    row->latency_ticks += latency;
    row->longest_latency_ticks = tw_later_of(row->longest_latency_ticks, latency);
    /* While an earlier command is live, the device has had something to do. */
    if (command->busy_until && !command->links[TW_OF_DEVICE].previous)
        row->idle_ticks += tw_ticks_between(command->busy_until + command->just_paused, launched);
}

static bool open_on_timeline(struct tw_thread *thread, struct tw_path *path,
                             const struct tw_live_command *command, uint64_t start)
{
    follow_pauses(thread, command, start);
    thread->record->last = start;
    if (!tw_stack_enter_at_last(thread, (struct tw_frame){.path = path, .sp = 1}))
        return false;
    const union {
        struct tw_command_event event;
        uint32_t words[sizeof(struct tw_command_event) / sizeof(uint32_t)];
    } payload = {{.number = command->number,
                  .thread = command->thread,
                  .path = command->path,
                  .after = command->after.end <= start ? command->after.number : 0,
                  .launched = command->launched ? command->launched : start,
                  .bytes = command->bytes}};
    tw_stack_event(thread, TW_EVENT_COMMAND, start, payload.words,
                   sizeof payload / sizeof(uint32_t));
    return true;
}

struct tw_placed_command tw_lane_enter(const struct tw_live_command *command,
                                       struct tw_command_span span)
{
    struct tw_lane *lane = choose_lane(command, span.start);
    struct tw_thread *thread = &lane->thread;
    struct tw_path *path = tw_stack_path(thread, command->label);
    bool is_free = lane->end_ns <= command->start_ns;
    if (is_free) {
        uint64_t overlap = tw_ticks_between(span.start, thread->record->last);
        span.start += overlap;
        span.end = tw_later_of(span.start, tw_earlier_of(span.end + overlap, command->ended_by));
        lane->end_ns = command->end_ns;
    }
    struct tw_placed_command placed = {
        .lane = lane, .row = path ? launch_row(lane, path, command) : NULL, .span = span};
    if (!placed.row) {
        tw_file_count_loss(TW_LOST_COMMANDS, 1);
        return placed;
    }
    count_launch(placed.row, command, span);
    placed.is_open = is_free && open_on_timeline(thread, path, command, span.start);
    if (!placed.is_open) {
        path->stored.totals[0].calls++;
        path->stored.totals[0].ticks += span.end - span.start;
        thread->record->lost_events += thread->events.state != TW_EVENTS_OFF;
    }
    return placed;
}

void tw_lane_wake(const struct tw_placed_command *placed, uint32_t thread)
{
    if (placed->is_open)
        tw_stack_event(&placed->lane->thread, TW_EVENT_RELEASE, placed->span.end,
                       (uint32_t[]){tw_device_wait_token(thread)}, 1);
}

void tw_lane_leave(const struct tw_placed_command *placed)
{
    if (!placed->is_open)
        return;
    struct tw_thread *thread = &placed->lane->thread;
    struct tw_path *path = thread->top->path;
    tw_stack_remove(thread, thread->top, placed->span.end);
    /* The runtime's bookkeeping took none of the device's time. */
    path->stored.service_ticks = thread->top->path->stored.service_ticks = 0;
}

void tw_lane_blame(const struct tw_placed_command *placed, uint32_t thread, uint32_t path,
                   uint64_t ticks)
{
    struct tw_table *table = &placed->lane->blame;
    uint32_t launch = placed->row->row.id;
    uint64_t waiter = (uint64_t)thread << 32 | path;
    struct tw_device_blame_row *row = tw_table_find(table, launch, waiter);
    if (!row) {
        struct tw_device_blame_row fresh = {.row.key = {launch, waiter},
                                            .launch = launch,
                                            .waiter_thread = thread,
                                            .waiter_path = path};
        row = tw_table_add(table, &fresh.row);
    }
    if (row)
        row->ticks += ticks;
}

void tw_describe_pending(struct tw_pending_command *pending, uint32_t count,
                         const struct tw_live_command *oldest)
{
    if (oldest)
        *pending = (struct tw_pending_command){.count = pending->count,
                                               .label = tw_label_id(oldest->label),
                                               .queue = oldest->queue->lanes->thread.number,
                                               .thread = oldest->thread,
                                               .path = oldest->path,
                                               .launched = oldest->launched};
    TW_STORE(pending->count, count);
}
