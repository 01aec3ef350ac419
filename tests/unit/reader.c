/* The reader and the timeline, on invented files and on the stored run cut at every byte. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "profile/load/load.h"
#include "read/timeline.h"

const char tw_program_name[] = "reader";

enum {
    FIRST_CHUNK = 320,
    CHUNK = 256
};

static struct {
    _Alignas(TW_CHUNK_ALIGN) char bytes[64 * 1024];
    size_t size;
} file;
static struct tw_stored_process process;
static struct tw_timeline timeline;

static int begin_file(void **state)
{
    (void)state;
    struct tw_header header = {.version = 1, .first_chunk = FIRST_CHUNK};
    memcpy(header.magic, TW_FILE_MAGIC, sizeof header.magic);
    memset(&file, 0, sizeof file);
    memcpy(file.bytes, &header, sizeof header);
    file.size = FIRST_CHUNK;
    return 0;
}

/* `content` goes `offset` bytes into the chunk. */
static char *add_chunk(unsigned kind, uint32_t detail, size_t offset, const void *content,
                       size_t size)
{
    struct tw_chunk chunk = {TW_CHUNK_MAGIC, (uint8_t)kind, 0, CHUNK, 0, detail};
    char *start = memcpy(file.bytes + file.size, &chunk, sizeof chunk);
    memcpy(start + offset, content, size);
    file.size += CHUNK;
    ((struct tw_header *)file.bytes)->size = file.size;
    return start;
}

#define LONG(kind, words, ticks)                                                                   \
    (kind) << 2 | (words) << 8, (uint32_t)(ticks), (uint32_t)((uint64_t)(ticks) >> 32)
#define ADD_EVENTS(place, ...)                                                                     \
    add_chunk(TW_CHUNK_EVENTS, place, sizeof(struct tw_chunk), (uint32_t[]){__VA_ARGS__},          \
              sizeof((uint32_t[]){__VA_ARGS__}))

static void read_file(size_t size)
{
    assert_null(tw_read_process(&process, file.bytes, size));
    assert_non_null(process.threads);
    tw_timeline_open(&timeline, &process, process.threads[0].events);
}

static struct tw_event expect(enum tw_event_kind kind, uint64_t ticks, uint32_t id)
{
    struct tw_event event;
    assert_true(tw_timeline_next(&timeline, &event));
    assert_int_equal(event.kind, kind);
    assert_int_equal(event.ticks, ticks);
    assert_int_equal(event.path, id);
    return event;
}

static void expect_end(bool broken)
{
    assert_false(tw_timeline_next(&timeline, &(struct tw_event){0}));
    assert_int_equal(timeline.broken, broken);
    tw_stored_process_free(&process);
}

static void every_form_of_event_is_decoded(void **state)
{
    (void)state;
    const uint64_t start = 5ULL << 32;
    ADD_EVENTS(0, LONG(TW_EVENT_RESUME, 1, start), 2, TW_FORM_ENTER | 0x3fff << 2 | 0xffffU << 16,
               TW_FORM_WIDE_ENTER | 0x4000 << 2, 1, TW_FORM_EXIT | 7 << 2,
               LONG(TW_EVENT_VALUE, 3, start + 70000), 9, 0, 0x3fe00000,
               LONG(TW_EVENT_SEND, 3, start + 70001), (uint32_t)TW_NO_PEER, 3, 1);
    read_file(file.size);
    expect(TW_EVENT_RESUME, start, 2);
    expect(TW_EVENT_ENTER, start + 0xffff, 0x3fff);
    expect(TW_EVENT_ENTER, start + 0x10000, 0x4000);
    expect(TW_EVENT_EXIT, start + 0x10007, 0);
    assert_true(expect(TW_EVENT_VALUE, start + 70000, 9).value == 0.5);
    assert_int_equal(expect(TW_EVENT_SEND, start + 70001, UINT32_MAX).bytes, (1ULL << 32) + 3);
    expect_end(false);
}

static void unknown_events_are_passed_over_and_time_never_runs_back(void **state)
{
    (void)state;
    ADD_EVENTS(0, LONG(63, 2, 100), 0, 0, TW_FORM_EXIT | 1 << 2, LONG(TW_EVENT_ENTER, 5, 50), 4, 0,
               0, 0, 8, LONG(TW_EVENT_SEND, 1, 200), 3);
    read_file(file.size);
    expect(TW_EVENT_EXIT, 101, 0);
    expect(TW_EVENT_ENTER, 101, 4);
    assert_int_equal(expect(TW_EVENT_SEND, 200, 3).bytes, 0);
    expect_end(false);
}

static void chunks_are_read_in_stream_order_once_each_up_to_a_gap(void **state)
{
    (void)state;
    ADD_EVENTS(1, LONG(TW_EVENT_EXIT, 0, 20));
    ADD_EVENTS(0, LONG(TW_EVENT_ENTER, 1, 10), 2);
    ADD_EVENTS(1, LONG(TW_EVENT_EXIT, 0, 20));
    ADD_EVENTS(2, LONG(TW_EVENT_ENTER, 1, 30), 3);
    ADD_EVENTS(4, LONG(TW_EVENT_EXIT, 0, 50));
    read_file(file.size);
    expect(TW_EVENT_ENTER, 10, 2);
    expect(TW_EVENT_EXIT, 20, 0);
    expect(TW_EVENT_ENTER, 30, 3);
    expect_end(true);
}

static void an_event_that_overruns_or_has_no_time_ends_the_stream(void **state)
{
    ADD_EVENTS(0, LONG(TW_EVENT_ENTER, 1, 10), 2, LONG(TW_EVENT_VALUE, 255, 20));
    ADD_EVENTS(1, LONG(TW_EVENT_EXIT, 0, 30));
    read_file(file.size);
    expect(TW_EVENT_ENTER, 10, 2);
    expect_end(true);
    begin_file(state);
    ADD_EVENTS(0, TW_FORM_EXIT | 1 << 2);
    read_file(file.size);
    expect_end(true);
}

static void a_live_chunk_that_was_reused_is_not_believed(void **state)
{
    (void)state;
    ADD_EVENTS(0, LONG(TW_EVENT_ENTER, 1, 10), 2);
    char path[] = "/tmp/tracewrap-reader-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, file.bytes, file.size), file.size);
    assert_null(tw_read_process_file(&process, path));
    unlink(path);
    process.running = true;
    tw_timeline_open(&timeline, &process, process.threads[0].events);
    expect(TW_EVENT_ENTER, 10, 2);

    file.size = FIRST_CHUNK;
    ADD_EVENTS(1, LONG(TW_EVENT_ENTER, 1, 99), 7);
    assert_int_equal(pwrite(fd, file.bytes, file.size, 0), file.size);
    close(fd);
    tw_timeline_open(&timeline, &process, process.threads[0].events);
    expect_end(true);
}

static void rows_and_records_may_be_shorter_or_longer_than_known(void **state)
{
    (void)state;
    const size_t body = sizeof(struct tw_chunk), old = offsetof(struct tw_lock_row, contended);
    struct tw_lock_row row = {.row.id = 1, .acquisitions = 5};
    char *chunk = add_chunk(TW_CHUNK_LOCKS, old, TW_CHUNK_ALIGN, &row, old);
    memset(chunk + TW_CHUNK_ALIGN + old, 0xff, old);
    chunk = add_chunk(TW_CHUNK_LOCKS, sizeof row + 64, TW_CHUNK_ALIGN, &row, sizeof row);
    memset(chunk + TW_CHUNK_ALIGN + sizeof row, 0xff, 64);
    struct tw_label_record label = {.id = 1};
    memcpy(add_chunk(TW_CHUNK_LABEL, 8, body, &label, 8) + body + 8, "older", 6);
    label.id = 2;
    memcpy(add_chunk(TW_CHUNK_LABEL, 99, body, &label, sizeof label) + body + 99, "newer", 6);
    add_chunk(200, 0, body, "a kind of the future", 21);
    chunk = add_chunk(TW_CHUNK_THREAD, 0, body, &(uint64_t){77}, 8);
    ((struct tw_chunk *)chunk)->size = TW_CHUNK_ALIGN;
    memset(chunk + TW_CHUNK_ALIGN + body, 0xff, 32);

    read_file(file.size);
    const struct tw_stored_thread *thread = process.threads;
    assert_false(process.damaged);
    assert_int_equal(arrlen(thread->locks), 3);
    assert_int_equal(thread->locks[0].acquisitions, 5);
    assert_int_equal(thread->locks[0].contended, 0);
    assert_int_equal(thread->locks[1].acquisitions, 5);
    assert_string_equal(process.labels[0].name, "older");
    assert_int_equal(process.labels[0].address, 0);
    assert_string_equal(process.labels[1].name, "newer");
    assert_int_equal(thread->record.last, 77);
    assert_string_equal(thread->record.name, "");
    expect_end(false);
}

static void load_stored_file(void)
{
    glob_t found;
    assert_int_equal(glob("tests/stored/v1/*.twr", 0, NULL, &found), 0);
    FILE *stored = tw_open_process_file(found.gl_pathv[0]);
    file.size = tw_read_at(stored, 0, file.bytes, sizeof file.bytes);
    fclose(stored);
    globfree(&found);
}

static void the_stored_runs_events_agree_with_its_rows(void **state)
{
    (void)state;
    load_stored_file();
    read_file(file.size);
    const struct tw_stored_thread *thread = hmgetp(process.threads, 0);
    uint64_t counts[TW_EVENT_KINDS] = {0}, weight = 0;
    struct tw_event event;
    for (tw_timeline_open(&timeline, &process, thread->events);
         tw_timeline_next(&timeline, &event);)
        counts[event.kind]++;
    tw_timeline_open(&timeline, &process, thread->sample_events);
    while (tw_timeline_next(&timeline, &event))
        weight += event.weight;
    assert_int_equal(counts[TW_EVENT_ENTER], 15);
    assert_int_equal(counts[TW_EVENT_RESUME], 1);
    assert_int_equal(counts[TW_EVENT_EXIT], 16);
    assert_int_equal(counts[TW_EVENT_SEND], 3);
    assert_int_equal(counts[TW_EVENT_VALUE], 4);
    assert_true(weight > 0);
    TW_EACH (sample, thread->samples)
        weight -= sample->weight;
    assert_int_equal(weight, 0);
    expect_end(false);
}

/* Returns the number of calls in the model. */
static uint64_t load_calls(bool complete)
{
    struct tw_model model;
    struct tw_loader *loader = tw_load_begin(
        &model, "tests/stored/v1", (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
    process.header.ranks = 1;
    process.header.rank = 0;
    tw_load_process(loader, &process);
    tw_load_end(loader);
    assert_int_equal(model.run.complete, complete);
    assert_non_null(model.run.warnings);
    uint64_t calls = 0;
    TW_EACH (function, model.functions)
        calls += function->times.calls;
    tw_model_free(&model);
    return calls;
}

static void a_file_cut_at_any_byte_gives_what_is_before_the_cut(void **state)
{
    (void)state;
    load_stored_file();
    struct tw_stored_process whole;
    assert_null(tw_read_process(&whole, file.bytes, file.size));
    uint64_t calls = 0;
    for (size_t size = 0; size <= file.size; size++) {
        const char *problem = tw_read_process(&process, file.bytes, size);
        assert_true(!problem || size < sizeof(struct tw_header));
        assert_true(problem || (process.cut == (size < file.size) && !process.damaged));
        for (ptrdiff_t i = 0; i < hmlen(process.labels); i++)
            assert_string_equal(process.labels[i].name, whole.labels[i].name);
        if (!problem && (size % 61 == 0 || size == file.size)) {
            uint64_t more = load_calls(size == file.size);
            assert_true(more >= calls);
            calls = more;
        }
        tw_stored_process_free(&process);
    }
    assert_int_equal(calls, 26);
    tw_stored_process_free(&whole);
}

/* The head of a chunk in format version 2. */
#define HEAD(begin, end, depth, listed) begin, 0, end, 0, depth, listed

static void calls_end_before_a_gap_and_go_on_after_it(void **state)
{
    (void)state;
    struct tw_header *header = (struct tw_header *)file.bytes;
    header->version = 2;
    header->losses[TW_THINNED_BYTES] = CHUNK;
    ADD_EVENTS(0, HEAD(10, 20, 0, 0), LONG(TW_EVENT_ENTER, 1, 10), 2);
    ADD_EVENTS(1, HEAD(20, 30, 1, 1), 2, LONG(TW_EVENT_ENTER, 1, 20), 3);
    ADD_EVENTS(5, HEAD(70, 80, 3, 2), 2, 4, LONG(TW_EVENT_EXIT, 0, 70));
    read_file(file.size);
    expect(TW_EVENT_ENTER, 10, 2);
    expect(TW_EVENT_ENTER, 20, 3);
    expect(TW_EVENT_EXIT, 30, 0);
    expect(TW_EVENT_EXIT, 30, 0);
    assert_int_equal(expect(TW_EVENT_GAP, 30, 0).until, 70);
    expect(TW_EVENT_RESUME, 70, 2);
    expect(TW_EVENT_RESUME, 70, 4);
    expect(TW_EVENT_RESUME, 70, 0);
    expect(TW_EVENT_EXIT, 70, 0);
    expect(TW_EVENT_EXIT, 80, 0);
    expect(TW_EVENT_EXIT, 80, 0);
    assert_int_equal(expect(TW_EVENT_GAP, 80, 0).until, UINT64_MAX);
    assert_false(tw_timeline_next(&timeline, &(struct tw_event){0}) || timeline.broken);
    tw_stored_process_free(&process);
}

#define TEST(name) cmocka_unit_test_setup(name, begin_file)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_form_of_event_is_decoded),
        TEST(unknown_events_are_passed_over_and_time_never_runs_back),
        TEST(chunks_are_read_in_stream_order_once_each_up_to_a_gap),
        TEST(calls_end_before_a_gap_and_go_on_after_it),
        TEST(an_event_that_overruns_or_has_no_time_ends_the_stream),
        TEST(a_live_chunk_that_was_reused_is_not_believed),
        TEST(rows_and_records_may_be_shorter_or_longer_than_known),
        TEST(the_stored_runs_events_agree_with_its_rows),
        TEST(a_file_cut_at_any_byte_gives_what_is_before_the_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
