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

static char exec_link[PATH_MAX];
static long exec_pid;

static void format_exec_link(char link[static PATH_MAX], const char *output)
{
    snprintf(link, PATH_MAX, "%.*s/.exec-%016" PRIx64, RUN_MAX, output,
             tw_process_signature(TW_SYS(getpid)));
}

void tw_parent_run_show(const char *run, uint64_t id, const char *output)
{
    static long mapped;
    char marker[PATH_MAX];
    snprintf(marker, sizeof marker, "%.*s/" TW_MARKER_FORMAT, RUN_MAX, run, id);
    if (mapped > 0)
        TW_SYS(munmap, mapped, 1);
    int fd = tw_open(marker, O_RDONLY);
    mapped = TW_SYS(mmap, MARKER_ADDRESS, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    tw_close(fd);
    if (output) {
        exec_pid = TW_SYS(getpid);
        format_exec_link(exec_link, output);
    }
}

/* A forked child needs no link, since it has an ancestor. */
void tw_parent_run_executing(const char *run, bool executing)
{
    if (TW_SYS(getpid) != exec_pid)
        return;
    if (executing)
        TW_SYS(symlinkat, run, AT_FDCWD, exec_link);
    else
        TW_SYS(unlinkat, AT_FDCWD, exec_link, 0);
}

static bool find_before_exec(char *run, const struct tw_settings *settings)
{
    char link[PATH_MAX];
    format_exec_link(link, settings->output);
    long length = TW_SYS(readlinkat, AT_FDCWD, link, run, RUN_MAX - 1);
    run[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool find_among_ancestors(char *run)
{
    long pid = TW_SYS(getppid);
    for (int i = 0; i < TW_MOST_ANCESTORS && pid > 0; i++, pid = tw_parent_of(pid)) {
        size_t length;
        const char *line = tw_read_proc_file(pid, "maps", &length);
        const char *end = strchrnul(line, '\n'), *path = strchr(line, '/');
        const char *name = end - strlen("/id-0123456789abcdef");
        if (strncmp(line, MARKER_LINE, strlen(MARKER_LINE)) == 0 && path && path < name &&
            strncmp(name, "/id-", strlen("/id-")) == 0)
            return snprintf(run, RUN_MAX, "%.*s", (int)(name - path), path) < RUN_MAX;
    }
    return false;
}

bool tw_parent_run_find(char *run, const struct tw_settings *settings)
{
    const char *value = getenv(VARIABLE);
    bool has_chosen = getenv("TRACE_OUTPUT") || getenv("TRACE_RUN_NAME");
    bool found =
        value ? find_in_environment(run, value, settings)
              : !has_chosen && (find_before_exec(run, settings) || find_among_ancestors(run));
    return found && TW_SYS(faccessat, AT_FDCWD, run, W_OK) == 0;
}
