#include "cyg_profile/budget.h"

#include <math.h>

#include "arch/floats.h"
#include "common/limits.h"
#include "core/stack.h"
#include "cyg_profile/rewrite.h"
#include "output/file.h"

enum {
    REVIEW_CALLS = 4096,  /* between reviews, at least */
    RETRY_CALLS = 256,    /* when another thread is reviewing */
    GRACE_NS = 100000000, /* a process gets the budget of this long a run from its start */
    LARGE_TREE_PATHS = 1024,
    ROWS_PER_CALL = 3, /* its bucket, its route and its path */
};

/* Guards every label's `totals`, and the next two variables. */
static bool reviewing;
static uint64_t process_calls, review_number;

/* Adds what a path has done since its last review to its function's totals. Calls that are still
 * open count with their time so far. Returns the new calls. */
static uint64_t add_to_totals(struct tw_path *path, uint64_t now, struct tw_label **recent)
{
    struct tw_path_row *row = &path->stored;
    struct tw_label *label = tw_path_label(path);
    uint64_t calls = row->totals[0].calls + row->totals[1].calls;
    uint64_t ticks = row->totals[0].ticks + row->totals[1].ticks +
                     (row->entered ? tw_ticks_between(row->entered, now) : 0);
    uint64_t new_calls = calls - row->reviewed[0];
    if (label->kind != TW_LABEL_FUNCTION || (!new_calls && ticks <= row->reviewed[1]))
        return 0;
    struct tw_call_totals *totals = &label->totals;
    if (totals->review != review_number) {
        totals->review = review_number;
        totals->recent_calls = 0;
        totals->next_recent = *recent;
        *recent = label;
    }
    totals->recent_calls += new_calls;
    totals->calls += new_calls;
    totals->ticks += ticks - row->reviewed[1];
    row->reviewed[0] = calls;
    row->reviewed[1] = ticks;
    return new_calls;
}

static struct tw_label *busiest_short_function(struct tw_label *recent)
{
    double long_call = TW_RETIRE_LONG_CALL_NS * tw_ticks_per_ns();
    struct tw_label *busiest = NULL;
    for (; recent; recent = recent->totals.next_recent) {
        const struct tw_call_totals *totals = &recent->totals;
        if (!recent->retired && totals->recent_calls && totals->calls >= TW_RETIRE_FEWEST_CALLS &&
            (double)totals->ticks < long_call * (double)totals->calls &&
            (!busiest || totals->recent_calls > busiest->totals.recent_calls))
            busiest = recent;
    }
    return busiest;
}

/* In ticks. The cost that was measured at the start is that of one path, which stays in the cache.
 * In a large tree a call waits for each of its rows, about as long as a review does. The limit is
 * for a review that was interrupted. */
static double cost_of_call(const struct tw_thread *thread, uint64_t review_ticks)
{
    double cached = (double)(tw_header->call_cost + 1) / TW_COST_SCALE;
    if (thread->paths.count < LARGE_TREE_PATHS)
        return cached;
    double row = (double)review_ticks / thread->paths.count;
    return cached + ROWS_PER_CALL * (row < 2 * cached ? row : 2 * cached);
}

/* Once the thread has overspent, retires until the calls since the last review would have fitted.
 */
static bool review(struct tw_thread *thread, uint64_t now)
{
    TW_HOLD_FLOATS();
    struct tw_label *recent = NULL, *busiest;
    uint64_t calls = 0;
    bool retired = false;
    uint64_t start = tw_ticks();
    review_number++;
    TW_EACH_ROW (row, &thread->paths)
        calls += add_to_totals((struct tw_path *)row, now, &recent);
    thread->reviewed_calls += calls;
    process_calls += calls;

    /* The calls that the budget pays for in a tick. */
    double rate =
        tw_process.settings.budget / cost_of_call(thread, tw_ticks_between(start, tw_ticks()));
    if ((double)thread->reviewed_calls > rate * (double)(now - thread->record->start) &&
        (double)process_calls > rate * GRACE_NS * tw_ticks_per_ns())
        while ((double)calls > rate * (double)(now - thread->reviewed_at) &&
               (busiest = busiest_short_function(recent))) {
            tw_label_retire(busiest);
            calls -= busiest->totals.recent_calls;
            retired = true;
        }
    thread->reviewed_at = now;
    return retired;
}

void tw_budget_review(struct tw_thread *thread)
{
    if (isinf(tw_process.settings.budget)) {
        thread->calls_to_review = INT64_MAX;
        return;
    }
    thread->calls_to_review = RETRY_CALLS;
    if (TW_LOAD(reviewing))
        return;
    uint64_t now = tw_thread_now(thread), signals = tw_signals_block();
    if (!TW_SWAP(reviewing, true)) {
        tw_clock_sync();
        if (review(thread, now)) {
            tw_threads_notify_retirement();
            tw_stack_drop_retired(thread);
        }
        TW_STORE(reviewing, false);
        /* A review visits every path, so a large tree has them less often. */
        thread->calls_to_review = REVIEW_CALLS + 2 * (int64_t)thread->paths.count;
    }
    tw_signals_restore(signals);
    tw_stack_charge_service(thread, now);
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    (void)thread;
    (void)forked;
    reviewing = false;
    tw_rewrite_reset();
}

static void thread_begin(struct tw_thread *thread)
{
    thread->calls_to_review = REVIEW_CALLS;
    thread->reviewed_at = thread->record->last;
}

/* Many short threads can be as dear as one long one. */
static void thread_end(struct tw_thread *thread)
{
    if (thread->number != 0)
        tw_budget_review(thread);
}

const struct tw_part tw_budget_part = {
    .process_begin = process_begin, .thread_begin = thread_begin, .thread_end = thread_end};
