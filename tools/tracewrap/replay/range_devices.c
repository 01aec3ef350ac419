#include "replay/range_devices.h"

#include "base/containers.h"
#include "read/timeline.h"

static uint64_t scale(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part < whole ? (uint64_t)((unsigned __int128)amount * part / whole) : amount;
}

/* The time between a lane's commands, in a span to which its paths belong. */
static uint64_t ticks_outside_commands(const struct tw_path_row *paths, uint64_t from, uint64_t to)
{
    TW_EACH (path, paths)
        from += path->parent ? path->totals[0].ticks : 0;
    return tw_ticks_between(from, to);
}

/* Each row gets the part that its command has of the run's. */
static void share_out_launches(const struct tw_stored_process *process,
                               struct tw_stored_thread *lane, const struct tw_path_row *whole)
{
    uint64_t start = lane->record.start, last = lane->record.last;
    uint64_t all = ticks_outside_commands(whole, start, last);
    uint64_t outside =
        ticks_outside_commands(lane->paths, start > process->from ? start : process->from,
                               last < process->to ? last : process->to);
    TW_EACH (row, lane->launches) {
        const struct tw_path_row *path = tw_stored_path(lane, row->path);
        if (!path)
            continue;
        struct tw_path_totals part = path->totals[0], of_run = whole[path - lane->paths].totals[0];
        uint64_t usual = tw_ticks_between(row->longest_latency_ticks, row->latency_ticks);
        row->calls = scale(row->calls, part.calls, of_run.calls);
        row->bytes = scale(row->bytes, part.calls, of_run.calls);
        row->ticks = scale(row->ticks, part.ticks, of_run.ticks);
        row->idle_ticks = scale(row->idle_ticks, outside, all);
        row->latency_ticks = scale(usual, part.calls, of_run.calls);
        row->longest_latency_ticks = 0;
        TW_EACH (blame, lane->device_blame)
            if (blame->launch == row->row.id)
                blame->ticks = scale(blame->ticks, part.ticks, of_run.ticks);
    }
}

static struct tw_launch_row *row_of(const struct tw_stored_thread *lane, uint32_t path,
                                    const struct tw_command_event *command)
{
    TW_EACH (row, lane->launches)
        if (row->path == path && row->launch_thread == command->thread &&
            row->launch_path == command->path)
            return row;
    return NULL;
}

static void count_launches(const struct tw_stored_process *process, struct tw_stored_thread *lane)
{
    struct tw_timeline timeline;
    struct tw_launch_row *running = NULL;
    uint64_t since = 0;
    uint32_t path = 0;
    TW_EACH (row, lane->launches)
        row->calls = row->bytes = row->ticks = 0;
    tw_timeline_open(&timeline, process, lane->events);
    for (struct tw_event event; tw_timeline_next(&timeline, &event);) {
        uint64_t at = event.ticks < process->to ? event.ticks : process->to;
        if (event.kind == TW_EVENT_EXIT && running) {
            running->ticks += tw_ticks_between(since, at);
            running = NULL;
        } else if (event.kind == TW_EVENT_ENTER) {
            if (event.ticks >= process->to)
                return;
            path = event.path;
        } else if (event.kind == TW_EVENT_COMMAND) {
            running = row_of(lane, path, &event.command);
            since = at > process->from ? at : process->from;
            if (running && at >= process->from) {
                running->calls++;
                running->bytes += event.command.bytes;
            }
        }
    }
}

void tw_recount_commands(const struct tw_stored_process *process, struct tw_stored_thread *lane,
                         const struct tw_path_row *whole, bool from_series)
{
    share_out_launches(process, lane, whole);
    if (from_series)
        return;
    count_launches(process, lane);
    arrfree(lane->device_blame);
}
