/* Medians, and telling a change from noise. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/noise.h"
#include "base/containers.h"

const char tw_program_name[] = "test";

/* Each digit is a value. */
static double *values(const char *digits)
{
    double *array = NULL;
    for (; *digits; digits++)
        arrput(array, *digits - '0');
    return array;
}

static enum tw_evidence judge(const char *base_digits, const char *new_digits)
{
    double *base = values(base_digits), *new = values(new_digits);
    enum tw_evidence evidence = tw_test_difference(base, new);
    arrfree(base);
    arrfree(new);
    return evidence;
}

static void a_median_ignores_an_outlier(void **state)
{
    (void)state;
    double *odd = values("19231"), *even = values("4192");
    assert_true(tw_median(odd) == 2 && tw_median(even) == 3);
    arrfree(odd);
    arrfree(even);
}

static void too_few_values_decide_nothing(void **state)
{
    (void)state;
    assert_int_equal(judge("1", "9"), TW_UNTESTED);
    assert_int_equal(judge("12", "89"), TW_UNTESTED);
    assert_int_equal(judge("", "56789"), TW_UNTESTED);
}

static void sides_that_hardly_overlap_differ(void **state)
{
    (void)state;
    assert_int_equal(judge("123", "456"), TW_REAL);
    assert_int_equal(judge("56789", "01234"), TW_REAL);
    assert_int_equal(judge("01236", "45789"), TW_REAL);
}

static void sides_that_mingle_or_tie_do_not(void **state)
{
    (void)state;
    assert_int_equal(judge("02468", "13579"), TW_NOISE);
    assert_int_equal(judge("55555", "55555"), TW_NOISE);
    assert_int_equal(judge("12345", "12349"), TW_NOISE);
}

static void a_slow_run_does_not_hide_a_change(void **state)
{
    (void)state;
    assert_int_equal(judge("11229", "44556"), TW_REAL);
    assert_int_equal(judge("11229", "12289"), TW_NOISE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_median_ignores_an_outlier),
                                       cmocka_unit_test(a_slow_run_does_not_hide_a_change),
                                       cmocka_unit_test(too_few_values_decide_nothing),
                                       cmocka_unit_test(sides_that_hardly_overlap_differ),
                                       cmocka_unit_test(sides_that_mingle_or_tie_do_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
