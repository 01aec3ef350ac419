#include "wrap/devices/waits.h"

#include "core/thread_state.h"
#include "wrap/devices/order.h"
#include "wrap/records.h"

struct tw_claim {
    struct tw_claim *next, *next_of_command;
    struct tw_device_wait *wait;
    struct tw_live_command *command; /* until that is settled; */
    struct tw_placed_command placed; /* then this, or zeros */
};

struct tw_device_wait {
    struct tw_claim *claims;              /* in order of launch */
    struct tw_claim *oldest;              /* of those that are not settled */
    struct tw_device_wait_record *record; /* or NULL */
    uint32_t thread, path;
    uint32_t unsettled;
    bool is_paused;
    uint64_t begin, end; /* end is 0 while it lasts */
};

struct waiter {
    struct tw_device_wait_record *record; /* made on demand */
};

static void begin_waiter(struct tw_thread *thread);

TW_THREAD_STATE(tw_device_waiter_state) = {.size = sizeof(struct waiter), .begin = begin_waiter};

static void begin_waiter(struct tw_thread *thread)
{
    *(struct waiter *)tw_state_of(thread, &tw_device_waiter_state) = (struct waiter){0};
}

static struct tw_device_wait_record *record_of(struct tw_thread *thread)
{
    struct waiter *waiter = tw_state_of(thread, &tw_device_waiter_state);
    if (!waiter->record)
        waiter->record =
            tw_record_new(TW_CHUNK_DEVICE_WAIT, thread->number, sizeof *waiter->record);
    return waiter->record;
}

static void describe(struct tw_device_wait *wait)
{
    while (wait->oldest && !wait->oldest->command)
        wait->oldest = wait->oldest->next;
    if (wait->record)
        tw_describe_pending(&wait->record->pending, wait->unsettled,
                            wait->oldest ? wait->oldest->command : NULL);
}

/* ---- What a wait needs ---- */

struct marking {
    struct tw_live_command *latest;
    uint32_t marked;
    bool skips_awaited;
};

static void mark(struct tw_live_command *command, void *context)
{
    struct marking *marking = context;
    if (!command || command->is_marked || command->ended_by ||
        (marking->skips_awaited && command->was_awaited))
        return;
    command->is_marked = true;
    marking->marked++;
    if (!marking->latest || (int32_t)(command->number - marking->latest->number) > 0)
        marking->latest = command;
}

static void claim(struct tw_device_wait *wait, struct tw_live_command *command)
{
    struct tw_claim *added = tw_pool_take(&tw_devices->claim_pool, sizeof *added);
    if (!added)
        return;
    *added = (struct tw_claim){wait->claims, command->claims, wait, .command = command};
    wait->claims = wait->oldest = command->claims = added;
    wait->unsettled++;
}

/* A command follows only earlier ones, so one pass from the latest back finds them all. */
static void claim_marked(struct tw_device_wait *wait, struct marking *marking)
{
    for (struct tw_live_command *command = marking->latest; command && marking->marked;
         command = command->links[TW_OF_PROCESS].previous) {
        if (!command->is_marked)
            continue;
        command->is_marked = false;
        marking->marked--;
        for (struct tw_dependency *link = command->predecessors; link; link = link->next_of_later)
            mark(link->earlier, marking);
        if (command->label)
            claim(wait, command);
    }
}

struct tw_device_wait *tw_device_wait_begin(struct tw_thread *thread,
                                            const struct tw_device_call *call,
                                            const struct tw_live_queue *queue)
{
    struct tw_device_wait *wait = tw_pool_take(&tw_devices->wait_pool, sizeof *wait);
    if (!wait)
        return NULL;
    *wait = (struct tw_device_wait){.record = record_of(thread),
                                    .thread = thread->number,
                                    .path = thread->top->path->stored.row.id,
                                    .is_paused = thread->paused,
                                    .begin = thread->record->last};
    /* Calls that prove nothing would claim the same commands over and over, where reports are late.
     */
    struct marking marking = {.skips_awaited = call->actions & TW_MAY_LEAVE_EARLY};
    if (call->command)
        mark(call->command, &marking);
    else
        tw_visit_prerequisites(call, queue, mark, &marking);
    claim_marked(wait, &marking);
    if (!wait->claims) {
        tw_pool_give(&tw_devices->wait_pool, wait);
        return NULL;
    }
    describe(wait);
    if (wait->record)
        TW_STORE(wait->record->path, wait->path);
    return wait;
}

/* ---- Blame ---- */

/* A merge sort of the first `count` claims, which *rest then follows. The latest end comes first.
 */
static struct tw_claim *sort_by_end(struct tw_claim **rest, size_t count)
{
    struct tw_claim *sorted = *rest, **tail = &sorted;
    if (count == 1) {
        *rest = sorted->next;
        sorted->next = NULL;
        return sorted;
    }
    struct tw_claim *left = sort_by_end(rest, count / 2);
    struct tw_claim *right = sort_by_end(rest, count - count / 2);
    while (left && right) {
        struct tw_claim **later = left->placed.span.end > right->placed.span.end ? &left : &right;
        *tail = *later;
        tail = &(*later)->next;
        *later = *tail;
    }
    *tail = left ? left : right;
    return sorted;
}

/* Going back from the end, each moment is charged to the command that ended last of those that
 * were running. A short one beside a long one thus gets nothing. */
static void blame(struct tw_device_wait *wait)
{
    size_t count = 0;
    for (const struct tw_claim *each = wait->claims; each; each = each->next)
        count++;
    uint64_t until = wait->end;
    for (struct tw_claim *each = count ? sort_by_end(&wait->claims, count) : NULL, *next; each;
         each = next) {
        struct tw_command_span span = each->placed.span;
        uint64_t ticks =
            tw_ticks_between(tw_later_of(span.start, wait->begin), tw_earlier_of(span.end, until));
        if (ticks && each->placed.row && !wait->is_paused) {
            tw_lane_blame(&each->placed, wait->thread, wait->path, ticks);
            until = span.start;
        }
        next = each->next;
        tw_pool_give(&tw_devices->claim_pool, each);
    }
    tw_pool_give(&tw_devices->wait_pool, wait);
}

void tw_device_wait_end(struct tw_device_wait *wait, uint64_t now, bool is_complete)
{
    wait->end = now;
    if (wait->record)
        TW_STORE(wait->record->path, 0);
    for (struct tw_claim *each = wait->oldest; each; each = each->next) {
        struct tw_live_command *command = each->command;
        if (!command)
            continue;
        command->was_awaited = true;
        if (is_complete && command->accepted && !command->is_unordered)
            tw_command_expect(command, now);
    }
    if (!wait->unsettled)
        blame(wait);
}

void tw_settle_claims(struct tw_live_command *command, const struct tw_placed_command *placed)
{
    for (struct tw_claim *each = command->claims, *next; each; each = next) {
        struct tw_device_wait *wait = each->wait;
        next = each->next_of_command;
        each->command = NULL;
        wait->unsettled--;
        if (placed) {
            each->placed = *placed;
            if (placed->span.end > wait->begin && (!wait->end || placed->span.end <= wait->end))
                tw_lane_wake(placed, wait->thread);
        }
        if (!wait->end)
            describe(wait);
        else if (!wait->unsettled)
            blame(wait);
    }
}
