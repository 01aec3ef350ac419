/* A walker's time: work that lengthens its chain, and waits after which it follows another's. */
#include <math.h>

#include "replay/engine.h"

enum {
    MOST_CREDITS = 32
};

static double within(const struct tw_pass *pass, double at_s)
{
    return at_s < pass->from_s ? pass->from_s : at_s > pass->to_s ? pass->to_s : at_s;
}

static void add_share(const struct tw_engine *engine, struct tw_walker *walker, int node,
                      uint32_t *place, double seconds)
{
    if (*place >= arrlenu(walker->shares) || walker->shares[*place].node != node) {
        *place = (uint32_t)arrlen(walker->shares);
        arrput(walker->shares, ((struct tw_share){node, walker->thread, 0}));
    }
    walker->shares[*place].seconds += seconds;
    if (engine->pass->saving)
        walker->saved_s += seconds * engine->pass->saving[node];
}

static void take_sample(const struct tw_engine *engine, struct tw_walker *walker)
{
    struct tw_track *track = &engine->model->tracks->tracks[walker->thread];
    const struct tw_track_sample *row = hmgetp_null(track->samples, walker->sample.sample_row);
    if (!row || row->path >= walker->path_count || walker->sample.kind != TW_EVENT_SAMPLE)
        return;
    struct tw_credit **credits = &walker->paths[row->path].credits;
    double seconds = (double)walker->sample.weight / 1e9 * row->stretch;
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
static double spend_credits(const struct tw_engine *engine, struct tw_walker *walker,
                            double seconds, double counted)
{
    struct tw_credit *credits = walker->top->credits;
    while (arrlen(credits) > 0 && seconds > 0) {
        struct tw_credit *credit = &arrlast(credits);
        double moved_s = fmin(credit->seconds, seconds);
        uint32_t place = 0;
        while (place < arrlenu(walker->shares) && walker->shares[place].node != credit->node)
            place++;
        if (counted > 0)
            add_share(engine, walker, credit->node, &place, moved_s * counted);
        seconds -= moved_s;
        if (!((credit->seconds -= moved_s) > 0))
            (void)arrpop(credits);
    }
    if (arrlen(credits) > MOST_CREDITS)
        arrdeln(credits, 0, arrlen(credits) - MOST_CREDITS);
    return seconds;
}

static void work_through(const struct tw_engine *engine, struct tw_walker *walker, double until_s)
{
    double seconds = until_s - walker->now_s;
    double counted_s = within(engine->pass, until_s) - within(engine->pass, walker->now_s);
    walker->now_s = until_s;
    for (; walker->has_sample && tw_clock_seconds(&walker->clock, walker->sample.ticks) <= until_s;
         walker->has_sample = tw_timeline_next(walker->samples, &walker->sample))
        take_sample(engine, walker);
    if (arrlen(walker->top->credits) > 0)
        counted_s *= spend_credits(engine, walker, seconds, counted_s / seconds) / seconds;
    if (counted_s > 0)
        add_share(engine, walker, walker->top->node, &walker->top->share, counted_s);
}

void tw_walker_work(struct tw_engine *engine, struct tw_walker *walker, double until_s)
{
    const struct tw_pass *pass = engine->pass;
    if (!(until_s > walker->now_s))
        return;
    if (!pass->tracing) {
        walker->now_s = until_s;
        return;
    }
    /* Samples on either side of the range must not be mixed. */
    if (walker->now_s < pass->from_s && pass->from_s < until_s)
        work_through(engine, walker, pass->from_s);
    if (walker->now_s < pass->to_s && pass->to_s < until_s)
        work_through(engine, walker, pass->to_s);
    work_through(engine, walker, until_s);
}

static void seal(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_pass *pass = engine->pass;
    if (arrlen(walker->shares) == 0)
        return;
    struct tw_interval stretch = {walker->thread, TW_NONE, within(pass, walker->sealed_s),
                                  within(pass, walker->now_s)};
    walker->chain = tw_ledger_extend(&engine->ledger, walker->chain, walker->shares,
                                     pass->observer.critical ? &stretch : NULL);
    walker->sealed_s = walker->now_s;
    TW_SHORTEN(walker->shares, 0);
}

struct tw_stamp tw_walker_stamp(struct tw_engine *engine, struct tw_walker *walker)
{
    seal(engine, walker);
    return (struct tw_stamp){.is_set = true,
                             .thread = walker->thread,
                             .node = walker->top->node,
                             .at_s = walker->now_s,
                             .predicted_s = within(engine->pass, walker->now_s) - walker->saved_s,
                             .chain = tw_ledger_hold(&engine->ledger, walker->chain)};
}

void tw_stamp_clear(struct tw_engine *engine, struct tw_stamp *stamp)
{
    tw_ledger_drop(&engine->ledger, stamp->chain);
    *stamp = (struct tw_stamp){0};
}

void tw_stamp_copy(struct tw_engine *engine, struct tw_stamp *to, const struct tw_stamp *from)
{
    tw_ledger_hold(&engine->ledger, from->chain);
    tw_ledger_drop(&engine->ledger, to->chain);
    *to = *from;
}

void tw_walker_await(struct tw_engine *engine, struct tw_walker *walker,
                     const struct tw_stamp *stamp, enum tw_wait_kind kind, bool surely)
{
    if (!stamp->is_set)
        return;
    if (surely)
        walker->ready_s = fmax(walker->ready_s, stamp->predicted_s);
    if (stamp->thread == walker->thread || !(stamp->at_s > walker->now_s || walker->is_fresh))
        return;
    if (kind == TW_WAIT_LATE_SENDER)
        walker->letter_s = fmax(walker->letter_s, stamp->at_s);
    const struct tw_stamp *known = &walker->awaited;
    if (!known->is_set || stamp->at_s > known->at_s || (surely && stamp->at_s == known->at_s)) {
        tw_stamp_copy(engine, &walker->awaited, stamp);
        walker->awaited_kind = kind;
    }
}

/* In an exchange, a late peer sends and receives at much the same moment. Its message is what the
 * call surely needed, so that names the wait unless the receive came far later. */
static enum tw_wait_kind kind_of_wait(const struct tw_walker *walker)
{
    return walker->awaited_kind == TW_WAIT_LATE_RECEIVER &&
                   walker->letter_s > (walker->now_s + walker->awaited.at_s) / 2
               ? TW_WAIT_LATE_SENDER
               : walker->awaited_kind;
}

static void note_wait(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_pass *pass = engine->pass;
    struct tw_wait_interval wait = {kind_of_wait(walker),
                                    {walker->thread, walker->top->node, within(pass, walker->now_s),
                                     within(pass, walker->awaited.at_s)},
                                    walker->awaited.thread};
    if (!(wait.waiting.end_s > wait.waiting.begin_s))
        return;
    if (pass->observer.wait)
        pass->observer.wait(pass->observer.context, &wait);
    if (engine->finds_causes && (pass->thread_waits || tw_is_mpi_wait(wait.kind))) {
        seal(engine, walker);
        tw_ledger_wait(&engine->ledger, &wait, walker->awaited.chain, walker->chain);
    }
}

void tw_walker_resume(struct tw_engine *engine, struct tw_walker *walker)
{
    const struct tw_pass *pass = engine->pass;
    struct tw_stamp *awaited = &walker->awaited;
    double predicted_s = walker->is_fresh && awaited->is_set
                             ? awaited->predicted_s
                             : within(pass, walker->now_s) - walker->saved_s;
    if (awaited->is_set && !pass->aligning) {
        if (!walker->is_fresh)
            note_wait(engine, walker);
        predicted_s = fmax(predicted_s, awaited->predicted_s);
        tw_ledger_drop(&engine->ledger, walker->chain);
        walker->chain = tw_ledger_hold(&engine->ledger, awaited->chain);
        walker->now_s = walker->sealed_s = awaited->at_s;
        TW_SHORTEN(walker->shares, 0);
    }
    walker->saved_s = within(pass, walker->now_s) - fmax(predicted_s, walker->ready_s);
    walker->ready_s = -INFINITY;
    tw_stamp_clear(engine, awaited);
}
