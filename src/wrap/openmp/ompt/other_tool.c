/* Finds the other tool, and logs the search. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/trim.h"
#include "core/entries.h"
#include "core/process.h"
#include "wrap/openmp/ompt/ompt.h"

struct tool_search {
    unsigned version;
    const char *runtime;
    int log; /* a descriptor, or -1 */
    ompt_start_tool_result_t *tool;
};

__attribute__((format(printf, 2, 3))) static void note(const struct tool_search *search,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (search->log >= 0)
        vdprintf(search->log, format, arguments);
    va_end(arguments);
}

static int open_log(const char *name)
{
    if (!*name || strcasecmp(name, "disabled") == 0)
        return -1;
    if (strcasecmp(name, "stdout") == 0 || strcasecmp(name, "stderr") == 0)
        return fcntl(strcasecmp(name, "stdout") == 0 ? STDOUT_FILENO : STDERR_FILENO,
                     F_DUPFD_CLOEXEC, 0);
    /* Every rank of a job may write to it. */
    int log = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        tw_warn("TRACE_TOOL_VERBOSE_INIT: %.200s cannot be written: %s.", name, strerror(errno));
    return log;
}

/* Returns NULL, or the loader's reason for having no ompt_start_tool() to call. */
static const char *try_scope(struct tool_search *search, void *scope)
{
    ompt_start_tool_result_t *(*start)(unsigned, const char *) = dlsym(scope, "ompt_start_tool");
    if (!start)
        return dlerror();
    search->tool = start(search->version, search->runtime);
    return NULL;
}

static void try_library(struct tool_search *search, const char *origin, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    const char *reason = library ? try_scope(search, library) : dlerror();
    note(search, "tracewrap: %s: %s: %s%s\n", origin, path,
         reason         ? "failed: "
         : search->tool ? "started"
                        : "declined to start",
         reason ? reason : "");
    if (reason && tw_is_recording())
        tw_warn("%s: the tool %.200s could not be loaded: %.200s.", origin, path, reason);
}

static void try_list(struct tool_search *search, const char *origin, const char *list)
{
    while (list && *list && !search->tool) {
        char item[PATH_MAX];
        int length = (int)strcspn(list, ":");
        snprintf(item, sizeof item, "%.*s", length, list);
        list += length + (list[length] == ':');
        const char *path = tw_trim(item);
        if (*path)
            try_library(search, origin, path);
    }
}

/* In libomp's own order. It starts Archer unasked, without which ThreadSanitizer sees races. */
static void try_those_of_libomp(struct tool_search *search, const char *listed)
{
    extern void __tsan_init(void) __attribute__((weak));
    try_scope(search, RTLD_NEXT);
    if (search->tool)
        note(search, "tracewrap: a tool that the program had loaded: started\n");
    try_list(search, "OMP_TOOL_LIBRARIES", listed);
    if (!search->tool && __tsan_init)
        try_library(search, "ThreadSanitizer", "libarcher.so");
}

ompt_start_tool_result_t *tw_other_tool_start(unsigned version, const char *runtime, bool recording)
{
    const struct tw_settings *settings = &tw_process.settings;
    const char *listed = secure_getenv("OMP_TOOL_LIBRARIES");
    struct tool_search search = {version, runtime, open_log(settings->tool_log), NULL};
    try_list(&search, "TRACE_TOOL_LIBRARIES", settings->tool_libraries);
    if (search.tool && listed && *listed) {
        static const char text[] = "OMP_TOOL_LIBRARIES was not tried, since a tool of "
                                   "TRACE_TOOL_LIBRARIES started, and only one can run alongside.";
        note(&search, "tracewrap: %s\n", text);
        if (recording)
            tw_warn("%s", text);
    }
    if (!search.tool && recording)
        try_those_of_libomp(&search, listed);
    if (!search.tool)
        note(&search, "tracewrap: no other tool was started\n");
    if (search.log >= 0)
        close(search.log);
    return search.tool;
}
