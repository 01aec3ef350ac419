/* Matches receives with sends. */
#include <math.h>

#include "common/hash.h"
#include "replay/synchronisation.h"
#include "replay/tallies.h"

/* A message that this many later ones have overtaken was received in a gap. */
enum {
    MOST_OVERTAKING = 1 << 16
};

/* Two channels of one rank would share a key once in 2^64 times. */
static uint64_t channel_key(int peer, const struct tw_message_event *message)
{
    return tw_hash_word((uint64_t)message->communicator << 32 | (uint32_t)message->tag) +
           (uint32_t)peer;
}

static bool is_exact(uint32_t number)
{
    return (number & (TW_NUMBERED | TW_NUMBER_AT_LEAST)) == TW_NUMBERED;
}

/* Only for a side that the slice counts, and whose other side it does not. */
static void tally_side(struct tw_engine *engine, int receiver, uint64_t channel, int32_t tag,
                       bool is_send)
{
    if (tw_is_stitched(engine->pass) && tag != TW_TAG_POSTED)
        tw_tally_message(&engine->pass->slice.tallies, tw_hash_word(channel) + (uint32_t)receiver,
                         is_send ? 1 : -1);
}

/* Without a number, a message is known by its place in the order, which a slice cannot see. */
static void check_number(struct tw_engine *engine, const struct tw_message_event *message)
{
    if (tw_is_stitched(engine->pass) && !is_exact(message->number))
        engine->pass->slice.is_unusable = true;
}

/* Runs of format version 1 have no numbers, and count only their receives. An origin need not wait
 * for a post, so one that nobody has taken is no loss. */
static void count_lost_send(struct tw_engine *engine, uint32_t number, int32_t tag, double at_s)
{
    if (number && tag != TW_TAG_POSTED)
        tw_count_unmatched(engine, at_s);
}

static void discard(struct tw_engine *engine, struct tw_message_queue *channel,
                    struct tw_message_in_flight *in_flight)
{
    tw_timestamp_clear(engine, &in_flight->sent);
    tw_channel_remove(channel, in_flight);
}

/* A send and the receive or the withdrawal that ends it may lie on either side of a cut. */
static void tally_pair(struct tw_engine *engine, const struct tw_cursor *cursor, int receiver,
                       const struct tw_message_queue *channel,
                       const struct tw_message_in_flight *in_flight)
{
    if (in_flight->sent.in_lead != cursor->in_lead)
        tally_side(engine, receiver, channel->key, in_flight->tag, cursor->in_lead);
}

static void give_up_first(struct tw_engine *engine, int receiver, struct tw_message_queue *channel)
{
    struct tw_message_in_flight *first = channel->first;
    if (!first->sent.in_lead)
        tally_side(engine, receiver, channel->key, first->tag, true);
    count_lost_send(engine, first->number, first->tag, first->sent.at_s);
    discard(engine, channel, first);
}

/* With no number, a message from before the receiver's timeline would be taken for the next one. */
void tw_send_message(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message)
{
    struct tw_rank *receiver = tw_rank_numbered(engine, message->peer);
    check_number(engine, message);
    if (!receiver || !receiver->running_threads ||
        (!is_exact(message->number) && cursor->now_s < engine->listening_from_s)) {
        count_lost_send(engine, message->number, message->tag, cursor->now_s);
        if (!cursor->in_lead)
            tally_side(engine, message->peer, channel_key(cursor->rank, message), message->tag,
                       true);
        return;
    }
    struct tw_message_queue *channel =
        tw_channel_open(&receiver->channels, channel_key(cursor->rank, message));
    struct tw_message_in_flight in_flight = {.sent = tw_cursor_timestamp(engine, cursor),
                                             .bytes = message->bytes,
                                             .number = message->number,
                                             .tag = message->tag};
    tw_channel_add(channel, &in_flight);
    if (receiver->probes && !message->number) /* such runs do not say what a probe found */
        tw_timestamp_copy(engine, &receiver->last_message, &in_flight.sent);
    tw_cursor_wake(engine, channel->waiter);
    channel->waiter = NULL;
}

void tw_withdraw_message(struct tw_engine *engine, const struct tw_cursor *cursor,
                         const struct tw_message_event *message)
{
    struct tw_rank *receiver = tw_rank_numbered(engine, message->peer);
    struct tw_message_queue *channel =
        receiver ? tw_channel_find(&receiver->channels, channel_key(cursor->rank, message)) : NULL;
    struct tw_message_in_flight *withdrawn = !channel ? NULL
                                             : is_exact(message->number)
                                                 ? tw_channel_numbered(channel, message->number)
                                                 : channel->last;
    if (!withdrawn) {
        tw_need_lead(engine, -INFINITY);
        return;
    }
    tally_pair(engine, cursor, message->peer, channel, withdrawn);
    for (struct tw_message_in_flight *each = withdrawn->next; each; each = each->next)
        each->number = tw_message_number(each->number - 1);
    discard(engine, channel, withdrawn);
    tw_channel_close_if_idle(&receiver->channels, channel);
}

void tw_post_receive(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message)
{
    struct tw_rank *sender = tw_rank_numbered(engine, message->peer);
    if (!sender || message->tag < 0)
        return;
    struct tw_posted *post = &sender->posts[sender->post_count++ % TW_RECENT_POSTS];
    tw_timestamp_clear(engine, &post->timestamp);
    *post = (struct tw_posted){channel_key(cursor->rank, message), message->number,
                               tw_cursor_timestamp(engine, cursor)};
}

void tw_synchronise_post(struct tw_engine *engine, struct tw_cursor *cursor)
{
    struct tw_rank *rank = tw_rank_numbered(engine, cursor->rank);
    if (!rank)
        return;
    tw_timestamp_clear(engine, &rank->last_post);
    rank->last_post = tw_cursor_timestamp(engine, cursor);
}

static bool is_in_flight(struct tw_rank *receiver, int sender,
                         const struct tw_message_event *message)
{
    const struct tw_message_queue *channel =
        tw_channel_find(&receiver->channels, channel_key(sender, message));
    return channel && (!is_exact(message->number) || tw_channel_numbered(channel, message->number));
}

/* The receiver came when it entered the call that completes the receive or, if it has not yet,
 * when it last posted one. */
void tw_resolve_send(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message)
{
    struct tw_rank *sender = tw_rank_numbered(engine, cursor->rank);
    struct tw_rank *receiver = tw_rank_numbered(engine, message->peer);
    bool posted = false;
    if (!sender || !receiver)
        return;
    for (struct tw_posted *post = sender->posts; post < sender->posts + TW_RECENT_POSTS; post++)
        if (post->channel == channel_key(message->peer, message) &&
            post->timestamp.at_s > cursor->now_s &&
            (post->number == message->number || !is_exact(post->number) ||
             !is_exact(message->number))) {
            tw_cursor_await(engine, cursor, &post->timestamp, TW_WAIT_LATE_RECEIVER, false);
            posted = true;
        }
    if (!posted && receiver->last_post.at_s > cursor->now_s &&
        is_in_flight(receiver, cursor->rank, message))
        tw_cursor_await(engine, cursor, &receiver->last_post, TW_WAIT_LATE_RECEIVER, false);
}

static void observe_message(const struct tw_engine *engine, const struct tw_cursor *cursor,
                            struct tw_message_in_flight *in_flight,
                            const struct tw_message_event *event, double at_s)
{
    const struct tw_pass *pass = engine->pass;
    struct tw_matched_message message = {
        .from_thread = in_flight->sent.thread,
        .from_node = in_flight->sent.node,
        .to_thread = cursor->thread,
        .to_node = cursor->top->node,
        .sent_s = in_flight->sent.at_s,
        .received_s = pass->aligning ? at_s : fmax(at_s, in_flight->sent.at_s),
        .bytes = in_flight->bytes,
        .communicator = event->communicator,
        .tag = event->tag,
        .serial = ++engine->sync->observed,
        .place = in_flight->number & TW_COUNT_MASK,
        .overtaken = in_flight->overtaken,
        .by_number = is_exact(event->number) && is_exact(in_flight->number)};
    uint32_t ahead = 0;
    for (struct tw_message_in_flight *each = in_flight->previous; each && !each->overtaken.serial;
         each = each->previous)
        each->overtaken = (struct tw_overtaking){message.serial, ++ahead, message.received_s};
    pass->observer.message(pass->observer.context, &message);
}

/* While clocks are aligned there is no time at which to give up, but a later number will do. */
static bool may_yet_be_sent(const struct tw_engine *engine, const struct tw_message_queue *channel,
                            const struct tw_message_event *message)
{
    const struct tw_rank *sender = tw_rank_numbered(engine, message->peer);
    bool passed = engine->pass->aligning && channel->last &&
                  channel->last->number & message->number & TW_NUMBERED &&
                  tw_numbers_apart(channel->last->number, message->number) >= 0;
    return sender && sender->running_threads && !passed;
}

static void take(struct tw_engine *engine, const struct tw_cursor *cursor,
                 struct tw_message_queue *channel, struct tw_message_in_flight *in_flight,
                 const struct tw_message_event *message, double at_s)
{
    uint32_t number = in_flight->number;
    if (engine->pass->observer.message && message->tag >= 0)
        observe_message(engine, cursor, in_flight, message, at_s);
    tally_pair(engine, cursor, cursor->rank, channel, in_flight);
    discard(engine, channel, in_flight);
    while (channel->first && channel->first->number & number & TW_NUMBERED &&
           tw_numbers_apart(number, channel->first->number) > MOST_OVERTAKING)
        give_up_first(engine, cursor->rank, channel);
}

bool tw_resolve_receive(struct tw_engine *engine, struct tw_cursor *cursor,
                        const struct tw_event *event, double at_s, bool may_block)
{
    const struct tw_message_event *message = &event->message;
    struct tw_rank *receiver = tw_rank_numbered(engine, cursor->rank);
    bool takes = event->kind == TW_EVENT_RECEIVED, surely = message->tag != TW_TAG_POSTED;
    if (!receiver)
        return true;
    check_number(engine, message);
    struct tw_message_queue *channel =
        tw_channel_open(&receiver->channels, channel_key(message->peer, message));
    struct tw_message_in_flight *in_flight = tw_channel_match(channel, message);
    if (!in_flight && may_block && surely && may_yet_be_sent(engine, channel, message)) {
        channel->waiter = cursor;
        return false;
    }
    if (channel->waiter == cursor)
        channel->waiter = NULL;
    if (in_flight && (surely || in_flight->sent.at_s <= at_s))
        tw_cursor_await(engine, cursor, &in_flight->sent, TW_WAIT_LATE_SENDER, surely);
    if (in_flight && takes)
        take(engine, cursor, channel, in_flight, message, at_s);
    else if (takes && surely)
        tw_count_unmatched(engine, at_s);
    if (!in_flight && takes && !cursor->in_lead)
        tally_side(engine, cursor->rank, channel->key, message->tag, false);
    tw_channel_close_if_idle(&receiver->channels, channel);
    return true;
}

void tw_rank_free(struct tw_engine *engine, struct tw_rank *rank)
{
    if (!rank)
        return;
    struct tw_message_queues *channels = &rank->channels;
    while (channels->first.first)
        give_up_first(engine, rank->number, &channels->first);
    for (ptrdiff_t i = 0; i < hmlen(channels->others); i++)
        while (channels->others[i].first)
            give_up_first(engine, rank->number, &channels->others[i]);
    for (size_t i = 0; i < TW_RECENT_POSTS; i++)
        tw_timestamp_clear(engine, &rank->posts[i].timestamp);
    tw_timestamp_clear(engine, &rank->last_post);
    hmfree(channels->others);
    free(rank);
}
