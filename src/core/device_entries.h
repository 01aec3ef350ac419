/* What a back end for accelerators tells the runtime. Part of entries.h.
 *
 * A back end names its devices, queues and commands by keys of its own choice, none of them NULL.
 * A key stands for the latest thing of its kind that was given it. */
#ifndef TW_CORE_DEVICE_ENTRIES_H
#define TW_CORE_DEVICE_ENTRIES_H

struct tw_queue_description {
    const void *queue, *device;
    const char *api, *device_name;
    uint32_t flags; /* enum tw_queue_flag */
    /* Or NULL. A command of either queue follows all earlier ones of the other, and a wait for the
     * default queue is also one for this. Both must be in order. */
    const void *default_queue;
};

/* What a call does. One that has none of these is only timed. */
enum tw_device_action {
    TW_LAUNCHES = 1 << 0,     /* a kernel or a copy, which follows the call's `events` */
    TW_MARKS = 1 << 1,        /* likewise a marker: a command that takes no time */
    TW_AFTER_QUEUE = 1 << 2,  /* the command, or the wait, also follows all that `queue` holds, */
    TW_AFTER_DEVICE = 1 << 3, /* or all that `device` holds */
    TW_BARS_QUEUE = 1 << 4,   /* all of the queue's later commands follow this one */
    TW_WAITS = 1 << 5,        /* for its command; without one, for what that would follow */
    TW_MAY_LEAVE_EARLY = 1 << 6, /* its return does not prove that those have ended */
    TW_MAKES_GATE = 1 << 7,      /* a marker without a queue, which ends when the host says so */
    TW_OPENS_GATE = 1 << 8,      /* the one in `events` */
};

struct tw_device_call {
    struct tw_site site;
    uint32_t actions;
    const void *queue, *device;
    const void *const *events; /* keys of commands */
    uint32_t event_count;
    enum tw_command_kind kind;
    const char *kernel; /* its name */
    const void *key;    /* of the command; it may be filled in as late as device_launched() */
    uint64_t bytes;     /* likewise */
    /* For a call that is seen from a callback: how the names of the driver's libraries begin, up to
     * a NULL. The site is then moved out to where the driver was called. */
    const char *const *driver_libraries;
    /* For a call that waits only at times, the one to put in `site` then. A launch waits when its
     * queue is full, and any other call when its device has commands that may not have ended. */
    const struct tw_call *when_waiting;
    /* The rest is the runtime's own. `command` is NULL if none is being recorded. */
    struct tw_live_command *command;
    struct tw_device_wait *wait;
    struct tw_room_wait *room_wait;
    bool framed, was_in_driver;
};

/* Times are on the device's clock. */
struct tw_command_report {
    const void *key;
    uint64_t start_ns, end_ns; /* 0 if the command failed */
    uint64_t launch_ns;        /* a moment within the call that launched it, or 0 */
    /* If `queue` is set, these replace what the launch said, and the launch may have gone unseen.
     */
    const void *queue;
    enum tw_command_kind kind;
    const char *kernel;
    uint64_t bytes;
};

#endif
