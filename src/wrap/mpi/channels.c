#include "wrap/mpi/channels.h"

#include "common/hash.h"
#include "output/arena.h"
#include "output/sys.h"

/* A channel that is refused a counter must never get one later, since it would start from the
 * wrong count. A program that makes up a tag for each message soon reaches the first limit, so the
 * small tags, which most programs use, have as many again. */
enum {
    BUCKET_BITS = 14,
    MOST_CHANNELS = 1 << 16,
    SMALL_TAGS = 256,
    MOST_TICKETS = 1 << 14,
};

struct tw_channel {
    struct tw_channel *next; /* in its bucket */
    struct tw_channels *on;
    int32_t peer, tag;
    uint32_t sent, received;
    struct tw_receive *last; /* of the receives whose numbers may yet change */
    struct tw_channel *sibling, *next_in_epoch;
};

/* It is in its channel's list or else in the communicator's doubts, by order of posting. */
struct tw_receive {
    struct tw_receive *earlier, *later;
    struct tw_channels *on; /* NULL if it has no number, or its communicator is gone */
    struct tw_channel *channel;
    uint64_t order;
    int32_t peer, tag;
    uint32_t count, ticket;
    bool takes;
    struct tw_receive *held; /* by a doubt: the completed receives whose tickets wait for it */
    struct tw_receive *next; /* among those, among the settled, or among the spare */
    struct tw_tickets *tickets;
};

static struct {
    struct tw_channel *buckets[1 << BUCKET_BITS];
    struct tw_channel *spare_channels;
    struct tw_receive *spare_receives;
    uint32_t channels, tickets;
} all;

void tw_channels_reset(void)
{
    memset(&all, 0, sizeof all);
}

/* ---- Counters ---- */

static inline struct tw_channel **bucket(const struct tw_channels *on, int32_t peer, int32_t tag)
{
    uint64_t key = (uint64_t)(uint32_t)tag << 32 | (uint32_t)peer;
    return &all.buckets[tw_hash_word(key + (uintptr_t)on) >> (64 - BUCKET_BITS)];
}

__attribute__((noinline)) static struct tw_channel *add_channel(struct tw_channels *on,
                                                                int32_t peer, int32_t tag)
{
    bool small = tag < SMALL_TAGS;
    struct tw_channel *channel = NULL;
    if (!on->refused[small] && all.channels < (uint32_t)MOST_CHANNELS << small)
        channel = all.spare_channels ? all.spare_channels : tw_alloc(sizeof *channel);
    if (!channel) {
        on->refused[small] = true;
        return NULL;
    }
    struct tw_channel **first = bucket(on, peer, tag);
    all.spare_channels = channel->next;
    all.channels++;
    *channel =
        (struct tw_channel){.next = *first, .on = on, .peer = peer, .tag = tag, .sibling = on->all};
    return *first = on->all = channel;
}

static inline struct tw_channel *find_channel(const struct tw_channels *on, int32_t peer,
                                              int32_t tag)
{
    struct tw_channel *each = *bucket(on, peer, tag);
    while (each && (each->on != on || each->peer != peer || each->tag != tag))
        each = each->next;
    return each;
}

static inline struct tw_channel *channel_of(struct tw_channels *on, int32_t peer, int32_t tag)
{
    struct tw_channel *channel = find_channel(on, peer, tag);
    return channel ? channel : add_channel(on, peer, tag);
}

uint32_t tw_channels_send(struct tw_channels *on, int32_t peer, int32_t tag)
{
    struct tw_channel *channel = channel_of(on, peer, tag);
    return channel ? tw_message_number(++channel->sent) : TW_UNNUMBERED;
}

void tw_channels_withdraw_send(struct tw_channels *on, int32_t peer, int32_t tag)
{
    struct tw_channel *channel = channel_of(on, peer, tag);
    if (channel)
        channel->sent--;
}

uint32_t tw_epoch_add(struct tw_channels *on, enum tw_epoch epoch, int32_t peer)
{
    struct tw_channel *channel =
        channel_of(on, peer, epoch == TW_ACCESS_EPOCH ? TW_TAG_COMPLETED : TW_TAG_POSTED);
    if (!channel)
        return TW_UNNUMBERED;
    if (channel->received == channel->sent) { /* else it is in the list already */
        channel->next_in_epoch = on->epochs[epoch];
        on->epochs[epoch] = channel;
    }
    return tw_message_number(++channel->sent);
}

uint32_t tw_epoch_take(struct tw_channels *on, enum tw_epoch epoch, int32_t *peer)
{
    struct tw_channel *channel = on->epochs[epoch];
    if (!channel)
        return 0;
    on->epochs[epoch] = channel->next_in_epoch;
    *peer = channel->peer;
    return tw_message_number(channel->received = channel->sent);
}

/* ---- The two lists ---- */

/* `later` is NULL to put it after `*last`. */
static void link_before(struct tw_receive *receive, struct tw_receive *later,
                        struct tw_receive **last)
{
    struct tw_receive **place = later ? &later->earlier : last;
    receive->later = later;
    receive->earlier = *place;
    *place = receive;
    if (receive->earlier)
        receive->earlier->later = receive;
}

static void unlink_from(const struct tw_receive *receive, struct tw_receive **last)
{
    *(receive->later ? &receive->later->earlier : last) = receive->earlier;
    if (receive->earlier)
        receive->earlier->later = receive->later;
}

/* Those that were posted later move up by one. */
static void join_channel(struct tw_receive *receive, struct tw_channel *channel)
{
    struct tw_receive *later = NULL;
    receive->channel = channel;
    receive->count = channel->received + 1;
    channel->received += receive->takes;
    for (struct tw_receive *each = channel->last; each && each->order > receive->order;
         each = each->earlier) {
        receive->count -= each->takes;
        each->count += receive->takes;
        later = each;
    }
    link_before(receive, later, &channel->last);
}

static void give_back_number(struct tw_receive *receive)
{
    for (struct tw_receive *each = receive->later; each; each = each->later)
        each->count--;
    receive->channel->received--;
    unlink_from(receive, &receive->channel->last);
    receive->channel = NULL;
}

static void join_doubts(struct tw_receive *receive)
{
    struct tw_channels *on = receive->on;
    struct tw_receive *later = NULL;
    for (struct tw_receive *each = on->last_doubt; each && each->order > receive->order;
         each = each->earlier)
        later = each;
    link_before(receive, later, &on->last_doubt);
    if (!receive->earlier)
        on->first_doubt = receive;
}

static void leave_doubts(const struct tw_receive *receive)
{
    if (!receive->earlier)
        receive->on->first_doubt = receive->later;
    unlink_from(receive, &receive->on->last_doubt);
}

/* ---- Receives ---- */

static struct tw_receive *new_receive(struct tw_channels *on, int32_t peer, int32_t tag, bool takes)
{
    struct tw_receive *receive =
        all.spare_receives ? all.spare_receives : tw_alloc(sizeof *receive);
    if (!receive)
        return NULL;
    all.spare_receives = receive->next;
    receive->on = on;
    receive->channel = NULL;
    receive->order = ++on->posted;
    receive->peer = peer;
    receive->tag = tag;
    receive->takes = takes;
    receive->held = NULL;
    return receive;
}

static void free_receive(struct tw_receive *receive)
{
    receive->next = all.spare_receives;
    all.spare_receives = receive;
}

static bool covers(int32_t peer, int32_t tag, const struct tw_channel *channel)
{
    return (peer == TW_ANY || peer == channel->peer) && (tag == TW_ANY || tag == channel->tag);
}

/* The first receive in doubt that may have taken a message from its channel before it. */
static struct tw_receive *doubt_before(const struct tw_receive *receive)
{
    for (struct tw_receive *each = receive->on->first_doubt; each && each->order < receive->order;
         each = each->later)
        if (covers(each->peer, each->tag, receive->channel))
            return each;
    return NULL;
}

static void hold(struct tw_receive *doubt, struct tw_receive *receive)
{
    receive->next = doubt->held;
    doubt->held = receive;
}

/* Takes it out of its channel's list, and returns its number. */
static uint32_t settle(const struct tw_receive *receive)
{
    const struct tw_lost_receives *lost = &receive->on->lost;
    bool unsure = lost->first && lost->first < receive->order &&
                  covers(lost->peer, lost->tag, receive->channel);
    unlink_from(receive, &receive->channel->last);
    return tw_message_number(receive->count) | (unsure ? TW_NUMBER_AT_LEAST : 0);
}

static void release_held(struct tw_receive *doubt)
{
    for (struct tw_receive *receive; (receive = doubt->held);) {
        struct tw_receive *other = receive->on ? doubt_before(receive) : NULL;
        doubt->held = receive->next;
        if (other) {
            hold(other, receive);
            continue;
        }
        receive->count = receive->on ? settle(receive) : TW_UNNUMBERED;
        if (!receive->tickets) {
            all.tickets--;
            free_receive(receive);
            continue;
        }
        receive->next = receive->tickets->settled;
        TW_STORE(receive->tickets->settled, receive);
    }
}

/* For one that has its message, and is in that channel's list. */
static struct tw_numbering conclude(struct tw_receive *receive, struct tw_tickets *tickets)
{
    struct tw_receive *doubt = doubt_before(receive);
    if (doubt && all.tickets < MOST_TICKETS) {
        all.tickets++;
        receive->tickets = tickets;
        receive->ticket = tickets ? ++tickets->issued : 0;
        hold(doubt, receive);
        return (struct tw_numbering){receive->ticket,
                                     tw_message_number(receive->count) | TW_NUMBER_AT_LEAST};
    }
    if (doubt && receive->order > receive->on->untracked)
        receive->on->untracked = receive->order;
    uint32_t number = settle(receive) | (doubt ? TW_NUMBER_AT_LEAST : 0);
    free_receive(receive);
    return (struct tw_numbering){0, number};
}

struct tw_receive *tw_channels_post(struct tw_channels *on, int32_t peer, int32_t tag)
{
    struct tw_receive *receive = new_receive(on, peer, tag, true);
    if (!receive)
        return NULL;
    if (peer == TW_ANY || tag == TW_ANY) {
        join_doubts(receive);
        return receive;
    }
    struct tw_channel *channel = channel_of(on, peer, tag);
    if (channel)
        join_channel(receive, channel);
    else
        receive->on = NULL;
    return receive;
}

bool tw_receive_is_in_doubt(const struct tw_receive *receive)
{
    return receive->on && !receive->channel;
}

static void end_doubt(struct tw_receive *receive, int32_t peer, int32_t tag)
{
    struct tw_channel *channel = channel_of(receive->on, peer, tag);
    leave_doubts(receive);
    if (channel)
        join_channel(receive, channel);
    else
        receive->on = NULL;
    release_held(receive);
}

struct tw_numbering tw_receive_complete(struct tw_receive *receive, int32_t peer, int32_t tag,
                                        struct tw_tickets *tickets)
{
    bool was_in_doubt = tw_receive_is_in_doubt(receive);
    if (was_in_doubt)
        end_doubt(receive, peer, tag);
    if (!receive->on) {
        free_receive(receive);
        return (struct tw_numbering){0, TW_UNNUMBERED};
    }
    /* Its count is too high by the later receives that could not wait for it in the list. */
    if (was_in_doubt && receive->order < receive->on->untracked) {
        settle(receive);
        free_receive(receive);
        return (struct tw_numbering){0, TW_UNNUMBERED};
    }
    return conclude(receive, tickets);
}

void tw_receive_withdraw(struct tw_receive *receive)
{
    if (tw_receive_is_in_doubt(receive))
        leave_doubts(receive);
    else if (receive->on)
        give_back_number(receive);
    release_held(receive);
    free_receive(receive);
}

static void note_lost(const struct tw_receive *receive)
{
    struct tw_lost_receives *lost = &receive->on->lost;
    if (!lost->first)
        *lost = (struct tw_lost_receives){receive->order, receive->peer, receive->tag};
    lost->first = receive->order < lost->first ? receive->order : lost->first;
    lost->peer = lost->peer == receive->peer ? lost->peer : TW_ANY;
    lost->tag = lost->tag == receive->tag ? lost->tag : TW_ANY;
}

void tw_receive_abandon(struct tw_receive *receive)
{
    if (tw_receive_is_in_doubt(receive) && (receive->peer == TW_ANY || receive->tag == TW_ANY)) {
        note_lost(receive);
        tw_receive_withdraw(receive);
    } else {
        tw_receive_complete(receive, receive->peer, receive->tag, NULL);
    }
}

void tw_receive_cancel(struct tw_receive *receive)
{
    if (!receive->on || !receive->channel)
        return;
    uint32_t count = receive->count;
    for (const struct tw_receive *each = receive->later; each; each = each->later)
        count += each->takes;
    if (count != receive->channel->received) /* a later one has its message, so this one has too */
        return;
    give_back_number(receive);
    join_doubts(receive);
}

/* For a channel's first message, and for a receive among others that are in doubt. */
__attribute__((noinline)) static struct tw_numbering receive_slowly(struct tw_channels *on,
                                                                    int32_t peer, int32_t tag,
                                                                    bool takes,
                                                                    struct tw_tickets *tickets)
{
    struct tw_channel *channel = channel_of(on, peer, tag);
    if (!channel)
        return (struct tw_numbering){0, TW_UNNUMBERED};
    struct tw_receive *receive = new_receive(on, peer, tag, takes);
    if (!receive) {
        channel->received += takes;
        return (struct tw_numbering){0, TW_UNNUMBERED};
    }
    join_channel(receive, channel);
    return conclude(receive, tickets);
}

struct tw_numbering tw_channels_receive(struct tw_channels *on, int32_t peer, int32_t tag,
                                        bool takes, struct tw_tickets *tickets)
{
    struct tw_channel *channel = find_channel(on, peer, tag);
    if (TW_UNLIKELY(!channel || on->first_doubt || on->lost.first))
        return receive_slowly(on, peer, tag, takes, tickets);
    uint32_t count = channel->received + 1;
    channel->received += takes;
    return (struct tw_numbering){0, tw_message_number(count)};
}

struct tw_numbering tw_tickets_take(struct tw_tickets *tickets)
{
    struct tw_receive *receive = tickets->settled;
    struct tw_numbering numbering = {receive->ticket, receive->count};
    TW_STORE(tickets->settled, receive->next);
    all.tickets--;
    free_receive(receive);
    return numbering;
}

/* Another thread may still be in a blocking receive. Requests keep their communicator alive. */
void tw_channels_clear(struct tw_channels *on)
{
    for (struct tw_channel *channel = on->all; channel; channel = channel->sibling) {
        struct tw_channel **link = bucket(on, channel->peer, channel->tag);
        while (*link != channel)
            link = &(*link)->next;
        *link = channel->next;
        channel->next = all.spare_channels;
        all.spare_channels = channel;
        all.channels--;
        for (struct tw_receive *each = channel->last; each; each = each->earlier)
            each->on = NULL;
    }
    for (struct tw_receive *each = on->first_doubt; each; each = each->later) {
        each->on = NULL;
        release_held(each);
    }
    *on = (struct tw_channels){0};
}
