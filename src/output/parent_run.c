#include "output/parent_run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/hash.h"
#include "output/ancestors.h"
#include "output/arena.h"
#include "output/sys.h"

#define VARIABLE "TRACE_PARENT_RUN"

enum {
    RUN_MAX = PATH_MAX - 512 /* leaves room for the names of its files */
};

/* ---- Through the environment ---- */

static void format_choice(char choice[static 18], const struct tw_settings *settings)
{
    uint64_t hash = tw_hash_byte(tw_hash_text(TW_HASH_START, settings->output), 0);
    snprintf(choice, 18, "%016" PRIx64 ":", tw_hash_text(hash, settings->run_name));
}

/* setenv() would allocate from the program. */
void tw_parent_run_export(const char *run, const struct tw_settings *settings)
{
    static char entry[PATH_MAX + 64];
    char choice[18];
    format_choice(choice, settings);
    snprintf(entry, sizeof entry, VARIABLE "=%s%s", choice, run);
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = tw_alloc((count + 2) * sizeof *copy);
    if (!copy)
        return;
    char **next = copy;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], entry, sizeof VARIABLE) != 0)
            *next++ = environ[i];
    *next = entry;
    environ = copy;
}

static bool find_in_environment(char *run, const char *value, const struct tw_settings *settings)
{
    char choice[18];
    format_choice(choice, settings);
    return strncmp(value, choice, strlen(choice)) == 0 &&
           snprintf(run, RUN_MAX, "%s", value + strlen(choice)) < RUN_MAX;
}

/* ---- Without it ---- */

/* The run's marker is mapped below any program, so it is on the first line of /proc/PID/maps. */
#define MARKER_ADDRESS 0x110000
#define MARKER_LINE "00110000-"
#define MARKER_NAME_LENGTH strlen("/id-0123456789abcdef")

static char marker[PATH_MAX], exec_link[PATH_MAX];
static long shown_by;

/* The length of a directory's path, less its last name. */
static int parent_length(const char *directory)
{
    return (int)(basename(directory) - directory);
}

static void format_exec_link(const char *output, int length)
{
    snprintf(exec_link, sizeof exec_link, "%.*s/.exec-%016" PRIx64,
             length < RUN_MAX ? length : RUN_MAX, output, tw_process_signature(TW_SYS(getpid)));
}

static void show_marker(const char *run)
{
    static long mapped;
    if (mapped > 0)
        TW_SYS(munmap, mapped, 1);
    int fd = tw_open(marker, O_RDONLY);
    mapped = TW_SYS(mmap, MARKER_ADDRESS, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    tw_close(fd);
    shown_by = TW_SYS(getpid);
    format_exec_link(run, parent_length(run));
}

void tw_parent_run_show(const char *run, uint64_t id)
{
    snprintf(marker, sizeof marker, "%.*s/" TW_MARKER_FORMAT, RUN_MAX, run, id);
    show_marker(run);
}

/* A forked child needs no link, since it has an ancestor. */
void tw_parent_run_executing(bool executing)
{
    if (TW_SYS(getpid) != shown_by)
        return;
    if (executing)
        TW_SYS(symlinkat, marker, AT_FDCWD, exec_link);
    else
        TW_SYS(unlinkat, AT_FDCWD, exec_link, 0);
}

/* Removes the link that this process left there before an exec, and shows that run again. */
static bool take_exec_link(char *run, const char *output, int output_length)
{
    format_exec_link(output, output_length);
    long length = TW_SYS(readlinkat, AT_FDCWD, exec_link, marker, RUN_MAX - 1);
    if (length <= (long)MARKER_NAME_LENGTH)
        return false;
    TW_SYS(unlinkat, AT_FDCWD, exec_link, 0);
    marker[length] = '\0';
    snprintf(run, RUN_MAX, "%.*s", (int)(length - (long)MARKER_NAME_LENGTH), marker);
    show_marker(run);
    return true;
}

static bool find_among_ancestors(char *run)
{
    long pid = TW_SYS(getppid);
    for (int i = 0; i < TW_MOST_ANCESTORS && pid > 0; i++, pid = tw_parent_of(pid)) {
        size_t length;
        const char *line = tw_read_proc_file(pid, "maps", &length);
        const char *end = strchrnul(line, '\n'), *path = strchr(line, '/');
        if (strncmp(line, MARKER_LINE, strlen(MARKER_LINE)) != 0 || !path ||
            end - path <= (long)MARKER_NAME_LENGTH)
            continue;
        const char *name = end - MARKER_NAME_LENGTH;
        if (strncmp(name, "/id-", strlen("/id-")) == 0)
            return snprintf(run, RUN_MAX, "%.*s", (int)(name - path), path) < RUN_MAX;
    }
    return false;
}

bool tw_parent_run_find(char *run, const struct tw_settings *settings)
{
    const char *value = getenv(VARIABLE);
    bool found = value && find_in_environment(run, value, settings);
    if (found)
        take_exec_link(run, run, parent_length(run));
    else if (!value && !getenv("TRACE_OUTPUT") && !getenv("TRACE_RUN_NAME"))
        found = take_exec_link(run, settings->output, (int)strlen(settings->output)) ||
                find_among_ancestors(run);
    return found && TW_SYS(faccessat, AT_FDCWD, run, W_OK) == 0;
}
