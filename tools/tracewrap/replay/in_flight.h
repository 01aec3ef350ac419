/* The messages that are on their way to one rank, and which of them a receive took. */
#ifndef TW_REPLAY_IN_FLIGHT_H
#define TW_REPLAY_IN_FLIGHT_H

#include "replay/engine.h"

struct tw_message_in_flight {
    struct tw_timestamp sent;
    uint64_t bytes;
    uint32_t number;
    int32_t tag;
    struct tw_overtaking overtaken;
    struct tw_message_in_flight *previous, *next;
};

/* Those of one sender, communicator and tag, by number, or in the order of sending without one. */
struct tw_message_queue {
    uint64_t key;
    struct tw_message_in_flight *first, *last;
    struct tw_message_in_flight *expected; /* after the one taken last, or NULL */
    struct tw_cursor *waiter;
};

/* Only channels with a message or a waiter are open. */
struct tw_message_queues {
    bool has_first;
    struct tw_message_queue first;   /* most ranks need no more */
    struct tw_message_queue *others; /* a hash map */
};

/* A channel stays where it is until the next one is opened or closed. */
struct tw_message_queue *tw_channel_find(struct tw_message_queues *channels, uint64_t key);
struct tw_message_queue *tw_channel_open(struct tw_message_queues *channels, uint64_t key);
void tw_channel_close_if_idle(struct tw_message_queues *channels,
                              const struct tw_message_queue *channel);

/* How many messages later `number` is than `other`. Both must have TW_NUMBERED. */
static inline int32_t tw_numbers_apart(uint32_t number, uint32_t other)
{
    return (int32_t)((number - other) << 2) / 4;
}

void tw_channel_add(struct tw_message_queue *channel, const struct tw_message_in_flight *message);

/* The one with this number, or NULL. */
struct tw_message_in_flight *tw_channel_numbered(const struct tw_message_queue *channel,
                                                 uint32_t number);

/* The one that a receive or a probe found. NULL if that is not here, or cannot be told. */
struct tw_message_in_flight *tw_channel_match(struct tw_message_queue *channel,
                                              const struct tw_message_event *found);

/* Frees it. The caller has cleared its timestamp. */
void tw_channel_remove(struct tw_message_queue *channel, struct tw_message_in_flight *message);

#endif
