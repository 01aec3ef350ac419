#include "common/settings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/trim.h"

static int find_word(const char *word, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

/* Reads a plain decimal number. Returns what follows it, or NULL if there is none. */
static char *read_number(char *text, double *number)
{
    char *end;
    text = tw_trim(text);
    *number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || !isfinite(*number))
        return NULL;
    return tw_trim(end);
}

static bool copy_text(char *field, size_t size, const char *value)
{
    return (size_t)snprintf(field, size, "%s", value) < size;
}

static bool parse_output(struct tw_settings *settings, char *value)
{
    return copy_text(settings->output, sizeof settings->output, value);
}

static bool parse_scratch(struct tw_settings *settings, char *value)
{
    return copy_text(settings->scratch, sizeof settings->scratch, value);
}

static bool parse_tool_libraries(struct tw_settings *settings, char *value)
{
    return copy_text(settings->tool_libraries, sizeof settings->tool_libraries, value);
}

static bool parse_tool_log(struct tw_settings *settings, char *value)
{
    return copy_text(settings->tool_log, sizeof settings->tool_log, value);
}

static bool parse_run_name(struct tw_settings *settings, char *value)
{
    return value[0] != '.' && !strchr(value, '/') &&
           copy_text(settings->run_name, sizeof settings->run_name, value);
}

static bool parse_mode(struct tw_settings *settings, char *value)
{
    static const char *const modes[] = {[TW_MODE_TRACE] = "trace",
                                        [TW_MODE_PROFILE] = "profile",
                                        [TW_MODE_SAMPLING] = "sampling",
                                        [TW_MODE_OFF] = "off"};
    int mode = find_word(value, modes, sizeof modes / sizeof *modes);
    if (mode >= 0)
        settings->mode = (enum tw_mode)mode;
    return mode >= 0;
}

static bool parse_budget(struct tw_settings *settings, char *value)
{
    if (strcasecmp(value, "unlimited") == 0) {
        settings->budget = INFINITY;
        return true;
    }
    double percent;
    const char *unit = read_number(value, &percent);
    settings->budget = percent / 100;
    return unit && (!*unit || strcmp(unit, "%") == 0) && percent <= 100;
}

static bool parse_max_size(struct tw_settings *settings, char *value)
{
    static const char *const units[] = {"",    "b", "b",  "k",   "kb", "kib", "m",  "mb",
                                        "mib", "g", "gb", "gib", "t",  "tb",  "tib"};
    enum {
        SPELLINGS = 3
    };
    double size;
    const char *rest = read_number(value, &size);
    int unit = rest ? find_word(rest, units, sizeof units / sizeof *units) : -1;
    if (unit < 0)
        return false;
    size *= (double)(1ULL << (unit / SPELLINGS * 10));
    if (size > 0x1p60)
        return false;
    settings->max_size = (uint64_t)size;
    settings->has_max_size = true;
    return true;
}

static bool read_seconds(char *text, double *ns)
{
    const char *unit = read_number(text, ns);
    *ns *= 1e9;
    return unit && (!*unit || strcasecmp(unit, "s") == 0) && *ns < 0x1p60;
}

static bool parse_window(struct tw_settings *settings, char *value)
{
    settings->window_start_ns = 0;
    settings->window_end_ns = UINT64_MAX;
    if (!*value)
        return true;
    double start, duration;
    if (!read_seconds(strsep(&value, ":"), &start) || !value || !read_seconds(value, &duration))
        return false;
    settings->window_start_ns = (uint64_t)start;
    settings->window_end_ns = (uint64_t)(start + duration);
    return duration > 0;
}

static bool parse_events(struct tw_settings *settings, char *value)
{
    return tw_parse_events(&settings->events, value, settings->hint);
}

static bool parse_counters(struct tw_settings *settings, char *value)
{
    return tw_parse_counters(&settings->counters, value, settings->hint);
}

static bool adopt_ignored_threads(struct tw_settings *settings, const char *value)
{
    bool found = false;
    settings->ignored_threads = value;
    return tw_search_numbers(value, 0, &found);
}

static bool parse_debug(struct tw_settings *settings, char *value)
{
    settings->debug = strcasecmp(value, "enabled") == 0;
    return settings->debug || strcasecmp(value, "disabled") == 0;
}

#define DIRECTORY "a directory's path of under 2048 bytes"

/* The manual is made from this table. */
const struct tw_setting tw_setting_table[] = {
    {"TRACE_OUTPUT", "trace.out",
     "Each run makes a new directory in here, shared by all its ranks and children", DIRECTORY,
     .parse = parse_output},
    {"TRACE_RUN_NAME", "",
     "That directory's name, in place of program, time and id. An earlier run is never "
     "overwritten: the next is NAME.2",
     "a name of under 200 bytes, with no slash and no leading dot", .parse = parse_run_name},
    {"TRACE_SCRATCH", "", "A node-local place for the live files; else chosen by the file system",
     DIRECTORY, .parse = parse_scratch},
    {"TRACE_MODE", "trace",
     "`trace` records totals, samples and a timeline. `profile` has no timeline, and `sampling`, "
     "the default for a program that was not rebuilt, no function hooks",
     "trace, profile, sampling or off", .parse = parse_mode},
    {"TRACE_BUDGET", "1", "How much of a thread's time hooks may take before functions are retired",
     "a percentage from 0 to 100, such as 1 or 0.5, or unlimited", .parse = parse_budget},
    {"TRACE_MAX_SIZE", "256M",
     "Timeline bytes per process. A longer timeline is thinned to fit. If this is not set, the "
     "ranks of a wide job share 15 GB",
     "a size such as 500K, 256M or 2G", .parse = parse_max_size},
    {"TRACE_WINDOW", "", "When the timeline records; else the whole run",
     "START:DURATION in seconds, such as 600:30", .parse = parse_window},
    {"TRACE_EVENTS", "cputime@f300", "The sample sources",
     "none, LIST, or a list of NAME, NAME@fHZ (up to 10000) or NAME@PERIOD (microseconds or "
     "events), with names from `tracewrap events`",
     .parse = parse_events},
    {"TRACE_COUNTERS", "", "What to count per function and region",
     "a list of up to 8 PAPI events, such as PAPI_TOT_INS,PAPI_TOT_CYC", .parse = parse_counters},
    {"TRACE_IGNORE_THREAD", "", "Threads not to sample. The main thread is 0",
     "thread numbers and ranges, such as 0,3-5", .adopt = adopt_ignored_threads},
    {"TRACE_DEBUG", "disabled", "Whether to call the debugger's breakpoint functions",
     "enabled or disabled", .parse = parse_debug},
    {"TRACE_TOOL_LIBRARIES", "", "Other OMPT tools, of which the first that starts runs alongside",
     "paths between colons, under 4096 bytes in all", .parse = parse_tool_libraries},
    {"TRACE_TOOL_VERBOSE_INIT", "disabled", "Where to log the loading of those",
     "disabled, stdout, stderr or a file's path of under 2048 bytes", .parse = parse_tool_log},
    {0},
};

static bool apply(const struct tw_setting *setting, struct tw_settings *settings, const char *value)
{
    char copy[TW_DIRECTORY_MAX * 2];
    settings->hint[0] = '\0';
    if (setting->adopt)
        return setting->adopt(settings, value);
    return copy_text(copy, sizeof copy, value) && setting->parse(settings, tw_trim(copy));
}

static void describe_bad_value(const struct tw_setting *setting, const char *value,
                               const char *hint, void (*complain)(const char *message))
{
    char shown[64];
    bool whole = copy_text(shown, sizeof shown, value);
    for (char *c = shown; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    char message[400];
    snprintf(message, sizeof message, "%s=\"%s%s\" is not valid: it takes %s. %s%sUsing %s.",
             setting->name, shown, whole ? "" : "...", setting->accepted, hint, *hint ? " " : "",
             *setting->fallback ? setting->fallback : "the default");
    complain(message);
}

int tw_settings_read(struct tw_settings *settings, char *(*lookup)(const char *name),
                     void (*complain)(const char *message))
{
    int bad = 0;
    for (const struct tw_setting *setting = tw_setting_table; setting->name; setting++) {
        const char *value = lookup(setting->name);
        bool given = value && value[strspn(value, TW_SPACES)];
        if (given && apply(setting, settings, value))
            continue;
        if (given && complain)
            describe_bad_value(setting, value, settings->hint, complain);
        bad += given;
        apply(setting, settings, setting->fallback);
        if (setting->parse == parse_max_size)
            settings->has_max_size = false;
    }
    return bad;
}
