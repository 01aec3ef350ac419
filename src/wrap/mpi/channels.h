/* Gives each message the same number on its sender and on its receiver, without communicating.
 *
 * A channel is the messages of one communicator, peer and tag. MPI delivers them in the order in
 * which they were sent, to receives in the order in which those were posted, so each side counts.
 * The hard case is a receive that is "in doubt": until it completes, nobody knows which channel a
 * wildcard takes from, or whether a cancelled receive takes anything. One that was posted later and
 * completes sooner gets the least number that it can have, and a ticket. Its true number follows
 * under that ticket when the doubt ends.
 *
 * The caller holds the lock of handles.h. Not for signal handlers. */
#ifndef TW_WRAP_MPI_CHANNELS_H
#define TW_WRAP_MPI_CHANNELS_H

#include "output/format.h"

struct tw_channel;

/* A receive from its posting until its number is sure. */
struct tw_receive;

/* Those of one communicator. All zeros is an empty set. */
struct tw_channels {
    struct tw_channel *all;
    struct tw_receive *first_doubt, *last_doubt; /* in the order of posting */
    uint64_t posted;                             /* counts the receives */
    uint64_t untracked;                          /* the last that there was no room to follow */
    struct tw_lost_receives { /* a pattern that covers the wildcards whose outcome is not known */
        uint64_t first;
        int32_t peer, tag;
    } lost;
    struct tw_channel *epochs[2]; /* of a window: the peers in its open epochs, by tw_epoch */
    bool refused[2];              /* a counter, to a large tag and to a small one */
};

/* The numbers that one thread still owes to its timeline. */
struct tw_tickets {
    uint32_t issued;
    struct tw_receive *settled;
};

/* As in struct tw_message_event. */
struct tw_numbering {
    uint32_t ticket, number;
};

/* Forgets everything of a parent process. */
void tw_channels_reset(void);

/* The communicator is gone. */
void tw_channels_clear(struct tw_channels *on);

/* The number of the next send. The other takes back one that will never arrive. */
uint32_t tw_channels_send(struct tw_channels *on, int32_t peer, int32_t tag);
void tw_channels_withdraw_send(struct tw_channels *on, int32_t peer, int32_t tag);

/* Peer and tag may be TW_ANY. NULL if memory has run out. One of the next three must follow. */
struct tw_receive *tw_channels_post(struct tw_channels *on, int32_t peer, int32_t tag);

/* It has taken a message. `tickets` is NULL if no event will tell of that. */
struct tw_numbering tw_receive_complete(struct tw_receive *receive, int32_t peer, int32_t tag,
                                        struct tw_tickets *tickets);

/* It has taken none. */
void tw_receive_withdraw(struct tw_receive *receive);

/* It takes one, and nobody will say which. */
void tw_receive_abandon(struct tw_receive *receive);

/* MPI_Cancel is about to be called on it. */
void tw_receive_cancel(struct tw_receive *receive);

bool tw_receive_is_in_doubt(const struct tw_receive *receive);

/* For a receive that is posted and completed with no other in between, or for a probe, which
 * `takes` nothing. */
struct tw_numbering tw_channels_receive(struct tw_channels *on, int32_t peer, int32_t tag,
                                        bool takes, struct tw_tickets *tickets);

/* Takes one off `tickets->settled`, which must not be empty. */
struct tw_numbering tw_tickets_take(struct tw_tickets *tickets);

/* ---- Post, start, complete and wait, which are counted for each window and peer ---- */

enum tw_epoch {
    TW_ACCESS_EPOCH,
    TW_EXPOSURE_EPOCH,
};

/* Adds a peer to the open epoch, and returns the epoch's number between the two. */
uint32_t tw_epoch_add(struct tw_channels *on, enum tw_epoch epoch, int32_t peer);

/* Takes a peer out again, and returns the same number, or 0 if there is none left. */
uint32_t tw_epoch_take(struct tw_channels *on, enum tw_epoch epoch, int32_t *peer);

#endif
