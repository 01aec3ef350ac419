/* What the parts of the replay share. Each thread has a cursor into its events, which reads ahead
 * on its own and is held back only at events that concern other threads, so that those happen in
 * order of time. */
#ifndef TW_REPLAY_ENGINE_H
#define TW_REPLAY_ENGINE_H

#include "profile/tracks.h"
#include "read/call_stack.h"
#include "read/timeline.h"
#include "replay/clock_fit.h"
#include "replay/coverage.h"
#include "replay/path_log.h"

/* A thread's own time at a timed node, and the part of it in calls whose waits were counted. */
struct tw_path_time {
    int thread, node;
    double self_s, counted_s;
};

/* One of the stretches of time into which a pass is cut: see divided.h. */
struct tw_time_slice {
    int count;           /* of them all; 0 in a pass that is not one */
    double from_s, to_s; /* its two cuts. The first and the last of all are infinite */
    double lead_s;       /* where its lead-in begins */

    double needed_lead_s;           /* earlier than that, if its results need a longer one */
    bool is_unusable;               /* no lead-in would do */
    char *chains;                   /* an array: see stitching.h */
    struct tw_match_tally *tallies; /* see tallies.h */
};

/* What to replay, and what came of it. */
struct tw_pass {
    struct tw_observer observer;
    double from_s, to_s; /* only time in between counts; to_s becomes where the last thread ends */
    bool aligning;       /* the clocks are not to be trusted yet */
    bool tracing;        /* follow chains, for the results below */
    bool thread_waits;   /* list waits among threads too, not only MPI's */
    bool is_epoch; /* read nothing outside that time, and count only waits with known causes */
    const double *saving; /* by node, or NULL: the part of its time that a change would save */
    bool trusts_counting; /* when aligning: messages without a number are surely paired right */
    struct tw_time_slice slice;

    struct tw_wait *waits;       /* an array */
    struct tw_share *critical;   /* an array */
    struct tw_path_time *times;  /* an array; only for an epoch */
    struct tw_clock_link *links; /* a hash map; only when aligning */
    double changed_s;            /* what the change would save all threads, together */
    double from_totals;          /* for an estimate: see tw_wait_analysis */
    double predicted_s;          /* when the run would end after the change */
    uint64_t unmatched;          /* messages and collectives whose other side was not found */
    bool broken;                 /* a timeline ended at damage */
};

/* Whether it is a slice whose chains and tallies will be joined to those of others. */
static inline bool tw_is_stitched(const struct tw_pass *pass)
{
    return pass->slice.count && pass->tracing;
}

/* pass.c */
void tw_run_pass(const struct tw_model *model, struct tw_pass *pass);
void tw_pass_free_results(struct tw_pass *pass);

/* clocks.c: sets each recording's clock, once. With several clocks, this reads all events. */
void tw_align_clocks(const struct tw_model *model);

/* A moment on a thread that another may wait for. It holds its chain. */
struct tw_timestamp {
    bool is_set;
    bool in_lead; /* as its cursor was */
    int thread, node;
    uint32_t chain;
    double at_s, predicted_s;
};

/* What a node's calls do without an event to say so. */
enum tw_role {
    TW_WORKS,
    TW_WAITS,
    TW_POSTS, /* begins a receive */
    TW_PROBES,
    TW_JOINS,
    TW_AWAITS_COMMANDS, /* of a device */
};

/* Time that samples have found in an untimed callee, and that is yet to be moved there. */
struct tw_credit {
    int node;
    double seconds;
};

struct tw_cursor_path {
    int node;
    uint32_t share; /* where its time was last added */
    struct tw_credit *credits;
    double self_s, counted_s; /* for pass->times */
};

struct tw_cursor {
    int thread, process, rank;
    struct tw_clock clock;
    bool blocked, has_event, has_sample, is_fresh, has_ended;
    bool has_met;    /* another thread, in an epoch */
    bool knows_past; /* it began in the pass, or has met another thread in it. Until then, the
                      * work that it waits for may have been done before the pass */
    bool in_lead;    /* in a slice's lead-in, where nothing counts and chains are imported */
    double now_s;    /* its time is accounted for up to here */
    double saved_s;  /* how much earlier it would be here after the change */
    double sealed_s; /* where its chain ends */
    uint32_t chain;
    uint32_t cut_chain;      /* or 0: its chain with the unsealed work from before the slice */
    struct tw_share *shares; /* an array: its work since then */
    struct tw_cursor_path *paths, *top, outside;
    struct tw_open_call *stack;
    size_t path_count;

    /* What the open call has to see done before it returns, and the latest of that so far. */
    struct tw_event *pending;
    size_t resolved;
    struct tw_timestamp awaited;
    enum tw_wait_kind awaited_kind;
    uint32_t awaited_token; /* of the latest wake-up */
    double message_s;       /* when the last message that it was late for was sent */
    double ready_s;         /* predicted */
    double polled_s;        /* the entry of a poll that ends a longer wait */

    struct tw_event event;
    struct tw_timeline *events, *samples;
    const void *reading;      /* where its next events lie */
    struct tw_event *backlog; /* an array of events that were read ahead, the next one last */
    struct tw_event sample;

    bool is_queue;
    uint32_t
        command_path; /* of an entry that is put off until the next event has told its launch */

    uint32_t task_pool; /* that it last took from */
    struct {
        uint32_t token;
        int node;
        double at_s;
    } released; /* its latest release */

    /* In an epoch: the chunks that it reads, when its innermost call last changed, and its first
     * and last return from a wait. */
    double changed_at_s;
    struct tw_stored_events *event_chunks, *sample_chunks;
    struct tw_saving_so_far {
        double at_s, saved_s;
    } first_return, last_return;
};

/* Tokens are a process's own. */
static inline uint64_t tw_token_key(const struct tw_cursor *cursor, uint32_t token)
{
    return (uint64_t)cursor->process << 32 | token;
}

struct tw_engine {
    const struct tw_model *model;
    struct tw_pass *pass;
    struct tw_cursor *cursors; /* by thread */
    struct tw_turn {
        double at_s;
        struct tw_cursor *cursor;
    } * schedule;         /* a heap */
    uint32_t *places;     /* in that, by thread; apart from the cursors, to spare the cache */
    unsigned char *roles; /* by node */
    double tolerance_s, listening_from_s;
    struct tw_time_span *coverage; /* an array; NULL unless the pass crosses gaps */
    struct tw_timeline *timelines; /* room for each cursor that has events */
    size_t timelines_used;
    struct tw_path_log path_log;
    bool finds_causes;
    bool is_exporting; /* a slice is over, and the timestamps that are let go are for the next */
    struct tw_synchronisation *sync;
    struct tw_thread_waits *thread_waits; /* NULL unless the pass lists those */
    size_t unfinished;                    /* cursors that have yet to reach to_s */
    struct tw_timestamp last;
};

/* streams.c: an array of files by process, for the caller to close; NULL for those that are to be
 * opened for each read. */
FILE **tw_open_recordings(const struct tw_tracks *tracks);
size_t tw_count_streams(const struct tw_tracks *tracks); /* threads that have events */
struct tw_timeline *tw_open_stream(struct tw_timeline *timeline,
                                   const struct tw_recording *recording, FILE *file,
                                   const struct tw_stored_events *stream);

/* cursor.c: goes on for as long as nobody else is due. */
void tw_cursor_take_turn(struct tw_engine *engine, struct tw_cursor *cursor);

/* An entry, resumption or exit, with nothing else that goes with it. */
void tw_cursor_follow_call(const struct tw_engine *engine, struct tw_cursor *cursor);

/* Reads its next event. Returns false at the end. */
static inline bool tw_cursor_next(struct tw_cursor *cursor)
{
    if (!cursor->backlog)
        return tw_timeline_next(cursor->events, &cursor->event);
    cursor->event = arrpop(cursor->backlog);
    if (arrlen(cursor->backlog) == 0)
        arrfree(cursor->backlog);
    return true;
}

static inline bool tw_changes_call(const struct tw_event *event)
{
    return event->kind == TW_EVENT_ENTER || event->kind == TW_EVENT_RESUME ||
           event->kind == TW_EVENT_EXIT;
}

/* seek.c: opens the cursor's streams and takes it to where the pass begins, with the calls that
 * were open then. Returns false if it has no part in the pass. */
bool tw_cursor_seek(struct tw_engine *engine, struct tw_cursor *cursor, FILE *file);

/* schedule.c */
void tw_schedule_add(struct tw_engine *engine, struct tw_cursor *cursor, double at_s);
void tw_schedule_move(struct tw_engine *engine, struct tw_cursor *cursor, double at_s);
void tw_schedule_remove_first(struct tw_engine *engine);

/* work.c: accounts for the cursor's time up to `until_s`, as work in its open call. */
void tw_cursor_work(struct tw_engine *engine, struct tw_cursor *cursor, double until_s);

/* When the cursor would be where it is, after the change. */
double tw_cursor_prediction(const struct tw_engine *engine, const struct tw_cursor *cursor);

/* A loop of polls may have timed calls in it. It is replayed as work until it turns out to end in a
 * poll that succeeds, and that call is then taken to have begun where the loop was marked. */
void tw_cursor_mark_polling(struct tw_engine *engine, struct tw_cursor *cursor, double at_s);
void tw_cursor_end_polling(struct tw_engine *engine, struct tw_cursor *cursor, double marked_s);

/* The cursor passes a slice's first cut, and takes up its chain; or the second, and hands it on. */
void tw_cursor_leave_lead(struct tw_engine *engine, struct tw_cursor *cursor);
void tw_cursor_export(struct tw_engine *engine, struct tw_cursor *cursor);

/* The slice cannot be right without the events from this time on. */
static inline void tw_need_lead(const struct tw_engine *engine, double from_s)
{
    struct tw_time_slice *slice = &engine->pass->slice;
    slice->needed_lead_s = from_s < slice->needed_lead_s ? from_s : slice->needed_lead_s;
}

/* The cursor's present moment. A timestamp is let go by tw_timestamp_clear(), or by being replaced.
 */
struct tw_timestamp tw_cursor_timestamp(struct tw_engine *engine, struct tw_cursor *cursor);
void tw_timestamp_clear(struct tw_engine *engine, struct tw_timestamp *timestamp);
void tw_timestamp_copy(struct tw_engine *engine, struct tw_timestamp *to,
                       const struct tw_timestamp *from);

/* The open call cannot return before `timestamp`. If not `surely`, that is known only from its
 * having happened during the call. */
void tw_cursor_await(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_timestamp *timestamp, enum tw_wait_kind kind, bool surely);

/* Accounts for the wait, if there was one, and takes over the chain that ended it. */
void tw_cursor_resume(struct tw_engine *engine, struct tw_cursor *cursor);

/* synchronisation.c: messages, collectives and releases. */
struct tw_synchronisation *tw_synchronisation_new(const struct tw_engine *engine);
void tw_synchronisation_free(struct tw_engine *engine);

/* A hint that the cursor has its turn soon. */
void tw_synchronisation_prefetch(const struct tw_engine *engine, const struct tw_cursor *cursor);

/* An event that concerns others; the entry to a call that posts a receive; and a thread's end. */
void tw_synchronise(struct tw_engine *engine, struct tw_cursor *cursor,
                    const struct tw_event *event);
void tw_synchronise_post(struct tw_engine *engine, struct tw_cursor *cursor);
void tw_synchronise_end(struct tw_engine *engine, struct tw_cursor *cursor);

/* devices.c: a queue's cursor has a TW_EVENT_COMMAND, and is taken to its start; and that command
 * has ended. */
void tw_begin_command(struct tw_engine *engine, struct tw_cursor *queue, int node, double at_s);
void tw_end_command(struct tw_engine *engine, struct tw_cursor *queue);

/* The open call returns at `at_s`. Returns false if it `may_block` and the other side of something
 * has not been seen yet. The cursor is then woken when it is. */
bool tw_resolve(struct tw_engine *engine, struct tw_cursor *cursor, double at_s, bool may_block);

#endif
