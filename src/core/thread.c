#include "core/thread.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "common/limits.h"
#include "core/clock.h"
#include "core/process.h"
#include "core/stack.h"
#include "core/thread_pool.h"
#include "core/thread_state.h"
#include "core/timeline.h"
#include "core/unwind.h"
#include "output/arena.h"
#include "output/file.h"

__thread struct tw_thread *tw_self __attribute__((tls_model("initial-exec")));

/* For the hooks that are written in assembly. */
const size_t tw_save_area_offset = offsetof(struct tw_thread, save_area);

/* The state of threads that are beginning, have ended, or could not be given one. */
static struct tw_thread nobody;

static uint64_t notifications, retirements;
static pthread_key_t exit_key;
static bool have_exit_key;

void tw_threads_notify(void)
{
    TW_ADD(notifications, 1);
    for (struct tw_thread *thread = tw_threads(); thread; thread = thread->next)
        TW_STORE_FENCED(thread->fast_path, 0);
}

void tw_threads_notify_retirement(void)
{
    TW_ADD(retirements, 1);
    tw_threads_notify();
}

static void catch_up(struct tw_thread *thread)
{
    /* The fast paths read the counter themselves, so without one a thread never takes them. Nor do
     * they have breakpoints. */
    if (tw_clock_is_counter && !thread->leaving_top && !thread->forking &&
        !tw_process.settings.debug)
        TW_STORE_FENCED(thread->fast_path, 1);
    uint64_t latest = TW_LOAD(notifications);
    if (thread->notifications_seen == latest)
        return;
    thread->notifications_seen = latest;
    uint64_t retired = TW_LOAD(retirements);
    if (thread->retirements_seen != retired)
        tw_stack_drop_retired(thread);
    thread->retirements_seen = retired;
    tw_stack_follow_pauses(thread);
}

/* A hook that a signal handler left by siglongjmp never releases the thread. A handler that has
 * yet to return runs below the hook, or on the signal stack. */
static bool hook_was_abandoned(struct tw_thread *thread, uintptr_t sp)
{
    tw_stack_look_for_signal_stack(thread);
    bool on_signal_stack = tw_on_signal_stack(thread, sp);
    if (on_signal_stack != tw_on_signal_stack(thread, thread->busy))
        return !on_signal_stack;
    return sp >= thread->busy;
}

/* Some programs recover from a stack overflow. Further into a hook, with signals blocked, it would
 * kill them, so it has to happen here. Only reads, as a coroutine's stack may have no guard. */
__attribute__((noinline)) static void probe_stack(void)
{
    char room[1024];
    __asm__ volatile("" : "=m"(room));
    (void)*(volatile char *)room;
}

struct tw_thread *tw_thread_acquire(uintptr_t sp)
{
    if (!tw_is_recording())
        return NULL;
    if (!tw_self && !tw_in_handler() && tw_is_recording_here())
        tw_thread_adopt(NULL);
    struct tw_thread *thread = tw_self;
    if (!thread || !thread->record)
        return NULL;
    if ((thread->vforked || thread->forking) && !tw_is_recording_here())
        return NULL;
    thread->vforked = false;
    if (thread->busy && !hook_was_abandoned(thread, sp)) {
        static bool said;
        thread->record->lost_events++;
        tw_warn_once(&said, "Some calls are missing, and count as lost events: they began inside a "
                            "hook, as when a signal handler interrupted it.");
        return NULL;
    }
    bool abandoned = thread->busy;
    thread->busy = sp;
    TW_BARRIER();
    probe_stack();
    if (abandoned)
        tw_stack_repair(thread);
    if (!TW_LOAD(thread->fast_path))
        catch_up(thread);
    if (tw_is_recording())
        return thread;
    thread->fast_path = 0;
    tw_thread_release(thread);
    return NULL;
}

void tw_thread_set_forking(bool forking)
{
    struct tw_thread *thread = tw_self;
    if (!thread || thread == &nobody)
        return;
    thread->forking = forking;
    TW_STORE_FENCED(thread->fast_path, 0);
    tw_thread_set_inheritable(thread, forking);
}

static struct tw_thread_record *new_record(uint32_t number)
{
    struct tw_chunk *chunk = tw_chunk_new(sizeof *chunk + sizeof(struct tw_thread_record));
    if (!chunk) {
        tw_file_count_loss(TW_LOST_ROWS, 1);
        return NULL;
    }
    struct tw_thread_record *record = (struct tw_thread_record *)(chunk + 1);
    uint64_t now = tw_ticks(), pauses = TW_LOAD(tw_header->pauses);
    *record = (struct tw_thread_record){.last = now,
                                        .start = now,
                                        .synced = now,
                                        .synced_pause = tw_paused_ticks(pauses, now),
                                        .paused = tw_is_paused(pauses),
                                        .tid = (int32_t)TW_SYS(gettid),
                                        .handle = (uint64_t)pthread_self()};
    chunk->thread = number;
    tw_chunk_publish(chunk, TW_CHUNK_THREAD);
    return record;
}

/* Makes a parked state the calling thread's. The time since the last thread's end is a frame like
 * any other, so that pauses, totals and the timeline need know nothing of it. */
static void go_on_in(struct tw_thread *thread)
{
    struct tw_thread_record *record = thread->record;
    uintptr_t start = thread->start_function;
    struct tw_label *function = start ? tw_label_get(TW_LABEL_BODY, start, start, NULL) : NULL;
    record->start_function = function ? tw_label_id(function) : 0;
    record->tid = (int32_t)TW_SYS(gettid);
    record->handle = (uint64_t)pthread_self();
    record->successors++;
    thread->open_regions = thread->ignored_regions = 0;
    thread->regions_ever_ignored = thread->signal_stack = thread->signal_stack_size = 0;
    thread->destructor_rounds = 0;
    TW_STORE(thread->parked, false);
    tw_stack_reopen(thread);
    TW_STORE(record->end, 0);
    catch_up(thread);
    tw_stack_woken(thread, tw_start_token(thread));
    if (thread->top > thread->frames)
        tw_stack_return_from(thread, thread->frames + 1);
    TW_TELL_THREAD_STATES(go_on, thread);
    tw_thread_release(thread);
}

/* All but the stack. */
static bool prepare_to_record(struct tw_thread *thread)
{
    uint32_t number = thread->number;
    bool timeline = tw_process.settings.mode != TW_MODE_PROFILE;
    memset(thread, 0, offsetof(struct tw_thread, number));
    tw_events_init(&thread->events, TW_CHUNK_EVENTS, number, timeline, tw_timeline_now_ns());
    tw_table_init(&thread->paths, TW_CHUNK_PATHS, sizeof(struct tw_path), number);
    tw_table_init(&thread->routes, TW_CHUNK_UNFINISHED, sizeof(struct tw_row), number);
    thread->record = new_record(number);
    return thread->record;
}

bool tw_thread_begin_lane(struct tw_thread *lane, uint32_t number, uint64_t start)
{
    static struct tw_row *no_rows;
    static const struct tw_table empty = {.buckets = &no_rows};
    lane->number = number;
    if (!prepare_to_record(lane))
        return false;
    *lane->record = (struct tw_thread_record){
        .last = start, .start = start, .synced = start, .synced_pause = lane->record->synced_pause};
    lane->events.begin_ns = tw_timeline_ns_at(start);
    lane->sample_rows = lane->value_rows = &empty;
    return tw_stack_begin(lane);
}

static bool start_afresh(struct tw_thread *thread)
{
    if (!prepare_to_record(thread) || !tw_stack_begin(thread))
        return false;
    TW_TELL_THREAD_STATES(begin, thread);
    if (thread->start_function)
        tw_stack_woken(thread, tw_start_token(thread));
    return true;
}

bool tw_thread_begin(struct tw_thread *thread)
{
    tw_self = &nobody;
    TW_BARRIER();
    if (thread->parked) {
        go_on_in(thread);
    } else if (!start_afresh(thread)) {
        tw_thread_unclaim(thread);
        return false;
    }
    thread->is_in_driver = thread->is_for_driver;
    thread->record->flags = thread->is_for_driver ? TW_DRIVER_THREAD : 0;
    if (have_exit_key)
        pthread_setspecific(exit_key, thread);
    TW_BARRIER();
    tw_self = thread;
    return true;
}

void tw_thread_adopt(struct tw_thread *claimed)
{
    uint64_t signals = tw_signals_block();
    if (tw_self && claimed) /* a signal handler's hook came first */
        tw_thread_unclaim(claimed);
    struct tw_thread *thread = NULL;
    if (!tw_self) {
        tw_self = &nobody;
        thread = claimed ? claimed : tw_thread_claim(0);
    }
    bool begun = thread && tw_thread_begin(thread);
    tw_signals_restore(signals);
    if (begun)
        TW_TELL_PARTS(thread_begin, thread);
}

struct tw_thread *tw_thread_acquire_ending(uintptr_t sp)
{
    bool cut_short = tw_self && TW_SWAP(tw_self->busy, 0);
    struct tw_thread *thread = tw_thread_acquire(sp);
    if (thread && cut_short)
        tw_stack_repair(thread);
    return thread;
}

void tw_thread_end(void)
{
    struct tw_thread *thread = tw_thread_acquire_ending(TW_CALLER_SP());
    if (!thread)
        return;
    TW_TELL_PARTS(thread_end, thread);
    tw_self = &nobody;
    TW_BARRIER();
    tw_stack_end(thread);
    TW_STORE(thread->record->end, thread->record->last);
    if (thread->number >= TW_MAX_SINGLE_THREADS) {
        TW_STORE(thread->parked, true);
    } else {
        tw_events_destroy(&thread->events, tw_timeline_now_ns());
        tw_table_destroy(&thread->paths);
        tw_table_destroy(&thread->routes);
        TW_TELL_THREAD_STATES(end, thread);
    }
    tw_thread_unclaim(thread);
}

/* Waits for the last round, so that the program's own destructors are recorded too. They are not
 * callees of the calls that pthread_exit() or cancellation left open. */
static void at_thread_exit(void *state)
{
    struct tw_thread *thread = state;
    if (thread != tw_self || !tw_thread_acquire_ending(TW_CALLER_SP()))
        return;
    tw_unwind_all(thread);
    tw_thread_release(thread);
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
        pthread_setspecific(exit_key, thread);
    else
        tw_thread_end();
}

void tw_threads_init(void)
{
    /* glibc allocates when a thread sets any but its first 32 keys. */
    enum {
        KEYS_WITHOUT_ALLOCATION = 32
    };
    if (!have_exit_key && pthread_key_create(&exit_key, at_thread_exit) == 0)
        have_exit_key = exit_key < KEYS_WITHOUT_ALLOCATION;
    tw_self = &nobody;
    tw_thread_pool_init();
}
