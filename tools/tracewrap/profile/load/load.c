#include "profile/load/load.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "common/settings.h"
#include "profile/load/samples.h"
#include "profile/totals.h"
#include "read/semaphores.h"

struct tw_loader *tw_loader_new(struct tw_model *model, const char *directory,
                                struct tw_selection selection, struct tw_modules *modules)
{
    *model = (struct tw_model){.run = {.directory = tw_format("%s", directory), .complete = true}};
    arrput(model->nodes, ((struct tw_node){.function = TW_NONE, .parent = TW_NONE}));
    struct tw_loader *loader = tw_zeroed(1, sizeof *loader);
    *loader = (struct tw_loader){.model = model,
                                 .selection = selection,
                                 .modules = modules,
                                 .naming = tw_naming_new(model, modules)};
    uname(&loader->here);
    sh_new_arena(loader->locks);
    sh_new_arena(loader->lock_sites);
    sh_new_arena(loader->holders);
    sh_new_arena(loader->waits);
    sh_new_arena(loader->series);
    sh_new_arena(loader->io_heap);
    return loader;
}

struct tw_loader *tw_load_begin(struct tw_model *model, const char *directory,
                                struct tw_selection selection)
{
    return tw_loader_new(model, directory, selection, tw_modules_new(directory));
}

/* A process that was killed is known to have lived until its last sample or event. */
static void read_clock(struct tw_loader *loader)
{
    const struct tw_header *header = &loader->stored->header;
    struct tw_clock_pair latest = header->latest[header->latest_index & 1];
    double ticks = (double)tw_ticks_between(header->start.ticks, latest.ticks);
    loader->tick_s =
        ticks > 0 ? (double)tw_ticks_between(header->start.ns, latest.ns) / ticks / 1e9 : 0;
    loader->end = header->end ? header->end : latest.ticks;
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++)
        if (loader->stored->threads[i].record.last > loader->end)
            loader->end = loader->stored->threads[i].record.last;
}

static const struct tw_stored_process *settings_source;

static char *stored_setting(const char *name)
{
    return (char *)tw_property(settings_source, name);
}

static void read_settings(struct tw_loader *loader)
{
    struct tw_settings settings;
    struct tw_run *run = &loader->model->run;
    settings_source = loader->stored;
    tw_settings_read(&settings, stored_setting, NULL);
    loader->window_start_s = (double)settings.window_start_ns / 1e9;
    loader->window_end_s = (double)settings.window_end_ns / 1e9;
    run->budget_percent = 100 * settings.budget;
    tw_load_sources(loader, &settings.events);
}

/* Where hosts differ, the narrowest counts. */
void tw_note_vectors(struct tw_run *run, const char *vectors)
{
    if (run->vectors && *vectors && strcmp(run->vectors, "AVX-512") != 0)
        return;
    free(run->vectors);
    run->vectors = tw_valid_copy(vectors);
}

/* Libraries start threads that only sleep. Those are left out, and so is what a device's driver
 * does in its own threads, since the device's queues show that. */
static bool recorded_something(const struct tw_stored_thread *thread)
{
    return thread->key == 0 || tw_is_lane(thread->key) ||
           arrlen(thread->paths) > 1 + !!thread->record.successors || thread->values ||
           ((thread->samples || thread->usage) && !tw_is_driver_thread(thread));
}

static char *name_of(struct tw_loader *loader, const struct tw_thread_record *record)
{
    if (!record->successors)
        return tw_valid_text(record->name, sizeof record->name);
    const struct tw_stored_label *start = tw_loader_label(loader, record->start_function);
    if (!start)
        return tw_format("%s threads", tw_count(record->successors + 1).text);
    struct tw_place place =
        tw_name_code(loader->naming, tw_loader_module(loader, start->module), start->address);
    return tw_format("%s threads of %s", tw_count(record->successors + 1).text,
                     loader->model->functions[place.frames[0].function].name);
}

static struct tw_thread_load load_thread(struct tw_loader *loader,
                                         const struct tw_stored_thread *stored)
{
    const struct tw_thread_record *record = &stored->record;
    struct tw_profile_thread thread = {.process = (int)arrlen(loader->model->processes) - 1,
                                       .is_queue = tw_is_lane(stored->key),
                                       .is_of_driver = tw_is_driver_thread(stored),
                                       .number = stored->key,
                                       .tid = record->tid,
                                       .count = record->successors + 1,
                                       .name = name_of(loader, record)};
    arrput(loader->model->threads, thread);
    arrput(loader->model->spent, NULL);
    struct tw_thread_load load = {.stored = stored,
                                  .index = (int)arrlen(loader->model->threads) - 1,
                                  .thread = &arrlast(loader->model->threads),
                                  .end = record->end ? record->end : loader->end};
    tw_load_paths(loader, &load);
    tw_load_locks(loader, &load);
    tw_load_traffic(loader, &load);
    tw_load_values(loader, &load);
    tw_load_steps(loader, &load);
    tw_load_thread_status(loader, &load);
    loader->model->run.threads += tw_is_program_thread(load.thread) ? load.thread->count : 0;
    loader->model->run.lost_events += record->lost_events;
    tw_loading_process(loader)->wait_s += load.thread->wait_s;
    return load;
}

static int by_number(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_stored_thread *)a)->key,
                    ((const struct tw_stored_thread *)b)->key);
}

static void load_threads(struct tw_loader *loader)
{
    struct tw_stored_thread *threads = NULL;
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++) {
        const struct tw_stored_thread *thread = &loader->stored->threads[i];
        int wanted = loader->selection.thread;
        if (thread->described && recorded_something(thread) &&
            (wanted == TW_EVERY || thread->key == (uint32_t)wanted))
            arrput(threads, *thread);
    }
    TW_SORT(threads, by_number);
    double longest_s = 0, cpu_s = 0, sampled_before = loader->model->run.sampled_s;
    struct tw_thread_load *loads = NULL;
    TW_EACH (thread, threads) {
        struct tw_thread_load load = load_thread(loader, thread);
        longest_s = fmax(longest_s, load.thread->time_s);
        cpu_s +=
            loader->stored->header.pauses || load.thread->is_of_driver ? 0 : load.thread->cpu_s;
        arrput(loads, load);
    }
    loader->busy_s += fmax(fmax(longest_s, cpu_s), loader->model->run.sampled_s - sampled_before);
    tw_load_short_paths(loader, loads);
    tw_load_series(loader, loads);
    tw_load_blame(loader, loads);
    tw_load_tracks(loader, loads);
    tw_load_openmp(loader, loads);
    tw_load_io_heap(loader, loads);
    tw_load_devices(loader, loads);
    TW_EACH (load, loads) {
        free(load->paths);
        arrfree(load->hits);
        hmfree(load->waiters);
        tw_work_free(&load->work);
    }
    arrfree(loads);
    arrfree(threads);
}

/* A function that was retired before its first call has no path to be found by. */
static void note_retired_functions(struct tw_loader *loader)
{
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->labels); i++) {
        const struct tw_stored_label *label = &loader->stored->labels[i];
        if (label->kind != TW_LABEL_FUNCTION || !(label->flags & TW_RETIRED))
            continue;
        int index = tw_name_hooked(loader->naming, tw_loader_module(loader, label->module), label);
        struct tw_function *function = &loader->model->functions[index];
        function->retired = true;
        function->filtered |= (label->flags & TW_FILTERED) != 0;
    }
}

static void note_slowest_ranks(struct tw_loader *loader, int rank)
{
    for (ptrdiff_t i = 0; rank >= 0 && i < hmlen(loader->process_self_s); i++) {
        struct tw_function *function = &loader->model->functions[loader->process_self_s[i].key];
        if (loader->process_self_s[i].value > function->slowest_rank_s) {
            function->slowest_rank_s = loader->process_self_s[i].value;
            function->slowest_rank = rank;
        }
    }
    hmfree(loader->process_self_s);
}

/* The `process` source takes its first readings as soon as a child begins. */
static bool has_own_values(struct tw_stored_process *stored, const struct tw_stored_thread *thread)
{
    static const char of_source[] = "process: ";
    TW_EACH (row, thread->values) {
        const struct tw_stored_label *label = hmgetp_null(stored->labels, row->label);
        if (!label || strncmp(label->name, of_source, strlen(of_source)) != 0 || row->count > 1)
            return true;
    }
    return false;
}

/* Most children of a fork do nothing but sleep, exec or _exit, and are not worth a line. */
static bool is_idle_child(struct tw_stored_process *stored)
{
    bool idle =
        stored->header.flags & TW_FORKED && !stored->running && !stored->cut && !stored->damaged;
    for (ptrdiff_t i = 0; i < hmlen(stored->threads); i++) {
        uint64_t samples = 0;
        TW_EACH (row, stored->threads[i].samples)
            samples += row->count;
        idle &= samples <= 1 && !has_own_values(stored, &stored->threads[i]) &&
                !stored->threads[i].usage;
        TW_EACH (path, stored->threads[i].paths) {
            const struct tw_stored_label *label = hmgetp_null(stored->labels, path->label);
            idle &= path->totals[0].calls == 0 || (label && label->kind == TW_LABEL_CALL);
        }
    }
    return idle;
}

/* Nor are the small tools that a script runs around the program that was preloaded into. */
static bool is_passing_tool(const struct tw_stored_process *stored)
{
    enum {
        BRIEF_NS = 100 * 1000 * 1000
    };
    const struct tw_header *header = &stored->header;
    bool passing = strcmp(tw_property(stored, "preloaded"), "child") == 0 &&
                   header->flags & (TW_SEALED | TW_EXECUTING) && hmlen(stored->threads) == 1 &&
                   header->latest[header->latest_index & 1].ns - header->start.ns < BRIEF_NS;
    uint64_t samples = 0;
    TW_EACH (row, passing ? stored->threads[0].samples : NULL)
        samples += row->count;
    for (ptrdiff_t i = 0; i < hmlen(stored->labels); i++)
        passing &= stored->labels[i].kind != TW_LABEL_MPI;
    return passing && samples <= 1 && !stored->threads[0].usage;
}

void tw_load_process(struct tw_loader *loader, struct tw_stored_process *stored)
{
    const struct tw_header *header = &stored->header;
    struct tw_model *model = loader->model;
    int rank = header->rank < 0 ? -1 : header->rank, wanted = loader->selection.rank;
    if (rank >= 0)
        hmput(loader->ranks_seen, ((struct tw_pair){rank, 0}), 1);
    if (header->ranks > loader->ranks_expected)
        loader->ranks_expected = header->ranks;
    if ((wanted != TW_EVERY && wanted != (rank < 0 ? 0 : rank)) || is_idle_child(stored) ||
        is_passing_tool(stored))
        return;

    loader->stored = stored;
    loader->unnamed_paths = loader->folded_calls = 0;
    tw_mark_turn_taking(stored);
    tw_name_futexes(loader);
    tw_note_callers(loader);
    read_clock(loader);
    read_settings(loader);
    tw_note_vectors(&model->run, tw_property(stored, "vectors"));
    struct tw_process process = {
        .pid = header->pid,
        .rank = rank,
        .host = tw_format("%s", tw_property(stored, "host")),
        .cpus = tw_format("%s", tw_property(stored, "cpus")),
        .command = tw_format("%s", tw_property(stored, "command")),
        .complete = header->flags & (TW_SEALED | TW_EXECUTING),
        .running = stored->running && !(header->flags & TW_SEALED),
        .forked = header->flags & TW_FORKED,
        .start_s = (double)header->start_unix_ns / 1e9,
        .wall_s = (double)tw_ticks_between(header->start.ticks, loader->end) * loader->tick_s};
    tw_load_liveness(loader, &process);
    arrput(model->processes, process);
    if (!model->run.program)
        model->run.program = tw_format("%s", tw_property(stored, "program"));
    model->run.timeline_bytes += stored->timeline_bytes;
    model->run.lost_events += header->losses[TW_THINNED_EVENTS];
    tw_name_locks(loader);
    load_threads(loader);
    tw_lock_names_free(loader);
    note_retired_functions(loader);
    tw_load_rank_totals(loader);
    note_slowest_ranks(loader, rank);
    tw_judge_process(loader);
    loader->stored = NULL;
}

/* Hosts' clocks may disagree, so the span is taken on each host, and the longest counts. */
static double wall_time(const struct tw_process *processes)
{
    struct {
        char *key;
        double value;
    } *starts = NULL;
    double wall_s = 0;
    TW_EACH (process, processes)
        if (shgeti(starts, process->host) < 0 || process->start_s < shget(starts, process->host))
            shput(starts, process->host, process->start_s);
    TW_EACH (process, processes)
        wall_s = fmax(wall_s, process->start_s - shget(starts, process->host) + process->wall_s);
    shfree(starts);
    return wall_s;
}

void tw_load_end(struct tw_loader *loader)
{
    struct tw_model *model = loader->model;
    int ranks = (int)hmlen(loader->ranks_seen);
    model->run.ranks = loader->selection.rank != TW_EVERY && ranks > 1 ? 1 : ranks;
    model->run.wall_s = wall_time(model->processes);
    tw_io_heap_finish(&model->io_heap);
    tw_give_lines_to_constructs(model);
    tw_load_loops(loader);
    tw_model_finish(model);
    tw_judge_run(loader);
    struct tw_modules *modules = loader->modules;
    tw_loader_free(loader);
    tw_modules_free(modules);
}

void tw_loader_free(struct tw_loader *loader)
{
    tw_naming_free(loader->naming);
    hmfree(loader->children);
    hmfree(loader->other_callers);
    hmfree(loader->messages);
    hmfree(loader->commands);
    hmfree(loader->lines);
    hmfree(loader->code_hits);
    hmfree(loader->ranks_seen);
    hmfree(loader->ranks_wrapped);
    shfree(loader->locks);
    shfree(loader->lock_sites);
    shfree(loader->holders);
    shfree(loader->waits);
    shfree(loader->series);
    shfree(loader->io_heap);
    free(loader);
}
