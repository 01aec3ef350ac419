/* Waits among ranks and among threads, their causes, and the critical path. */
#include "support/wait_analysis.h"

/* ---- Waits and their causes ---- */

static void a_collective_waits_for_the_last_rank(void **state)
{
    (void)state;
    invent_ranks(4, uneven_steps);
    analyse();
    for (int rank = 0; rank < 3; rank++)
        assert_seconds(waited(TW_WAIT_COLLECTIVE, rank, 3, "compute_forces"), 1);
    assert_seconds(waited(TW_WAIT_COLLECTIVE, TW_EVERY, TW_EVERY, NULL), 3);
    assert_finds("Ranks 0-2 waited 3.00 s in MPI_Allreduce because rank 3 spent 1.00 s more in "
                 "region \"compute_forces\".");
    assert_seconds(critical("compute_forces"), 3);
    assert_seconds(critical(NULL), 4);
    assert_near(model.wait_analysis->efficiency.load_balance, 13.0 / 16, 1e-5);
    assert_near(model.wait_analysis->efficiency.communication, 1, 1e-5);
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
    analyse();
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
    analyse();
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
    analyse();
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
    analyse();
    assert_seconds(waited(TW_WAIT_LATE_SENDER, 0, 2, "slow"), 2);
    assert_seconds(waited(TW_WAIT_LATE_SENDER, 0, 1, "quick"), 3);
    assert_int_equal(model.wait_analysis->unmatched, 0);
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
    analyse();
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
    analyse();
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
    analyse();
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

static void an_observer_sees_calls_waits_and_the_path(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){.killed = true}, two_workers);
    analyse();
    observe();
    assert_int_equal(seen.entries, 13);
    assert_int_equal(seen.depth, 0);
    assert_seconds(seen.waited_s, 5 + 1 + 2);
    assert_int_equal(seen.stretches, 5);
    assert_seconds(seen.reached_s, 6.5);
}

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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
