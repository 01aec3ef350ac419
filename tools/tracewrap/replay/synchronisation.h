/* What synchronisation.c shares with the files for each kind of event. */
#ifndef TW_REPLAY_SYNCHRONISATION_H
#define TW_REPLAY_SYNCHRONISATION_H

#include "replay/in_flight.h"

enum {
    TW_RECENT_POSTS = 4
};

struct tw_rank {
    int number, running_threads;
    unsigned post_count;
    bool probes;
    struct tw_message_queues channels; /* of what is on its way here */
    struct tw_timestamp last_message, last_post;
    struct tw_posted {
        uint64_t channel;
        uint32_t number;
        struct tw_timestamp timestamp;
    } posts[TW_RECENT_POSTS]; /* where others began to receive from this rank */
};

struct tw_synchronisation {
    struct tw_rank **ranks;            /* an array; NULL for those that have no timeline */
    uint32_t expected, missing, ended; /* the job's ranks; with no timeline; past its end */
    uint64_t observed;                 /* counts the messages */
    struct tw_collective_instance *instances;
    size_t recent;   /* the index of one */
    uint64_t opened; /* counts them */
    struct tw_release *releases;
    struct tw_task_pool *task_pools;
    struct tw_device_replay *devices; /* NULL if the run has none */
    double *ended_s; /* by process: the prediction for the last of its threads that have ended */
};

static inline struct tw_rank *tw_rank_numbered(const struct tw_engine *engine, int number)
{
    struct tw_rank **ranks = engine->sync->ranks;
    return number >= 0 && number < arrlen(ranks) ? ranks[number] : NULL;
}

static inline void tw_cursor_wake(struct tw_engine *engine, struct tw_cursor *cursor)
{
    if (!cursor || !cursor->blocked)
        return;
    cursor->blocked = false;
    tw_schedule_move(engine, cursor, tw_clock_seconds(&cursor->clock, cursor->event.ticks));
}

static inline enum tw_function_kind tw_open_kind(const struct tw_engine *engine,
                                                 const struct tw_cursor *cursor)
{
    int node = cursor->top->node;
    return node == TW_ROOT ? TW_KIND_FUNCTION : tw_node_function(engine->model, node)->kind;
}

/* The other side may be in another slice, so slices keep tallies instead. */
static inline void tw_count_unmatched(struct tw_engine *engine, double at_s)
{
    struct tw_pass *pass = engine->pass;
    pass->unmatched += !pass->slice.count && at_s >= pass->from_s && at_s <= pass->to_s;
}

/* Each tw_resolve_*() that returns a value does so as tw_resolve() does. */

/* messages.c */
void tw_send_message(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message);
void tw_withdraw_message(struct tw_engine *engine, const struct tw_cursor *cursor,
                         const struct tw_message_event *message);
void tw_post_receive(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message);
void tw_resolve_send(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_message_event *message);
bool tw_resolve_receive(struct tw_engine *engine, struct tw_cursor *cursor,
                        const struct tw_event *event, double at_s, bool may_block);
void tw_rank_free(struct tw_engine *engine, struct tw_rank *rank);

/* collectives.c */
void tw_arrive(struct tw_engine *engine, struct tw_cursor *cursor,
               const struct tw_collective_event *event);
bool tw_resolve_collective(struct tw_engine *engine, struct tw_cursor *cursor,
                           const struct tw_event *event, double at_s, bool may_block);
void tw_collective_instances_free(struct tw_engine *engine);

/* releases.c */
void tw_release(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t token);
void tw_resolve_wake_up(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t token);
void tw_releases_free(struct tw_engine *engine);

/* devices.c */
struct tw_device_replay *tw_device_replay_new(const struct tw_model *model);
void tw_launch_command(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t number);
void tw_await_own_commands(const struct tw_engine *engine, struct tw_cursor *cursor);
void tw_device_replay_free(struct tw_engine *engine);

/* task_pools.c: only for a prediction. */
void tw_make_task(struct tw_engine *engine, struct tw_cursor *cursor, uint32_t token);
void tw_take_task(struct tw_engine *engine, struct tw_cursor *cursor,
                  const struct tw_link_event *link);
void tw_task_pools_free(struct tw_synchronisation *sync);

#endif
