/* Findings of invented runs: whom they blame, what a cure would gain, and their order. */
#include "analysis/findings/findings.h"

#include "support/wait_analysis.h"

static struct tw_finding *findings;

/* Checks the kind and the function of the finding in that place. */
static const struct tw_finding *expect(int place, const char *kind, const char *function)
{
    tw_findings_free(findings);
    findings = tw_find(&model);
    assert_true(place < arrlen(findings));
    assert_string_equal(tw_finding_kind_name(findings[place].kind), kind);
    assert_string_equal(findings[place].work->name, function);
    return &findings[place];
}

/* Steps of 1 s of work for all, and 0.3 s more for rank 1. */
static void one_is_late(int rank)
{
    for (int step = 1; step <= 10; step++) {
        work("solve", 1);
        if (rank == 1)
            work("write_log", 0.3);
        allreduce_until(1.3 * step);
    }
}

static void a_small_imbalance_comes_before_the_large_work_beside_it(void **state)
{
    (void)state;
    invent_ranks(3, one_is_late);
    analyse();
    const struct tw_finding *finding = expect(0, "imbalance", "write_log");
    assert_seconds(finding->time_s, 2 * 3);
    assert_seconds(finding->gain_s, 13 - (10 + 3.0 / 3));
    assert_int_equal(arrlen(finding->ranks), 1);
    assert_int_equal(finding->ranks[0], 1);
    finding = expect(1, "function", "solve");
    assert_seconds(finding->time_s, 3 * 10);
    assert_null(finding->ranks);
    assert_seconds(finding->gain_s, 13 - predicted("solve", 0.9));
}

static void a_hot_function_that_causes_the_waiting_is_one_finding(void **state)
{
    (void)state;
    invent_ranks(4, uneven_steps);
    analyse();
    assert_seconds(expect(0, "imbalance", "compute_forces")->gain_s, 0.75);
    for (int i = 1; i < arrlen(findings); i++)
        assert_string_not_equal(findings[i].work->name, "compute_forces");
}

static void noisy_steps(int rank)
{
    for (int step = 1; step <= 12; step++) {
        work("solve", step % 3 == rank ? 1.2 : 1);
        allreduce_until(1.2 * step);
    }
}

static void noise_is_jitter_and_comes_after_the_work(void **state)
{
    (void)state;
    invent_ranks(3, noisy_steps);
    analyse();
    expect(0, "function", "solve");
    assert_seconds(expect(1, "jitter", "solve")->time_s, 12 * 2 * 0.2);
    TW_EACH (finding, findings)
        assert_true(!finding->ranks && !finding->threads);
}

static void chore_in_turn(int rank)
{
    for (int step = 1; step <= 12; step++) {
        work("solve", 1);
        if (step % 3 == rank)
            work("chore", 0.3);
        allreduce_until(1.3 * step);
    }
}

static void work_that_ranks_do_in_turn_is_named_but_no_rank_is(void **state)
{
    (void)state;
    invent_ranks(3, chore_in_turn);
    analyse();
    const struct tw_finding *finding = expect(0, "imbalance", "chore");
    assert_seconds(finding->gain_s, 12 * 0.2);
    assert_null(finding->ranks);
    assert_finds("This is jitter");
}

static void two_of_four_are_late(int rank)
{
    for (int step = 1; step <= 10; step++) {
        work("solve", rank < 2 ? 1 : step % 2 == rank % 2 ? 2 : 1.99);
        allreduce_until(2 * step);
    }
}

static void ranks_that_are_late_together_are_both_blamed(void **state)
{
    (void)state;
    invent_ranks(4, two_of_four_are_late);
    analyse();
    const struct tw_finding *finding = expect(0, "imbalance", "solve");
    assert_int_equal(arrlen(finding->ranks), 2);
    assert_true(finding->ranks[0] == 2 && finding->ranks[1] == 3);
    assert_finds("Ranks 0-1 waited");
}

static void different_jobs(int rank)
{
    work(rank ? "ocean" : "atmosphere", rank ? 3 : 1);
    allreduce_until(3);
}

static void nothing_is_gained_from_work_off_the_critical_path(void **state)
{
    (void)state;
    invent_ranks(2, different_jobs);
    analyse();
    expect(0, "imbalance", "ocean");
    assert_seconds(expect(1, "function", "atmosphere")->gain_s, 0);
    assert_non_null(strstr(findings[1].advice, "Leave it"));
}

static void one_loop(int rank)
{
    (void)rank;
    work("loop", 1);
}

/* A busy machine would stretch a real region's microseconds, so this one is written by hand. */
static void regions_are_small_by_their_work_in_each_run(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){0}, one_loop);
    analyse();
    struct tw_parallel region = {.function = model.ranking[0],
                                 .instances = 100000,
                                 .threads = 4,
                                 .wall_s = 1,
                                 .time_s = 4,
                                 .wait_s = 3,
                                 .barrier_s = 3,
                                 .cause_node = TW_NONE};
    arrput(model.openmp.regions, region);
    assert_seconds(expect(0, "small_regions", "loop")->gain_s, 0.75);
    assert_finds("100,000 times, with only 2.50 us of work for a thread");
    model.openmp.regions->instances = 2000;
    expect(0, "imbalance", "loop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_small_imbalance_comes_before_the_large_work_beside_it),
        TEST(a_hot_function_that_causes_the_waiting_is_one_finding),
        TEST(noise_is_jitter_and_comes_after_the_work),
        TEST(work_that_ranks_do_in_turn_is_named_but_no_rank_is),
        TEST(ranks_that_are_late_together_are_both_blamed),
        TEST(nothing_is_gained_from_work_off_the_critical_path),
        TEST(regions_are_small_by_their_work_in_each_run),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tw_findings_free(findings);
    return failures;
}
