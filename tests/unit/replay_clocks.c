/* How the replay aligns hosts' clocks. */
#include "support/wait_analysis.h"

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
    analyse();
    assert_int_equal(model.wait_analysis->clocks, 2);
    assert_near(model.wait_analysis->clock_error_s, hop_s, hop_s / 10);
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
    analyse();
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
    analyse();
    for (int rank = 0; rank < 3; rank++)
        assert_near(waited(TW_WAIT_COLLECTIVE, rank, 3, "compute_forces"), 1, 0.01);
    assert_near(model.wait_analysis->clock_error_s, 0.1, 0.11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(offset_and_drift_are_found_from_messages),
        TEST(no_message_arrives_early_where_each_pair_talks_one_way),
        TEST(collectives_align_clocks_though_one_rank_is_always_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
