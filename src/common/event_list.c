#include "common/event_list.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/event_types.h"
#include "common/papi.h"

static const char *refusal(const struct tw_event_type *type)
{
    struct perf_event_attr attributes;
    tw_event_attributes(&attributes, type, type->period, false);
    long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return tw_event_refusal(type, errno);
    syscall(SYS_close, fd);
    return NULL;
}

static void print_working(int fd, const struct tw_event_type *type)
{
    char spelling[TW_EVENT_NAME_BYTES];
    bool is_clock = type->source != TW_SOURCE_kernel;
    snprintf(spelling, sizeof spelling, "%s@%s%llu", type->name, is_clock ? "f" : "",
             (unsigned long long)(is_clock ? 1000000000 / type->period : type->period));
    dprintf(fd, "  %-26s %s\n", spelling, type->help);
    const char *reason = type->source == TW_SOURCE_cputime ? refusal(type) : NULL;
    struct timespec tick;
    if (reason && clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0)
        dprintf(fd, "  %-26s up to %ld Hz, since %s\n", "", 1000000000 / tick.tv_nsec, reason);
}

static void list_papi(int fd)
{
    enum {
        NAMES_PER_LINE = 5
    };
    static char name[TW_PAPI_NAME_BYTES];
    const char *problem = tw_papi_load();
    if (problem) {
        dprintf(fd, "\nPAPI's events do not work: %s.\n", problem);
        return;
    }
    dprintf(fd, "\nPAPI %d.%d's preset events, for TRACE_EVENTS and TRACE_COUNTERS:", tw_papi.major,
            tw_papi.minor);
    int count = 0;
    for (int code = 0; tw_papi_next_preset(&code, true, name); count++)
        dprintf(fd, "%s %-14s", count % NAMES_PER_LINE ? "" : "\n ", name);
    if (count == 0)
        dprintf(fd, "\n  none: PAPI finds no hardware counters that it knows and may use");
    dprintf(fd, "\nIts native events work too. `papi_native_avail` lists them.\n");
}

void tw_list_events(int fd)
{
    dprintf(fd, "Events for TRACE_EVENTS that work here, with their default periods:\n");
    for (const struct tw_event_type *type = tw_event_types; type->name; type++)
        if (type->source != TW_SOURCE_kernel || !refusal(type))
            print_working(fd, type);
    const char *heading = "\nEvents that do not:\n";
    for (const struct tw_event_type *type = tw_event_types; type->name; type++) {
        const char *reason = type->source == TW_SOURCE_kernel ? refusal(type) : NULL;
        if (reason) {
            dprintf(fd, "%s  %-18s %s\n", heading, type->name, reason);
            heading = "";
        }
    }
    list_papi(fd);
}
