/* Takes readings in batches and prints their median, with trace.h's regions around the stages.
 *
 * The bug: the "index" stage sorts everything again for each batch, though only the last order is
 * used. The report names that region. */
#include <stdio.h>
#include <stdlib.h>
#include <trace.h>

enum {
    BATCHES = 60,
    BATCH_SIZE = 4000
};

static double readings[BATCHES * BATCH_SIZE];

static void read_batch(double *batch)
{
    TRACE_SCOPE("read");
    for (int i = 0; i < BATCH_SIZE; i++)
        batch[i] = drand48() * 120 - 10;
}

static int clamp_batch(double *batch)
{
    TRACE_SCOPE("clean");
    int clamped = 0;
    for (int i = 0; i < BATCH_SIZE; i++)
        if (batch[i] < 0 || batch[i] > 100) {
            batch[i] = batch[i] < 0 ? 0 : 100;
            clamped++;
        }
    return clamped;
}

static int by_value(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

int main(void)
{
    size_t count = 0;
    trace_thread_name("pipeline");
    for (int batch = 0; batch < BATCHES; batch++, count += BATCH_SIZE) {
        read_batch(&readings[count]);
        trace_counter("clamped readings", clamp_batch(&readings[count]));
        trace_push("index");
        qsort(readings, count + BATCH_SIZE, sizeof *readings, by_value);
        trace_pop("index");
    }
    trace_mark("all read");
    printf("median of %zu readings: %.2f\n", count, readings[count / 2]);
    return 0;
}
