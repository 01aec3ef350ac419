#include "sampler/papi_sets.h"

#include <linux/perf_event.h>
#include <stdio.h>

#include "common/papi.h"
#include "common/spelling.h"
#include "core/process.h"

static bool opening, overflows_given_up;
static int descriptor_limit; /* PAPI's descriptors lie below this */

static uint64_t perf_event_id(int fd)
{
    uint64_t id = 0;
    return TW_SYS(ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static void wait_for_others_opening(void)
{
    while (TW_SWAP(opening, true))
        TW_SYS(nanosleep, &(struct timespec){.tv_nsec = 100000});
}

void tw_papi_begin_opening(struct tw_papi_sets *sets)
{
    wait_for_others_opening();
    sets->witness = tw_open("/", O_PATH);
    tw_close(sets->witness);
}

/* The kernel numbers perf events in the order of their making. */
void tw_papi_end_opening(struct tw_papi_sets *sets)
{
    static uint64_t newest_id;
    uint64_t earlier_id = newest_id;
    for (int first = sets->witness, fd = first; fd < first + 2 * TW_MAX_PAPI_EVENTS; fd++) {
        uint64_t id = perf_event_id(fd);
        if (id > earlier_id && !sets->witness_id) {
            sets->witness = fd;
            sets->witness_id = id;
        }
        newest_id = id > newest_id ? id : newest_id;
        descriptor_limit = id && fd >= descriptor_limit ? fd + 1 : descriptor_limit;
    }
    TW_STORE(opening, false);
}

/* Only a thread itself can have PAPI stop its events, so this goes to the kernel. */
void tw_papi_give_up_overflows(int signal_number)
{
    wait_for_others_opening();
    TW_STORE(overflows_given_up, true);
    for (int fd = 0; fd < descriptor_limit; fd++)
        if (TW_SYS(fcntl, fd, F_GETSIG) == signal_number && perf_event_id(fd))
            TW_SYS(fcntl, fd, F_SETFL, TW_SYS(fcntl, fd, F_GETFL) & ~O_ASYNC);
    TW_STORE(opening, false);
}

bool tw_papi_may_overflow(void)
{
    return !TW_LOAD(overflows_given_up);
}

/* PAPI would read, and in the end close, whatever the program has opened under those numbers. */
static void check_descriptors(struct tw_papi_sets *sets)
{
    static bool warned;
    /* Stopping these would also put an old action in place of the program's. */
    if (sets->overflows && !tw_papi_may_overflow())
        sets->count = 0;
    if (!sets->count || !sets->witness_id || perf_event_id(sets->witness) == sets->witness_id)
        return;
    sets->count = 0;
    tw_warn_once(&warned, "The program closed PAPI's descriptors, so the threads that it had then "
                          "have no PAPI counts or samples from that point on.");
}

static const char *explain(int error)
{
    const char *text = tw_papi.strerror(error);
    return text ? text : "PAPI refused it";
}

/* Only the first thread gets here, since the others ask only for what worked there. */
static const char *explain_unknown(const char *name)
{
    static char preset[TW_PAPI_NAME_BYTES], message[TW_PAPI_NAME_BYTES + 64];
    struct tw_nearest nearest = {.typed = name};
    snprintf(message, sizeof message, "PAPI has no such event here; see `tracewrap events`");
    for (int code = 0; tw_papi_next_preset(&code, false, preset);) {
        size_t before = nearest.name ? nearest.distance : SIZE_MAX;
        tw_nearest_consider(&nearest, preset);
        if (nearest.name && nearest.distance < before)
            snprintf(message, sizeof message, "PAPI has no such event; the nearest is %s", preset);
    }
    return nearest.name && nearest.distance == 0
               ? "PAPI cannot count it on this machine; see `tracewrap events`"
               : message;
}

static struct tw_papi_set *set_for(struct tw_papi_sets *sets, int component, int *error)
{
    struct tw_papi_set *set = sets->each;
    while (set < sets->each + sets->count && set->component != component)
        set++;
    if (set == sets->each + sets->count) {
        *set = (struct tw_papi_set){.handle = TW_PAPI_NO_SET, .component = component};
        *error = tw_papi.create_eventset(&set->handle);
        sets->count += *error == 0;
    }
    return set;
}

const char *tw_papi_add(struct tw_papi_sets *sets, const char *name, int place, uint64_t period)
{
    enum {
        NO_SUCH_EVENT = -7
    };
    int code = 0, error = tw_papi.register_thread();
    if (error)
        return explain(error);
    if (tw_papi.event_name_to_code(name, &code) != 0)
        return explain_unknown(name);
    struct tw_papi_set *set = set_for(sets, tw_papi.get_event_component(code), &error);
    struct tw_papi_member *member = set->members;
    while (member < set->members + set->count && member->code != code)
        member++;
    if (!error && member == set->members + set->count) {
        *member = (struct tw_papi_member){code, -1, -1};
        error = tw_papi.add_event(set->handle, code);
        set->count += error == 0;
    }
    if (!error && (period ? member->event : member->counter) >= 0)
        return "it is another name for an earlier event";
    if (!error && period)
        error = tw_papi.overflow(set->handle, code, (int)period, 0, tw_papi_overflowed);
    if (error)
        return error == NO_SUCH_EVENT ? explain_unknown(name) : explain(error);
    static bool warned;
    if (period && member != set->members && set->members->event >= 0)
        tw_warn_once(&warned, "PAPI may miss overflows of all but the first event of a component, "
                              "so the later ones' totals may be too low.");
    sets->overflows |= period != 0;
    *(period ? &member->event : &member->counter) = place;
    return NULL;
}

const char *tw_papi_start(struct tw_papi_sets *sets)
{
    const char *problem = NULL;
    for (struct tw_papi_set *set = sets->each; set < sets->each + sets->count; set++) {
        int error = set->count && !set->running ? tw_papi.start(set->handle) : 0;
        set->running = set->count && !error;
        problem = error ? explain(error) : problem;
    }
    return problem;
}

void tw_papi_stop(struct tw_papi_sets *sets)
{
    long long values[TW_MAX_PAPI_EVENTS];
    check_descriptors(sets);
    for (struct tw_papi_set *set = sets->each; set < sets->each + sets->count; set++)
        if (TW_SWAP(set->running, false))
            tw_papi.stop(set->handle, values);
}

void tw_papi_read(struct tw_papi_sets *sets, int64_t *counts)
{
    static bool warned;
    long long values[TW_MAX_PAPI_EVENTS];
    check_descriptors(sets);
    for (const struct tw_papi_set *set = sets->each; set < sets->each + sets->count; set++) {
        if (!set->running)
            continue;
        if (tw_papi.read(set->handle, values) != 0) {
            tw_warn_once(&warned,
                         "PAPI could not read its counters, so some counts are missing or belong "
                         "to an earlier function. Another program may have taken the counters.");
            continue;
        }
        for (size_t i = 0; i < set->count; i++)
            if (set->members[i].counter >= 0)
                counts[set->members[i].counter] = values[i];
    }
}

void tw_papi_destroy(struct tw_papi_sets *sets)
{
    tw_papi_stop(sets);
    for (struct tw_papi_set *set = sets->each; set < sets->each + sets->count; set++) {
        tw_papi.cleanup_eventset(set->handle);
        tw_papi.destroy_eventset(&set->handle);
    }
    if (sets->count) /* else it would destroy the sets that were given up */
        tw_papi.unregister_thread();
    sets->count = 0;
}
