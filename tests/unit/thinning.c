/* What thinning keeps, with invented times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "output/thinning.h"

const char tw_program_name[] = "test";

enum {
    MS = 1000 * 1000,
    CHUNK = 1000,
    CHUNKS = 100 * 1000, /* one for each ms of the run */
    ALLOWANCE = 1600 * CHUNK,
};

static const uint64_t start_ns = 1700000000123456789, end_ns = start_ns + (uint64_t)CHUNKS * MS;
static struct tw_chunk_age chunks[CHUNKS];

static void record_run(void)
{
    tw_thinning_restart();
    tw_thinning_start(start_ns);
    for (uint64_t i = 0; i < CHUNKS; i++) {
        chunks[i] = (struct tw_chunk_age){start_ns + i * MS, .end_ns = start_ns + (i + 1) * MS - 1};
        tw_thinning_count(&chunks[i], CHUNK, ALLOWANCE);
    }
}

static void thin(int times, uint64_t now_ns)
{
    while (times-- > 0)
        assert_true(tw_thinning_raise(tw_thinning_level(), now_ns));
}

static bool is_kept(int chunk)
{
    return tw_thinning_worth(&chunks[chunk], end_ns, ALLOWANCE) != TW_NOT_WANTED;
}

static int count_kept(int from, int to)
{
    int count = 0;
    for (int chunk = from; chunk < to; chunk++)
        count += is_kept(chunk);
    return count;
}

static void each_level_halves_an_even_sample(void **state)
{
    (void)state;
    record_run();
    assert_int_equal(count_kept(0, CHUNKS), CHUNKS);
    thin(4, end_ns);
    for (int third = 0; third < 3; third++)
        assert_in_range(count_kept(third * CHUNKS / 3, (third + 1) * CHUNKS / 3),
                        CHUNKS / 3 / 16 * 2 / 3, CHUNKS / 3 / 16 * 3 / 2);
    assert_int_equal(count_kept(0, 100), 100);
    assert_int_equal(count_kept(CHUNKS - 200, CHUNKS), 200);
}

static void a_rank_that_thins_sooner_and_more_keeps_a_part_of_the_same(void **state)
{
    static bool by_quiet_rank[CHUNKS];
    (void)state;
    record_run();
    thin(2, end_ns);
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        by_quiet_rank[chunk] = is_kept(chunk);
    record_run();
    for (uint64_t age_ns = 400ULL * MS; age_ns <= 102400ULL * MS; age_ns *= 2)
        thin(1, start_ns + age_ns);
    int shared = 0;
    for (int chunk = 1000; chunk < CHUNKS - 1000; chunk++)
        shared += is_kept(chunk) && by_quiet_rank[chunk];
    assert_int_equal(shared, count_kept(1000, CHUNKS - 1000));
    assert_in_range(shared, CHUNKS / 1024, CHUNKS / 256);
}

static void the_four_slowest_steps_are_kept(void **state)
{
    (void)state;
    record_run();
    for (uint64_t length = 1; length <= 6; length++) {
        uint64_t from_ns = start_ns + length * 10000 * MS;
        tw_thinning_keep(length * 10 * MS, from_ns, from_ns + length * 10 * MS);
    }
    while (tw_thinning_raise(tw_thinning_level(), end_ns))
        continue;
    for (int length = 1; length <= 6; length++)
        assert_int_equal(count_kept(length * 10000, length * 10010), length > 2 ? length * 10 : 0);
}

static void samples_of_a_hung_job_do_not_push_out_its_last_calls(void **state)
{
    (void)state;
    record_run();
    for (int i = 0; i < CHUNKS; i++)
        tw_thinning_count(&(struct tw_chunk_age){.has_samples = true}, CHUNK, ALLOWANCE);
    assert_int_equal(tw_thinning_worth(&chunks[CHUNKS - 150], 2 * end_ns, ALLOWANCE), TW_LATEST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_halves_an_even_sample),
        cmocka_unit_test(a_rank_that_thins_sooner_and_more_keeps_a_part_of_the_same),
        cmocka_unit_test(the_four_slowest_steps_are_kept),
        cmocka_unit_test(samples_of_a_hung_job_do_not_push_out_its_last_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
