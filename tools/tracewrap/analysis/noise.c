#include "analysis/noise.h"

#include <math.h>

#include "base/containers.h"

static int by_value(const void *a, const void *b)
{
    return TW_ORDER(*(const double *)a, *(const double *)b);
}

double tw_median(double *values)
{
    size_t count = arrlenu(values);
    TW_SORT(values, by_value);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

struct moments {
    double count, mean, variance;
};

/* Of the first `count` values, which are two or more. */
static struct moments moments_of(const double *values, size_t count)
{
    struct moments moments = {.count = (double)count};
    for (size_t i = 0; i < count; i++)
        moments.mean += values[i] / moments.count;
    for (size_t i = 0; i < count; i++)
        moments.variance += pow(values[i] - moments.mean, 2) / (moments.count - 1);
    return moments;
}

/* Other work only ever adds time, and one such run in five would hide any change from the ranks. */
static bool quicker_halves_differ(const double *base, const double *new)
{
    enum {
        FEWEST = 5,
        ERRORS = 3
    };
    if (arrlen(base) < FEWEST || arrlen(new) < FEWEST)
        return false;
    struct moments a = moments_of(base, (arrlenu(base) + 1) / 2),
                   b = moments_of(new, (arrlenu(new) + 1) / 2);
    return fabs(b.mean - a.mean) >
           ERRORS * sqrt(a.variance / a.count + b.variance / b.count) + 1e-9 * a.mean;
}

enum tw_evidence tw_test_difference(double *base, double *new)
{
    const double deviations = 1.95;
    double pairs = (double)arrlen(base) * (double)arrlen(new), wins = 0;
    double spread = sqrt(pairs * (double)(arrlen(base) + arrlen(new) + 1) / 12);
    if (arrlen(base) < 2 || arrlen(new) < 2 || pairs / 2 < deviations * spread)
        return TW_UNTESTED;
    TW_SORT(base, by_value);
    TW_SORT(new, by_value);
    ptrdiff_t below = 0, not_above = 0;
    TW_EACH (value, new) {
        while (below < arrlen(base) && base[below] < *value)
            below++;
        while (not_above < arrlen(base) && base[not_above] <= *value)
            not_above++;
        wins += (double)(below + not_above) / 2;
    }
    return fabs(wins - pairs / 2) >= deviations * spread || quicker_halves_differ(base, new)
               ? TW_REAL
               : TW_NOISE;
}

enum tw_evidence tw_test_totals(double *base, double *new)
{
    const double errors = 5;
    enum tw_evidence evidence = tw_test_difference(base, new);
    if (evidence != TW_NOISE)
        return evidence;
    struct moments a = moments_of(base, arrlenu(base)), b = moments_of(new, arrlenu(new));
    double variance = (b.mean > a.mean ? a : b).variance * (1 / a.count + 1 / b.count);
    return fabs(b.mean - a.mean) > errors * sqrt(variance) + 1e-9 * a.mean ? TW_REAL : TW_NOISE;
}
