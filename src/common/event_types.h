/* The events that TRACE_EVENTS can name, and how it and its companions are read. Allocates nothing.
 */
#ifndef TW_COMMON_EVENT_TYPES_H
#define TW_COMMON_EVENT_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tw_source_id {
#define TW_SOURCE(name, help) TW_SOURCE_##name,
#include "common/sources.def"
#undef TW_SOURCE
    TW_SOURCE_COUNT
};

enum {
    TW_MAX_EVENTS = 8,
    TW_MAX_COUNTERS = 8,
    TW_EVENT_NAME_BYTES = 128,
    TW_HINT_BYTES = 96,
};

struct tw_event_type {
    const char *name, *alias, *help;
    uint64_t period, least_period; /* the default, and the shortest allowed */
    uint64_t config;               /* this and the next are perf_event_attr's */
    uint32_t type;
    enum tw_source_id source;
    bool in_kernel; /* it occurs only there */
};

/* Ends with a row whose name is NULL. PAPI's events are not in it. */
extern const struct tw_event_type tw_event_types[];

struct tw_event_request {
    const struct tw_event_type *type;
    char name[TW_EVENT_NAME_BYTES];
    uint64_t period; /* ns for a clock, else events */
    bool is_rate;    /* for the kernel's events: `period` is in samples per second */
};

struct tw_event_requests {
    struct tw_event_request each[TW_MAX_EVENTS];
    size_t count;
    bool list; /* LIST was asked for */
};

struct tw_counter_names {
    char each[TW_MAX_COUNTERS][TW_EVENT_NAME_BYTES];
    size_t count;
};

/* These change `value`. On failure they may write a sentence to `hint`, of TW_HINT_BYTES. */
bool tw_parse_events(struct tw_event_requests *requests, char *value, char *hint);
bool tw_parse_counters(struct tw_counter_names *names, char *value, char *hint);

/* Returns whether `list`, such as "0,3-5", is valid. Sets *found if it holds `number`. */
bool tw_search_numbers(const char *list, uint32_t number, bool *found);

struct perf_event_attr;

/* For sampling on the calling thread. */
void tw_event_attributes(struct perf_event_attr *attributes, const struct tw_event_type *type,
                         uint64_t period, bool is_rate);

/* Why perf_event_open() gave that error. */
const char *tw_event_refusal(const struct tw_event_type *type, int error);

#endif
