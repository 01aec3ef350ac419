/* Messages and collectives of which one half is outside the timeline. */
#include "support/wait_analysis.h"

static void send_numbered(int peer, uint32_t number, uint64_t bytes)
{
    enter("MPI_Send");
    put_numbered(TW_EVENT_SEND, peer, number, bytes);
    leave();
}

static void receive_numbered(int peer, uint32_t number, uint64_t bytes, double until_s)
{
    enter("MPI_Recv");
    pass_until(until_s);
    put_numbered(TW_EVENT_RECEIVED, peer, number, bytes);
    leave();
}

/* A message each second. The send of the third is not recorded, nor the receive of the fifth. */
static void with_halves_missing(int rank)
{
    for (uint32_t count = 1; count <= 8; count++) {
        if (rank == 0)
            work("produce", 1);
        if (rank == 0 && count != 3)
            send_numbered(1, tw_message_number(count), 8);
        if (rank == 1 && count != 5)
            receive_numbered(0, tw_message_number(count), 8, count + hop_s);
        pass_until(count);
    }
}

static void a_missing_half_costs_only_its_message(void **state)
{
    (void)state;
    invent_ranks(2, with_halves_missing);
    analyse();
    assert_near(waited(TW_WAIT_LATE_SENDER, 1, 0, NULL), 6, 1e-4);
    assert_int_equal(model.wait_analysis->unmatched, 2);
    observe();
    assert_int_equal(seen.messages, 6);
    assert_seconds(seen.longest_s, hop_s);
}

/* Each message is under way for a step and a half, so some cross each edge of a window. */
static void long_under_way(int rank)
{
    for (uint32_t count = 1; count <= 10; count++) {
        work("solve", count - invented_now());
        send_numbered(!rank, tw_message_number(TW_COUNT_MASK - 4 + count), 8);
        if (count > 1)
            receive_numbered(!rank, tw_message_number(TW_COUNT_MASK - 5 + count), 8, count + 0.5);
    }
}

static void a_window_is_read_alone_while_clocks_are_aligned_and_numbers_wrap(void **state)
{
    (void)state;
    static const char *const hosts[] = {"a", "b"};
    for (int rank = 0; rank < 2; rank++)
        invent_process(directory,
                       (struct invented){rank, 2, hosts[rank], .window_s = 2.75, .full_s = 8.75},
                       long_under_way);
    analyse();
    assert_int_equal(model.wait_analysis->clocks, 2);
    assert_int_equal(model.wait_analysis->unmatched, 4);
    observe();
    assert_int_equal(seen.messages, 10);
    assert_near(seen.shortest_s, 1.5, 1e-3);
    assert_near(seen.longest_s, 1.5, 1e-3);
}

/* The first send is cancelled after the second has begun, which the receiver counts as the first.
 */
static void with_a_cancelled_send(int rank)
{
    if (rank == 1) {
        pass_until(3);
        receive_numbered(0, tw_message_number(1), 8, 4);
        return;
    }
    send_numbered(1, tw_message_number(1), 8);
    pass_until(1);
    send_numbered(1, tw_message_number(2), 8);
    pass_until(2);
    enter("MPI_Wait");
    put_numbered(TW_EVENT_WITHDRAWN, 1, tw_message_number(1), 8);
    leave();
}

static void a_cancelled_send_gives_its_number_to_the_next(void **state)
{
    (void)state;
    invent_ranks(2, with_a_cancelled_send);
    analyse();
    observe();
    assert_int_equal(model.wait_analysis->unmatched, 0);
    assert_seconds(seen.longest_s, 3);
}

/* Four messages, a second apart. The first two are numbered the wrong way round, as by threads that
 * race. The last receive may have taken either of the last two. */
static void with_numbers_in_doubt(int rank)
{
    for (uint32_t count = 1; rank == 0 && count <= 4; count++) {
        pass_until(count);
        send_numbered(1, tw_message_number(count), count == 2 ? 16 : 8);
    }
    if (rank == 0)
        return;
    pass_until(5);
    receive_numbered(0, tw_message_number(1), 16, 5);
    receive_numbered(0, tw_message_number(2), 8, 7);
    receive_numbered(0, tw_message_number(3) | TW_NUMBER_AT_LEAST, 8, 8);
}

static void sizes_settle_a_race_and_a_doubt_is_not_guessed_at(void **state)
{
    (void)state;
    invent_ranks(2, with_numbers_in_doubt);
    analyse();
    observe();
    assert_int_equal(seen.messages, 2);
    assert_seconds(seen.shortest_s, 5 - 2);
    assert_seconds(seen.longest_s, 7 - 1);
    assert_int_equal(model.wait_analysis->unmatched, 3);
}

static void collective(const char *name, enum tw_event_kind kind, struct tw_collective_event event,
                       double until_s)
{
    enter(name);
    put_collective(kind, event);
    pass_until(until_s);
    leave();
}

/* Rank 2 began the first in a gap, and misses the second. Rank 0, the root of the third, has ended
 * before the others come to it. */
static void collectives_with_halves_missing(int rank)
{
    struct tw_collective_event barrier = {TW_WORLD, 0, 3, TW_NO_PEER, TW_ALL_TO_ALL, true};
    work("solve", rank == 1 ? 1 : 0);
    if (rank < 2)
        collective("MPI_Ibarrier", TW_EVENT_COLLECTIVE, barrier, 0);
    collective("MPI_Wait", TW_EVENT_COLLECTED, barrier, 1.5 + 0.1 * (2 - rank));
    if (rank < 2)
        collective("MPI_Scan", TW_EVENT_COLLECTIVE,
                   (struct tw_collective_event){TW_WORLD, 1, 3, TW_NO_PEER, TW_UNORDERED, 0}, 0);
    pass_until(2 + rank);
    collective("MPI_Bcast", TW_EVENT_COLLECTIVE,
               (struct tw_collective_event){TW_WORLD, 2, 3, 0, TW_ROOT_TO_ALL, 0}, 0);
    work("solve", 0.5);
}

static void a_collective_that_lacks_a_member_is_counted_once(void **state)
{
    (void)state;
    invent_ranks(3, collectives_with_halves_missing);
    analyse();
    assert_seconds(waited(TW_WAIT_COLLECTIVE, TW_EVERY, 1, "solve"), 2);
    assert_int_equal(model.wait_analysis->unmatched, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_missing_half_costs_only_its_message),
        TEST(a_window_is_read_alone_while_clocks_are_aligned_and_numbers_wrap),
        TEST(a_cancelled_send_gives_its_number_to_the_next),
        TEST(sizes_settle_a_race_and_a_doubt_is_not_guessed_at),
        TEST(a_collective_that_lacks_a_member_is_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
