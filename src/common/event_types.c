#include "common/event_types.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/limits.h"
#include "common/spelling.h"
#include "common/trim.h"

#define BILLION 1000000000
#define CLOCK(id, hz) BILLION / (hz), BILLION / TW_MAX_SAMPLE_HZ, .source = TW_SOURCE_##id
#define SOFTWARE(id, period, least)                                                                \
    period, least, PERF_COUNT_SW_##id, PERF_TYPE_SOFTWARE, .source = TW_SOURCE_kernel
#define HARDWARE(id, period)                                                                       \
    period, (period) / 100, PERF_COUNT_HW_##id, PERF_TYPE_HARDWARE, .source = TW_SOURCE_kernel

/* A sample that wakes a thread causes one more context switch, hence that event's least period. */
const struct tw_event_type tw_event_types[] = {
    {"cputime", NULL, "CPU time, user and system", CLOCK(cputime, 300),
     .config = PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE},
    {"realtime", NULL, "elapsed time; interrupts sleeps", CLOCK(realtime, 100)},
    {"process", NULL, "memory, CPU use and I/O over time", CLOCK(process, 20)},
    {"page-faults", "faults", "page faults", SOFTWARE(PAGE_FAULTS, 100, 1)},
    {"minor-faults", NULL, "those that need no I/O", SOFTWARE(PAGE_FAULTS_MIN, 100, 1)},
    {"major-faults", NULL, "those that do", SOFTWARE(PAGE_FAULTS_MAJ, 1, 1)},
    {"context-switches", "cs", "leaving the CPU; interrupts sleeps",
     SOFTWARE(CONTEXT_SWITCHES, 50, 10), .in_kernel = true},
    {"cpu-migrations", "migrations", "moves between CPUs; interrupts sleeps",
     SOFTWARE(CPU_MIGRATIONS, 10, 10), .in_kernel = true},
    {"cycles", "cpu-cycles", "CPU cycles", HARDWARE(CPU_CYCLES, 10000000)},
    {"instructions", NULL, "instructions completed", HARDWARE(INSTRUCTIONS, 10000000)},
    {"cache-references", NULL, "last-level cache accesses", HARDWARE(CACHE_REFERENCES, 100000)},
    {"cache-misses", NULL, "last-level cache misses", HARDWARE(CACHE_MISSES, 100000)},
    {"branches", "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS, 2000000)},
    {"branch-misses", NULL, "mispredicted branches", HARDWARE(BRANCH_MISSES, 100000)},
    {0},
};

static const struct tw_event_type papi_type = {
    .name = "PAPI", .period = 10000000, .least_period = 1, .source = TW_SOURCE_papi};

static bool starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Copies a PAPI event's name. Its own native names have no mark, so they take the prefix papi:. */
static bool copy_papi_name(char *name, const char *typed)
{
    static const char prefix[] = "papi:";
    typed += starts_with(typed, prefix) ? strlen(prefix) : 0;
    if (!*typed || snprintf(name, TW_EVENT_NAME_BYTES, "%s", typed) >= TW_EVENT_NAME_BYTES)
        return false;
    if (starts_with(name, "PAPI_"))
        for (; *name; name++)
            *name = (char)toupper((unsigned char)*name);
    return true;
}

static bool name_event(struct tw_event_request *request, const char *typed, char *hint)
{
    if (starts_with(typed, "PAPI_") || starts_with(typed, "papi:") || strstr(typed, "::")) {
        request->type = &papi_type;
        return copy_papi_name(request->name, typed);
    }
    struct tw_nearest nearest = {.typed = typed};
    for (const struct tw_event_type *type = tw_event_types; type->name; type++) {
        if (!strcasecmp(typed, type->name) || (type->alias && !strcasecmp(typed, type->alias))) {
            request->type = type;
            snprintf(request->name, sizeof request->name, "%s", type->name);
            return true;
        }
        tw_nearest_consider(&nearest, type->name);
    }
    if (nearest.name)
        snprintf(hint, TW_HINT_BYTES, "Did you mean %s?", nearest.name);
    return false;
}

/* PERIOD or fHZ. A clock's period is in microseconds. */
static bool parse_period(struct tw_event_request *request, char *text, char *hint)
{
    enum tw_source_id source = request->type->source;
    bool is_rate = *text == 'f' || *text == 'F', is_clock = source < TW_SOURCE_kernel;
    char *end;
    text = tw_trim(text + is_rate);
    double number = strtod(text, &end);
    if (*end || text[strspn(text, "0123456789.")] || number <= 0 ||
        (is_rate && number > TW_MAX_SAMPLE_HZ))
        return false;
    double period = !is_clock ? number : is_rate ? BILLION / number : number * 1e3;
    if (source == TW_SOURCE_papi && (is_rate || period > INT32_MAX)) {
        snprintf(hint, TW_HINT_BYTES, "A PAPI event takes a period, of up to %d.", INT32_MAX);
        return false;
    }
    request->is_rate = is_rate && !is_clock;
    uint64_t least = request->is_rate ? 1 : request->type->least_period;
    if (period < (double)least && !request->is_rate)
        snprintf(hint, TW_HINT_BYTES, "The shortest period of %s is %llu.", request->type->name,
                 (unsigned long long)(is_clock ? least / 1000 : least));
    if (period < (double)least || period > 3600e9)
        return false;
    request->period = (uint64_t)period;
    return true;
}

static bool parse_event(struct tw_event_requests *requests, char *item, char *hint)
{
    if (requests->count == TW_MAX_EVENTS) {
        snprintf(hint, TW_HINT_BYTES, "There is room for %d events.", TW_MAX_EVENTS);
        return false;
    }
    struct tw_event_request *request = &requests->each[requests->count];
    if (!name_event(request, tw_trim(strsep(&item, "@")), hint))
        return false;
    for (size_t i = 0; i < requests->count; i++)
        if (strcasecmp(requests->each[i].name, request->name) == 0) {
            snprintf(hint, TW_HINT_BYTES, "An event is named twice.");
            return false;
        }
    requests->count++;
    request->period = request->type->period;
    request->is_rate = false;
    return !item || parse_period(request, tw_trim(item), hint);
}

bool tw_parse_events(struct tw_event_requests *requests, char *value, char *hint)
{
    char standard[] = "cputime";
    requests->count = 0;
    requests->list = strcasecmp(value, "list") == 0;
    if (requests->list)
        return parse_event(requests, standard, hint);
    if (strcasecmp(value, "none") == 0)
        return true;
    while (value) {
        char *item = tw_trim(strsep(&value, ","));
        if (*item && !parse_event(requests, item, hint))
            return false;
    }
    return requests->count > 0;
}

bool tw_parse_counters(struct tw_counter_names *names, char *value, char *hint)
{
    names->count = 0;
    if (strcasecmp(value, "none") == 0)
        return true;
    while (value) {
        char *item = tw_trim(strsep(&value, ","));
        if (!*item)
            continue;
        if (strchr(item, '@'))
            snprintf(hint, TW_HINT_BYTES, "Periods belong in TRACE_EVENTS.");
        if (names->count == TW_MAX_COUNTERS || strchr(item, '@') ||
            !copy_papi_name(names->each[names->count], item))
            return false;
        size_t twin = 0;
        while (strcasecmp(names->each[twin], names->each[names->count]) != 0)
            twin++;
        names->count += twin == names->count;
    }
    return true;
}

/* Returns what follows the number and its spaces, or NULL if there is none. */
static const char *read_whole_number(const char *text, uint64_t *number)
{
    text += strspn(text, TW_SPACES);
    const char *start = text;
    for (*number = 0; *text >= '0' && *text <= '9' && *number <= UINT32_MAX; text++)
        *number = *number * 10 + (uint64_t)(*text - '0');
    return text == start || *number > UINT32_MAX ? NULL : text + strspn(text, TW_SPACES);
}

bool tw_search_numbers(const char *list, uint32_t number, bool *found)
{
    while (*(list += strspn(list, "," TW_SPACES))) {
        uint64_t first, last;
        list = read_whole_number(list, &first);
        last = first;
        if (list && *list == '-')
            list = read_whole_number(list + 1, &last);
        if (!list || (*list && *list != ',') || last < first)
            return false;
        *found |= first <= number && number <= last;
    }
    return true;
}

/* An overflow in the kernel would make the call in progress fail with EINTR. */
void tw_event_attributes(struct perf_event_attr *attributes, const struct tw_event_type *type,
                         uint64_t period, bool is_rate)
{
    *attributes = (struct perf_event_attr){.type = type->type,
                                           .size = PERF_ATTR_SIZE_VER0,
                                           .config = type->config,
                                           .sample_period = period,
                                           .freq = is_rate,
                                           .sample_type = is_rate ? PERF_SAMPLE_PERIOD : 0,
                                           .disabled = true,
                                           .exclude_kernel = !type->in_kernel,
                                           .exclude_hv = true};
}

const char *tw_event_refusal(const struct tw_event_type *type, int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return type->in_kernel ? "not permitted; it needs kernel.perf_event_paranoid at 1 or less"
                               : "perf events are not permitted; they need "
                                 "kernel.perf_event_paranoid at 2 or less, and no sandbox's ban";
    case ENOSYS:
        return "the kernel or its sandbox has no perf events";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this machine has no such counter, as is usual in a VM";
    case EMFILE:
    case ENFILE:
        return "no descriptor was free";
    case ENOMEM:
        return "the limit on perf events' locked memory was reached";
    default:
        return "the kernel refused the event";
    }
}
