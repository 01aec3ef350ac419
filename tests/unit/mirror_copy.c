/* Copies of a live file that the runtime's own writer fills, and then uses again and again. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "output/events.h"
#include "output/file.h"
#include "output/mirror.h"
#include "output/pace.h"

#define MIB (1L << 20)
#define TOTALS (4 * MIB)

const char tw_program_name[] = "mirror_copy";

static char directory[] = "/tmp/tracewrap-copy-XXXXXX", target[64];
static struct tw_copy_files files = {.target = target};
static char *totals;
static uint64_t now_ns;
static uint32_t threads;
static bool stop;

bool tw_mirror_is_active(void)
{
    return true;
}

static int begin(void **state)
{
    (void)state;
    char manifest[64];
    memset(directory + strlen(directory) - 6, 'X', 6);
    tw_sys_init();
    if (!mkdtemp(directory) || tw_file_create(directory, "live", &(struct tw_header){0}) != 0)
        return 1;
    snprintf(target, sizeof target, "%s/copy", directory);
    snprintf(manifest, sizeof manifest, "%s/manifest", directory);
    close(open(target, O_WRONLY | O_CREAT, 0600));
    files.live = open(tw_file_path(), O_RDWR);
    files.manifest = open(manifest, O_RDWR | O_CREAT, 0600);
    struct tw_chunk *chunk = tw_chunk_new(TOTALS);
    tw_chunk_publish(chunk, TW_CHUNK_PATHS);
    totals = (char *)chunk;
    now_ns = 0;
    tw_event_space_restart();
    return unlink(manifest) || tw_copy_changes(files, NULL);
}

static int end(void **state)
{
    (void)state;
    return close(files.live) || close(files.manifest) || unlink(target) || unlink(tw_file_path()) ||
           rmdir(directory);
}

/* The time of each event says which use of a chunk it belongs to. */
static void write_stream(size_t bytes)
{
    struct tw_events events;
    tw_events_init(&events, TW_CHUNK_EVENTS, ++threads, true, now_ns);
    for (size_t i = 0; i < bytes / (TW_LONG_EVENT_WORDS * sizeof(uint32_t)); i++) {
        now_ns += 10;
        if (!tw_events_have_room(&events) && !tw_events_next_chunk(&events, 1, now_ns, 0))
            abort();
        tw_events_put(&events, TW_EVENT_EXIT, (uint64_t)threads << 32 | events.chunks, NULL, 0);
    }
    tw_events_destroy(&events, now_ns);
}

/* Fails unless each chunk in the file is of one use. Returns the sum of the events' times. */
static uint64_t check_chunks(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "r");
    assert_int_equal(fstat(fileno(file), &status), 0);
    char *bytes = malloc((size_t)status.st_size);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    uint64_t sum = 0;
    for (size_t at = tw_header->first_chunk; at < size;) {
        const struct tw_chunk *chunk = (const struct tw_chunk *)(bytes + at);
        assert_true(chunk->magic == TW_CHUNK_MAGIC || (!chunk->magic && !chunk->thread));
        at += chunk->magic ? chunk->size : TW_CHUNK_ALIGN;
        const uint32_t *word = ((const struct tw_events_head *)(chunk + 1))->paths;
        for (; chunk->kind == TW_CHUNK_EVENTS && (char *)word < bytes + at && *word; word += 3) {
            bool is_last = chunk->state == TW_CHUNK_OPEN; /* its last event may be half written */
            if (is_last && !(word[1] && word[2]))
                break;
            assert_true(word[1] == chunk->detail + 1 && word[2] == chunk->thread);
            sum += word[1] + ((uint64_t)word[2] << 32);
        }
    }
    free(bytes);
    fclose(file);
    return sum;
}

/* Copies with a full budget, for a job of that width, and returns what that cost. */
static struct tw_copy_budget cost_of_copy(int ranks)
{
    struct tw_copy_budget budget = {0};
    tw_copy_budget_refill(&budget, ranks, 0, 60000);
    assert_int_equal(tw_copy_changes(files, &budget), 0);
    return (struct tw_copy_budget){.bytes = budget.bytes_a_minute - budget.bytes,
                                   .operations = budget.operations_a_minute - budget.operations};
}

static struct tw_header header_of_copy(void)
{
    struct tw_header header;
    FILE *file = fopen(target, "r");
    assert_int_equal(fread(&header, sizeof header, 1, file), 1);
    fclose(file);
    return header;
}

static void only_changes_are_sent(void **state)
{
    (void)state;
    cost_of_copy(1);
    assert_int_equal(cost_of_copy(1).operations, 0);
    totals[MIB]++;
    assert_int_equal(cost_of_copy(1).bytes, 4096);
    assert_int_equal(cost_of_copy(1).operations, 0);
}

static void a_wide_job_sends_its_share_and_the_last_copy_has_the_rest(void **state)
{
    (void)state;
    tw_event_space_set_allowance(64 * MIB);
    write_stream(6 * MIB);
    uint64_t all = check_chunks(tw_file_path());
    struct tw_copy_budget cost = cost_of_copy(4096);
    assert_in_range(cost.bytes, MIB / 2, MIB + sizeof(struct tw_header));
    assert_in_range(cost.operations, 1, 30);
    assert_true(header_of_copy().losses[TW_TIMELINE_BEHIND] > 0);
    assert_int_equal(tw_copy_changes(files, NULL), 0);
    assert_int_equal(check_chunks(target), all);
    assert_int_equal(header_of_copy().losses[TW_TIMELINE_BEHIND], 0);
}

static void totals_beyond_the_share_put_off_the_next_copy(void **state)
{
    (void)state;
    struct tw_copy_budget budget = {0};
    memset(totals + TW_CHUNK_ALIGN, 1, TOTALS - TW_CHUNK_ALIGN);
    assert_true(tw_copy_budget_refill(&budget, 4096, 0, 60000));
    assert_int_equal(tw_copy_changes(files, &budget), 0);
    assert_int_equal(header_of_copy().copy_lag_s, 32 + 3 * 60);
    assert_false(tw_copy_budget_refill(&budget, 4096, 0, 179000));
    assert_true(tw_copy_budget_refill(&budget, 4096, 0, 2000));
}

static void copies_get_rarer_with_width_and_age(void **state)
{
    (void)state;
    assert_int_equal(tw_copy_interval_ms(0, 0), 1000);
    assert_int_equal(tw_copy_interval_ms(255, 255000), 1000);
    assert_int_equal(tw_copy_interval_ms(1024, 0), 8000);
    assert_int_equal(tw_copy_interval_ms(4, 1024000), 8000);
    assert_int_equal(tw_copy_interval_ms(100000, UINT32_MAX), 32000);
}

static void copied_events_leave_scratch_storage(void **state)
{
    (void)state;
    struct stat status;
    tw_event_space_set_allowance(64 * MIB);
    write_stream(16 * MIB);
    uint64_t all = check_chunks(tw_file_path());
    cost_of_copy(1);
    fstat(files.live, &status);
    assert_in_range(status.st_blocks * 512, TOTALS, TOTALS + 2 * MIB);
    assert_int_equal(tw_copy_changes(files, NULL), 0);
    assert_int_equal(check_chunks(target), all);
}

static void events_that_will_soon_be_gone_are_not_sent(void **state)
{
    (void)state;
    tw_event_space_set_allowance(8 * MIB);
    write_stream(16 * MIB);
    assert_true(cost_of_copy(1).bytes > 7 * MIB);
    write_stream(16 * MIB);
    assert_true(cost_of_copy(1).bytes < 4096);
}

/* Long streams use large chunks again, and short ones split them. */
static void *churn(void *unused)
{
    while (!TW_LOAD(stop))
        write_stream(threads % 4 ? (size_t)threads % 64 * 1000 : 3 * MIB);
    return unused;
}

static void no_chunk_of_the_copy_is_half_of_each_use(void **state)
{
    (void)state;
    pthread_t writer;
    tw_event_space_set_allowance(8 * MIB);
    pthread_create(&writer, NULL, churn, NULL);
    for (int round = 0; round < 24 || TW_LOAD(tw_header->losses[TW_THINNED_BYTES]) < 32 * MIB;
         round++) {
        if (round % 2)
            cost_of_copy(round % 4 == 1 ? 1 : 4096);
        else
            assert_int_equal(tw_copy_changes(files, NULL), 0);
        check_chunks(target);
    }
    TW_STORE(stop, true);
    pthread_join(writer, NULL);
    assert_int_equal(tw_copy_changes(files, NULL), 0);
    assert_true(check_chunks(target) >= check_chunks(tw_file_path()));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_changes_are_sent),
        TEST(a_wide_job_sends_its_share_and_the_last_copy_has_the_rest),
        TEST(totals_beyond_the_share_put_off_the_next_copy),
        TEST(copies_get_rarer_with_width_and_age),
        TEST(copied_events_leave_scratch_storage),
        TEST(events_that_will_soon_be_gone_are_not_sent),
        TEST(no_chunk_of_the_copy_is_half_of_each_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
