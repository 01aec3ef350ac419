#include "replay/forked_passes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parallel/children.h"

enum {
    READ_BYTES = 1 << 20
};

struct child {
    pid_t pid;
    int fd;      /* of its pipe; -1 once it has ended */
    char *bytes; /* an array: what it has sent, and in the end its results; NULL if it failed */
};

static _Noreturn void be_child(const struct tw_model *model, struct tw_pass pass, int fd)
{
    FILE *out = fdopen(fd, "w");
    if (!out)
        _exit(1);
    char *bytes = tw_run_and_pack(model, pass);
    _exit(fwrite(bytes, 1, arrlenu(bytes), out) != arrlenu(bytes) || fflush(out) != 0);
}

static struct child start(const struct tw_model *model, const struct tw_pass *pass)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (struct child){.fd = -1};
    fcntl(ends[0], F_SETPIPE_SZ, READ_BYTES);
    pid_t pid = tw_fork_child();
    if (pid == 0)
        be_child(model, *pass, ends[1]);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    return (struct child){.pid = pid, .fd = pid < 0 ? -1 : ends[0]};
}

static void reap(struct child *child)
{
    int status = 0;
    close(child->fd);
    child->fd = -1;
    if (waitpid(child->pid, &status, 0) != child->pid || status != 0)
        arrfree(child->bytes);
}

static void read_from(struct child *child)
{
    size_t had = arrlenu(child->bytes);
    ssize_t got = read(child->fd, arraddnptr(child->bytes, READ_BYTES), READ_BYTES);
    TW_SHORTEN(child->bytes, had + (got > 0 ? (size_t)got : 0));
    if (got == 0 || (got < 0 && errno != EINTR))
        reap(child);
}

/* Waits until one of them has sent something. */
static void read_from_any(struct child *children)
{
    struct pollfd *pipes = NULL;
    TW_EACH (child, children)
        if (child->fd >= 0)
            arrput(pipes, ((struct pollfd){.fd = child->fd, .events = POLLIN}));
    if (pipes && poll(pipes, arrlenu(pipes), -1) > 0) {
        const struct pollfd *pipe = pipes;
        TW_EACH (child, children)
            if (child->fd >= 0 && pipe++->revents)
                read_from(child);
    }
    arrfree(pipes);
}

static size_t count_running(const struct child *children)
{
    size_t count = 0;
    TW_EACH (child, children)
        count += child->fd >= 0;
    return count;
}

bool tw_run_in_children(const struct tw_model *model, const struct tw_pass *passes, size_t jobs,
                        tw_take_pass *take, void *context)
{
    struct child *children = NULL;
    bool goes_on = true;
    for (size_t next = 0; goes_on && next < arrlenu(passes);) {
        size_t started = arrlenu(children);
        /* Results that wait for their turn take memory, so none starts too far ahead. */
        if (started == next || (started < arrlenu(passes) && started < next + 2 * jobs &&
                                count_running(children) < jobs)) {
            arrput(children, start(model, &passes[started]));
        } else if (children[next].fd >= 0) {
            read_from_any(children);
        } else {
            struct tw_pass pass = passes[next];
            if (children[next].bytes)
                tw_unpack_results(children[next].bytes, &pass);
            else
                tw_run_pass(model, &pass);
            arrfree(children[next].bytes);
            goes_on = take(context, &pass);
            next++;
        }
    }
    TW_EACH (child, children) {
        if (child->fd >= 0) {
            kill(child->pid, SIGKILL);
            reap(child);
        }
        arrfree(child->bytes);
    }
    arrfree(children);
    return goes_on;
}
