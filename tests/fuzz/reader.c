/* Takes its input as a process's file, through the timeline, the model and every report. Names come
 * from the modules of the run in FUZZ_RUN, if that is set. */
#include <assert.h>
#include <jansson.h>
#include <locale.h>

#include "analysis/steps/steps.h"
#include "analysis/wait_states.h"
#include "profile/load/load.h"
#include "read/timeline.h"
#include "replay/range.h"
#include "replay/replay.h"
#include "text/reports.h"
#include "json/json.h"

const char tw_program_name[] = "reader";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* Most of a file is zeros, and one inserted byte would misalign every chunk after it. So this
 * mostly changes fields in place, near bytes that are in use. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const uint64_t edges[] = {0,        1,          2,          3,         INT32_MAX,
                                     1U << 31, UINT32_MAX, 1ULL << 63, INT64_MAX, UINT64_MAX};
    const size_t reach = 32;
    if (size < 2 * reach || rand_r(&seed) % 16 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    for (int changes = 1 + rand_r(&seed) % 6; changes > 0; changes--) {
        size_t at = 0;
        for (int tries = 0; tries < 100 && (!tries || !data[at]); tries++)
            at = (size_t)rand_r(&seed) % (size - 2 * reach + 1);
        uint8_t *field = data + (at + (size_t)rand_r(&seed) % reach) / 4 * 4;
        size_t width = rand_r(&seed) % 2 ? 4 : 8;
        if (rand_r(&seed) % 2)
            LLVMFuzzerMutate(field, width, width);
        else
            memcpy(field, &edges[(size_t)rand_r(&seed) % (sizeof edges / sizeof *edges)], width);
    }
    return size;
}

static size_t count_events(const struct tw_stored_process *process,
                           const struct tw_stored_events *stream)
{
    struct tw_timeline timeline;
    size_t count = 0;
    uint64_t latest = 0;
    tw_timeline_open(&timeline, process, stream);
    for (struct tw_event event; tw_timeline_next(&timeline, &event); count++) {
        assert(event.ticks >= latest);
        assert(event.kind == TW_EVENT_GAP ||
               (event.kind >= TW_EVENT_ENTER && event.kind < TW_EVENT_KINDS));
        latest = event.ticks;
    }
    return count;
}

static void check_text(const struct tw_model *model, int width)
{
    char *text;
    size_t size;
    struct tw_terminal terminal = {.out = open_memstream(&text, &size), .width = width};
    tw_report_all(model, &terminal, 10);
    tw_report_screen(model, &terminal, 0, NULL);
    tw_report_tree(model, &terminal, 200);
    tw_report_filter(model, terminal.out);
    fclose(terminal.out);
    for (size_t i = 0; i < size; i++)
        assert((unsigned char)text[i] >= ' ' || text[i] == '\n');
    free(text);
}

static void check_json(const struct tw_model *model)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    tw_report_json(model, out);
    fclose(out);
    json_t *report = json_loadb(text, size, 0, NULL), *function;
    size_t i;
    assert(json_array_size(json_object_get(report, "paths")) == arrlenu(model->nodes) - 1);
    json_array_foreach(json_object_get(report, "functions"), i, function)
    {
        assert(json_real_value(json_object_get(function, "self_s")) >= 0);
        assert(json_real_value(json_object_get(function, "inclusive_s")) >= 0);
    }
    json_decref(report);
    free(text);
}

static void check_message(void *context, const struct tw_matched_message *message)
{
    (void)context;
    assert(message->received_s >= message->sent_s);
}

static void check_stretch(void *model, const struct tw_interval *stretch)
{
    assert(stretch->thread < arrlen(((struct tw_model *)model)->threads));
}

/* The input's size decides whether a range or a change is asked for. */
static void check_replay(struct tw_model *model, size_t size, struct tw_change **changes)
{
    const struct tw_selection all = {.rank = TW_EVERY, .thread = TW_EVERY};
    tw_replay(model,
              &(struct tw_observer){model, .message = check_message, .critical = check_stretch});
    struct tw_step_span step;
    free(tw_find_steps(model, NULL));
    free(tw_locate_step(model, size % 7, &step));
    if (size % 3 == 1)
        free(tw_model_narrow(model, all, model->run.wall_s / 4, model->run.wall_s / 2));
    if (size % 3 == 2 && model->functions)
        arrput(*changes, ((struct tw_change){model->functions->name, 0.5}));
    free(tw_analyse_waits(model, all, *changes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct tw_stored_process process;
    if (tw_read_process(&process, (const char *)data, size)) {
        tw_stored_process_free(&process);
        return 0;
    }
    size_t events = 0;
    for (ptrdiff_t i = 0; i < hmlen(process.threads); i++)
        events += count_events(&process, process.threads[i].events) +
                  count_events(&process, process.threads[i].sample_events);
    assert(events <= size / sizeof(uint32_t));

    struct tw_model model;
    const char *run = getenv("FUZZ_RUN");
    struct tw_loader *loader = tw_load_begin(
        &model, run ? run : "run", (struct tw_selection){.rank = TW_EVERY, .thread = TW_EVERY});
    tw_load_process(loader, &process);
    /* As a second rank too, for what merges and compares ranks. */
    process.header.rank ^= 1;
    process.header.start_unix_ns += size % 2 * 1000000; /* by a clock of its own */
    tw_load_process(loader, &process);
    tw_load_end(loader);
    struct tw_change *changes = NULL;
    if (model.processes) {
        check_replay(&model, size, &changes);
        check_text(&model, 30 + (int)(size % 100));
        check_json(&model);
    }
    tw_model_free(&model);
    arrfree(changes);
    tw_stored_process_free(&process);
    return 0;
}
