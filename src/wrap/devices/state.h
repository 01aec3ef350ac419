/* The process's devices, their queues, and the commands that have yet to be written to the file.
 *
 * A command is live from its launch until it is *settled*: its times have been reported, and all
 * that it had to follow is settled. Only then is it written, so the order of reports does not
 * matter. Commands end on the driver's threads, so one lock guards all of this. It is never held
 * during a call of the driver, and no hook or signal handler takes it. */
#ifndef TW_WRAP_DEVICES_STATE_H
#define TW_WRAP_DEVICES_STATE_H

#include "common/limits.h"
#include "core/entries.h"
#include "core/thread.h"

/* The lists that a live command is in. The first three are in order of launch. */
enum tw_command_list {
    TW_OF_PROCESS,
    TW_OF_DEVICE, /* without markers */
    TW_OF_QUEUE,
    TW_OVERDUE, /* those that are known to have ended, and still cannot be settled */
    TW_COMMAND_LISTS
};

struct tw_commands {
    struct tw_live_command *first, *last;
};

/* One moment on both clocks. */
struct tw_device_clock {
    uint64_t ns, ticks; /* ticks is 0 at first */
};

struct tw_live_device {
    const void *key;
    char api[16], name[96];
    uint32_t queues;
    struct tw_device_clock clock;
    struct tw_commands commands;
    uint64_t busy_until;   /* the latest end among those launched after the last of `commands` */
    uint64_t paused_ticks; /* tw_paused_ticks() at the latest launch */
};

/* A command, as far as those that follow it need to know. */
struct tw_predecessor {
    uint32_t number; /* or 0 */
    uint64_t end;
};

struct tw_live_queue {
    const void *key;           /* NULL once it is closed */
    const void *default_queue; /* see tw_queue_description */
    struct tw_live_device *device;
    uint32_t index, flags;
    struct tw_lane *lanes; /* made at the first launch */
    struct tw_commands commands;
    struct tw_live_command *barrier; /* the latest that all later ones follow, if it is live; */
    struct tw_predecessor settled_barrier; /* or else this */
    uint64_t fullness;                     /* this and the rest are full_queues.c's own */
    struct tw_room_wait *room_waits, *last_room_wait;
};

/* `later` has to follow `earlier`, which is NULL once that is settled. */
struct tw_dependency {
    struct tw_live_command *earlier, *later;
    struct tw_dependency *next_of_earlier, *next_of_later;
};

/* Times are in ticks, unless their names say otherwise. */
struct tw_live_command {
    struct tw_command_links {
        struct tw_live_command *previous, *next;
    } links[TW_COMMAND_LISTS];
    struct tw_live_command *next_with_key, *next_ready;
    const void *key;
    struct tw_live_queue *queue; /* NULL for a gate */
    struct tw_label *label;      /* NULL for a marker */
    struct tw_dependency *predecessors, *successors;
    struct tw_claim *claims; /* of the threads that wait for it */
    uint32_t number, unsettled_predecessors;
    uint32_t thread, path;
    enum tw_command_kind kind;
    bool is_reported, is_paused;
    bool follows_queue; /* and so stands for all before it there */
    bool is_unordered; /* another thread launched one in its queue meanwhile, perhaps ahead of it */
    bool was_awaited;  /* by a call that has returned */
    bool is_marked;    /* waits.c's own */
    uint64_t bytes;
    uint64_t launched, accepted; /* when the driver was called, and when it answered, or 0 */
    uint64_t ended_by;           /* it is known to have ended by then; or 0 */
    uint64_t due;                /* when it is given up, if it is in TW_OVERDUE; else 0 */
    uint64_t start_ns, end_ns, launch_ns;
    struct tw_predecessor after;
    uint64_t gate_opened;  /* the latest of those that it follows */
    uint64_t busy_until;   /* the latest end among those launched between the live one before it on
                              its device and itself */
    uint64_t paused_ticks; /* tw_paused_ticks() at its launch, */
    uint64_t just_paused;  /* and the part of that since the device's launch before */
};

/* Freed blocks of one size. */
struct tw_pool {
    void *free;
};

enum {
    TW_KEY_BITS = 14
};

struct tw_live_devices {
    const void *owner; /* of the lock */
    uint32_t lock;
    bool is_closed;
    uint32_t device_count, queue_count, lane_count, live_commands, launches, refusals_told;
    uint64_t rate, rate_due; /* clocks.c's own */
    void (*flush)(void);
    struct tw_commands commands, overdue;
    struct tw_pool command_pool, dependency_pool, wait_pool, claim_pool, room_wait_pool;
    struct tw_live_device devices[TW_MAX_DEVICES];
    struct tw_live_queue queues[TW_MAX_QUEUES];
    struct tw_live_command *by_key[1 << TW_KEY_BITS];
};

/* NULL until a back end first calls. A child process finds it zeroed. */
extern struct tw_live_devices *tw_devices;

/* Fails if nothing is recorded any more, or in a signal handler that interrupted the holder. */
bool tw_devices_lock(void);
void tw_devices_unlock(void);

/* A block with any contents, or NULL. */
void *tw_pool_take(struct tw_pool *pool, size_t size);
void tw_pool_give(struct tw_pool *pool, void *block);

void tw_commands_append(struct tw_commands *commands, enum tw_command_list list,
                        struct tw_live_command *command);
void tw_commands_remove(struct tw_commands *commands, enum tw_command_list list,
                        struct tw_live_command *command);

static inline uint64_t tw_later_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t tw_earlier_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

#endif
