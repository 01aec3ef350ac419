/* A replay in slices must come out as it does in one piece, wherever the cuts fall. */
#include "parallel/children.h"
#include "support/slices.h"
#include "support/wait_analysis.h"

enum {
    RANKS = 6,
    ROUNDS = 1500
};

/* ---- Random programs. Every rank works out the times of all, and records its own ---- */

static uint64_t seed;
static unsigned kinds; /* of rounds: a set of bits */
static int own;
static double clocks_s[RANKS];
static uint32_t sequence;

static unsigned draw(unsigned below)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % below;
}

/* Whole nanoseconds, so that the ranks' clocks round alike. */
static void compute(int rank)
{
    static const char *const names[] = {"solve", "update", "pack"};
    const char *name = names[draw(3)];
    clocks_s[rank] += 1e-9 * (1000 + draw(draw(200) ? 1000000 : 100000000));
    if (rank != own)
        return;
    enter(name);
    pass_until(clocks_s[rank]);
    leave();
}

static double send_to(int from, int to, int tag)
{
    clocks_s[from] += hop_s;
    if (from == own)
        send_until(to, tag, clocks_s[from]);
    return clocks_s[from];
}

static void receive_from(int from, int to, int tag, double sent_s)
{
    clocks_s[to] = fmax(clocks_s[to], sent_s) + hop_s;
    if (to == own)
        receive_until(from, tag, clocks_s[to]);
}

static void message(void)
{
    int from = (int)draw(RANKS), to = (from + 1 + (int)draw(RANKS - 1)) % RANKS;
    receive_from(from, to, 0, send_to(from, to, 0));
}

/* The ranks of two halves, which otherwise never meet. */
static void message_in_half(void)
{
    int half = (int)draw(2) * RANKS / 2, from = (int)draw(RANKS / 2);
    int to = half + (from + 1) % (RANKS / 2);
    receive_from(half + from, to, 1, send_to(half + from, to, 1));
}

/* Some rounds apart, so that it is often in flight at a cut. */
static void early_message(void)
{
    static double sent_s;
    if (sent_s > 0)
        receive_from(0, 1, 2, sent_s);
    sent_s = send_to(0, 1, 2);
}

static void polled_message(void)
{
    double sent_s = send_to(2, 3, 3), marked_s = clocks_s[3];
    clocks_s[3] = fmax(clocks_s[3], sent_s) + 2 * hop_s;
    if (own != 3)
        return;
    put_polling(-1);
    for (int left = 4; left > 0; left--)
        work("poll", (clocks_s[3] - hop_s - invented_now()) / left);
    enter("MPI_Test");
    put_polling(marked_s);
    pass_until(clocks_s[3]);
    put_message(TW_EVENT_RECEIVED, 2, 3, false);
    leave();
}

/* Now and then it goes on for long after all have come, and so is open across a lead-in. */
static void collective(void)
{
    static const uint32_t shapes[] = {TW_ALL_TO_ALL, TW_ROOT_TO_ALL, TW_ALL_TO_ROOT};
    static const char *const names[] = {"MPI_Allreduce", "MPI_Bcast", "MPI_Reduce"};
    unsigned which = draw(3);
    int root = which ? (int)draw(RANKS) : TW_NO_PEER;
    double last_s = 0, root_s = which ? clocks_s[root] : 0, takes_s = draw(60) ? hop_s : 0.02;
    for (int rank = 0; rank < RANKS; rank++)
        last_s = fmax(last_s, clocks_s[rank]);
    for (int rank = 0; rank < RANKS; rank++) {
        double needs_s = which == 1 ? root_s : which == 0 || rank == root ? last_s : 0;
        clocks_s[rank] = fmax(clocks_s[rank], needs_s) + takes_s + 1e-9 * draw(500);
    }
    enter(names[which]);
    put_collective(TW_EVENT_COLLECTIVE, (struct tw_collective_event){TW_WORLD, sequence++, RANKS,
                                                                     root, shapes[which], false});
    pass_until(clocks_s[own]);
    leave();
}

static void lost_message(void)
{
    send_to(4, 5, 4);
}

static void (*const rounds[])(void) = {message,        message_in_half, early_message,
                                       polled_message, collective,      lost_message};
enum {
    MESSAGES = 1,
    HALVES = 2,
    EARLY = 4,
    POLLS = 8,
    COLLECTIVES = 16,
    LOST = 32,
};

static void random_program(int rank)
{
    own = rank;
    enter("steps");
    for (int round = 0; round < ROUNDS; round++) {
        unsigned kind;
        for (int each = 0; each < RANKS; each++)
            compute(each);
        do
            kind = draw(sizeof rounds / sizeof *rounds);
        while (!(kinds & 1U << kind));
        rounds[kind]();
    }
    leave();
    for (int from = 1; from < RANKS; from++)
        receive_from(from, 0, 5, send_to(from, 0, 5));
}

static void load_random_program(uint64_t first_seed, unsigned of_kinds, bool numbers_messages)
{
    seed = first_seed;
    kinds = of_kinds;
    for (int rank = 0; rank < RANKS; rank++)
        invent_process(
            directory,
            (struct invented){.rank = rank, .ranks = RANKS, .numbers_messages = numbers_messages},
            random_program);
    assert_null(tw_model_load(&model, directory, all));
}

/* Returns how many operations have no other side. */
static uint64_t assert_slices_agree(void)
{
    static const int counts[] = {2, 3, 7, 16};
    struct slice_comparison result = {0};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        tw_set_jobs(1 + (int)i % 3);
        result = compare_slices(&model, counts[i]);
        if (!result.was_cut)
            fail_msg("it could not be cut into %d", counts[i]);
        assert_true(result.length_s > 0.01);
        assert_seconds(result.waits_differ_s, 0);
        assert_seconds(result.critical_differs_s, 0);
        assert_seconds(result.end_differs_s, 0);
        assert_int_equal(result.unmatched_in_slices, result.unmatched);
    }
    return result.unmatched;
}

static void messages_and_collectives_across_cuts(void **state)
{
    (void)state;
    load_random_program(1, MESSAGES | EARLY | COLLECTIVES, true);
    assert_int_equal(assert_slices_agree(), 1); /* the last early message */
}

static void chains_that_parted_many_slices_ago(void **state)
{
    (void)state;
    load_random_program(2, HALVES, true);
    assert_int_equal(assert_slices_agree(), 0);
}

static void a_loop_of_polls_across_a_cut(void **state)
{
    (void)state;
    load_random_program(3, MESSAGES | POLLS, true);
    assert_int_equal(assert_slices_agree(), 0);
}

static void messages_that_nobody_receives_are_counted_once(void **state)
{
    (void)state;
    load_random_program(4, MESSAGES | COLLECTIVES | LOST, true);
    assert_true(assert_slices_agree() > ROUNDS / 4);
}

static void messages_without_numbers_need_one_piece(void **state)
{
    (void)state;
    load_random_program(5, MESSAGES | EARLY, false);
    assert_false(compare_slices(&model, 4).was_cut);
}

/* ---- Threads ---- */

/* The main thread starts one helper after another, and waits for each. */
static void helpers_in_turn(int rank)
{
    enum {
        HELPERS = 20
    };
    (void)rank;
    for (uint32_t helper = 0; helper < HELPERS; helper++) {
        work("prepare", 0.003);
        put_token(TW_EVENT_RELEASE, 2 * helper + 1);
        enter("pthread_join");
        pass_until(0.1 * (helper + 1));
        put_token(TW_EVENT_WOKEN, 2 * helper + 2);
        leave();
    }
    for (uint32_t helper = 0; helper < HELPERS; helper++) {
        invent_thread(0.1 * helper + 0.004);
        put_token(TW_EVENT_WOKEN, 2 * helper + 1);
        for (int call = 0; call < 950; call++)
            work("help", 1e-4);
        put_token(TW_EVENT_RELEASE, 2 * helper + 2);
    }
}

static void the_critical_path_through_threads_that_come_and_go(void **state)
{
    (void)state;
    invent_process(directory, (struct invented){.rank = -1}, helpers_in_turn);
    analyse();
    assert_seconds(critical("help"), 20 * 0.095);
    assert_slices_agree();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(messages_and_collectives_across_cuts),
        TEST(chains_that_parted_many_slices_ago),
        TEST(a_loop_of_polls_across_a_cut),
        TEST(messages_that_nobody_receives_are_counted_once),
        TEST(messages_without_numbers_need_one_piece),
        TEST(the_critical_path_through_threads_that_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
