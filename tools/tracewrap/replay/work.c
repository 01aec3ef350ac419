/* A cursor's time: work that lengthens its chain, and waits after which it follows another's. */
#include <math.h>

#include "replay/thread_waits.h"

enum {
    MOST_CREDITS = 32
};

static double within(const struct tw_pass *pass, double at_s)
{
    return at_s < pass->from_s ? pass->from_s : at_s > pass->to_s ? pass->to_s : at_s;
}

static void add_share(const struct tw_engine *engine, struct tw_cursor *cursor, int node,
                      uint32_t *place, double seconds)
{
    if (*place >= arrlenu(cursor->shares) || cursor->shares[*place].node != node) {
        *place = (uint32_t)arrlen(cursor->shares);
        arrput(cursor->shares, ((struct tw_share){node, cursor->thread, 0}));
    }
    cursor->shares[*place].seconds += seconds;
    if (engine->pass->saving) {
        cursor->saved_s += seconds * engine->pass->saving[node];
        engine->pass->changed_s += seconds * engine->pass->saving[node];
    }
}

/* No event opens a thread's root path, so its samples are for the time outside all calls. */
static struct tw_credit **credits_of(struct tw_cursor *cursor, struct tw_cursor_path *path)
{
    return path->node == TW_ROOT ? &cursor->outside.credits : &path->credits;
}

static void take_sample(const struct tw_engine *engine, struct tw_cursor *cursor)
{
    struct tw_track *track = &engine->model->tracks->tracks[cursor->thread];
    const struct tw_track_sample *row = hmgetp_null(track->samples, cursor->sample.sample_row);
    if (!row || row->path >= cursor->path_count || cursor->sample.kind != TW_EVENT_SAMPLE)
        return;
    struct tw_credit **credits = credits_of(cursor, &cursor->paths[row->path]);
    double seconds = (double)cursor->sample.weight / 1e9 * row->stretch;
    TW_EACH (credit, *credits)
        if (credit->node == row->node) {
            seconds += credit->seconds;
            arrdel(*credits, credit - *credits);
            break;
        }
    arrput(*credits, ((struct tw_credit){row->node, seconds}));
}

/* A sample stands for more time than a short call takes, so what is left of it goes to the next
 * calls on the same path, the latest sample first. Returns the time that stays with the path. */
static double spend_credits(const struct tw_engine *engine, struct tw_cursor *cursor,
                            double seconds, double counted)
{
    struct tw_credit *credits = *credits_of(cursor, cursor->top);
    while (arrlen(credits) > 0 && seconds > 0) {
        struct tw_credit *credit = &arrlast(credits);
        double moved_s = fmin(credit->seconds, seconds);
        uint32_t place = 0;
        while (place < arrlenu(cursor->shares) && cursor->shares[place].node != credit->node)
            place++;
        if (counted > 0)
            add_share(engine, cursor, credit->node, &place, moved_s * counted);
        seconds -= moved_s;
        if (!((credit->seconds -= moved_s) > 0))
            (void)arrpop(credits);
    }
    if (arrlen(credits) > MOST_CREDITS)
        arrdeln(credits, 0, arrlen(credits) - MOST_CREDITS);
    return seconds;
}

static void work_through(const struct tw_engine *engine, struct tw_cursor *cursor, double until_s)
{
    double seconds = until_s - cursor->now_s;
    double counted_s = within(engine->pass, until_s) - within(engine->pass, cursor->now_s);
    cursor->now_s = until_s;
    for (; cursor->has_sample && tw_clock_seconds(&cursor->clock, cursor->sample.ticks) <= until_s;
         cursor->has_sample = tw_timeline_next(cursor->samples, &cursor->sample))
        take_sample(engine, cursor);
    if (arrlen(*credits_of(cursor, cursor->top)) > 0)
        counted_s *= spend_credits(engine, cursor, seconds, counted_s / seconds) / seconds;
    if (counted_s > 0)
        add_share(engine, cursor, cursor->top->node, &cursor->top->share, counted_s);
}

void tw_cursor_work(struct tw_engine *engine, struct tw_cursor *cursor, double until_s)
{
    const struct tw_pass *pass = engine->pass;
    if (!(until_s > cursor->now_s))
        return;
    if (!pass->tracing || (cursor->is_queue && cursor->top->node == TW_ROOT)) {
        cursor->now_s = until_s;
        return;
    }
    /* Samples on either side of the range must not be mixed. */
    if (cursor->now_s < pass->from_s && pass->from_s < until_s)
        work_through(engine, cursor, pass->from_s);
    if (cursor->now_s < pass->to_s && pass->to_s < until_s)
        work_through(engine, cursor, pass->to_s);
    work_through(engine, cursor, until_s);
}

static void forget_unsealed_work(struct tw_engine *engine, struct tw_cursor *cursor)
{
    tw_path_log_drop(&engine->path_log, cursor->cut_chain);
    cursor->cut_chain = 0;
    TW_SHORTEN(cursor->shares, 0);
}

static void seal(struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_pass *pass = engine->pass;
    if (cursor->cut_chain) {
        tw_path_log_drop(&engine->path_log, cursor->chain);
        cursor->chain = cursor->cut_chain;
        cursor->cut_chain = 0;
        cursor->sealed_s = cursor->now_s;
    }
    if (arrlen(cursor->shares) == 0)
        return;
    struct tw_interval stretch = {cursor->thread, TW_NONE, within(pass, cursor->sealed_s),
                                  within(pass, cursor->now_s)};
    if (!cursor->in_lead)
        cursor->chain = tw_path_log_extend(&engine->path_log, cursor->chain, cursor->shares,
                                           pass->observer.critical ? &stretch : NULL);
    cursor->sealed_s = cursor->now_s;
    TW_SHORTEN(cursor->shares, 0);
}

static uint32_t import(struct tw_engine *engine, struct tw_chain_label label)
{
    return engine->pass->tracing ? tw_path_log_import(&engine->path_log, label) : 0;
}

/* Both chains are needed, since a poll may yet take the unsealed work back. */
void tw_cursor_leave_lead(struct tw_engine *engine, struct tw_cursor *cursor)
{
    int thread = cursor->thread;
    cursor->in_lead = false;
    TW_SHORTEN(cursor->shares, 0);
    cursor->chain = import(engine, (struct tw_chain_label){thread, TW_AT_MOMENT, cursor->sealed_s});
    cursor->cut_chain = import(engine, (struct tw_chain_label){thread, TW_AT_CUT, cursor->now_s});
}

void tw_cursor_export(struct tw_engine *engine, struct tw_cursor *cursor)
{
    struct tw_path_log *log = &engine->path_log;
    int thread = cursor->thread;
    tw_path_log_export(log, (struct tw_chain_label){thread, TW_AT_MOMENT, cursor->sealed_s},
                       cursor->chain);
    seal(engine, cursor);
    tw_path_log_export(log, (struct tw_chain_label){thread, TW_AT_CUT, cursor->now_s},
                       cursor->chain);
}

void tw_cursor_mark_polling(struct tw_engine *engine, struct tw_cursor *cursor, double at_s)
{
    tw_cursor_work(engine, cursor, at_s);
    seal(engine, cursor);
    cursor->sealed_s = cursor->now_s;
}

/* Work that is sealed cannot be taken back, so the mark must be in this replay. */
void tw_cursor_end_polling(struct tw_engine *engine, struct tw_cursor *cursor, double marked_s)
{
    if (!engine->pass->tracing)
        return;
    if (!cursor->in_lead)
        tw_need_lead(engine, marked_s);
    if (cursor->sealed_s < marked_s)
        return;
    if (engine->pass->saving)
        TW_EACH (share, cursor->shares) {
            cursor->saved_s -= share->seconds * engine->pass->saving[share->node];
            engine->pass->changed_s -= share->seconds * engine->pass->saving[share->node];
        }
    if (cursor->knows_past)
        cursor->top->counted_s += cursor->now_s - cursor->sealed_s;
    forget_unsealed_work(engine, cursor);
    cursor->polled_s = cursor->now_s;
    cursor->now_s = cursor->sealed_s;
}

double tw_cursor_prediction(const struct tw_engine *engine, const struct tw_cursor *cursor)
{
    return within(engine->pass, cursor->now_s) - cursor->saved_s;
}

struct tw_timestamp tw_cursor_timestamp(struct tw_engine *engine, struct tw_cursor *cursor)
{
    seal(engine, cursor);
    struct tw_chain_label label = {cursor->thread, TW_AT_MOMENT, cursor->now_s};
    uint32_t chain = cursor->in_lead ? import(engine, label)
                                     : tw_path_log_hold(&engine->path_log, cursor->chain);
    return (struct tw_timestamp){.is_set = true,
                                 .in_lead = cursor->in_lead,
                                 .thread = cursor->thread,
                                 .node = cursor->top->node,
                                 .at_s = cursor->now_s,
                                 .predicted_s = tw_cursor_prediction(engine, cursor),
                                 .chain = chain};
}

void tw_timestamp_clear(struct tw_engine *engine, struct tw_timestamp *timestamp)
{
    if (engine->is_exporting && timestamp->is_set)
        tw_path_log_export(
            &engine->path_log,
            (struct tw_chain_label){timestamp->thread, TW_AT_MOMENT, timestamp->at_s},
            timestamp->chain);
    tw_path_log_drop(&engine->path_log, timestamp->chain);
    *timestamp = (struct tw_timestamp){0};
}

void tw_timestamp_copy(struct tw_engine *engine, struct tw_timestamp *to,
                       const struct tw_timestamp *from)
{
    tw_path_log_hold(&engine->path_log, from->chain);
    tw_path_log_drop(&engine->path_log, to->chain);
    *to = *from;
}

void tw_cursor_await(struct tw_engine *engine, struct tw_cursor *cursor,
                     const struct tw_timestamp *timestamp, enum tw_wait_kind kind, bool surely)
{
    /* A lead-in must come out as the slice before did, which saw nothing past its cut. */
    if (!timestamp->is_set || (cursor->in_lead && !timestamp->in_lead))
        return;
    if (surely)
        cursor->ready_s = fmax(cursor->ready_s, timestamp->predicted_s);
    if (timestamp->thread == cursor->thread ||
        !(timestamp->at_s > cursor->now_s || cursor->is_fresh))
        return;
    if (kind == TW_WAIT_LATE_SENDER)
        cursor->message_s = fmax(cursor->message_s, timestamp->at_s);
    const struct tw_timestamp *known = &cursor->awaited;
    if (!known->is_set || timestamp->at_s > known->at_s ||
        (surely && timestamp->at_s == known->at_s)) {
        tw_timestamp_copy(engine, &cursor->awaited, timestamp);
        cursor->awaited_kind = kind;
    }
}

/* In an exchange, a late peer sends and receives at much the same moment. Its message is what the
 * call surely needed, so that names the wait unless the receive came far later. */
static enum tw_wait_kind kind_of_wait(const struct tw_cursor *cursor)
{
    return cursor->awaited_kind == TW_WAIT_LATE_RECEIVER &&
                   cursor->message_s > (cursor->now_s + cursor->awaited.at_s) / 2
               ? TW_WAIT_LATE_SENDER
               : cursor->awaited_kind;
}

static void note_wait(struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_pass *pass = engine->pass;
    struct tw_wait_interval wait = {kind_of_wait(cursor),
                                    {cursor->thread, cursor->top->node, within(pass, cursor->now_s),
                                     within(pass, cursor->awaited.at_s)},
                                    cursor->awaited.thread};
    if (!(wait.waiting.end_s > wait.waiting.begin_s) || !cursor->knows_past ||
        (engine->coverage && !tw_span_at(engine->coverage, wait.waiting.end_s)))
        return;
    struct tw_wait_interval in_call = wait;
    in_call.waiting.begin_s = fmax(wait.waiting.begin_s, cursor->polled_s);
    if (pass->observer.wait && in_call.waiting.end_s > in_call.waiting.begin_s)
        pass->observer.wait(pass->observer.context, &in_call);
    if (tw_is_mpi_wait(wait.kind)
            ? engine->finds_causes
            : engine->thread_waits && tw_place_thread_wait(engine, cursor, &wait)) {
        seal(engine, cursor);
        tw_path_log_wait(&engine->path_log, &wait, cursor->awaited.chain, cursor->chain);
    }
}

void tw_cursor_resume(struct tw_engine *engine, struct tw_cursor *cursor)
{
    const struct tw_pass *pass = engine->pass;
    struct tw_timestamp *awaited = &cursor->awaited;
    double predicted_s = cursor->is_fresh && awaited->is_set ? awaited->predicted_s
                                                             : tw_cursor_prediction(engine, cursor);
    if (!cursor->in_lead && !(awaited->is_set && awaited->at_s >= pass->slice.lead_s))
        tw_need_lead(engine, cursor->is_fresh ? -INFINITY : cursor->now_s);
    if (awaited->is_set && !pass->aligning) {
        if (!cursor->is_fresh && !cursor->is_queue && !cursor->in_lead)
            note_wait(engine, cursor);
        predicted_s = fmax(predicted_s, awaited->predicted_s);
        tw_path_log_drop(&engine->path_log, cursor->chain);
        cursor->chain = cursor->in_lead ? 0 : tw_path_log_hold(&engine->path_log, awaited->chain);
        cursor->now_s = cursor->sealed_s = awaited->at_s;
        forget_unsealed_work(engine, cursor);
    }
    cursor->saved_s = within(pass, cursor->now_s) - fmax(predicted_s, cursor->ready_s);
    cursor->ready_s = -INFINITY;
    tw_timestamp_clear(engine, awaited);
}
