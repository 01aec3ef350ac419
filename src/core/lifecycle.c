/* The start and end of a process's recording, and of a forked child's. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "arch/floats.h"
#include "core/describe.h"
#include "core/entries.h"
#include "core/history.h"
#include "core/interpose.h"
#include "core/module_archive.h"
#include "core/process.h"
#include "core/stack.h"
#include "core/thread_pool.h"
#include "core/thread_state.h"
#include "core/timeline.h"
#include "output/file.h"
#include "output/mirror.h"
#include "output/parent_run.h"
#include "output/run_dir.h"

static char scratch[PATH_MAX]; /* empty: record in the run's directory */

static bool speaks;

bool tw_speaks(void)
{
    return speaks;
}

static void say_unwritable(const char *setting, const char *directory, int error)
{
    char message[TW_DIRECTORY_MAX + 256];
    snprintf(message, sizeof message,
             "cannot write to %s: %s. Nothing will be recorded; set %s to a writable directory.",
             directory, tw_error_text(error), setting);
    if (speaks)
        tw_say(message);
}

void tw_warn_aloud(const char *message)
{
    tw_warn("%s", message);
    if (speaks)
        tw_say(message);
}

static int create_mirrored_file(const char *stem, const struct tw_header *header)
{
    int error = tw_file_create(scratch, stem, header);
    return error ? error : tw_mirror_start(tw_run_dir(), stem);
}

static int create_file(const struct tw_header *header)
{
    char stem[128];
    tw_describe_stem(stem, sizeof stem);
    int scratch_error = scratch[0] ? create_mirrored_file(stem, header) : 0;
    int error = scratch[0] && !scratch_error ? 0 : tw_file_create(tw_run_dir(), stem, header);
    if (error) {
        tw_file_abandon();
        return error;
    }
    if (scratch_error) {
        char message[400];
        snprintf(message, sizeof message,
                 "cannot use %.200s as TRACE_SCRATCH: %s. Recording straight to TRACE_OUTPUT.",
                 scratch, tw_error_text(scratch_error));
        tw_warn_aloud(message);
    }
    tw_event_space_restart();
    tw_timeline_set_allowance();
    tw_process.pid = header->pid;
    tw_describe_process();
    return 0;
}

static void choose_scratch(void)
{
    const char *directory = tw_process.settings.scratch;
    if (!directory[0] && tw_is_network_directory(tw_run_dir()))
        directory = tw_is_network_directory("/tmp") ? "/dev/shm" : "/tmp";
    if (directory[0] && tw_make_directory(scratch, directory) != 0)
        snprintf(scratch, sizeof scratch, "%s", directory); /* create_file() will say why */
}

static struct tw_thread *begin_first_thread(bool forked)
{
    tw_threads_init();
    struct tw_thread *thread = tw_thread_claim(0);
    if (!thread || !tw_thread_begin(thread))
        return NULL;
    TW_STORE(tw_process.state, TW_RECORDING);
    TW_TELL_PARTS(process_begin, thread, forked);
    TW_TELL_PARTS(thread_begin, thread);
    return thread;
}

/* ---- fork ---- */

static void before_fork(void)
{
    tw_thread_set_forking(true);
}

static void after_fork_in_parent(void)
{
    tw_thread_set_forking(false);
}

/* The child's calls go on from the forking thread's, but the parent has counted those. */
static void inherit_stack(struct tw_thread *thread, const struct tw_thread *parent)
{
    for (const struct tw_frame *frame = parent->frames + 1; frame <= parent->top; frame++) {
        struct tw_frame copy = *frame;
        copy.exit_key = tw_frame_exit_key(parent, frame);
        if (!tw_frame_label(frame)->retired)
            tw_stack_resume(thread, tw_frame_label(frame), copy);
    }
    thread->open_regions = parent->open_regions;
    thread->ignored_regions = parent->ignored_regions;
    TW_TELL_THREAD_STATES(inherit, thread, parent);
}

static void begin_child(struct tw_thread *parent)
{
    struct tw_header header = *tw_header, fresh = tw_describe_header();
    fresh.flags = TW_FORKED | (header.flags & TW_CODE_READ_ONLY);
    fresh.rank = header.rank;
    fresh.ranks = header.ranks;
    fresh.pauses = tw_is_paused(header.pauses) ? fresh.start.ticks << 1 | 1 : 0;
    fresh.call_cost = header.call_cost;
    fresh.inner_cost = header.inner_cost;
    fresh.sample_cost = header.sample_cost;
    struct tw_thread *thread = create_file(&fresh) == 0 ? begin_first_thread(true) : NULL;
    if (thread && parent && parent->record)
        inherit_stack(thread, parent);
    tw_clock_sync();
}

static void after_fork_in_child(void)
{
    struct tw_thread *parent = tw_self;
    tw_mirror_forget();
    if (!tw_is_recording())
        return;
    int saved_errno = errno;
    uint64_t signals = tw_signals_block();
    tw_process.state = TW_FINISHED;
    speaks = false;
    if (parent)
        parent->fast_path = 0;
    tw_clock_init();
    begin_child(parent);
    if (!tw_is_recording())
        tw_file_abandon();
    tw_signals_restore(signals);
    errno = saved_errno;
}

/* ---- Start and end ---- */

static bool open_run(void)
{
    const struct tw_settings *settings = &tw_process.settings;
    struct tw_header header = tw_describe_header();
    bool inherited;
    int error = tw_run_dir_open(settings, program_invocation_short_name, &inherited);
    speaks = header.rank <= 0 && !inherited;
    if (!error) {
        choose_scratch();
        error = create_file(&header);
    }
    if (error)
        say_unwritable("TRACE_OUTPUT", settings->output, error);
    return !error;
}

static void start(void)
{
    TW_HOLD_FLOATS();
    tw_sys_init();
    tw_clock_init();
    tw_interpose_init();
    /* A set-user-id program must not write files where its caller says. */
    if (getauxval(AT_SECURE))
        return;
    int bad_settings = tw_settings_read(&tw_process.settings, getenv, NULL);
    if (tw_process.settings.mode == TW_MODE_OFF || !open_run())
        return;
    if (bad_settings) /* only now is there a file to repeat the messages in */
        tw_settings_read(&tw_process.settings, getenv, tw_warn_aloud);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    atexit(tw_finalize);
    begin_first_thread(false);
}

void tw_attach(const struct tw_attachment *attachment)
{
    enum tw_state unstarted = TW_UNSTARTED;
    bool first = TW_CAS(tw_process.state, unstarted, TW_STARTING);
    if (first)
        start();
    if (first && !tw_is_recording())
        TW_STORE(tw_process.state, TW_FINISHED);

    uint64_t before = tw_ticks();
    tw_modules_sweep(tw_labels_unload);
    struct tw_module *module = tw_module_of((uintptr_t)attachment);
    TW_TELL_PARTS(module_attached, attachment, module);
    if (!module)
        return;
    module->attachment = attachment;
    struct tw_thread *thread = module->kept ? NULL : tw_thread_acquire(TW_CALLER_SP());
    if (!thread)
        return;
    tw_describe_wrappers(attachment);
    tw_module_archive_copy(module);
    tw_stack_charge_service(thread, before);
    tw_thread_release(thread);
    tw_flush();
}

void tw_flush(void)
{
    if (!tw_is_recording_here())
        return;
    tw_clock_sync();
    tw_mirror_flush();
}

/* Other threads may be in a hook at this moment, so nothing of theirs is touched or unmapped.
 * Readers close their open frames at the header's end. */
void tw_finalize(void)
{
    static int finalizing_pid;
    if (!tw_is_recording_here() || TW_SWAP(finalizing_pid, tw_process.pid) == tw_process.pid)
        return;
    int saved_errno = errno;
    tw_thread_end();
    TW_STORE(tw_process.state, TW_FINISHED);
    tw_threads_notify();
    tw_header->end = tw_ticks();
    TW_TELL_PARTS(process_end);
    tw_count_dropped_warnings();
    for (struct tw_module *module = tw_modules(); module; module = module->next)
        tw_module_archive_copy(module);
    tw_clock_sync();
    __atomic_fetch_or(&tw_header->flags, TW_SEALED, __ATOMIC_RELEASE);
    tw_mirror_flush();
    if (speaks && tw_stderr_is_terminal()) {
        char message[400];
        snprintf(message, sizeof message, "recorded %.300s; read it with `tracewrap report`",
                 tw_run_dir());
        tw_say(message);
    }
    errno = saved_errno;
}

void tw_executing(bool executing)
{
    if (!tw_is_recording_here())
        return;
    TW_TELL_PARTS(executing, executing);
    tw_parent_run_executing(executing);
    tw_clock_sync();
    if (executing)
        __atomic_fetch_or(&tw_header->flags, TW_EXECUTING, __ATOMIC_RELEASE);
    else
        __atomic_fetch_and(&tw_header->flags, ~(uint32_t)TW_EXECUTING, __ATOMIC_RELEASE);
    tw_mirror_flush();
}

/* So that for each interval's end, some snapshot has the pauses as they were then. */
static void snapshot_if_due(void)
{
    struct tw_thread *thread = tw_thread_acquire(TW_CALLER_SP());
    if (!thread)
        return;
    tw_history_follow(thread, tw_thread_now(thread));
    tw_thread_release(thread);
}

void tw_pause(bool paused)
{
    if (!tw_is_recording_here())
        return;
    snapshot_if_due();
    uint64_t pauses = TW_LOAD(tw_header->pauses), changed;
    do {
        if (tw_is_paused(pauses) == paused)
            return;
        changed = tw_ticks_between(pauses >> 1, tw_ticks()) << 1 | paused;
    } while (!TW_CAS(tw_header->pauses, pauses, changed));
    tw_threads_notify();
    struct tw_thread *thread = tw_thread_acquire(TW_CALLER_SP());
    if (thread)
        tw_thread_release(thread);
}

void tw_set_rank(int rank, int ranks)
{
    if (!tw_is_recording_here())
        return;
    tw_header->ranks = ranks;
    TW_STORE(tw_header->rank, rank);
    tw_timeline_set_allowance();
}
