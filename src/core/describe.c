#include "core/describe.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "arch/arch.h"
#include "common/version.h"
#include "core/clock.h"
#include "output/file.h"
#include "output/launch.h"
#include "output/sys.h"

/* Only one thread describes the process, or attaches a module, at a time. */
static char text[PATH_MAX];

void tw_describe_stem(char *stem, size_t size)
{
    struct utsname system = {0};
    TW_SYS(uname, &system);
    snprintf(stem, size, "%s-%ld", system.nodename, TW_SYS(getpid));
    for (char *slash = stem; (slash = strchr(slash, '/'));)
        *slash = '_';
}

struct tw_header tw_describe_header(void)
{
    struct tw_clock_pair now = tw_clock_pair();
    struct tw_header header = {.pid = (int32_t)TW_SYS(getpid),
                               .start_unix_ns = tw_clock_ns(CLOCK_REALTIME),
                               .start = now,
                               .latest = {now, now}};
    /* MPI_Init gives the rank for certain, but the job may be killed before it returns. */
    tw_launch_rank(&header.rank, &header.ranks);
    return header;
}

/* As a list of ranges: 0-3,8 */
static void describe_cpus(void)
{
    static cpu_set_t cpus[8];
    size_t length = 0, count = sizeof cpus * CHAR_BIT;
    TW_SYS(sched_getaffinity, 0, sizeof cpus, cpus);
    text[0] = '\0';
    for (size_t cpu = 0; cpu < count && length + 32 < sizeof text; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof cpus, cpus))
            continue;
        size_t first = cpu;
        while (CPU_ISSET_S(cpu + 1, sizeof cpus, cpus))
            cpu++;
        length += (size_t)snprintf(text + length, sizeof text - length,
                                   first == cpu ? ",%zu" : ",%zu-%zu", first, cpu);
    }
    tw_file_note(TW_CHUNK_PROPERTY, "cpus=", text + (length > 0));
}

static void describe_command(void)
{
    size_t length = tw_read_file("/proc/self/cmdline", text, sizeof text);
    for (size_t i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
    tw_file_note(TW_CHUNK_PROPERTY, "command=", text);
}

void tw_describe_process(void)
{
    struct utsname system = {0};
    TW_SYS(uname, &system);
    tw_file_note(TW_CHUNK_PROPERTY, "host=", system.nodename);
    tw_file_note(TW_CHUNK_PROPERTY, "program=", program_invocation_short_name);
    tw_file_note(TW_CHUNK_PROPERTY, "version=", TW_VERSION);
    tw_file_note(TW_CHUNK_PROPERTY, "clock=", tw_clock_is_counter ? "counter" : "monotonic");
    tw_file_note(TW_CHUNK_PROPERTY, "clock_source=", tw_clock_source());
    tw_file_note(TW_CHUNK_PROPERTY, "vectors=", tw_arch_wide_vectors());
    describe_cpus();
    describe_command();
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "TRACE_", 6) == 0 || strncmp(*variable, "OMP_", 4) == 0)
            tw_file_note(TW_CHUNK_PROPERTY, *variable, "");
}

void tw_describe_wrappers(const struct tw_attachment *module)
{
    for (const struct tw_call *call = module->calls; call < module->calls_end;) {
        char *end = text;
        for (; call < module->calls_end && end + strlen(call->name) + 1 < text + sizeof text;
             call++)
            end = stpcpy(stpcpy(end, end == text ? "" : " "), call->name);
        tw_file_note(TW_CHUNK_PROPERTY, "wrapped=", text);
    }
}
