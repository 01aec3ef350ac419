/* Where threads meet: matches receives with sends, the members of a collective with each other, and
 * a wake-up with its release. */
#include <math.h>

#include "analysis/replay/dense.h"
#include "analysis/replay/engine.h"
#include "common/hash.h"

enum {
    MOST_RANKS = 1 << 20,
    RECENT_POSTS = 4,
    FEWEST_RELEASES = 4096
};

struct letter {
    struct tw_stamp sent;
    uint64_t bytes;
    struct letter *next;
};

/* MPI delivers the messages of one sender, communicator and tag in order. */
struct channel {
    uint64_t key;
    struct letter *first, *last;
    struct tw_walker *sleeper;
};

struct rank {
    int walking; /* threads */
    unsigned post_count;
    bool probes;
    /* Of the channels with something on its way here, the first; most ranks need no more. */
    bool has_channel;
    struct channel channel;
    struct channel *channels; /* a hash map of the others */
    struct tw_stamp last_letter, last_post;
    struct post {
        uint64_t channel;
        struct tw_stamp stamp;
    } posts[RECENT_POSTS]; /* where others began to receive from this rank */
};

struct gathering {
    uint64_t key;
    uint32_t arrived, left;
    bool abandoned;
    struct tw_stamp latest, root;
    double predicted_s;
    struct tw_walker **sleepers;
    struct tw_interval *members; /* if they are observed */
    struct member_place {
        int key; /* the process */
        ptrdiff_t value;
    } * places;
};

struct release {
    uint64_t key;
    struct tw_stamp stamp; /* the latest, with the prediction for the last of them all */
};

struct tw_meetings {
    struct rank **ranks; /* an array; NULL for those that have no timeline */
    uint32_t absent;     /* ranks that are missing, or whose timelines have ended */
    struct gathering *gatherings;
    size_t recent; /* the index of one */
    struct release *releases;
    double *ended_s; /* by process: the prediction for the last of its threads that have ended */
};

static bool has_probes(const struct tw_engine *engine, const struct tw_walker *walker)
{
    for (size_t i = 0; i < walker->path_count; i++)
        if (walker->paths[i].node != TW_NONE && engine->roles[walker->paths[i].node] == TW_PROBES)
            return true;
    return false;
}

struct tw_meetings *tw_meetings_new(const struct tw_engine *engine)
{
    const struct tw_model *model = engine->model;
    struct tw_meetings *meetings = tw_zeroed(1, sizeof *meetings);
    int expected = 0, present = 0;
    meetings->ended_s = tw_zeroed(arrlenu(model->processes), sizeof(double));
    TW_EACH (recording, model->tracks->recordings)
        expected = recording->header.ranks > expected ? recording->header.ranks : expected;
    TW_EACH (turn, engine->schedule) {
        int number = turn->walker->rank;
        if (number < 0 || number >= MOST_RANKS)
            continue;
        while (arrlen(meetings->ranks) <= number)
            arrput(meetings->ranks, NULL);
        if (!meetings->ranks[number])
            meetings->ranks[number] = tw_zeroed(1, sizeof(struct rank));
        present += meetings->ranks[number]->walking++ == 0;
        meetings->ranks[number]->probes |= has_probes(engine, turn->walker);
    }
    meetings->absent = expected > present ? (uint32_t)(expected - present) : 0;
    return meetings;
}

static struct rank *rank_numbered(const struct tw_engine *engine, int number)
{
    struct rank **ranks = engine->meetings->ranks;
    return number >= 0 && number < arrlen(ranks) ? ranks[number] : NULL;
}

void tw_meetings_expect(const struct tw_engine *engine, const struct tw_walker *walker)
{
    const struct tw_event *event = &walker->event;
    bool has_peer = event->kind == TW_EVENT_SEND || event->kind == TW_EVENT_RECEIVED;
    const struct rank *own = rank_numbered(engine, walker->rank);
    const struct rank *peer = has_peer ? rank_numbered(engine, event->message.peer) : NULL;
    if (own)
        tw_prefetch(own, sizeof *own);
    if (peer)
        tw_prefetch(peer, sizeof *peer);
}

static void wake(struct tw_engine *engine, struct tw_walker *walker)
{
    if (!walker || !walker->blocked)
        return;
    walker->blocked = false;
    tw_schedule_move(engine, walker, tw_clock_seconds(&walker->clock, walker->event.ticks));
}

/* ---- Messages ---- */

/* Two channels of one rank would share a key once in 2^64 times. */
static uint64_t channel_key(int peer, const struct tw_message_event *message)
{
    return tw_hash_word((uint64_t)message->communicator << 32 | (uint32_t)message->tag) +
           (uint32_t)peer;
}

static struct channel *find_channel(struct rank *rank, uint64_t key)
{
    if (rank->has_channel && rank->channel.key == key)
        return &rank->channel;
    return hmlen(rank->channels) > 0 ? hmgetp_null(rank->channels, key) : NULL;
}

static void close_channel(struct rank *rank, const struct channel *channel)
{
    uint64_t key = channel->key;
    if (channel == &rank->channel)
        rank->has_channel = false;
    else
        (void)hmdel(rank->channels, key);
}

static struct channel *channel_at(struct rank *rank, uint64_t key)
{
    struct channel *channel = find_channel(rank, key);
    if (channel)
        return channel;
    if (!rank->has_channel) {
        rank->has_channel = true;
        rank->channel = (struct channel){.key = key};
        return &rank->channel;
    }
    hmputs(rank->channels, (struct channel){.key = key});
    return &rank->channels[hmlen(rank->channels) - 1];
}

/* A message from before the receiver's timeline began would be taken for the next one. */
static void send_letter(struct tw_engine *engine, struct tw_walker *walker,
                        const struct tw_message_event *message)
{
    struct rank *receiver = rank_numbered(engine, message->peer);
    if (!receiver || !receiver->walking || walker->now_s < engine->listening_from_s)
        return;
    struct channel *channel = channel_at(receiver, channel_key(walker->rank, message));
    struct letter *letter = tw_resize(NULL, sizeof *letter);
    *letter = (struct letter){tw_walker_stamp(engine, walker), message->bytes, NULL};
    *(channel->first ? &channel->last->next : &channel->first) = letter;
    channel->last = letter;
    if (receiver->probes)
        tw_stamp_copy(engine, &receiver->last_letter, &letter->sent);
    wake(engine, channel->sleeper);
    channel->sleeper = NULL;
}

static void post_receive(struct tw_engine *engine, struct tw_walker *walker,
                         const struct tw_message_event *message)
{
    struct rank *sender = rank_numbered(engine, message->peer);
    if (!sender)
        return;
    struct post *post = &sender->posts[sender->post_count++ % RECENT_POSTS];
    tw_stamp_clear(engine, &post->stamp);
    *post = (struct post){channel_key(walker->rank, message), tw_walker_stamp(engine, walker)};
}

void tw_meet_post(struct tw_engine *engine, struct tw_walker *walker)
{
    struct rank *rank = rank_numbered(engine, walker->rank);
    if (!rank)
        return;
    tw_stamp_clear(engine, &rank->last_post);
    rank->last_post = tw_walker_stamp(engine, walker);
}

/* The receiver came when it entered the call that completes the receive or, if it has not yet,
 * when it last posted one. */
static void settle_send(struct tw_engine *engine, struct tw_walker *walker,
                        const struct tw_message_event *message)
{
    struct rank *sender = rank_numbered(engine, walker->rank);
    struct rank *receiver = rank_numbered(engine, message->peer);
    bool posted = false;
    if (!sender || !receiver)
        return;
    for (struct post *post = sender->posts; post < sender->posts + RECENT_POSTS; post++)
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
                            const struct letter *letter, const struct tw_message_event *event,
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

static bool settle_receive(struct tw_engine *engine, struct tw_walker *walker,
                           const struct tw_message_event *message, double at_s, bool patient)
{
    struct rank *receiver = rank_numbered(engine, walker->rank);
    const struct rank *sender = rank_numbered(engine, message->peer);
    if (!receiver)
        return true;
    uint64_t key = channel_key(message->peer, message);
    struct channel *channel = channel_at(receiver, key);
    struct letter *letter = channel->first;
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

/* ---- Collectives ---- */

static uint64_t gathering_key(const struct tw_collective_event *event)
{
    return (uint64_t)event->communicator << 32 | event->sequence;
}

/* Members come one after another, so it is mostly the same as last time. */
static struct gathering *find_gathering(struct tw_meetings *meetings, uint64_t key)
{
    if (meetings->recent >= hmlenu(meetings->gatherings) ||
        meetings->gatherings[meetings->recent].key != key)
        meetings->recent = (size_t)hmgeti(meetings->gatherings, key);
    return meetings->recent == SIZE_MAX ? NULL : &meetings->gatherings[meetings->recent];
}

static void arrive(struct tw_engine *engine, struct tw_walker *walker,
                   const struct tw_collective_event *event)
{
    struct gathering **all = &engine->meetings->gatherings;
    uint64_t key = gathering_key(event);
    if (!find_gathering(engine->meetings, key))
        hmputs(*all, ((struct gathering){.key = key, .predicted_s = -INFINITY}));
    struct gathering *gathering = find_gathering(engine->meetings, key);
    struct tw_stamp stamp = tw_walker_stamp(engine, walker);
    bool is_root = walker->rank == event->root;
    if (!gathering->latest.is_set || stamp.at_s >= gathering->latest.at_s)
        tw_stamp_copy(engine, &gathering->latest, &stamp);
    if (is_root)
        tw_stamp_copy(engine, &gathering->root, &stamp);
    gathering->predicted_s = fmax(gathering->predicted_s, stamp.predicted_s);
    if (engine->pass->observer.collective) {
        hmput(gathering->places, walker->process, arrlen(gathering->members));
        arrput(gathering->members,
               ((struct tw_interval){walker->thread, stamp.node, stamp.at_s, stamp.at_s}));
    }
    tw_stamp_clear(engine, &stamp);
    if (++gathering->arrived >= event->members || is_root)
        while (arrlen(gathering->sleepers) > 0)
            wake(engine, arrpop(gathering->sleepers));
}

static void free_gathering(struct tw_engine *engine, struct gathering *gathering)
{
    tw_stamp_clear(engine, &gathering->latest);
    tw_stamp_clear(engine, &gathering->root);
    arrfree(gathering->sleepers);
    arrfree(gathering->members);
    hmfree(gathering->places);
}

static void leave(struct tw_engine *engine, const struct tw_walker *walker,
                  struct gathering *gathering, const struct tw_collective_event *event, double at_s)
{
    const struct tw_observer *observer = &engine->pass->observer;
    if (gathering->members && hmgeti(gathering->places, walker->process) >= 0)
        gathering->members[hmget(gathering->places, walker->process)].end_s = at_s;
    if (++gathering->left < gathering->arrived ||
        (!gathering->abandoned &&
         (uint64_t)gathering->left + engine->meetings->absent < event->members))
        return;
    if (observer->collective)
        observer->collective(observer->context,
                             &(struct tw_matched_collective){*event, gathering->members});
    free_gathering(engine, gathering);
    (void)hmdel(engine->meetings->gatherings, gathering_key(event));
}

/* Whatever the shape, one who arrives during the call may be what it was waiting for: data is
 * passed on through other members, and a large block is not sent before it is asked for. */
static bool settle_collective(struct tw_engine *engine, struct tw_walker *walker,
                              const struct tw_collective_event *event, double at_s, bool patient)
{
    struct gathering *gathering = find_gathering(engine->meetings, gathering_key(event));
    if (!gathering)
        return true;
    bool needs_all = event->shape == TW_ALL_TO_ALL ||
                     (event->shape == TW_ALL_TO_ROOT && walker->rank == event->root);
    bool needs_root = event->shape == TW_ROOT_TO_ALL && event->root >= 0;
    if (!gathering->abandoned &&
        (needs_all ? gathering->arrived < event->members : needs_root && !gathering->root.is_set)) {
        if (patient) {
            arrput(gathering->sleepers, walker);
            return false;
        }
        gathering->abandoned = true;
        engine->pass->unmatched += at_s >= engine->pass->from_s && at_s <= engine->pass->to_s;
        while (arrlen(gathering->sleepers) > 0)
            wake(engine, arrpop(gathering->sleepers));
    }
    if (needs_all)
        walker->ready_s = fmax(walker->ready_s, gathering->predicted_s);
    if (needs_root)
        tw_walker_await(engine, walker, &gathering->root, TW_WAIT_COLLECTIVE, true);
    if (needs_all || gathering->latest.at_s <= at_s)
        tw_walker_await(engine, walker, &gathering->latest, TW_WAIT_COLLECTIVE, needs_all);
    leave(engine, walker, gathering, event, at_s);
    return true;
}

/* ---- Threads ---- */

static uint64_t release_key(const struct tw_walker *walker, uint32_t token)
{
    return (uint64_t)walker->process << 32 | token;
}

/* Tokens are never retired, but a wake-up follows its release closely. So the older half goes. */
static void forget_old_releases(struct tw_engine *engine)
{
    struct release **releases = &engine->meetings->releases;
    double mean_s = 0;
    for (ptrdiff_t i = 0; i < hmlen(*releases); i++)
        mean_s += (*releases)[i].stamp.at_s / (double)hmlen(*releases);
    for (ptrdiff_t i = hmlen(*releases) - 1; *releases && i >= 0; i--)
        if (!((*releases)[i].stamp.at_s > mean_s)) {
            uint64_t key = (*releases)[i].key;
            tw_stamp_clear(engine, &(*releases)[i].stamp);
            (void)hmdel(*releases, key);
        }
}

static void release(struct tw_engine *engine, struct tw_walker *walker, uint32_t token)
{
    struct release **releases = &engine->meetings->releases;
    struct release latest = {release_key(walker, token), tw_walker_stamp(engine, walker)};
    struct release *earlier = hmgetp_null(*releases, latest.key);
    if (earlier) {
        latest.stamp.predicted_s = fmax(latest.stamp.predicted_s, earlier->stamp.predicted_s);
        tw_stamp_clear(engine, &earlier->stamp);
    } else if (hmlen(*releases) > FEWEST_RELEASES + 16 * arrlen(engine->model->threads)) {
        forget_old_releases(engine);
    }
    hmputs(*releases, latest);
}

static enum tw_function_kind open_kind(const struct tw_engine *engine,
                                       const struct tw_walker *walker)
{
    int node = walker->top->node;
    return node == TW_ROOT ? TW_KIND_FUNCTION : tw_node_function(engine->model, node)->kind;
}

static void settle_wake_up(struct tw_engine *engine, struct tw_walker *walker, uint32_t token)
{
    const struct release *found =
        hmgetp_null(engine->meetings->releases, release_key(walker, token));
    enum tw_function_kind kind = open_kind(engine, walker);
    if (found)
        tw_walker_await(engine, walker, &found->stamp,
                        kind == TW_KIND_LOCK                           ? TW_WAIT_LOCK
                        : kind == TW_KIND_BARRIER                      ? TW_WAIT_BARRIER
                        : engine->roles[walker->top->node] == TW_JOINS ? TW_WAIT_JOIN
                                                                       : TW_WAIT_CONDITION,
                        true);
}

void tw_meet_end(struct tw_engine *engine, struct tw_walker *walker)
{
    struct rank *rank = rank_numbered(engine, walker->rank);
    double *ended_s = &engine->meetings->ended_s[walker->process];
    if (rank && --rank->walking == 0)
        engine->meetings->absent++;
    if (engine->model->tracks->tracks[walker->thread].end)
        *ended_s = fmax(*ended_s, fmin(walker->now_s, engine->pass->to_s) - walker->saved_s);
}

/* ---- All of them ---- */

void tw_meet(struct tw_engine *engine, struct tw_walker *walker, const struct tw_event *event)
{
    bool is_awaited = true;
    switch (event->kind) {
    case TW_EVENT_SEND:
        send_letter(engine, walker, &event->message);
        is_awaited = !event->message.pending;
        break;
    case TW_EVENT_RECEIVED:
        post_receive(engine, walker, &event->message);
        break;
    case TW_EVENT_COLLECTIVE:
        arrive(engine, walker, &event->collective);
        is_awaited = !event->collective.pending;
        break;
    case TW_EVENT_RELEASE: /* the last to reach a barrier is not woken, but might not be last */
        release(engine, walker, event->token);
        is_awaited = open_kind(engine, walker) == TW_KIND_BARRIER;
        break;
    default:
        break;
    }
    if (is_awaited)
        arrput(walker->pending, *event);
}

static bool settle_event(struct tw_engine *engine, struct tw_walker *walker,
                         const struct tw_event *event, double at_s, bool patient)
{
    switch (event->kind) {
    case TW_EVENT_RECEIVED:
        return settle_receive(engine, walker, &event->message, at_s, patient);
    case TW_EVENT_COLLECTIVE:
    case TW_EVENT_COLLECTED:
        return settle_collective(engine, walker, &event->collective, at_s, patient);
    case TW_EVENT_SEND:
    case TW_EVENT_SENT:
        settle_send(engine, walker, &event->message);
        return true;
    default:
        settle_wake_up(engine, walker, event->token);
        return true;
    }
}

bool tw_settle(struct tw_engine *engine, struct tw_walker *walker, double at_s, bool patient)
{
    for (; walker->settled < arrlenu(walker->pending); walker->settled++)
        if (!settle_event(engine, walker, &walker->pending[walker->settled], at_s, patient))
            return false;
    TW_SHORTEN(walker->pending, 0);
    walker->settled = 0;
    const struct rank *rank = rank_numbered(engine, walker->rank);
    enum tw_role role = engine->roles[walker->top->node];
    if (role == TW_PROBES && rank)
        tw_walker_await(engine, walker, &rank->last_letter, TW_WAIT_LATE_SENDER, false);
    /* A join that did not have to wait does not say which thread it was for. */
    if (role == TW_JOINS && !walker->awaited.is_set)
        walker->ready_s = fmax(walker->ready_s, engine->meetings->ended_s[walker->process]);
    tw_walker_resume(engine, walker);
    return true;
}

/* The chains are about to be freed as a whole, so stamps need not be let go. */
static void free_letters(const struct channel *channel)
{
    for (struct letter *letter = channel->first, *next; letter; letter = next) {
        next = letter->next;
        free(letter);
    }
}

static void free_rank(struct rank *rank)
{
    if (!rank)
        return;
    free_letters(&rank->channel);
    for (ptrdiff_t i = 0; i < hmlen(rank->channels); i++)
        free_letters(&rank->channels[i]);
    hmfree(rank->channels);
    free(rank);
}

void tw_meetings_free(struct tw_engine *engine)
{
    struct tw_meetings *meetings = engine->meetings;
    TW_EACH (rank, meetings->ranks)
        free_rank(*rank);
    for (ptrdiff_t i = 0; i < hmlen(meetings->gatherings); i++)
        free_gathering(engine, &meetings->gatherings[i]);
    arrfree(meetings->ranks);
    hmfree(meetings->gatherings);
    hmfree(meetings->releases);
    free(meetings->ended_s);
    free(meetings);
}
