#include "output/mirror.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>

#include "common/hash.h"
#include "output/file.h"
#include "output/pace.h"
#include "output/sys.h"

enum {
    COPY_LOCK_BYTE = TW_ALIVE_LOCK_BYTE + 1,
    POLL_MS = 50,
    LAST_MOMENTS_MS = 60 * 1000, /* from SIGTERM, in which SIGKILL may come at any moment */
    LAST_MOMENTS_SPEED_UP = 20,
};

static char target_path[PATH_MAX]; /* empty: no mirror */
static char manifest_path[PATH_MAX + 16];

/* Clusters have many shared file systems, and new ones come, so it is the local ones that are
 * listed. Taking a local disk for a shared one costs only the copy. */
bool tw_is_network_directory(const char *directory)
{
    static const uint32_t local_kinds[] = {
        0x0000ef53, /* ext2, ext3 and ext4 */
        0x58465342, /* XFS */
        0x9123683e, /* Btrfs */
        0x2fc12fc1, /* ZFS */
        0xf2f52010, /* F2FS */
        0xca451a4e, /* bcachefs */
        0x3153464a, /* JFS */
        0x52654973, /* ReiserFS */
        0x00003434, /* NILFS */
        0x01021994, /* tmpfs */
        0x858458f6, /* ramfs */
        0x794c7630, /* overlayfs */
        0x0000f15f, /* eCryptfs */
        0x00004d44, /* FAT */
        0x2011bab0, /* exFAT */
    };
    struct statfs disk = {0};
    if (TW_SYS(statfs, directory, &disk) != 0)
        return false;
    for (size_t i = 0; i < sizeof local_kinds / sizeof *local_kinds; i++)
        if ((uint32_t)disk.f_type == local_kinds[i])
            return false;
    return true;
}

static long set_copy_lock(int fd, short type)
{
    struct flock lock = {.l_type = type, .l_start = COPY_LOCK_BYTE, .l_len = 1};
    return TW_SYS(fcntl, fd, F_OFD_SETLKW, &lock);
}

/* The lock keeps the helper from writing an older state over the program's final one. */
static int copy_out(struct tw_copy_files files, struct tw_copy_budget *budget)
{
    set_copy_lock(files.live, F_WRLCK);
    int error = tw_copy_changes(files, budget);
    set_copy_lock(files.live, F_UNLCK);
    return error;
}

static struct tw_copy_files open_files(int flags)
{
    return (struct tw_copy_files){target_path, tw_open(tw_file_path(), O_RDWR),
                                  tw_open(manifest_path, O_RDWR | flags)};
}

static void close_files(struct tw_copy_files files)
{
    tw_close(files.live);
    tw_close(files.manifest);
}

static bool writer_lives(int live_fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    return TW_SYS(fcntl, live_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* A descriptor kept open here would keep the program's pipes from ending. */
static void close_between(int first, int last)
{
    struct rlimit limit = {0};
#ifdef SYS_close_range
    if (first > last || TW_SYS(close_range, first, last) == 0)
        return;
#endif
    TW_SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (int fd = first; fd <= last && (rlim_t)fd < limit.rlim_cur; fd++)
        tw_close(fd);
}

static void close_all_but(int one, int other)
{
    int low = one < other ? one : other, high = one < other ? other : one;
    close_between(0, low - 1);
    close_between(low + 1, high - 1);
    close_between(high + 1, INT_MAX - 1);
}

/* Tells readers of the copy that more is to come, where its file system has locks. */
static void mark_target_alive(void)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    TW_SYS(fcntl, tw_open(target_path, O_WRONLY), F_OFD_SETLK, &lock);
}

static uint64_t milliseconds(void)
{
    struct timespec now;
    TW_SYS(clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* Ranks start together, so each copies at its own point in the interval. */
static uint64_t next_turn_ms(uint64_t age_ms, uint32_t interval_ms)
{
    uint64_t phase_ms = (tw_hash_word((uint64_t)TW_LOAD(tw_header->rank) + 1) >> 32) % interval_ms;
    return age_ms + interval_ms - (age_ms + phase_ms) % interval_ms;
}

static void copy_while_writer_lives(struct tw_copy_files files)
{
    const uint64_t termination = 1ULL << (SIGTERM - 1), start_ms = milliseconds();
    const struct timespec poll = {.tv_nsec = POLL_MS * 1000000L};
    struct tw_copy_budget budget = {0};
    uint64_t refilled_ms = 0, last_moments_end_ms = 0;
    tw_copy_budget_refill(&budget, TW_LOAD(tw_header->ranks), 0, 60000);
    for (uint64_t due_ms = next_turn_ms(0, budget.interval_ms); writer_lives(files.live);) {
        long signal = TW_SYS(rt_sigtimedwait, &termination, NULL, &poll, sizeof termination);
        uint64_t age_ms = milliseconds() - start_ms;
        int32_t ranks = TW_LOAD(tw_header->ranks);
        if (signal == SIGTERM)
            last_moments_end_ms = age_ms + LAST_MOMENTS_MS;
        else if (age_ms < due_ms)
            continue;
        if (age_ms < last_moments_end_ms) {
            copy_out(files, NULL);
            due_ms = age_ms + tw_copy_interval_ms(ranks, 0) / LAST_MOMENTS_SPEED_UP;
            continue;
        }
        if (tw_copy_budget_refill(&budget, ranks, age_ms, age_ms - refilled_ms))
            copy_out(files, &budget);
        refilled_ms = age_ms;
        due_ms = next_turn_ms(age_ms, budget.interval_ms);
    }
}

static void run_helper(struct tw_copy_files files)
{
    close_all_but(files.live, files.manifest);
    TW_SYS(setsid);
    TW_SYS(prctl, PR_SET_NAME, "tracewrap-copy");
    TW_SYS(chdir, "/");
    mark_target_alive();
    copy_while_writer_lives(files);
    /* If the copy is there but lacks totals, the live file is all that has them. */
    int error = copy_out(files, NULL);
    TW_SYS(unlinkat, AT_FDCWD, manifest_path, 0);
    if (!error || error == ENOENT)
        TW_SYS(unlinkat, AT_FDCWD, tw_file_path(), 0);
}

/* Two forks, with no atfork handlers and no SIGCHLD, leave the program no child to wait for. */
static int spawn_helper(struct tw_copy_files files)
{
    uint64_t signals = tw_signals_block();
    long child = TW_SYS(clone, 0);
    if (child == 0) {
        long helper = TW_SYS(clone, SIGCHLD);
        if (helper == 0)
            run_helper(files);
        TW_SYS(exit_group, helper < 0 ? -helper : 0);
    }
    int status = 0;
    if (child > 0)
        TW_SYS(wait4, child, &status, __WALL);
    tw_signals_restore(signals);
    return child < 0 ? (int)-child : WEXITSTATUS(status);
}

bool tw_mirror_is_active(void)
{
    return target_path[0];
}

void tw_mirror_forget(void)
{
    target_path[0] = '\0';
}

int tw_mirror_start(const char *directory, const char *stem)
{
    int target = tw_file_claim_name(target_path, directory, stem);
    tw_close(target);
    tw_file_note(TW_CHUNK_PROPERTY, "scratch=", tw_file_path());
    snprintf(manifest_path, sizeof manifest_path, "%s.copied", tw_file_path());
    TW_SYS(unlinkat, AT_FDCWD, manifest_path, 0); /* one that a killed job left */
    struct tw_copy_files files = open_files(O_CREAT | O_EXCL);
    int error = target < 0 ? -target : files.manifest < 0 ? -files.manifest : copy_out(files, NULL);
    error = error ? error : spawn_helper(files);
    close_files(files);
    if (error) {
        if (files.manifest >= 0)
            TW_SYS(unlinkat, AT_FDCWD, manifest_path, 0);
        TW_SYS(unlinkat, AT_FDCWD, tw_file_path(), 0);
        if (target >= 0)
            TW_SYS(unlinkat, AT_FDCWD, target_path, 0);
        tw_mirror_forget();
    }
    return error;
}

void tw_mirror_flush(void)
{
    if (!tw_mirror_is_active())
        return;
    uint64_t signals = tw_signals_block();
    struct tw_copy_files files = open_files(0);
    bool has_files = files.live >= 0 && files.manifest >= 0; /* else the helper makes the copy */
    int error = has_files ? copy_out(files, NULL) : 0;
    close_files(files);
    tw_signals_restore(signals);
    if (error)
        tw_file_say_failure(target_path, error);
}
