#include "replay/in_flight.h"

/* How far to look for a message of the right size, where the number does not settle it. */
enum {
    NEARBY = 16
};

struct tw_message_queue *tw_channel_find(struct tw_message_queues *channels, uint64_t key)
{
    if (channels->has_first && channels->first.key == key)
        return &channels->first;
    return hmlen(channels->others) > 0 ? hmgetp_null(channels->others, key) : NULL;
}

struct tw_message_queue *tw_channel_open(struct tw_message_queues *channels, uint64_t key)
{
    struct tw_message_queue *channel = tw_channel_find(channels, key);
    if (channel)
        return channel;
    if (!channels->has_first) {
        channels->has_first = true;
        channels->first = (struct tw_message_queue){.key = key};
        return &channels->first;
    }
    hmputs(channels->others, (struct tw_message_queue){.key = key});
    return &channels->others[hmlen(channels->others) - 1];
}

void tw_channel_close_if_idle(struct tw_message_queues *channels,
                              const struct tw_message_queue *channel)
{
    uint64_t key = channel->key;
    if (channel->first || channel->waiter)
        return;
    if (channel == &channels->first)
        channels->has_first = false;
    else
        (void)hmdel(channels->others, key);
}

/* Threads that send at once may be replayed in another order than they were numbered in. */
void tw_channel_add(struct tw_message_queue *channel, const struct tw_message_in_flight *message)
{
    struct tw_message_in_flight *added = tw_resize(NULL, sizeof *added), *before = channel->last;
    while (before && before->number & message->number & TW_NUMBERED &&
           tw_numbers_apart(before->number, message->number) > 0)
        before = before->previous;
    *added = *message;
    added->previous = before;
    added->next = before ? before->next : channel->first;
    *(before ? &before->next : &channel->first) = added;
    *(added->next ? &added->next->previous : &channel->last) = added;
}

void tw_channel_remove(struct tw_message_queue *channel, struct tw_message_in_flight *message)
{
    *(message->previous ? &message->previous->next : &channel->first) = message->next;
    *(message->next ? &message->next->previous : &channel->last) = message->previous;
    channel->expected = message->next ? message->next : message->previous;
    free(message);
}

/* The search starts nearby, so that neither a flood of messages nor those left by a gap slow it. */
static struct tw_message_in_flight *first_from(const struct tw_message_queue *channel,
                                               uint32_t number)
{
    struct tw_message_in_flight *each = channel->last;
    struct tw_message_in_flight *starts[] = {channel->expected, channel->first};
    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++)
        if (starts[i] && abs(tw_numbers_apart(starts[i]->number, number)) <
                             abs(tw_numbers_apart(each->number, number)))
            each = starts[i];
    while (each->previous && tw_numbers_apart(each->previous->number, number) >= 0)
        each = each->previous;
    while (each && tw_numbers_apart(each->number, number) < 0)
        each = each->next;
    return each;
}

struct tw_message_in_flight *tw_channel_numbered(const struct tw_message_queue *channel,
                                                 uint32_t number)
{
    if (!channel->first || !(channel->first->number & number & TW_NUMBERED))
        return NULL;
    struct tw_message_in_flight *message = first_from(channel, number);
    return message && tw_numbers_apart(message->number, number) == 0 ? message : NULL;
}

/* A receive has no bytes if they are not known, as when its message was too long. */
static bool fits(const struct tw_message_in_flight *message, const struct tw_message_event *found)
{
    return message && (!found->bytes || found->bytes == message->bytes);
}

static struct tw_message_in_flight *first_that_fits(struct tw_message_in_flight *each,
                                                    const struct tw_message_event *found)
{
    for (int i = 0; each && i < NEARBY; i++, each = each->next)
        if (fits(each, found))
            return each;
    return NULL;
}

/* Calls that threads make at once may be numbered in one order and reach MPI in another. Where the
 * sizes show that, two messages trade places. */
static bool trade_with_neighbour(struct tw_message_in_flight *message,
                                 const struct tw_message_event *found)
{
    struct tw_message_in_flight *before = message->previous, *after = message->next;
    for (int i = 0; i < NEARBY && !fits(before, found) && !fits(after, found); i++) {
        before = before ? before->previous : NULL;
        after = after ? after->next : NULL;
    }
    struct tw_message_in_flight *other = fits(after, found) ? after : before;
    if (!fits(other, found))
        return false;
    struct tw_message_in_flight own = *message;
    message->sent = other->sent;
    message->bytes = other->bytes;
    other->sent = own.sent;
    other->bytes = own.bytes;
    return true;
}

struct tw_message_in_flight *tw_channel_match(struct tw_message_queue *channel,
                                              const struct tw_message_event *found)
{
    if (!channel->first || !found->number)
        return channel->first;
    if (!(channel->first->number & found->number & TW_NUMBERED))
        return first_that_fits(channel->first, found);
    if (found->number & TW_NUMBER_AT_LEAST) {
        struct tw_message_in_flight *only =
            first_that_fits(first_from(channel, found->number), found);
        return only && !first_that_fits(only->next, found) ? only : NULL;
    }
    struct tw_message_in_flight *message = tw_channel_numbered(channel, found->number);
    return message && (fits(message, found) || trade_with_neighbour(message, found)) ? message
                                                                                     : NULL;
}
