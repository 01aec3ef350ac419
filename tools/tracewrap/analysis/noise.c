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
    return fabs(wins - pairs / 2) >= deviations * spread ? TW_REAL : TW_NOISE;
}

static double mean_value(const double *values)
{
    double sum = 0;
    TW_EACH (value, values)
        sum += *value;
    return sum / (double)arrlen(values);
}

enum tw_evidence tw_test_totals(double *base, double *new)
{
    const double deviations = 5;
    enum tw_evidence by_ranks = tw_test_difference(base, new);
    if (by_ranks != TW_NOISE)
        return by_ranks;
    double change = mean_value(new) - mean_value(base), squares = 0;
    const double *quicker = change > 0 ? base : new;
    double mean = mean_value(quicker);
    TW_EACH (value, quicker)
        squares += (*value - mean) * (*value - mean);
    double variance = squares / (double)(arrlen(quicker) - 1) *
                      (1 / (double)arrlen(base) + 1 / (double)arrlen(new));
    return fabs(change) > deviations * sqrt(variance) ? TW_REAL : TW_NOISE;
}
