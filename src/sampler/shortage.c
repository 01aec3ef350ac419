#include "sampler/shortage.h"

#include <limits.h>
#include <sys/resource.h>

#include "core/process.h"
#include "output/sys.h"

enum {
    LONGEST_NAME = 32 /* of a cgroup's files */
};

/* `reading` guards the rest, which is too large for a handler's stack. */
static bool reading, searched;
static char text[2048], path[512];
static unsigned long mask[8192 / LONG_WIDTH];
static size_t path_length; /* of the cgroup with the smallest quota */
static uint64_t quota, first_throttled_ns;

static void note_affinity(struct tw_thread_record *record)
{
    long bytes = TW_SYS(sched_getaffinity, 0, sizeof mask, mask);
    uint16_t count = 0;
    for (long cpu = 0; cpu < bytes * CHAR_BIT; cpu++)
        if (mask[cpu / LONG_WIDTH] >> cpu % LONG_WIDTH & 1) {
            record->first_cpu = count++ ? record->first_cpu : (uint16_t)cpu;
            record->last_cpu = (uint16_t)cpu;
        }
    record->cpu_count = count;
    long priority = TW_SYS(getpriority, PRIO_PROCESS, 0);
    record->nice = (int16_t)(priority > 0 ? NZERO - priority : 0);
}

/* Reads a file of the cgroup whose directory is the first `length` bytes of the path. */
static const char *read_cgroup(size_t length, const char *name)
{
    static char file[sizeof path + LONGEST_NAME];
    stpcpy(mempcpy(file, path, length), name);
    tw_read_file(file, text, sizeof text);
    return text;
}

/* In thousandths of a CPU, or 0 for none. Version 2 has one file, and version 1 has two. */
static uint64_t read_quota(size_t length)
{
    uint64_t allowed_us = tw_number_after(read_cgroup(length, "/cpu.max"), "");
    uint64_t period_us = tw_number_after(text, " ");
    if (!period_us && (allowed_us = tw_number_after(read_cgroup(length, "/cpu.cfs_quota_us"), "")))
        period_us = tw_number_after(read_cgroup(length, "/cpu.cfs_period_us"), "");
    return period_us ? allowed_us * 1000 / period_us : 0;
}

static uint64_t read_throttled_ns(void)
{
    read_cgroup(path_length, "/cpu.stat");
    return tw_number_after(text, "throttled_usec ") * 1000 +
           tw_number_after(text, "throttled_time ");
}

/* A batch system sets the quota on an ancestor. A container may see its own cgroup as the root. */
static void find_quota(void)
{
    tw_read_file("/proc/self/cgroup", text, sizeof text);
    const char *old = strstr(text, ":cpu,") ? strstr(text, ":cpu,") : strstr(text, ":cpu:");
    const char *line = old ? old : strstr(text, "0::/"), *own = line ? strchr(line, '/') : NULL;
    char *end = stpcpy(path, old ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    size_t root = (size_t)(end - path), length = own ? strcspn(own, "\n") : 0;
    if (!own || root + length >= sizeof path)
        return;
    *(char *)mempcpy(end, own, length) = '\0';
    for (length += root; length >= root; length--) {
        uint64_t here = !path[length] || path[length] == '/' ? read_quota(length) : 0;
        if (here && (!quota || here < quota)) {
            quota = here;
            path_length = length;
        }
    }
    first_throttled_ns = quota ? read_throttled_ns() : 0;
}

void tw_note_shortage(struct tw_thread_record *record)
{
    if (TW_SWAP(reading, true))
        return;
    note_affinity(record);
    if (!searched)
        find_quota();
    searched = true;
    uint64_t throttled_ns = quota ? tw_ticks_between(first_throttled_ns, read_throttled_ns()) : 0;
    if (throttled_ns) {
        record->throttled_ns = throttled_ns;
        record->quota = quota;
    }
    TW_STORE(reading, false);
}

void tw_forget_shortage(void)
{
    reading = searched = false;
    quota = 0;
}
