/* The part of the file that describes accelerators. format.h includes this.
 *
 * A queue is stored as a thread is. Its commands, which are kernels and copies, are calls just
 * below its root, in the process's ticks. Commands of one queue that run at the same time go to
 * further such threads, its lanes. */
#ifndef TW_OUTPUT_FORMAT_DEVICES_H
#define TW_OUTPUT_FORMAT_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

/* Lanes take the thread numbers from this one on. A queue is known by that of its first lane. */
#define TW_FIRST_LANE (1U << 24)

static inline bool tw_is_lane(uint32_t thread)
{
    return thread >= TW_FIRST_LANE;
}

/* Each command that a thread waits for releases this token as it ends. */
static inline uint32_t tw_device_wait_token(uint32_t thread)
{
    return ~(TW_FIRST_LANE + thread);
}

/* What a command does. It is also the `context` of a TW_LABEL_COPY. */
enum tw_command_kind {
    TW_COMMAND_KERNEL,
    TW_COMMAND_TO_DEVICE,
    TW_COMMAND_TO_HOST,
    TW_COMMAND_ON_DEVICE,
    TW_COMMAND_BETWEEN_DEVICES,
    TW_COMMAND_ON_HOST,
    TW_COMMAND_FILL,
    TW_COMMAND_MAP, /* this and the next two move their bytes only if the memory is not shared */
    TW_COMMAND_UNMAP,
    TW_COMMAND_MIGRATE,
    TW_COMMAND_KINDS
};

/* The oldest of some commands that have not been seen to end. */
struct tw_pending_command {
    uint32_t count; /* of them all; if 0, the rest means nothing */
    uint32_t label;
    uint32_t queue;
    uint32_t thread, path; /* of the call that launched it */
    uint32_t reserved;
    uint64_t launched;
};

enum tw_queue_flag {
    TW_QUEUE_OUT_OF_ORDER = 1 << 0,
    TW_QUEUE_REPORTS_LATE = 1 << 1, /* a pending command may have ended long ago */
};

/* One for each lane. A queue that is made after another was released may go on in its lanes. */
struct tw_queue_record {
    uint32_t queue;
    uint32_t lane;   /* from 0 in its queue */
    uint32_t index;  /* of the queue among its device's, from 0 */
    uint32_t device; /* from 0 in the process, in order of first use */
    uint32_t flags;
    uint32_t reserved;
    char api[16];
    char device_name[96];
    /* The rest is set in a queue's first lane only. */
    uint64_t refused; /* launches that returned an error */
    uint64_t untimed; /* commands that failed later, or whose times never came */
    struct tw_pending_command pending;
};
_Static_assert(sizeof(struct tw_queue_record) == 184, "the layout is part of the format");

/* What a thread's synchronising call waits for. */
struct tw_device_wait_record {
    uint32_t path; /* of that call, or 0 if the thread is in none */
    uint32_t reserved;
    struct tw_pending_command pending;
};

/* A lane's commands of one name that one call path launched. */
struct tw_launch_row {
    struct tw_row row;
    uint32_t path; /* in the lane */
    uint32_t kind;
    uint32_t launch_thread, launch_path; /* path 0: not known */
    uint64_t calls, ticks, bytes;
    uint64_t idle_ticks;    /* before their launches, while the whole device had nothing to do */
    uint64_t latency_ticks; /* from when each was launched and free to run, until it began */
    uint64_t longest_latency_ticks; /* as a rule the first, in which a driver builds the kernel */
};

/* The time for which a thread's call waited while those commands ran. Of commands that ran at the
 * same time only one is charged, so a call's rows add up to no more than its time. */
struct tw_device_blame_row {
    struct tw_row row;
    uint32_t launch; /* a row of this lane's */
    uint32_t waiter_thread, waiter_path;
    uint32_t reserved;
    uint64_t ticks;
};

#endif
