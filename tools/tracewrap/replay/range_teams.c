/* A worker's timeline has it idle from its arrival at a region's end, and only the opener's says
 * when the region ended. So the two are read side by side. */
#include "replay/range_teams.h"

#include <string.h>

#include "base/containers.h"
#include "read/timeline.h"

struct call {
    uint32_t path;
    uint64_t begin, end;
};

/* Gives a thread's calls in the order of their ends. */
struct cursor {
    struct tw_stored_process *process;
    const struct tw_stored_thread *thread;
    struct tw_timeline timeline;
    struct call *open; /* an array */
    struct call call, before;
};

static bool next_call(struct cursor *cursor)
{
    struct tw_event event;
    bool more;
    while ((more = tw_timeline_next(&cursor->timeline, &event)) &&
           (event.kind != TW_EVENT_EXIT || arrlen(cursor->open) == 0))
        if (event.kind == TW_EVENT_ENTER || event.kind == TW_EVENT_RESUME)
            arrput(cursor->open, ((struct call){event.path, event.ticks, 0}));
    if (arrlen(cursor->open) == 0)
        return false;
    cursor->before = cursor->call;
    cursor->call = arrpop(cursor->open);
    cursor->call.end = more ? event.ticks : UINT64_MAX;
    return true;
}

static const struct tw_stored_label *label_of(const struct cursor *cursor, uint32_t id)
{
    const struct tw_path_row *path = tw_stored_path(cursor->thread, id);
    return path ? hmgetp_null(cursor->process->labels, path->label) : NULL;
}

/* Goes on to the worker's next rest, and returns the label of the region that it has left, or 0. */
static uint64_t next_rest(struct cursor *worker)
{
    while (next_call(worker)) {
        const struct tw_stored_label *label = label_of(worker, worker->call.path);
        if (!label || label->kind != TW_LABEL_WAITING || strcmp(label->name, TW_OPENMP_IDLE) != 0)
            continue;
        const struct tw_stored_label *share = label_of(worker, worker->before.path);
        if (share && share->kind == TW_LABEL_CONTINUED && share->address)
            return share->address;
    }
    return 0;
}

/* One worker's waiting in one opener's regions. */
struct membership {
    uint32_t key; /* the worker's number */
    struct region_wait {
        uint32_t key; /* the region's path */
        struct tw_blame_row row;
    } * waits; /* a hash map */
};

static void count_waits(struct cursor opener, struct cursor worker, struct region_wait *waits,
                        uint64_t from, uint64_t to)
{
    tw_timeline_open(&opener.timeline, opener.process, opener.thread->events);
    tw_timeline_open(&worker.timeline, worker.process, worker.thread->events);
    uint64_t left = next_rest(&worker);
    while (left && worker.call.begin < to && next_call(&opener)) {
        struct region_wait *wait = hmgetp_null(waits, opener.call.path);
        const struct tw_stored_label *region = wait ? label_of(&opener, wait->key) : NULL;
        for (; region && left && worker.call.begin <= opener.call.end; left = next_rest(&worker)) {
            uint64_t end = worker.call.end < opener.call.end ? worker.call.end : opener.call.end;
            if (left == region->key && worker.call.begin >= opener.call.begin)
                wait->row.ticks += tw_ticks_between(
                    worker.call.begin > from ? worker.call.begin : from, end < to ? end : to);
        }
    }
    arrfree(opener.open);
    arrfree(worker.open);
}

static struct membership *memberships_of(const struct tw_stored_thread *opener)
{
    struct membership *members = NULL;
    TW_EACH (row, opener->blame) {
        const struct tw_path_row *barrier =
            row->member ? tw_stored_path(opener, tw_waiting_path(opener, row)) : NULL;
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
        struct tw_stored_thread *opener = &process->threads[i];
        struct membership *members = memberships_of(opener);
        arrfree(opener->blame);
        for (ptrdiff_t j = 0; j < hmlen(members); j++) {
            const struct tw_stored_thread *worker = hmgetp_null(process->threads, members[j].key);
            if (worker)
                count_waits((struct cursor){process, .thread = opener},
                            (struct cursor){process, .thread = worker}, members[j].waits, from, to);
            for (ptrdiff_t k = 0; k < hmlen(members[j].waits); k++)
                arrput(opener->blame, members[j].waits[k].row);
            hmfree(members[j].waits);
        }
        hmfree(members);
        TW_EACH (row, opener->locks)
            *row = (struct tw_lock_row){.row = row->row, .path = row->path};
    }
}
