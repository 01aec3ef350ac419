/* What meetings.c shares with the files for each way in which threads meet. */
#ifndef TW_REPLAY_SYNCHRONISATION_H
#define TW_REPLAY_SYNCHRONISATION_H

#include "replay/engine.h"

enum {
    TW_RECENT_POSTS = 4
};

struct tw_letter {
    struct tw_stamp sent;
    uint64_t bytes;
    struct tw_letter *next;
};

/* MPI delivers the messages of one sender, communicator and tag in order. */
struct tw_channel {
    uint64_t key;
    struct tw_letter *first, *last;
    struct tw_walker *sleeper;
};

struct tw_rank {
    int walking; /* threads */
    unsigned post_count;
    bool probes;
    /* Of the channels with something on its way here, the first; most ranks need no more. */
    bool has_channel;
    struct tw_channel channel;
    struct tw_channel *channels; /* a hash map of the others */
    struct tw_stamp last_letter, last_post;
    struct tw_posted {
        uint64_t channel;
        struct tw_stamp stamp;
    } posts[TW_RECENT_POSTS]; /* where others began to receive from this rank */
};

struct tw_meetings {
    struct tw_rank **ranks; /* an array; NULL for those that have no timeline */
    uint32_t absent;        /* ranks that are missing, or whose timelines have ended */
    struct tw_gathering *gatherings;
    size_t recent; /* the index of one */
    struct tw_release *releases;
    double *ended_s; /* by process: the prediction for the last of its threads that have ended */
};

static inline struct tw_rank *tw_rank_numbered(const struct tw_engine *engine, int number)
{
    struct tw_rank **ranks = engine->meetings->ranks;
    return number >= 0 && number < arrlen(ranks) ? ranks[number] : NULL;
}

static inline void tw_walker_wake(struct tw_engine *engine, struct tw_walker *walker)
{
    if (!walker || !walker->blocked)
        return;
    walker->blocked = false;
    tw_schedule_move(engine, walker, tw_clock_seconds(&walker->clock, walker->event.ticks));
}

static inline enum tw_function_kind tw_open_kind(const struct tw_engine *engine,
                                                 const struct tw_walker *walker)
{
    int node = walker->top->node;
    return node == TW_ROOT ? TW_KIND_FUNCTION : tw_node_function(engine->model, node)->kind;
}

/* Each tw_settle_*() that returns a value does so as tw_settle() does. */

/* messages.c */
void tw_send_letter(struct tw_engine *engine, struct tw_walker *walker,
                    const struct tw_message_event *message);
void tw_post_receive(struct tw_engine *engine, struct tw_walker *walker,
                     const struct tw_message_event *message);
void tw_settle_send(struct tw_engine *engine, struct tw_walker *walker,
                    const struct tw_message_event *message);
bool tw_settle_receive(struct tw_engine *engine, struct tw_walker *walker,
                       const struct tw_message_event *message, double at_s, bool patient);
void tw_rank_free(struct tw_rank *rank);

/* collectives.c */
void tw_arrive(struct tw_engine *engine, struct tw_walker *walker,
               const struct tw_collective_event *event);
bool tw_settle_collective(struct tw_engine *engine, struct tw_walker *walker,
                          const struct tw_collective_event *event, double at_s, bool patient);
void tw_gatherings_free(struct tw_engine *engine);

/* releases.c */
void tw_release(struct tw_engine *engine, struct tw_walker *walker, uint32_t token);
void tw_settle_wake_up(struct tw_engine *engine, struct tw_walker *walker, uint32_t token);
void tw_releases_free(struct tw_meetings *meetings);

#endif
