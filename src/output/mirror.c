#include "output/mirror.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>

#include "output/arena.h"
#include "output/file.h"
#include "output/sys.h"

enum {
    COPY_LOCK_BYTE = TW_ALIVE_LOCK_BYTE + 1,
    POLL_NS = 50 * 1000 * 1000,
    POLLS_PER_COPY = 20,
};

static char target_path[PATH_MAX]; /* empty: no mirror */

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

/* Returns 0 or an errno value, as does copy_changes(). */
static int copy_range(int target, const char *live, size_t from, size_t to)
{
    if (to > tw_file_size_limit())
        return EFBIG;
    while (from < to) {
        long written = TW_SYS(pwrite64, target, live + from, to - from, from);
        if (written < 0)
            return (int)-written;
        from += (size_t)written;
    }
    return 0;
}

static bool is_large_timeline(const struct tw_chunk *chunk)
{
    uint8_t kind = TW_LOAD(chunk->kind);
    return (kind == TW_CHUNK_EVENTS || kind == TW_CHUNK_SAMPLE_EVENTS) &&
           chunk->size > TW_ARENA_BLOCK_MAX;
}

/* Leaves the last of the disk for totals and for the program. Returns whether the copy has it. */
static bool copy_timeline(int target, char *live, size_t at)
{
    struct tw_chunk *chunk = (struct tw_chunk *)(live + at);
    uint8_t state = TW_LOAD(chunk->state);
    if (state == TW_CHUNK_COPIED)
        return true;
    if (!tw_disk_can_spare(target_path, chunk->size) ||
        copy_range(target, live, at, at + chunk->size) != 0)
        return false;
    if (state == TW_CHUNK_FULL)
        TW_STORE(chunk->state, TW_CHUNK_COPIED);
    return true;
}

/* Copies what may have changed, in few large writes. The header goes last, as it stood at the
 * start, so that it never claims more than the copy holds. */
static int copy_changes(int target, char *live, size_t size)
{
    struct tw_header header = *(struct tw_header *)live;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    size_t from = header.first_chunk, at = from;
    int error = 0;
    header.size = header.size < size ? header.size : size;
    while (at < size && !error) {
        struct tw_chunk *chunk = (struct tw_chunk *)(live + at);
        bool present = TW_LOAD(chunk->magic) == TW_CHUNK_MAGIC && chunk->size > 0 &&
                       chunk->size % TW_CHUNK_ALIGN == 0;
        size_t end = at + (present ? chunk->size : TW_CHUNK_ALIGN);
        if (present && end <= size && is_large_timeline(chunk)) {
            error = copy_range(target, live, from, at);
            header.losses[TW_TIMELINE_UNCOPIED] += !copy_timeline(target, live, at);
            from = end;
        }
        at = end;
    }
    error = error ? error : copy_range(target, live, from, size);
    if (!error) /* what was left out is a hole, also at the end */
        error = (int)-TW_SYS(ftruncate, target, size);
    if (error) {
        header.write_errno = header.write_errno ? header.write_errno : error;
        header.losses[TW_LOST_ROWS]++;
    }
    int header_error = copy_range(target, (const char *)&header, 0, sizeof header);
    return error ? error : header_error;
}

static long set_copy_lock(int fd, short type)
{
    struct flock lock = {.l_type = type, .l_start = COPY_LOCK_BYTE, .l_len = 1};
    return TW_SYS(fcntl, fd, F_OFD_SETLKW, &lock);
}

/* The lock keeps the helper from writing an older state over the program's final one. */
static int copy_out(int live_fd)
{
    struct stat status = {0};
    set_copy_lock(live_fd, F_WRLCK);
    TW_SYS(fstat, live_fd, &status);
    int target = tw_open(target_path, O_WRONLY);
    long live = TW_SYS(mmap, NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, live_fd, 0);
    int error = target < 0 ? -target : (int)-live;
    if (target >= 0 && live >= 0)
        error = copy_changes(target, (char *)live, (size_t)status.st_size);
    if (live >= 0)
        tw_unmap((void *)live, (size_t)status.st_size);
    tw_close(target);
    set_copy_lock(live_fd, F_UNLCK);
    return error;
}

static bool writer_lives(int live_fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    return TW_SYS(fcntl, live_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* A descriptor kept open here would keep the program's pipes from ending. */
static void close_all_but(int keep)
{
    struct rlimit limit = {0};
#ifdef SYS_close_range
    if ((keep == 0 || TW_SYS(close_range, 0, keep - 1) == 0) &&
        TW_SYS(close_range, keep + 1, INT_MAX) == 0)
        return;
#endif
    TW_SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (int fd = 0; (rlim_t)fd < limit.rlim_cur; fd++)
        if (fd != keep)
            tw_close(fd);
}

/* Tells readers of the copy that more is to come, where its file system has locks. */
static void mark_target_alive(void)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    TW_SYS(fcntl, tw_open(target_path, O_WRONLY), F_OFD_SETLK, &lock);
}

static void run_helper(int live_fd)
{
    const uint64_t termination = 1ULL << (SIGTERM - 1);
    const struct timespec poll = {.tv_nsec = POLL_NS};
    int polls_per_copy = POLLS_PER_COPY;
    close_all_but(live_fd);
    TW_SYS(setsid);
    TW_SYS(prctl, PR_SET_NAME, "tracewrap-copy");
    TW_SYS(chdir, "/");
    mark_target_alive();
    for (int polls = 1; writer_lives(live_fd); polls++) {
        /* After SIGTERM, SIGKILL may come at any moment. */
        if (TW_SYS(rt_sigtimedwait, &termination, NULL, &poll, sizeof termination) == SIGTERM)
            polls_per_copy = 1;
        if (polls % polls_per_copy == 0)
            copy_out(live_fd);
    }
    /* If the copy is there but lacks totals, the live file is all that has them. */
    int error = copy_out(live_fd);
    if (!error || error == ENOENT)
        TW_SYS(unlinkat, AT_FDCWD, tw_file_path(), 0);
}

/* Two forks, with no atfork handlers and no SIGCHLD, leave the program no child to wait for. */
static int spawn_helper(int live_fd)
{
    uint64_t signals = tw_signals_block();
    long child = TW_SYS(clone, 0);
    if (child == 0) {
        long helper = TW_SYS(clone, SIGCHLD);
        if (helper == 0)
            run_helper(live_fd);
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
    int live_fd = tw_open(tw_file_path(), O_RDWR);
    int error = target < 0 ? -target : copy_out(live_fd);
    error = error ? error : spawn_helper(live_fd);
    tw_close(live_fd);
    if (error) {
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
    int live_fd = tw_open(tw_file_path(), O_RDWR);
    int error = live_fd < 0 ? 0 : copy_out(live_fd); /* else the helper makes the last copy */
    tw_close(live_fd);
    tw_signals_restore(signals);
    if (error)
        tw_file_say_failure(target_path, error);
}
