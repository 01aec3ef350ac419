/* The TRACE_* environment variables, read by the runtime and checked by `tracewrap config`.
 * Allocates nothing. */
#ifndef TW_COMMON_SETTINGS_H
#define TW_COMMON_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/event_types.h"

enum tw_mode {
    TW_MODE_TRACE,
    TW_MODE_PROFILE,
    TW_MODE_SAMPLING,
    TW_MODE_OFF
};

/* Leaves room under PATH_MAX for the run's name and a file's. */
#define TW_DIRECTORY_MAX 2048
#define TW_RUN_NAME_MAX 200

struct tw_settings {
    char output[TW_DIRECTORY_MAX];
    char run_name[TW_RUN_NAME_MAX]; /* empty: make one up */
    char scratch[TW_DIRECTORY_MAX]; /* empty: decide by the file system */
    enum tw_mode mode;
    double budget; /* a fraction of a thread's time; infinite for `unlimited` */
    uint64_t max_size;
    bool has_max_size; /* else it is the default, which a wide job lowers */
    bool debug;
    uint64_t window_start_ns, window_end_ns; /* 0 and UINT64_MAX for the whole run */
    struct tw_event_requests events;
    struct tw_counter_names counters;
    const char *ignored_threads; /* the text that `lookup` gave */
    char hint[TW_HINT_BYTES];    /* about the latest bad value */
    char tool_libraries[2 * TW_DIRECTORY_MAX];
    char tool_log[TW_DIRECTORY_MAX];
};

struct tw_setting {
    const char *name;
    const char *fallback; /* the default, as a user would type it */
    const char *meaning;
    const char *accepted;
    /* Gets the value without surrounding spaces. May leave its own field changed on failure. */
    bool (*parse)(struct tw_settings *settings, char *value);
    /* In its place, for a value of any length, which is not copied. */
    bool (*adopt)(struct tw_settings *settings, const char *value);
};

/* Ends with a row whose name is NULL. */
extern const struct tw_setting tw_setting_table[];

/* Fills in every setting. `lookup` is getenv or its like. A bad value gives one call of `complain`
 * (unless that is NULL) and the default. Returns the number of bad values. */
int tw_settings_read(struct tw_settings *settings, char *(*lookup)(const char *name),
                     void (*complain)(const char *message));

#endif
