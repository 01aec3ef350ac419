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
void tw_send_letter(struct tw_engine *engine, struct tw_walker *walker,
                    const struct tw_message_event *message)
{
    struct tw_rank *receiver = tw_rank_numbered(engine, message->peer);
    if (!receiver || !receiver->walking || walker->now_s < engine->listening_from_s)
        return;
    struct tw_channel *channel = channel_at(receiver, channel_key(walker->rank, message));
    struct tw_letter *letter = tw_resize(NULL, sizeof *letter);
    *letter = (struct tw_letter){tw_walker_stamp(engine, walker), message->bytes, NULL};
    *(channel->first ? &channel->last->next : &channel->first) = letter;
    channel->last = letter;
    if (receiver->probes)
        tw_stamp_copy(engine, &receiver->last_letter, &letter->sent);
    tw_walker_wake(engine, channel->sleeper);
    channel->sleeper = NULL;
}

void tw_post_receive(struct tw_engine *engine, struct tw_walker *walker,
                     const struct tw_message_event *message)
{
    struct tw_rank *sender = tw_rank_numbered(engine, message->peer);
    if (!sender)
        return;
    struct tw_posted *post = &sender->posts[sender->post_count++ % TW_RECENT_POSTS];
    tw_stamp_clear(engine, &post->stamp);
    *post = (struct tw_posted){channel_key(walker->rank, message), tw_walker_stamp(engine, walker)};
}

void tw_meet_post(struct tw_engine *engine, struct tw_walker *walker)
{
    struct tw_rank *rank = tw_rank_numbered(engine, walker->rank);
    if (!rank)
        return;
    tw_stamp_clear(engine, &rank->last_post);
    rank->last_post = tw_walker_stamp(engine, walker);
}

/* The receiver came when it entered the call that completes the receive or, if it has not yet,
 * when it last posted one. */
void tw_settle_send(struct tw_engine *engine, struct tw_walker *walker,
                    const struct tw_message_event *message)
{
    struct tw_rank *sender = tw_rank_numbered(engine, walker->rank);
    struct tw_rank *receiver = tw_rank_numbered(engine, message->peer);
    bool posted = false;
    if (!sender || !receiver)
        return;
    for (struct tw_posted *post = sender->posts; post < sender->posts + TW_RECENT_POSTS; post++)
        if (post->channel == channel_key(message->peer, message) &&
            post->stamp.at_s > walker->now_s) {
            tw_walker_await(engine, walker, &post->stamp, TW_WAIT_LATE_RECEIVER, false);
            posted = true;
        }
    if (!posted && receiver->last_post.at_s > walker->now_s &&
        find_channel(receiver, channel_key(walker->rank, message)))
        tw_walker_await(engine, walker, &receiver->last_post, TW_WAIT_LATE_RECEIVER, false);
}

static void observe_message(const struct tw_engine *engine, const struct tw_walker *walker,
                            const struct tw_letter *letter, const struct tw_message_event *event,
                            double at_s)
{
    const struct tw_pass *pass = engine->pass;
    struct tw_matched_message message = {.from_thread = letter->sent.thread,
                                         .from_node = letter->sent.node,
                                         .to_thread = walker->thread,
                                         .to_node = walker->top->node,
                                         .sent_s = letter->sent.at_s,
                                         .received_s =
                                             pass->aligning ? at_s : fmax(at_s, letter->sent.at_s),
                                         .bytes = letter->bytes,
                                         .communicator = event->communicator,
                                         .tag = event->tag};
    pass->observer.message(pass->observer.context, &message);
}

bool tw_settle_receive(struct tw_engine *engine, struct tw_walker *walker,
                       const struct tw_message_event *message, double at_s, bool patient)
{
    struct tw_rank *receiver = tw_rank_numbered(engine, walker->rank);
    const struct tw_rank *sender = tw_rank_numbered(engine, message->peer);
    if (!receiver)
        return true;
    uint64_t key = channel_key(message->peer, message);
    struct tw_channel *channel = channel_at(receiver, key);
    struct tw_letter *letter = channel->first;
    if (!letter && patient && sender && sender->walking) {
        channel->sleeper = walker;
        return false;
    }
    if (letter) {
        channel->first = letter->next;
        if (engine->pass->observer.message)
            observe_message(engine, walker, letter, message, at_s);
        tw_walker_await(engine, walker, &letter->sent, TW_WAIT_LATE_SENDER, true);
        tw_stamp_clear(engine, &letter->sent);
    }
    engine->pass->unmatched +=
        !letter && at_s >= engine->pass->from_s && at_s <= engine->pass->to_s;
    free(letter);
    if (!channel->first)
        close_channel(receiver, channel);
    return true;
}

/* The chains are about to be freed as a whole, so stamps need not be let go. */
static void free_letters(const struct tw_channel *channel)
{
    for (struct tw_letter *letter = channel->first, *next; letter; letter = next) {
        next = letter->next;
        free(letter);
    }
}

void tw_rank_free(struct tw_rank *rank)
{
    if (!rank)
        return;
    free_letters(&rank->channel);
    for (ptrdiff_t i = 0; i < hmlen(rank->channels); i++)
        free_letters(&rank->channels[i]);
    hmfree(rank->channels);
    free(rank);
}
