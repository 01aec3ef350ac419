/* A worker's timeline has it idle from its arrival at a region's end, and only the primary thread's
 * says when the region ended. So the two are read side by side. */
#include "replay/range_teams.h"

#include <string.h>

#include "read/call_stack.h"
#include "read/timeline.h"

struct call {
    uint32_t path;
    uint64_t begin, end;
};

/* Gives a thread's calls in the order of their ends. */
struct call_reader {
    struct tw_stored_process *process;
    const struct tw_stored_thread *thread;
    struct tw_timeline timeline;
    struct tw_open_call *open;
    struct call call, before;
};

static bool next_call(struct call_reader *reader)
{
    struct tw_event event;
    bool more;
    while ((more = tw_timeline_next(&reader->timeline, &event)) &&
           (event.kind != TW_EVENT_EXIT || arrlen(reader->open) == 0))
        if (event.kind == TW_EVENT_ENTER || event.kind == TW_EVENT_RESUME)
            tw_call_enter(&reader->open, (struct tw_open_call){event.path, false, {event.ticks}});
    struct tw_open_call left;
    if (!tw_call_leave(reader->open, &left))
        return false;
    reader->before = reader->call;
    reader->call = (struct call){left.path, left.entered.ticks, more ? event.ticks : UINT64_MAX};
    return true;
}

static const struct tw_stored_label *label_of(const struct call_reader *reader, uint32_t id)
{
    const struct tw_path_row *path = tw_stored_path(reader->thread, id);
    return path ? hmgetp_null(reader->process->labels, path->label) : NULL;
}

/* Goes on to the worker's next idle time, and returns the label of the region that it has left, or
 * 0. */
static uint64_t next_idle_time(struct call_reader *worker)
{
    while (next_call(worker)) {
        const struct tw_stored_label *label = label_of(worker, worker->call.path);
        if (!label || label->kind != TW_LABEL_WAITING || strcmp(label->name, TW_OPENMP_IDLE) != 0)
            continue;
        const struct tw_stored_label *share = label_of(worker, worker->before.path);
        if (share && share->kind == TW_LABEL_CONTINUED && share->address)
            return (uint32_t)share->address;
    }
    return 0;
}

/* One worker's waiting in one primary thread's regions. */
struct membership {
    uint32_t key; /* the worker's number */
    struct region_wait {
        uint32_t key; /* the region's path */
        struct tw_blame_row row;
    } * waits; /* a hash map */
};

static void count_waits(struct call_reader primary, struct call_reader worker,
                        struct region_wait *waits, uint64_t from, uint64_t to)
{
    tw_timeline_open(&primary.timeline, primary.process, primary.thread->events);
    tw_timeline_open(&worker.timeline, worker.process, worker.thread->events);
    uint64_t left = next_idle_time(&worker);
    while (left && worker.call.begin < to && next_call(&primary)) {
        struct region_wait *wait = hmgetp_null(waits, primary.call.path);
        const struct tw_stored_label *region = wait ? label_of(&primary, wait->key) : NULL;
        for (; region && left && worker.call.begin <= primary.call.end;
             left = next_idle_time(&worker)) {
            uint64_t end = worker.call.end < primary.call.end ? worker.call.end : primary.call.end;
            if (left == region->key && worker.call.begin >= primary.call.begin)
                wait->row.ticks += tw_ticks_between(
                    worker.call.begin > from ? worker.call.begin : from, end < to ? end : to);
        }
    }
    arrfree(primary.open);
    arrfree(worker.open);
}

static struct membership *memberships_of(const struct tw_stored_thread *primary)
{
    struct membership *members = NULL;
    TW_EACH (row, primary->blame) {
        const struct tw_path_row *barrier =
            row->member ? tw_stored_path(primary, tw_waiting_path(primary, row)) : NULL;
        if (!barrier)
            continue;
        uint32_t number = row->member - 1;
        struct membership member = {number, hmgets(members, number).waits};
        hmputs(member.waits, ((struct region_wait){
                                 barrier->parent, {.waiter = row->waiter, .member = row->member}}));
        hmputs(members, member);
    }
    return members;
}

void tw_recount_teams(struct tw_stored_process *process, uint64_t from, uint64_t to)
{
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++) {
        struct tw_stored_thread *primary = &process->threads[i];
        struct membership *members = memberships_of(primary);
        arrfree(primary->blame);
        for (ptrdiff_t j = 0; j < hmlen(members); j++) {
            const struct tw_stored_thread *worker = hmgetp_null(process->threads, members[j].key);
            if (worker)
                count_waits((struct call_reader){process, .thread = primary},
                            (struct call_reader){process, .thread = worker}, members[j].waits, from,
                            to);
            for (ptrdiff_t k = 0; k < hmlen(members[j].waits); k++)
                arrput(primary->blame, members[j].waits[k].row);
            hmfree(members[j].waits);
        }
        hmfree(members);
        TW_EACH (row, primary->locks)
            *row = (struct tw_lock_row){.row = row->row, .path = row->path};
    }
}
