/* How far a run can be trusted: whether it is whole, what it lost, and what recording it cost. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "common/limits.h"
#include "profile/load/samples.h"
#include "read/run_files.h"

#define WARN(...) TW_WARN(loader->model, __VA_ARGS__)

static char *process_name(const struct tw_process *process)
{
    return tw_is_a_rank(process) ? tw_format("rank %d", process->rank)
                                 : tw_format("process %d", process->pid);
}

static void judge_file(struct tw_loader *loader, const char *who)
{
    const struct tw_stored_process *stored = loader->stored;
    const struct tw_header *header = &stored->header;
    bool lost_totals = header->losses[TW_LOST_ROWS] > 0;
    if (stored->cut)
        WARN("The file of %s is cut short. What it still holds is reported.%s", who,
             header->flags & TW_SEALED ? ""
                                       : " If it was truncated while the process ran, that may "
                                         "have killed it with SIGBUS.");
    if (stored->damaged)
        WARN("The file of %s is damaged. What could be read is reported, and may be wrong.", who);
    if (header->write_errno)
        WARN("The file of %s could not be extended: %s.%s", who, strerror(header->write_errno),
             lost_totals ? " Some threads, functions or samples are missing." : "");
    else if (loader->unnamed_paths && !stored->cut && !stored->damaged && !stored->running)
        WARN("Some call paths of %s have lost their names, and count as their callers' time.", who);
    if (header->write_errno && *tw_property(stored, "scratch"))
        WARN("If %s is still on %s, it has more of %s: put it in place of that file.",
             tw_property(stored, "scratch"), tw_property(stored, "host"), who);
    if (stored->cut || stored->damaged || lost_totals ||
        (header->write_errno && !header->losses[TW_TIMELINE_NO_SPACE]))
        loader->model->run.complete = false;
}

/* The same words for every process, so that a wide job gets them once. */
static void judge_thinning(struct tw_loader *loader)
{
    const uint64_t *losses = loader->stored->header.losses;
    if (losses[TW_THINNED_BYTES] || losses[TW_TIMELINE_FULL])
        WARN("The timeline has gaps: %s. Totals are not affected by that.",
             losses[TW_TIMELINE_NO_SPACE]
                 ? "the disk or the file size limit had no more room for it"
                 : "it reached TRACE_MAX_SIZE, and was thinned to fit");
}

static void judge_timeline(struct tw_loader *loader, const char *who)
{
    const struct tw_header *header = &loader->stored->header;
    if (loader->window_start_s > tw_loading_process(loader)->wall_s && !(header->flags & TW_FORKED))
        WARN("TRACE_WINDOW starts at %s, after a process had ended. That one has no timeline.",
             tw_seconds(loader->window_start_s).text);
    if (header->losses[TW_TIMELINE_UNCOPIED])
        WARN(
            "Part of the timeline of %s is missing: the run's disk had no more room for it. Totals "
            "are not affected by that.",
            who);
    if (header->losses[TW_TIMELINE_BEHIND] && !loader->stored->running)
        WARN("Part of the timeline of %s had yet to be copied out of scratch storage.", who);
    if (header->version >= 2)
        judge_thinning(loader);
    if (header->version >= 2 ||
        (!header->losses[TW_TIMELINE_FULL] && !header->losses[TW_TIMELINE_NO_SPACE]))
        return;
    uint64_t end = header->timeline_end && header->timeline_end < loader->end ? header->timeline_end
                                                                              : loader->end;
    for (ptrdiff_t i = 0; i < hmlen(loader->stored->threads); i++) {
        uint64_t cut = loader->stored->threads[i].record.timeline_end;
        end = cut && cut < end ? cut : end;
    }
    WARN("The timeline of %s %s %s of %s: %s. Totals are not affected by that.", who,
         loader->window_start_s > 0 ? "ends after" : "covers the first",
         tw_seconds((double)tw_ticks_between(header->start.ticks, end) * loader->tick_s).text,
         tw_seconds(tw_loading_process(loader)->wall_s).text,
         header->losses[TW_TIMELINE_NO_SPACE]
             ? "the disk or the file size limit had no more room for it"
             : "it reached TRACE_MAX_SIZE");
}

static void judge_limits(struct tw_loader *loader)
{
    const uint64_t *losses = loader->stored->header.losses;
    if (loader->folded_calls)
        WARN("%s went deeper than %d frames or past %s paths on a thread. They are listed under "
             "[folded], without their callers; functions' totals are still exact.",
             tw_counted(loader->folded_calls, "call").text, TW_MAX_DEPTH,
             tw_count(TW_MAX_PATHS).text);
    if (losses[TW_LOST_LABELS])
        WARN("%s went untimed, past the limit of %s functions and call sites.",
             tw_counted(losses[TW_LOST_LABELS], "call").text, tw_count(TW_MAX_LABELS).text);
    if (losses[TW_LOST_MODULES])
        WARN("More than %d libraries were loaded. Code in the later ones has no names.",
             TW_MAX_MODULES);
    if (losses[TW_LOST_SAMPLE_SITES])
        WARN("%s count as [unknown code], past the limit of %s sampled places on a thread.",
             tw_counted(losses[TW_LOST_SAMPLE_SITES], "sample").text,
             tw_count(TW_MAX_SAMPLE_SITES).text);
    if (losses[TW_LOST_SAMPLE_NS])
        WARN(
            "%s of CPU time has no samples: SIGURG was blocked, or one system call took that long.",
            tw_seconds((double)losses[TW_LOST_SAMPLE_NS] / 1e9).text);
    if (losses[TW_LOST_COMMANDS])
        WARN("Of the kernels and copies, %s could not be recorded. Their time counts as idle.",
             tw_count(losses[TW_LOST_COMMANDS]).text);
    if (losses[TW_UNSURE_EXITS])
        WARN("%s came from calls that were not on their thread's stack, as with coroutines or "
             "swapcontext. Call counts are right, but paths and times around them are unsure.",
             tw_counted(losses[TW_UNSURE_EXITS], "return").text);
}

static bool wraps(const struct tw_stored_process *stored, const char *part_of_name)
{
    TW_EACH (property, stored->properties)
        if (strncmp(*property, "wrapped=", 8) == 0 && strstr(*property, part_of_name))
            return true;
    return false;
}

const char *tw_missing_unlock(const struct tw_stored_process *stored)
{
    static const char *const pairs[][2] = {{"pthread_mutex_lock", "pthread_mutex_unlock"},
                                           {"pthread_rwlock_wrlock", "pthread_rwlock_unlock"},
                                           {"pthread_rwlock_rdlock", "pthread_rwlock_unlock"},
                                           {"pthread_spin_lock", "pthread_spin_unlock"},
                                           {"mtx_lock", "mtx_unlock"},
                                           {"sem_wait", "sem_post"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (wraps(stored, pairs[i][0]) && !wraps(stored, pairs[i][1]))
            return pairs[i][1];
    return NULL;
}

static void judge_wrappers(struct tw_loader *loader)
{
    const struct tw_stored_process *stored = loader->stored;
    const char *unlock = tw_loading_process(loader)->wait_s > 0 ? tw_missing_unlock(stored) : NULL;
    struct tw_pair rank = {tw_loading_process(loader)->rank, 0};
    if (stored->header.ranks > 1) { /* a rank's children need none */
        bool has_wrappers = hmget(loader->ranks_wrapped, rank) || wraps(stored, "MPI_");
        hmput(loader->ranks_wrapped, rank, has_wrappers);
    }
    if (unlock)
        WARN("%s is not wrapped, so it is not known who held its locks. Link with -Wl,--wrap=%s as "
             "well.",
             unlock, unlock);
}

static void judge_clock(struct tw_loader *loader)
{
    struct tw_run *run = &loader->model->run;
    const char *source = tw_property(loader->stored, "clock_source");
    if (!run->slow_clock && strcmp(tw_property(loader->stored, "clock"), "monotonic") == 0)
        run->slow_clock = tw_format("%s", *source ? source : "unknown");
}

void tw_judge_process(struct tw_loader *loader)
{
    const struct tw_stored_process *stored = loader->stored;
    const struct tw_process *process = tw_loading_process(loader);
    char *who = process_name(process);
    judge_file(loader, who);
    TW_EACH (warning, stored->warnings)
        WARN("%s", *warning);
    judge_timeline(loader, who);
    judge_limits(loader);
    if (stored->header.losses[TW_UNSEEN_CPU_NS])
        WARN("%s of the CPU time of %s is missing from this report. It was used by threads that "
             "tracewrap did not see start, such as those of a library's thrd_create or timers, of "
             "POSIX AIO, of io_uring or of clone.",
             tw_seconds((double)stored->header.losses[TW_UNSEEN_CPU_NS] / 1e9).text, who);
    judge_clock(loader);
    if (stored->header.flags & TW_CODE_READ_ONLY)
        WARN("The system does not let code be rewritten, so retired functions still call their "
             "hooks. A rebuild with `tracewrap filter`'s list avoids that.");
    if (!(stored->header.flags & TW_FORKED) && !stored->cut)
        judge_wrappers(loader);
    free(who);
}

/* Up to a few names, and a count of the rest. */
static void list_more(char **list, const char *name, int place)
{
    enum {
        NAMED = 4
    };
    if (place <= NAMED)
        tw_append(list, "%s%s", place ? ", " : "", place < NAMED ? name : "...");
}

static void judge_endings(struct tw_loader *loader, bool running)
{
    struct tw_model *model = loader->model;
    char *list = NULL;
    int count = 0;
    TW_EACH (process, model->processes)
        if (!process->complete && process->running == running) {
            char *who = process_name(process);
            list_more(&list, who, count++);
            free(who);
        }
    if (count == 0)
        return;
    model->run.complete = false;
    WARN(running
             ? "%s still running (%s). This is the state so far."
             : "%s did not reach exit (%s): killed, crashed, or left by _exit or MPI_Abort. Times "
               "run up to the last sign of life.",
         tw_counted((uint64_t)count, "process").text, list);
    free(list);
}

static void judge_ranks(struct tw_loader *loader)
{
    enum {
        NAMED = 5
    };
    int missing = loader->ranks_expected - (int)hmlen(loader->ranks_seen);
    if (missing <= 0)
        return;
    char *list = NULL;
    for (int rank = 0, count = 0; rank < loader->ranks_expected && count < NAMED; rank++)
        if (hmgeti(loader->ranks_seen, ((struct tw_pair){rank, 0})) < 0)
            list_more(&list, tw_count((uint64_t)rank).text, count++);
    loader->model->run.complete = false;
    WARN("The files of %d of %d ranks are missing (rank %s).", missing, loader->ranks_expected,
         list);
    free(list);
}

static void judge_mpi_wrappers(struct tw_loader *loader)
{
    for (ptrdiff_t i = 0; i < hmlen(loader->ranks_wrapped); i++)
        if (!loader->ranks_wrapped[i].value) {
            WARN("A program was started by mpirun or srun but has no MPI wrappers, so any MPI "
                 "calls in "
                 "it are not timed.");
            return;
        }
}

/* CPU time only, since libraries start the driver in programs that never use it. */
static double time_in_cuda_driver(const struct tw_model *model)
{
    bool *is_inside = tw_zeroed(arrlenu(model->nodes), sizeof *is_inside);
    double seconds = 0;
    for (int i = TW_ROOT + 1; i < arrlen(model->nodes); i++) {
        const char *module = tw_node_function(model, i)->module;
        is_inside[i] =
            is_inside[model->nodes[i].parent] || (module && strstr(module, "libcuda.so"));
        seconds += is_inside[i] ? model->nodes[i].times.sampled_s : 0;
    }
    free(is_inside);
    return seconds;
}

static void judge_cuda_wrappers(struct tw_loader *loader)
{
    const struct tw_model *model = loader->model;
    bool is_explained = model->devices.list;
    TW_EACH (warning, model->run.warnings)
        is_explained |= strncmp(*warning, "CUDA", strlen("CUDA")) == 0;
    double seconds = is_explained ? 0 : time_in_cuda_driver(model);
    if (seconds > 0.1 * loader->busy_s && seconds > 0.05)
        WARN("CUDA's driver took %s, perhaps in waiting for the GPU, whose kernels were not "
             "recorded. "
             "To see them, use `tracewrap run --wrap cuda`.",
             tw_seconds(seconds).text);
}

static void judge_spawns(struct tw_loader *loader)
{
    char **runs = tw_spawned_runs(loader->model->run.directory);
    if (arrlen(runs) == 1)
        WARN("The processes that this job spawned have ranks of their own, and are left out here. "
             "See them with `tracewrap report %s`.",
             runs[0]);
    else if (runs)
        WARN("This job spawned %s groups of processes, which have ranks of their own and are left "
             "out here. Each is a run inside this one, as in `tracewrap report %s`.",
             tw_count(arrlenu(runs)).text, runs[0]);
    tw_free_texts(runs);
}

/* As a share of what the program would have taken without it. */
static double overhead_percent(double cost_s, double busy_s)
{
    return busy_s > 0 ? 100 * cost_s / fmax(busy_s - cost_s, busy_s / 100) : 0;
}

/* Less one standard deviation, so that a few chance samples raise no alarm. */
static double at_least(struct tw_sampled sampled)
{
    return sampled.count ? sampled.seconds * (1 - 1 / sqrt((double)sampled.count)) : 0;
}

void tw_judge_run(struct tw_loader *loader)
{
    const double dear_build_percent = 10;
    struct tw_model *model = loader->model;
    judge_endings(loader, false);
    judge_endings(loader, true);
    judge_ranks(loader);
    judge_mpi_wrappers(loader);
    judge_cuda_wrappers(loader);
    judge_spawns(loader);
    double build_s = at_least(loader->at_hook_sites);
    /* A thread that lost its CPU in a slow path would have lost it anyway. */
    if (model->run.samples) {
        double seen_s = loader->in_runtime.seconds,
               period_s = model->run.sampled_s / (double)model->run.samples;
        loader->hooks_s -=
            fmax(0, loader->service_s - seen_s - tw_sampling_error_s(seen_s, period_s));
    }
    /* Calls times cost misses wrappers and hooks that return early. Samples see those. */
    loader->overhead_s += fmax(loader->hooks_s, at_least(loader->in_runtime));
    model->run.overhead_percent = overhead_percent(loader->overhead_s, loader->busy_s);
    model->run.build_overhead_percent = overhead_percent(build_s, loader->busy_s);
    bool filter_helps = false;
    TW_EACH (function, model->functions)
        filter_helps |= function->retired && !function->filtered;
    if (model->run.build_overhead_percent > fmax(model->run.budget_percent, dear_build_percent) &&
        build_s > 0.01)
        WARN("The build itself is likely to cost more than the budget, %.0f%% or more: hooks added "
             "before inlining slow hot functions even once retired. To cure it, rebuild with "
             "`TRACE_WRAP_FLAGS=--trace-hooks=fentry` (x86-64 only)%s.",
             model->run.build_overhead_percent,
             filter_helps ? ", or run `tracewrap filter > trace.filter` and rebuild with "
                            "`TRACE_WRAP_FLAGS=--trace-filter=$PWD/trace.filter`"
                          : "");
}
