/* For unit tests of the replay, on invented runs whose answers are known exactly. */
#ifndef TESTS_SUPPORT_WAIT_ANALYSIS_H
#define TESTS_SUPPORT_WAIT_ANALYSIS_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/wait_states.h"
#include "support/invent.h"

static const struct tw_selection all = {.rank = TW_EVERY, .thread = TW_EVERY};
static const double hop_s = 1e-6;

/* Each test has an empty directory for its run, and a model of that after analyse(). */
extern char *directory;
extern struct tw_model model;

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_directory, clean_up)
int make_directory(void **state);
int clean_up(void **state);

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double actual_ = (actual), expected_ = (expected);                                         \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.9f, not %.9f", #actual, actual_, expected_);                         \
    } while (0)
#define assert_seconds(actual, expected) assert_near(actual, expected, 1e-7)

void invent_ranks(int ranks, void (*body)(int rank));
void analyse(void);

/* Ten steps of 0.4 s. Rank 3 computes for 0.1 s longer than the others. */
void uneven_steps(int rank);

/* The wall time if that took `factor` times as long. */
double predicted(const char *name, double factor);

/* Any of the three may be TW_EVERY or NULL. Here a rank's number is that of its only thread. */
double waited(enum tw_wait_kind kind, int rank, int for_thread, const char *work_name);

/* Its time on the critical path; for NULL, all of that. */
double critical(const char *name);

void assert_finds(const char *part);
bool warns(const char *part);

/* Replays the model, and sets `seen`. */
void observe(void);

extern struct seen {
    int depth, entries, messages, stretches;
    double waited_s, reached_s, shortest_s, longest_s;
} seen;

#endif
