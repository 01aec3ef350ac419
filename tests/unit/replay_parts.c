/* The replay of a part of a run, and what it says of hosts. */
#include "replay/range.h"
#include "support/wait_analysis.h"

static void a_missing_rank_and_a_killed_job_leave_the_rest(void **state)
{
    (void)state;
    for (int rank = 1; rank < 4; rank++)
        invent_process(directory, (struct invented){.rank = rank, .ranks = 4, .killed = true},
                       uneven_steps);
    analyse();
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
    analyse();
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
    assert_null(tw_analyse_waits(&model, all, NULL));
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
    analyse();
    assert_int_equal(arrlen(model.wait_analysis->misplacements), 1);
    assert_non_null(
        strstr(model.wait_analysis->misplacements->text, "Host b is slow for all of ranks 2-3"));
    assert_finds("placement");
}

static void one_slow_rank_does_not_make_a_slow_host(void **state)
{
    (void)state;
    for (int rank = 0; rank < 4; rank++)
        invent_process(directory, (struct invented){rank, 4, .host = rank < 2 ? "a" : "b"},
                       uneven_steps);
    analyse();
    assert_null(model.wait_analysis->misplacements);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_missing_rank_and_a_killed_job_leave_the_rest),
        TEST(findings_say_what_a_short_timeline_covers),
        TEST(a_range_has_its_own_totals_and_waits),
        TEST(a_host_that_is_slow_for_all_its_ranks_is_named),
        TEST(one_slow_rank_does_not_make_a_slow_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
