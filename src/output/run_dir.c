#include "output/run_dir.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "common/hash.h"
#include "output/format.h"
#include "output/launch.h"
#include "output/parent_run.h"
#include "output/sys.h"

/* Leaves room in a path for a run's name and the names of the files in it. */
enum {
    OUTPUT_MAX = PATH_MAX - 1024,
    NAME_TRIES = 100000
};

static char run_dir[PATH_MAX];

const char *tw_run_dir(void)
{
    return run_dir;
}

int tw_make_directory(char *path, const char *directory)
{
    size_t length = 0;
    if (directory[0] != '/') {
        long size = TW_SYS(getcwd, path, OUTPUT_MAX);
        if (size < 0)
            return (int)-size;
        length = (size_t)size;
        path[length - 1] = '/';
    }
    if (length + strlen(directory) >= OUTPUT_MAX)
        return ENAMETOOLONG;
    memcpy(path + length, directory, strlen(directory) + 1);

    long result = TW_SYS(mkdirat, AT_FDCWD, path, 0777);
    for (char *end = path; result == -ENOENT && *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        long step = TW_SYS(mkdirat, AT_FDCWD, path, 0777);
        *end = separator;
        if (!separator || (step < 0 && step != -EEXIST))
            result = step;
        if (step == -ENOENT)
            break;
    }
    return result == -EEXIST ? 0 : (int)-result;
}

static uint64_t random_id(void)
{
    struct timespec now = {0};
    TW_SYS(clock_gettime, CLOCK_REALTIME, &now);
    uint64_t bytes[2] = {(uint64_t)TW_SYS(getpid)};
    TW_SYS(getrandom, bytes, sizeof bytes, GRND_NONBLOCK);
    return tw_hash_bytes(tw_hash_bytes(TW_HASH_START, bytes, sizeof bytes), &now, sizeof now);
}

/* In UTC, and by hand: gmtime_r() would fix libc's time zone before the program can set it. */
static void make_up_name(char *name, const char *program, uint64_t id)
{
    struct timespec now = {0};
    TW_SYS(clock_gettime, CLOCK_REALTIME, &now);
    long day = now.tv_sec / 86400, second = now.tv_sec % 86400;
    int year = 1970, month = 0;
    for (;;) {
        static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
        bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        int length = lengths[month] + (month == 1 && leap);
        if (day < length)
            break;
        day -= length;
        month = (month + 1) % 12;
        year += month == 0;
    }
    snprintf(name, TW_RUN_NAME_MAX, "%.64s-%04d%02d%02ld-%02ld%02ld%02ld-%06" PRIx64,
             program + strspn(program, "."), year, month + 1, day + 1, second / 3600,
             second / 60 % 60, second % 60, id >> 40);
}

/* Ranks start at different times, and may be different programs. The first one's name wins. */
static void agree_on_name(char *name, const char *output, uint64_t launch)
{
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%.*s/.launch-%016" PRIx64, OUTPUT_MAX, output, launch);
    if (TW_SYS(symlinkat, name, AT_FDCWD, link) != -EEXIST)
        return;
    long length = TW_SYS(readlinkat, AT_FDCWD, link, name, TW_RUN_NAME_MAX - 1);
    if (length > 0)
        name[length] = '\0';
}

static bool holds_marker(const char *directory, const char *marker)
{
    int fd = tw_open(directory, O_PATH);
    bool found = TW_SYS(faccessat, fd, marker, F_OK) == 0;
    tw_close(fd);
    return found;
}

/* Takes NAME, NAME.2 or a later one: the first that is free or already this run's. A directory
 * appears by one rename with the run's marker inside, so nobody waits and no two runs mix. */
static int claim(const char *output, const char *name, uint64_t id)
{
    char draft[PATH_MAX], marker[32];
    snprintf(marker, sizeof marker, TW_MARKER_FORMAT, id);
    snprintf(draft, sizeof draft, "%.*s/.new-%016" PRIx64, OUTPUT_MAX, output, random_id());
    long result = TW_SYS(mkdirat, AT_FDCWD, draft, 0777);
    if (result < 0)
        return (int)-result;
    int draft_fd = tw_open(draft, O_PATH);
    result = TW_SYS(openat, draft_fd, marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    tw_close((int)result);

    bool taken = result >= 0, renamed = false;
    for (int n = 1; taken && n < NAME_TRIES; n++) {
        snprintf(run_dir, sizeof run_dir, n == 1 ? "%s/%s" : "%s/%s.%d", output, name, n);
        result = TW_SYS(renameat2, AT_FDCWD, draft, AT_FDCWD, run_dir, 0);
        renamed = result == 0;
        taken = result == -ENOTEMPTY || result == -EEXIST || result == -ENOTDIR;
        if (!renamed && holds_marker(run_dir, marker)) {
            taken = false;
            result = 0;
        }
    }
    if (!renamed) {
        TW_SYS(unlinkat, draft_fd, marker, 0);
        TW_SYS(unlinkat, AT_FDCWD, draft, AT_REMOVEDIR);
    }
    tw_close(draft_fd);
    return (int)-result;
}

/* Returns 0 or an errno value. */
static int begin_run(const char *output, const struct tw_settings *settings, const char *program)
{
    char name[TW_RUN_NAME_MAX];
    memcpy(name, settings->run_name, sizeof name);
    uint64_t launch = tw_launch_id(output, name), id = launch ? launch : random_id();
    if (!name[0]) {
        make_up_name(name, program, id);
        if (launch)
            agree_on_name(name, output, launch);
    }
    int error = claim(output, name, id);
    if (!error)
        tw_parent_run_show(run_dir, id);
    return error;
}

/* Spawned processes number their ranks from 0 again, so they get a run inside their parents'. */
static int enter_spawned_run(void)
{
    char outer[PATH_MAX], name[32];
    bool is_inside = strncmp(basename(run_dir), TW_SPAWNED_PREFIX, strlen(TW_SPAWNED_PREFIX)) == 0;
    uint64_t id = is_inside ? 0 : tw_spawn_id(run_dir);
    if (!id)
        return 0;
    memcpy(outer, run_dir, sizeof outer);
    snprintf(name, sizeof name, TW_SPAWNED_PREFIX "%06" PRIx64, tw_hash_word(id) >> 40);
    int error = claim(outer, name, id);
    if (!error)
        tw_parent_run_show(run_dir, id);
    return error;
}

int tw_run_dir_open(const struct tw_settings *settings, const char *program, bool *inherited)
{
    char output[PATH_MAX];
    *inherited = tw_parent_run_find(run_dir, settings);
    int error = *inherited ? 0 : tw_make_directory(output, settings->output);
    if (!error && !*inherited)
        error = begin_run(output, settings, program);
    error = error ? error : enter_spawned_run();
    if (error)
        run_dir[0] = '\0';
    else
        tw_parent_run_export(run_dir, settings);
    return error;
}
