#include "output/sys.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

/* The errors that files and timers can give. strerror() itself may allocate and lock. */
static const int known_errors[] = {EPERM,  ENOENT, EIO,     EAGAIN, ENOMEM, EACCES,       EEXIST,
                                   ENODEV, EMFILE, ENOTDIR, EINVAL, ENFILE, ENAMETOOLONG, EFBIG,
                                   ENOSPC, EROFS,  ENOSYS,  ELOOP,  EDQUOT, ESTALE};
enum {
    KNOWN_ERRORS = sizeof known_errors / sizeof *known_errors
};
static const char *error_texts[KNOWN_ERRORS];

bool (*tw_is_handling_sample)(void);

static struct stat first_stderr;
static size_t page_size;
static int descriptor_users;

long tw_syscall(long number, const long arguments[6])
{
    int saved = errno;
    long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                          arguments[4], arguments[5]);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

void tw_sys_init(void)
{
    page_size = getauxval(AT_PAGESZ);
    TW_SYS(fstat, STDERR_FILENO, &first_stderr);
    for (size_t i = 0; i < KNOWN_ERRORS; i++)
        error_texts[i] = strerror(known_errors[i]);
}

size_t tw_page_size(void)
{
    return page_size;
}

void *tw_map(size_t size)
{
    long address =
        TW_SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

void tw_unmap(void *memory, size_t size)
{
    TW_SYS(munmap, memory, size);
}

int tw_open(const char *path, int flags)
{
    return (int)TW_SYS(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

void tw_close(int fd)
{
    if (fd >= 0)
        TW_SYS(close, fd);
}

enum {
    MOST_AT_ONCE = 4,
    MOST_WITH_HANDLERS = 40,
    LONGEST_WAIT_NS = 50 * 1000 * 1000,
};

/* The more threads wait, the longer each sleeps. Thousands that all woke often would take the CPUs
 * from the few that have the turns. Returns the time asked for. */
static long nap(void)
{
    enum {
        SHORTEST_NS = 250 * 1000,
        NS_FOR_EACH = 20 * 1000
    };
    static int nappers;
    long ns = SHORTEST_NS + (long)TW_ADD(nappers, 1) * NS_FOR_EACH;
    const struct timespec length = {.tv_nsec = ns < LONGEST_WAIT_NS ? ns : LONGEST_WAIT_NS};
    TW_SYS(nanosleep, &length);
    TW_ADD(nappers, -1);
    return length.tv_nsec;
}

bool tw_wait_if_turns_are_taken(long *waited_ns)
{
    if (!tw_in_handler() && TW_LOAD(descriptor_users) >= MOST_AT_ONCE &&
        *waited_ns < 4L * LONGEST_WAIT_NS) {
        *waited_ns += nap();
        return true;
    }
    return false;
}

bool tw_descriptor_turn_begin(void)
{
    static unsigned takeovers;
    unsigned seen = TW_LOAD(takeovers);
    for (long waited_ns = 0;;) {
        int users = TW_LOAD(descriptor_users);
        if (users < (tw_in_handler() ? MOST_WITH_HANDLERS : MOST_AT_ONCE)) {
            if (TW_CAS(descriptor_users, users, users + 1))
                return true;
        } else if (tw_in_handler()) {
            return false;
        } else if (waited_ns < LONGEST_WAIT_NS) {
            waited_ns += nap();
        } else if (TW_CAS(takeovers, seen, seen + 1)) {
            /* A fork or a jump may have taken a user away for good, so one waiter takes its place.
             * If all did, a disk that is only slow would cost the program its descriptors. */
            return true;
        } else {
            waited_ns = 0;
        }
    }
}

void tw_descriptor_turn_end(void)
{
    int users = TW_LOAD(descriptor_users);
    while (users > 0 && !TW_CAS(descriptor_users, users, users - 1))
        continue;
}

bool tw_descriptors_are_scarce(void)
{
    return TW_LOAD(descriptor_users) >= 8;
}

size_t tw_read_file(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    /* What a handler reads it can do without, so most of the turns are left for the file. */
    if ((tw_in_handler() && tw_descriptors_are_scarce()) || !tw_descriptor_turn_begin())
        return 0;
    int fd = tw_open(path, O_RDONLY);
    long length = TW_SYS(read, fd, text, size - 1);
    tw_close(fd);
    tw_descriptor_turn_end();
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

uint64_t tw_number_after(const char *text, const char *mark)
{
    uint64_t number = 0;
    text = strstr(text, mark);
    for (text = text ? text + strlen(mark) : ""; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (uint64_t)(*text - '0');
    return number;
}

uint64_t tw_file_size_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    TW_SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    return limit.rlim_cur;
}

uint64_t tw_signals_block(void)
{
    uint64_t all = ~0ULL, before = 0;
    TW_SYS(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    return before;
}

void tw_signals_restore(uint64_t mask)
{
    TW_SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

const char *tw_error_text(int error)
{
    for (size_t i = 0; i < KNOWN_ERRORS; i++)
        if (known_errors[i] == error)
            return error_texts[i];
    return "Unexpected system error";
}

/* Writing must neither land in a file of the program's nor raise SIGPIPE or SIGXFSZ. */
static bool stderr_takes(size_t size)
{
    struct stat now = {0};
    struct pollfd reader = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec no_wait = {0};
    TW_SYS(ppoll, &reader, 1, &no_wait);
    return TW_SYS(fstat, STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino && reader.revents == POLLOUT &&
           (!S_ISREG(now.st_mode) || (uint64_t)now.st_size + size <= tw_file_size_limit());
}

void tw_say_parts(const char *const *parts)
{
    enum {
        MOST_PARTS = 6
    };
    static char prefix[] = "tracewrap: ", newline[] = "\n";
    struct iovec line[MOST_PARTS + 2] = {{prefix, sizeof prefix - 1}};
    size_t count = 1, size = sizeof prefix;
    for (; *parts && count <= MOST_PARTS; parts++) {
        line[count] = (struct iovec){(char *)*parts, strlen(*parts)};
        size += line[count++].iov_len;
    }
    line[count++] = (struct iovec){newline, 1};
    if (stderr_takes(size))
        TW_SYS(writev, STDERR_FILENO, line, count);
}

void tw_say(const char *message)
{
    tw_say_parts((const char *const[]){message, NULL});
}

bool tw_stderr_is_terminal(void)
{
    struct termios unused;
    return TW_SYS(ioctl, STDERR_FILENO, TCGETS, &unused) == 0;
}
