/* Matches receives with sends. */
#include <math.h>

#include "common/hash.h"
#include "replay/synchronisation.h"

/* Two channels of one rank would share a key once in 2^64 times. */
static uint64_t channel_key(int peer, const struct tw_message_event *message)
{
    return tw_hash_word((uint64_t)message->communicator << 32 | (uint32_t)message->tag) +
           (uint32_t)peer;
}

static struct tw_channel *find_channel(struct tw_rank *rank, uint64_t key)
{
    if (rank->has_channel && rank->channel.key == key)
        return &rank->channel;
    return hmlen(rank->channels) > 0 ? hmgetp_null(rank->channels, key) : NULL;
}

static void close_channel(struct tw_rank *rank, const struct tw_channel *channel)
{
    uint64_t key = channel->key;
    if (channel == &rank->channel)
        rank->has_channel = false;
    else
        (void)hmdel(rank->channels, key);
}

static struct tw_channel *channel_at(struct tw_rank *rank, uint64_t key)
{
    struct tw_channel *channel = find_channel(rank, key);
    if (channel)
        return channel;
    if (!rank->has_channel) {
        rank->has_channel = true;
        rank->channel = (struct tw_channel){.key = key};
        return &rank->channel;
    }
    hmputs(rank->channels, (struct tw_channel){.key = key});
    return &rank->channels[hmlen(rank->channels) - 1];
}

/* A message from before the receiver's timeline began would be taken for the next one. */
void tw_send_message(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message)
{
    struct tw_rank *receiver = tw_rank_numbered(engine, message->peer);
    if (!receiver || !receiver->running_threads || cursor->now_s < engine->listening_from_s)
        return;
    struct tw_channel *channel = channel_at(receiver, channel_key(cursor->rank, message));
    struct tw_message_in_flight *in_flight = tw_resize(NULL, sizeof *in_flight);
    *in_flight =
        (struct tw_message_in_flight){tw_cursor_timestamp(engine, cursor), message->bytes, NULL};
    *(channel->first ? &channel->last->next : &channel->first) = in_flight;
    channel->last = in_flight;
    if (receiver->probes)
        tw_timestamp_copy(engine, &receiver->last_message, &in_flight->sent);
    tw_cursor_wake(engine, channel->waiter);
    channel->waiter = NULL;
}

void tw_post_receive(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message)
{
    struct tw_rank *sender = tw_rank_numbered(engine, message->peer);
    if (!sender)
        return;
    struct tw_posted *post = &sender->posts[sender->post_count++ % TW_RECENT_POSTS];
    tw_timestamp_clear(engine, &post->timestamp);
    *post =
        (struct tw_posted){channel_key(cursor->rank, message), tw_cursor_timestamp(engine, cursor)};
}

void tw_synchronise_post(struct tw_engine *engine, struct tw_cursor *cursor)
{
    struct tw_rank *rank = tw_rank_numbered(engine, cursor->rank);
    if (!rank)
        return;
    tw_timestamp_clear(engine, &rank->last_post);
    rank->last_post = tw_cursor_timestamp(engine, cursor);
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
            post->timestamp.at_s > cursor->now_s) {
            tw_cursor_await(engine, cursor, &post->timestamp, TW_WAIT_LATE_RECEIVER, false);
            posted = true;
        }
    if (!posted && receiver->last_post.at_s > cursor->now_s &&
        find_channel(receiver, channel_key(cursor->rank, message)))
        tw_cursor_await(engine, cursor, &receiver->last_post, TW_WAIT_LATE_RECEIVER, false);
}

static void observe_message(const struct tw_engine *engine, const struct tw_cursor *cursor,
                            const struct tw_message_in_flight *in_flight,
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
        .tag = event->tag};
    pass->observer.message(pass->observer.context, &message);
}

bool tw_resolve_receive(struct tw_engine *engine, struct tw_cursor *cursor,
                        const struct tw_message_event *message, double at_s, bool may_block)
{
    struct tw_rank *receiver = tw_rank_numbered(engine, cursor->rank);
    const struct tw_rank *sender = tw_rank_numbered(engine, message->peer);
    if (!receiver)
        return true;
    uint64_t key = channel_key(message->peer, message);
    struct tw_channel *channel = channel_at(receiver, key);
    struct tw_message_in_flight *in_flight = channel->first;
    if (!in_flight && may_block && sender && sender->running_threads) {
        channel->waiter = cursor;
        return false;
    }
    if (in_flight) {
        channel->first = in_flight->next;
        if (engine->pass->observer.message)
            observe_message(engine, cursor, in_flight, message, at_s);
        tw_cursor_await(engine, cursor, &in_flight->sent, TW_WAIT_LATE_SENDER, true);
        tw_timestamp_clear(engine, &in_flight->sent);
    }
    engine->pass->unmatched +=
        !in_flight && at_s >= engine->pass->from_s && at_s <= engine->pass->to_s;
    free(in_flight);
    if (!channel->first)
        close_channel(receiver, channel);
    return true;
}

/* The chains are about to be freed as a whole, so timestamps need not be let go. */
static void free_messages(const struct tw_channel *channel)
{
    for (struct tw_message_in_flight *in_flight = channel->first, *next; in_flight;
         in_flight = next) {
        next = in_flight->next;
        free(in_flight);
    }
}

void tw_rank_free(struct tw_rank *rank)
{
    if (!rank)
        return;
    free_messages(&rank->channel);
    for (ptrdiff_t i = 0; i < hmlen(rank->channels); i++)
        free_messages(&rank->channels[i]);
    hmfree(rank->channels);
    free(rank);
}
