/* The replay of timelines, on invented runs whose answers are known exactly. */
#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/findings.h"
#include "analysis/replay/replay.h"
#include "analysis/replay/study.h"
#include "support/invent.h"

const char tw_program_name[] = "replay";

static const struct tw_selection all = {.rank = TW_EVERY, .thread = TW_EVERY};
static const double hop_s = 1e-6;
static char *directory;
static struct tw_model model;
static struct tw_change *changes;

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double actual_ = (actual), expected_ = (expected);                                         \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.9f, not %.9f", #actual, actual_, expected_);                         \
    } while (0)
#define assert_seconds(actual, expected) assert_near(actual, expected, 1e-7)

static int make_directory(void **state)
{
    (void)state;
    directory = tw_format("%s/replay-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return !mkdtemp(directory);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int clean_up(void **state)
{
    (void)state;
    int status = nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    tw_model_free(&model);
    model = (struct tw_model){0};
    arrfree(changes);
    free(directory);
    return status;
}

static void invent_ranks(int ranks, void (*body)(int rank))
{
    for (int rank = 0; rank < ranks; rank++)
        invent_process(directory, (struct invented){.rank = rank, .ranks = ranks}, body);
}

static void study(void)
{
    tw_model_free(&model);
    assert_null(tw_model_load(&model, directory, all));
    assert_null(tw_study_run(&model, all, changes));
}

static double predicted(const char *name, double factor)
{
    arrfree(changes);
    arrput(changes, ((struct tw_change){name, factor}));
    study();
    return model.study->predicted_wall_s;
}

static bool is_called(int node, const char *name)
{
    return node != TW_ROOT && strcmp(tw_node_function(&model, node)->name, name) == 0;
}

/* Any of the three may be TW_EVERY or NULL. Here a rank's number is that of its only thread. */
static double waited(enum tw_wait_kind kind, int rank, int for_thread, const char *work_name)
{
    double sum_s = 0;
    TW_EACH (wait, model.waits)
        if (wait->kind == kind && (rank == TW_EVERY || wait->process == rank) &&
            (for_thread == TW_EVERY || wait->cause_thread == for_thread) &&
            (!work_name || is_called(wait->cause_node, work_name)))
            sum_s += wait->wait_s;
    return sum_s;
}

static double critical(const char *name)
{
    double sum_s = 0;
    TW_EACH (entry, model.study->critical)
        if (!name || (entry->function != TW_NONE &&
                      strcmp(model.functions[entry->function].name, name) == 0))
            sum_s += entry->time_s;
    return sum_s;
}

static void assert_finds(const char *part)
{
    struct tw_finding *findings = tw_find(&model);
    bool found = false;
    TW_EACH (finding, findings)
        found |= strstr(finding->text, part) != NULL;
    if (!found)
        fail_msg("no finding has \"%s\"; the first is: %s", part, findings ? findings->text : "");
    tw_findings_free(findings);
}

static bool warns(const char *part)
{
    TW_EACH (warning, model.run.warnings)
        if (strstr(*warning, part))
            return true;
    return false;
}

/* ---- Waits and their causes ---- */

/* Ten steps of 0.4 s. Rank 3 computes for 0.1 s longer than the others. */
static void uneven_steps(int rank)
{
    for (int step = 1; step <= 10; step++) {
        work("update", 0.1 - hop_s);
        work("compute_forces", rank == 3 ? 0.3 : 0.2);
        allreduce_until(0.4 * step);
    }
}

static void a_collective_waits_for_the_last_rank(void **state)
{
    (void)state;
    invent_ranks(4, uneven_steps);
    study();
    for (int rank = 0; rank < 3; rank++)
        assert_seconds(waited(TW_WAIT_COLLECTIVE, rank, 3, "compute_forces"), 1);
    assert_seconds(waited(TW_WAIT_COLLECTIVE, TW_EVERY, TW_EVERY, NULL), 3);
    assert_finds("Ranks 0-2 waited 3.00 s in MPI_Allreduce because rank 3 spent 1.00 s more in "
                 "region \"compute_forces\".");
    assert_seconds(critical("compute_forces"), 3);
    assert_seconds(critical(NULL), 4);
    assert_near(model.study->efficiency.load_balance, 13.0 / 16, 1e-5);
    assert_near(model.study->efficiency.communication, 1, 1e-5);
    assert_null(model.run.warnings);
    assert_seconds(predicted("compute_forces", 0.5), 2.5);
    assert_seconds(predicted("compute_forces", 2), 7);
}

/* Each rank takes 1 s to solve and then passes on. Rank 0 has something else to do first. */
static void pipeline(int rank)
{
    if (rank == 0)
        work("read_input", 2);
    work("solve", 1);
    if (rank > 0)
        receive_until(rank - 1, 7, 3);
    if (rank < 3)
        send_until(rank + 1, 7, 3);
}

static void a_chain_of_waits_leads_back_to_its_start(void **state)
{
    (void)state;
    invent_ranks(4, pipeline);
    study();
    assert_seconds(waited(TW_WAIT_LATE_SENDER, 3, 0, "read_input"), 2);
    assert_seconds(waited(TW_WAIT_LATE_SENDER, TW_EVERY, 0, "read_input"), 6);
    assert_seconds(waited(TW_WAIT_LATE_SENDER, TW_EVERY, TW_EVERY, NULL), 6);
}

/* A line of ranks, in which each needs the step before from the rank before. Only rank 0 is slow,
 * though in a function that all run, and its delay takes a step to reach each next rank. */
static double wave_ready_s(int rank, int step)
{
    if (step < 0 || rank == 0)
        return 2.0 * (step + 1);
    return fmax(wave_ready_s(rank, step - 1), wave_ready_s(rank - 1, step - 1)) + 1;
}

static void wave(int rank)
{
    for (int step = 0; step < 12; step++) {
        work("relax", rank == 0 ? 2 : 1);
        if (rank < 4)
            send_until(rank + 1, 0, 0);
        if (rank > 0)
            receive_until(rank - 1, 0, wave_ready_s(rank - 1, step));
    }
}

static void ranks_that_only_pass_a_delay_on_are_not_blamed(void **state)
{
    (void)state;
    invent_ranks(5, wave);
    study();
    for (int rank = 1; rank < 5; rank++) {
        assert_seconds(waited(TW_WAIT_LATE_SENDER, rank, 0, "relax"), 13 - rank);
        assert_seconds(waited(TW_WAIT_LATE_SENDER, rank, TW_EVERY, NULL), 13 - rank);
    }
}

/* The first send has to wait. The second is buffered. The third is let go by an MPI_Irecv. */
static void slow_receiver(int rank)
{
    if (rank == 0) {
        send_until(1, 1, 2.5);
        send_until(1, 2, 2.6);
        send_until(1, 3, 6.1);
        return;
    }
    work("unpack", 2);
    receive_until(0, 1, 2.5);
    work("unpack", 1.5);
    receive_until(0, 2, 4);
    work("unpack", 2);
    work("MPI_Irecv", 0.1);
    work("unpack", 1);
    enter("MPI_Wait");
    put_message(TW_EVENT_RECEIVED, 0, 3, false);
    leave();
}

static void a_send_waits_only_until_the_receive_is_posted(void **state)
{
    (void)state;
    invent_ranks(2, slow_receiver);
    study();
    assert_seconds(waited(TW_WAIT_LATE_RECEIVER, 0, 1, "unpack"), 2 + 3.4);
    assert_seconds(waited(TW_WAIT_LATE_SENDER, TW_EVERY, TW_EVERY, NULL), 0);
}

/* Rank 0 waits for both others at once, and then takes two tags out of order, after a probe. */
static void several_sources(int rank)
{
    if (rank > 0) {
        work(rank == 1 ? "quick" : "slow", rank);
        send_until(0, 0, 0);
    }
    if (rank == 1) {
        send_until(0, 5, 0);
        work("quick", 4);
        send_until(0, 6, 0);
    }
    if (rank > 0)
        return;
    enter("MPI_Waitall");
    pass_until(2);
    put_message(TW_EVENT_RECEIVED, 2, 0, false);
    put_message(TW_EVENT_RECEIVED, 1, 0, false);
    leave();
    work("MPI_Probe", 3.5);
    receive_until(1, 6, 6);
    receive_until(1, 5, 7);
}

static void the_latest_of_several_messages_is_awaited(void **state)
{
    (void)state;
    invent_ranks(3, several_sources);
    study();
    assert_seconds(waited(TW_WAIT_LATE_SENDER, 0, 2, "slow"), 2);
    assert_seconds(waited(TW_WAIT_LATE_SENDER, 0, 1, "quick"), 3);
    assert_int_equal(model.study->unmatched, 0);
}

static void exchange(int rank)
{
    work("solve", rank);
    enter("MPI_Isend");
    put_message(TW_EVENT_SEND, !rank, 0, true);
    pass_until(rank + hop_s);
    leave();
    enter("MPI_Waitall");
    pass_until(1 + 2 * hop_s);
    put_message(TW_EVENT_SENT, !rank, 0, false);
    put_message(TW_EVENT_RECEIVED, !rank, 0, false);
    leave();
}

static void an_exchange_waits_for_the_sender(void **state)
{
    (void)state;
    invent_ranks(2, exchange);
    study();
    assert_seconds(waited(TW_WAIT_LATE_SENDER, 0, 1, "solve"), 1);
}

static void rooted(const char *name, struct tw_collective_event event, double until_s)
{
    enter(name);
    put_collective(TW_EVENT_COLLECTIVE, event);
    pass_until(until_s);
    leave();
}

/* Rank 1 is the root, and late for the broadcast. Rank 2 is late for the reduction. */
static void broadcast_and_reduce(int rank)
{
    if (rank == 1)
        work("prepare", 1);
    rooted("MPI_Bcast", (struct tw_collective_event){TW_WORLD, 0, 3, 1, TW_ROOT_TO_ALL, 0}, 1);
    if (rank == 2)
        work("solve", 2);
    rooted("MPI_Reduce", (struct tw_collective_event){TW_WORLD, 1, 3, 1, TW_ALL_TO_ROOT, 0},
           rank == 1 ? 3 : 0);
}

static void rooted_collectives_hold_up_only_some(void **state)
{
    (void)state;
    invent_ranks(3, broadcast_and_reduce);
    study();
    assert_seconds(waited(TW_WAIT_COLLECTIVE, TW_EVERY, 1, "prepare"), 2);
    assert_seconds(waited(TW_WAIT_COLLECTIVE, 1, 2, "solve"), 2);
    assert_seconds(waited(TW_WAIT_COLLECTIVE, TW_EVERY, TW_EVERY, NULL), 4);
}

/* ---- Threads ---- */

enum token {
    FIRST = 1,
    SECOND,
    LOCK,
    BARRIER,
    END
};

static void blocked(const char *call, uint32_t token, double until_s)
{
    enter(call);
    if (token == BARRIER)
        put_token(TW_EVENT_RELEASE, token);
    if (until_s > invented_now())
        put_token(TW_EVENT_WOKEN, token);
    pass_until(until_s);
    leave();
}

/* main: set_up 1; first: hold 2, side 1; second: (lock) update 2; barrier; first: finish 1. */
static void two_workers(int rank)
{
    (void)rank;
    work("set_up", 1);
    put_token(TW_EVENT_RELEASE, FIRST);
    put_token(TW_EVENT_RELEASE, SECOND);
    blocked("pthread_join", END, 6);
    work("pthread_join", 0);
    work("write", 0.5);

    invent_thread(1);
    put_token(TW_EVENT_WOKEN, FIRST);
    work("hold", 2);
    put_token(TW_EVENT_RELEASE, LOCK);
    work("side", 1);
    blocked("pthread_barrier_wait", BARRIER, 5);
    work("finish", 1);
    put_token(TW_EVENT_RELEASE, END);

    invent_thread(1);
    put_token(TW_EVENT_WOKEN, SECOND);
    blocked("pthread_mutex_lock", LOCK, 3);
    work("update", 2);
    blocked("pthread_barrier_wait", BARRIER, 0);
    work("tidy", 0.75);
}

static void the_critical_path_runs_through_locks_barriers_and_joins(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){0}, two_workers);
    study();
    assert_seconds(critical("set_up") + critical("finish") + critical("write"), 2.5);
    assert_seconds(critical("hold"), 2);
    assert_seconds(critical("update"), 2);
    assert_seconds(critical(NULL), 6.5);
    assert_seconds(predicted("hold", 0.5), 5.5);
    assert_seconds(predicted("side", 0), 6.5);
    assert_seconds(predicted("update", 0), 5.5);  /* side is then what the barrier waits for */
    assert_seconds(predicted("finish", 0), 6.25); /* and here tidy, for the second join */
}

/* ---- What observers see ---- */

static struct seen {
    int depth, entries, messages, stretches;
    double waited_s, reached_s, shortest_s, longest_s;
} seen;

static void on_enter(void *context, int thread, int node, double at_s)
{
    (void)context, (void)thread, (void)node, (void)at_s;
    seen.depth++;
    seen.entries++;
}

static void on_exit_from(void *context, int thread, int node, double at_s)
{
    (void)context, (void)thread, (void)node, (void)at_s;
    seen.depth--;
}

static void on_message(void *context, const struct tw_matched_message *message)
{
    (void)context;
    seen.messages++;
    seen.shortest_s = fmin(seen.shortest_s, message->received_s - message->sent_s);
    seen.longest_s = fmax(seen.longest_s, message->received_s - message->sent_s);
}

static void on_wait(void *context, const struct tw_wait_interval *wait)
{
    (void)context;
    seen.waited_s += wait->waiting.end_s - wait->waiting.begin_s;
}

static void on_critical(void *context, const struct tw_interval *stretch)
{
    (void)context;
    assert_seconds(stretch->begin_s, seen.reached_s);
    seen.reached_s = stretch->end_s;
    seen.stretches++;
}

static void observe(void)
{
    seen = (struct seen){.shortest_s = INFINITY};
    tw_replay(&model, &(struct tw_observer){.enter = on_enter,
                                            .exit = on_exit_from,
                                            .message = on_message,
                                            .wait = on_wait,
                                            .critical = on_critical});
}

static void an_observer_sees_calls_waits_and_the_path(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){.killed = true}, two_workers);
    study();
    observe();
    assert_int_equal(seen.entries, 13);
    assert_int_equal(seen.depth, 0);
    assert_seconds(seen.waited_s, 5 + 1 + 2);
    assert_int_equal(seen.stretches, 5);
    assert_seconds(seen.reached_s, 6.5);
}

/* ---- Clocks ---- */

enum {
    ROUNDS = 5000 /* enough for chains to be merged on the way */
};

/* A token goes round three ranks. Each keeps it for 10 ms. */
static void ring(int rank)
{
    for (int round = 0; round < ROUNDS; round++) {
        int turn = 3 * round + rank;
        if (turn > 0)
            receive_until((rank + 2) % 3, 0, turn * (0.01 + hop_s));
        work("hold", 0.01);
        send_until((rank + 1) % 3, 0, 0);
    }
}

static void ping_pong(int rank)
{
    for (int turn = rank; turn < ROUNDS; turn += 2) {
        if (turn > 0)
            receive_until(!rank, 0, turn * (0.01 + hop_s));
        work("hold", 0.01);
        send_until(!rank, 0, 0);
    }
}

static void invent_hosts(int ranks, void (*body)(int rank))
{
    static const struct invented clocks[] = {{.host = "a"},
                                             {.host = "b", .offset_s = -3600, .drift = 2e-4},
                                             {.host = "c", .offset_s = 0.25, .drift = -5e-5},
                                             {.host = "d", .offset_s = 7}};
    for (int rank = 0; rank < ranks; rank++) {
        struct invented process = clocks[rank];
        process.rank = rank;
        process.ranks = ranks;
        invent_process(directory, process, body);
    }
}

static void offset_and_drift_are_found_from_messages(void **state)
{
    (void)state;
    invent_hosts(2, ping_pong);
    study();
    assert_int_equal(model.study->clocks, 2);
    assert_near(model.study->clock_error_s, hop_s, hop_s / 10);
    assert_near(critical("hold"), 0.01 * ROUNDS, 1e-5);
    observe();
    assert_int_equal(seen.messages, ROUNDS - 1);
    assert_near(seen.shortest_s, hop_s, hop_s / 10);
    assert_near(seen.longest_s, hop_s, hop_s / 10);
    assert_int_equal(seen.stretches, ROUNDS);
}

static void no_message_arrives_early_where_each_pair_talks_one_way(void **state)
{
    (void)state;
    invent_hosts(3, ring);
    study();
    observe();
    assert_int_equal(seen.messages, 3 * ROUNDS - 1);
    assert_true(seen.shortest_s >= 0);
    assert_near(critical("hold"), 0.03 * ROUNDS, 0.02);
    assert_true(warns("could not be checked"));
}

static void collectives_align_clocks_though_one_rank_is_always_last(void **state)
{
    (void)state;
    invent_hosts(4, uneven_steps);
    study();
    for (int rank = 0; rank < 3; rank++)
        assert_near(waited(TW_WAIT_COLLECTIVE, rank, 3, "compute_forces"), 1, 0.01);
    assert_near(model.study->clock_error_s, 0.1, 0.11);
}

/* ---- Parts of runs ---- */

static void a_missing_rank_and_a_killed_job_leave_the_rest(void **state)
{
    (void)state;
    for (int rank = 1; rank < 4; rank++)
        invent_process(directory, (struct invented){.rank = rank, .ranks = 4, .killed = true},
                       uneven_steps);
    study();
    assert_seconds(waited(TW_WAIT_COLLECTIVE, TW_EVERY, 2, "compute_forces"), 2);
    assert_true(warns("For 10 MPI operations, the other side is not in the run"));
    assert_seconds(critical(NULL), 4);
}

static void findings_say_what_a_short_timeline_covers(void **state)
{
    (void)state;
    for (int rank = 0; rank < 4; rank++)
        invent_process(directory,
                       (struct invented){.rank = rank,
                                         .ranks = 4,
                                         .window_s = 0.75 + 0.01 * rank,
                                         .full_s = rank == 1 ? 2.85 : 0},
                       uneven_steps);
    study();
    assert_seconds(waited(TW_WAIT_COLLECTIVE, 0, 3, "compute_forces"), 0.5);
    assert_finds("This is from 780 ms to 2.85 s of the run.");
    assert_seconds(critical(NULL), 2.85 - 0.78);
}

static void a_range_has_its_own_totals_and_waits(void **state)
{
    (void)state;
    invent_ranks(4, uneven_steps);
    assert_null(tw_model_load(&model, directory, all));
    assert_null(tw_model_narrow(&model, all, 0.35, 1.15));
    assert_null(tw_study_run(&model, all, NULL));
    assert_seconds(model.run.wall_s, 0.8);
    assert_seconds(critical(NULL), 0.8);
    assert_seconds(waited(TW_WAIT_COLLECTIVE, 0, 3, "compute_forces"), 0.2);
    const struct tw_function *first = &model.functions[model.ranking[0]];
    assert_string_equal(first->name, "compute_forces");
    assert_int_equal(first->times.calls, 8);
    assert_seconds(first->times.self_s, 3 * 0.4 + 0.6);
    assert_finds("This is from 350 ms to 1.15 s of the run.");
}

static void slow_pair(int rank)
{
    work("solve", rank / 2 == 1 ? 1.5 : 1);
    allreduce_until(1.5 + hop_s);
}

static void a_host_that_is_slow_for_all_its_ranks_is_named(void **state)
{
    (void)state;
    static const char *const hosts[] = {"a", "b", "c"};
    for (int rank = 0; rank < 6; rank++)
        invent_process(directory, (struct invented){rank, 6, .host = hosts[rank / 2]}, slow_pair);
    study();
    assert_int_equal(arrlen(model.study->misplacements), 1);
    assert_non_null(
        strstr(model.study->misplacements->text, "Host b is slow for all of ranks 2-3"));
    assert_finds("placement");
}

static void one_slow_rank_does_not_make_a_slow_host(void **state)
{
    (void)state;
    for (int rank = 0; rank < 4; rank++)
        invent_process(directory, (struct invented){rank, 4, .host = rank < 2 ? "a" : "b"},
                       uneven_steps);
    study();
    assert_null(model.study->misplacements);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_directory, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_collective_waits_for_the_last_rank),
        TEST(a_chain_of_waits_leads_back_to_its_start),
        TEST(ranks_that_only_pass_a_delay_on_are_not_blamed),
        TEST(a_send_waits_only_until_the_receive_is_posted),
        TEST(the_latest_of_several_messages_is_awaited),
        TEST(an_exchange_waits_for_the_sender),
        TEST(rooted_collectives_hold_up_only_some),
        TEST(the_critical_path_runs_through_locks_barriers_and_joins),
        TEST(an_observer_sees_calls_waits_and_the_path),
        TEST(offset_and_drift_are_found_from_messages),
        TEST(no_message_arrives_early_where_each_pair_talks_one_way),
        TEST(collectives_align_clocks_though_one_rank_is_always_last),
        TEST(a_missing_rank_and_a_killed_job_leave_the_rest),
        TEST(findings_say_what_a_short_timeline_covers),
        TEST(a_range_has_its_own_totals_and_waits),
        TEST(a_host_that_is_slow_for_all_its_ranks_is_named),
        TEST(one_slow_rank_does_not_make_a_slow_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
