#include "wrap/devices/full_queues.h"

#include "wrap/devices/clocks.h"

enum {
    SLOW_LAUNCH_NS = 20000, /* a few times the usual */
    FEWEST_PENDING = 256,   /* NVIDIA's driver holds about 1,000 */
    /* A queue's score rises by this at a slow launch, and falls by one at any other. It is full
     * above this, so one slow launch is not enough. */
    SLOW_LAUNCH_SCORE = 16,
    HIGHEST_SCORE = 64,
};

struct tw_room_wait {
    struct tw_room_wait *next;
    uint32_t thread, path;
    bool is_paused;
    uint64_t begin, end; /* end is UINT64_MAX while it lasts */
};

bool tw_queue_is_full(const struct tw_live_queue *queue)
{
    return queue->fullness > SLOW_LAUNCH_SCORE && queue->commands.last &&
           !queue->commands.last->ended_by;
}

/* How many commands before this one may not have ended, up to `most`. */
static int count_pending(const struct tw_live_command *command, int most)
{
    int count = 0;
    while (count < most && (command = command->links[TW_OF_QUEUE].previous) && !command->ended_by)
        count++;
    return count;
}

void tw_note_launch_time(const struct tw_live_command *command)
{
    struct tw_live_queue *queue = command->queue;
    bool is_slow =
        tw_ticks_between(command->launched, command->accepted) > tw_ticks_in_ns(SLOW_LAUNCH_NS);
    int needed = is_slow ? FEWEST_PENDING : 1;
    if (count_pending(command, needed) < needed)
        queue->fullness = 0;
    else if (is_slow)
        queue->fullness = tw_earlier_of(queue->fullness + SLOW_LAUNCH_SCORE, HIGHEST_SCORE);
    else if (queue->fullness)
        queue->fullness--;
}

struct tw_room_wait *tw_room_wait_begin(const struct tw_thread *thread, struct tw_live_queue *queue)
{
    struct tw_room_wait *wait = tw_pool_take(&tw_devices->room_wait_pool, sizeof *wait);
    if (!wait)
        return NULL;
    *wait = (struct tw_room_wait){.thread = thread->number,
                                  .path = thread->top->path->stored.row.id,
                                  .is_paused = thread->paused,
                                  .begin = thread->record->last,
                                  .end = UINT64_MAX};
    *(queue->room_waits ? &queue->last_room_wait->next : &queue->room_waits) = wait;
    return queue->last_room_wait = wait;
}

void tw_room_wait_end(struct tw_room_wait *wait, uint64_t now)
{
    wait->end = now;
}

static void blame(const struct tw_room_wait *wait, const struct tw_placed_command *placed)
{
    struct tw_command_span span = placed->span;
    uint64_t ticks =
        tw_ticks_between(tw_later_of(span.start, wait->begin), tw_earlier_of(span.end, wait->end));
    if (ticks && placed->row && !wait->is_paused)
        tw_lane_blame(placed, wait->thread, wait->path, ticks);
    if (span.end <= wait->end)
        tw_lane_wake(placed, wait->thread);
}

/* A queue's commands are settled in order, so a wait that ended before this one is done with. */
void tw_settle_room_waits(const struct tw_live_command *command,
                          const struct tw_placed_command *placed)
{
    struct tw_live_queue *queue = command->queue;
    uint64_t reached = placed ? placed->span.end : command->launched;
    for (const struct tw_room_wait *wait = queue->room_waits;
         placed && wait && wait->begin < reached; wait = wait->next)
        blame(wait, placed);
    while (queue->room_waits && queue->room_waits->end <= reached) {
        struct tw_room_wait *done = queue->room_waits;
        queue->room_waits = done->next;
        tw_pool_give(&tw_devices->room_wait_pool, done);
    }
}
