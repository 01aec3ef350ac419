/* Tells a change from noise. Timings have long tails, so this goes by medians and ranks. */
#ifndef TW_ANALYSIS_NOISE_H
#define TW_ANALYSIS_NOISE_H

enum tw_evidence {
    TW_NOISE,
    TW_UNTESTED, /* too few measurements to tell */
    TW_REAL,
};

/* Both take arrays, and sort them. */
double tw_median(double *values);

/* Whether one side's values are larger than chance would make them: by Mann and Whitney's test or,
 * with five values a side, by the means of their quicker halves. It needs three values a side. */
enum tw_evidence tw_test_difference(double *base, double *new);

/* The same, but a few very long values count too: those that move their side's mean farther than
 * the other side's scatter could. */
enum tw_evidence tw_test_totals(double *base, double *new);

#endif
