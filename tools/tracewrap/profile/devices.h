/* The part of the model that says what accelerators did. A command is a kernel or a copy.
 *
 * A queue is also one of the model's threads, and its commands are nodes just below the root. So
 * they are in every table of functions and on every timeline. What is here is what those lack. */
#ifndef TW_PROFILE_DEVICES_H
#define TW_PROFILE_DEVICES_H

#include "output/format.h"

/* Stands for the time from when a command is launched and free to run until it begins. */
#define TW_LATENCY_NAME "[launch latency]"

/* A device, as one process used it. */
struct tw_device {
    int process;
    uint32_t number; /* in that process */
    char *name, *api;
    int queues;
    uint64_t commands, failed;
    double span_s;               /* from its first launch to the end of its last command */
    double kernel_s, transfer_s; /* summed over its queues */
    double idle_s;               /* the part of span_s in which it had been given nothing to do */
};

/* The totals of some commands. */
struct tw_launches {
    uint64_t calls, bytes;
    double time_s;
    double latency_s;       /* see TW_LATENCY_NAME */
    double first_latency_s; /* the part of that in each queue's longest, as a rule the first */
    double launching_s;     /* the host's time in the calls that launched them and did not wait */
};

/* All commands of one name, on devices of one name. */
struct tw_device_command {
    int node;
    int device; /* the first of those */
    enum tw_command_kind kind;
    struct tw_launches all;
    struct tw_launch_site {
        int node; /* of the launching call, or TW_ROOT if that is not known */
        struct tw_launches launches;
    } * sites; /* an array, the longest first */
};

struct tw_devices {
    struct tw_device *list;             /* an array, process by process */
    struct tw_device_command *commands; /* an array, the longest first */
    int latency_node; /* has time only on the critical path; set if there is a device */
};

/* "host_to_device" and the like; NULL for a kernel. */
const char *tw_direction_name(enum tw_command_kind kind);

/* The part of its span in which a device ran commands. Where queues overlap, that is a bound. */
double tw_busy_seconds(const struct tw_device *device);

void tw_add_launches(struct tw_launches *sum, const struct tw_launches *more);

/* Puts the arrays in order. */
void tw_devices_finish(struct tw_devices *devices);
void tw_devices_free(struct tw_devices *devices);

#endif
