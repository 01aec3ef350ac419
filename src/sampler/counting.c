#include "sampler/counting.h"

#include <errno.h>
#include <pthread.h>

#include "arch/floats.h"
#include "common/papi.h"
#include "output/file.h"
#include "sampler/papi_sets.h"
#include "sampler/papi_signal.h"
#include "sampler/signals.h"
#include "sampler/source.h"

_Static_assert(TW_MAX_COUNTERS <= TW_ROW_COUNTS, "a row has room for every counter");

struct tw_counting {
    int64_t charged[TW_MAX_COUNTERS]; /* the readings that the rows account for */
    struct tw_papi_sets sets;
};

/* What worked on the first thread. The others ask for no more. */
static bool in_use;
static const char *counters[TW_MAX_COUNTERS];
static size_t counter_count;
static bool event_works[TW_MAX_EVENTS];

static const struct tw_event_request *papi_request(size_t event)
{
    const struct tw_event_requests *events = &tw_process.settings.events;
    return event < events->count && events->each[event].type->source == TW_SOURCE_papi
               ? &events->each[event]
               : NULL;
}

static const char *init_source(const struct tw_event_request *request, bool forked)
{
    (void)forked;
    size_t event = (size_t)(request - tw_process.settings.events.each);
    return in_use && event_works[event] ? NULL : ""; /* the reason has been given */
}

const struct tw_source tw_papi_source = {.init = init_source};

/* PAPI sets errno and floating-point flags, and makes calls at which a thread could be cancelled.
 */
struct shelter {
    int saved_errno, cancel_state;
    fenv_t floats;
};

static struct shelter enter_papi(void)
{
    struct shelter shelter = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter.cancel_state);
    tw_arch_hold_floats(&shelter.floats);
    tw_sampling_of(tw_self)->in_papi = true;
    return shelter;
}

static void leave_papi(struct shelter shelter)
{
    pthread_setcancelstate(shelter.cancel_state, NULL);
    tw_sampling_of(tw_self)->in_papi = false;
    tw_arch_restore_floats(&shelter.floats);
    errno = shelter.saved_errno;
}

/* What was counted since the last change of the top frame belongs to that frame's path. */
static void charge_top_frame(struct tw_thread *thread)
{
    struct tw_counting *counting = tw_sampling_of(thread)->counting;
    const struct tw_path *path = thread->top->path;
    int64_t counts[TW_MAX_COUNTERS];
    memcpy(counts, counting->charged, sizeof counts);
    struct shelter shelter = enter_papi();
    tw_papi_read(&counting->sets, counts);
    leave_papi(shelter);
    struct tw_count_row *row = tw_table_find(&tw_sampling_of(thread)->counts, (uintptr_t)path, 0);
    if (!row) {
        struct tw_count_row first = {.row.key = {(uintptr_t)path}, .path = path->stored.row.id};
        row = tw_table_add(&tw_sampling_of(thread)->counts, &first.row);
    }
    for (size_t i = 0; row && !thread->paused && i < counter_count; i++)
        row->counts[i] += counts[i] - counting->charged[i];
    memcpy(counting->charged, counts, sizeof counts);
}

static void warn_of_threads(const char *problem)
{
    static bool warned;
    if (problem && !TW_SWAP(warned, true))
        tw_warn("Some threads lack their PAPI counts or samples: %s.", problem);
}

static void start(struct tw_thread *thread, struct tw_counting *counting)
{
    tw_sampling_of(thread)->counting = counting;
    tw_sampling_of(thread)->papi_sets = &counting->sets;
    warn_of_threads(tw_papi_start(&counting->sets));
    tw_papi_end_opening(&counting->sets);
    tw_papi_read(&counting->sets, counting->charged);
    if (!counter_count)
        return;
    thread->leaving_top = charge_top_frame;
    TW_STORE_FENCED(thread->fast_path, 0);
}

/* Without `sets`, only gives the reason. Sources come first, since an event that does not lead its
 * set can miss overflows. */
static void choose_events(struct tw_papi_sets *sets, const char *reason)
{
    const struct tw_counter_names *names = &tw_process.settings.counters;
    for (size_t i = 0; i < TW_MAX_EVENTS; i++) {
        const struct tw_event_request *event = papi_request(i);
        if (!event)
            continue;
        const char *problem = sets ? tw_papi_add(sets, event->name, (int)i, event->period) : reason;
        event_works[i] = !problem;
        if (problem)
            tw_warn_of_event("samples", event->name, problem);
    }
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->each[i];
        const char *problem = sets ? tw_papi_add(sets, name, (int)counter_count, 0) : reason;
        if (problem) {
            tw_warn_of_event("counts", name, problem);
            continue;
        }
        counters[counter_count++] = name;
        tw_file_note(TW_CHUNK_PROPERTY, "counter=", name);
    }
}

static void process_begin(struct tw_thread *thread, bool forked)
{
    bool wanted = tw_process.settings.counters.count > 0;
    for (size_t i = 0; i < TW_MAX_EVENTS; i++)
        wanted |= papi_request(i) != NULL;
    if (forked && TW_SWAP(in_use, false)) {
        tw_papi_signal_forget();
        tw_warn("A forked child has no PAPI counts or samples until it calls exec.");
    }
    if (forked || !wanted)
        return;
    struct shelter shelter = enter_papi();
    const char *problem = tw_papi_load();
    struct tw_counting *counting = problem ? NULL : tw_map(sizeof *counting);
    if (counting)
        tw_papi_begin_opening(&counting->sets);
    tw_papi_signal_note_actions();
    choose_events(counting ? &counting->sets : NULL, problem ? problem : "there is no memory");
    in_use = counting;
    if (counting)
        start(thread, counting);
    tw_papi_signal_borrow();
    tw_unblock_borrowed_signals();
    leave_papi(shelter);
}

static void thread_begin(struct tw_thread *thread)
{
    struct tw_counting *counting =
        in_use && !tw_sampling_of(thread)->counting ? tw_map(sizeof *counting) : NULL;
    if (!counting)
        return;
    struct shelter shelter = enter_papi();
    tw_papi_begin_opening(&counting->sets);
    for (size_t i = 0; i < TW_MAX_EVENTS; i++) {
        const struct tw_event_request *event = papi_request(i);
        if (event && event_works[i] && tw_papi_may_overflow() &&
            !tw_is_ignored_thread(thread->number))
            warn_of_threads(tw_papi_add(&counting->sets, event->name, (int)i, event->period));
    }
    tw_unblock_borrowed_signals();
    for (size_t i = 0; i < counter_count; i++)
        warn_of_threads(tw_papi_add(&counting->sets, counters[i], (int)i, 0));
    start(thread, counting);
    leave_papi(shelter);
}

static void thread_end(struct tw_thread *thread)
{
    struct tw_counting *counting = tw_sampling_of(thread)->counting;
    if (!counting)
        return;
    tw_papi_signal_check_mask();
    if (TW_SWAP(thread->leaving_top, NULL))
        charge_top_frame(thread);
    TW_STORE(tw_sampling_of(thread)->counting, NULL);
    TW_STORE(tw_sampling_of(thread)->papi_sets, NULL);
    struct shelter shelter = enter_papi();
    tw_papi_destroy(&counting->sets);
    leave_papi(shelter);
    tw_unmap(counting, sizeof *counting);
}

/* PAPI's signal would kill the new program. */
static void executing(bool beginning)
{
    struct tw_thread *thread = in_use ? tw_thread_acquire(TW_CALLER_SP()) : NULL;
    struct tw_counting *counting = thread ? tw_sampling_of(thread)->counting : NULL;
    if (counting) {
        if (thread->leaving_top)
            charge_top_frame(thread);
        struct shelter shelter = enter_papi();
        if (beginning)
            tw_papi_stop(&counting->sets);
        else
            warn_of_threads(tw_papi_start(&counting->sets));
        tw_papi_read(&counting->sets, counting->charged);
        leave_papi(shelter);
    }
    if (thread)
        tw_thread_release(thread);
}

const struct tw_part tw_counting_part = {.process_begin = process_begin,
                                         .thread_begin = thread_begin,
                                         .thread_end = thread_end,
                                         .executing = executing};
