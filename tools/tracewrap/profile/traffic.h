/* The part of the model that MPI's totals give. It covers the whole run, whatever the timeline
 * does, and takes no more memory for more ranks. All lists are stb_ds hash maps. */
#ifndef TW_PROFILE_TRAFFIC_H
#define TW_PROFILE_TRAFFIC_H

#include <stdbool.h>
#include <stdint.h>

#define TW_SIZE_CLASSES 66

struct tw_bytes_moved {
    int key; /* a node, or a function */
    uint64_t sent, received;
};

struct tw_message_sizes {
    uint64_t count, bytes;
};

/* A time that each rank has. Ranks that have none are not among `ranks`. */
struct tw_spread {
    int ranks, least_rank, most_rank;
    double sum_s, least_s, most_s;
};

/* The blocking calls of one collective function, on communicators with the same members. */
struct tw_collective {
    struct tw_collective_key {
        int function;
        uint32_t group, members, synchronising;
    } key;
    uint64_t calls;
    struct tw_spread time;
    double loading_s; /* the loader's own */
};

struct tw_traffic {
    int ranks; /* that initialised MPI, and were read */
    struct tw_bytes_moved *by_node, *by_function;
    struct tw_message_sizes sizes[TW_SIZE_CLASSES]; /* by tw_size_class() */
    struct tw_collective *collectives;
    struct tw_function_spread {
        int key; /* the function */
        struct tw_spread self;
    } * spreads;
    double timeline_bytes_per_minute; /* of the process whose timeline grew fastest */
};

static inline uint64_t tw_size_class_least(int size_class)
{
    return size_class < 2 ? 0 : 1ULL << (size_class - 2);
}

static inline uint64_t tw_size_class_most(int size_class)
{
    return size_class < 2 ? 0 : 2 * tw_size_class_least(size_class) - 1;
}

/* Where nobody leaves before everybody has come, whoever spent least time came last on the whole.
 * -1 for other collectives, or if a member's time is missing. */
static inline int tw_last_to_arrive(const struct tw_collective *collective)
{
    bool known = collective->key.synchronising && collective->key.members > 1 &&
                 collective->time.ranks == (int)collective->key.members;
    return known ? collective->time.least_rank : -1;
}

/* The time that the others spent beyond that rank's. */
static inline double tw_time_behind_last(const struct tw_collective *collective)
{
    return collective->time.sum_s - collective->time.ranks * collective->time.least_s;
}

static inline double tw_least_of_all(const struct tw_traffic *traffic,
                                     const struct tw_spread *spread)
{
    return spread->ranks < traffic->ranks ? 0 : spread->least_s;
}

/* These give zeros for a key that has no entry. */
struct tw_bytes_moved tw_bytes_of(const struct tw_bytes_moved *map, int key);
struct tw_spread tw_spread_of(const struct tw_traffic *traffic, int function);

/* For loading. Of ranks with equal times, the one that was added first is named. */
void tw_spread_add(struct tw_spread *spread, struct tw_spread more);
void tw_add_function_spread(struct tw_traffic *traffic, int function, struct tw_spread more);
struct tw_collective *tw_collective_for(struct tw_traffic *traffic, struct tw_collective_key key);

/* A copy of the collectives as an array, the longest first. The caller frees it with arrfree(). */
struct tw_collective *tw_sorted_collectives(const struct tw_traffic *traffic);

void tw_traffic_free(struct tw_traffic *traffic);

#endif
