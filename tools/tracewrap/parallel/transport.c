#include "parallel/transport.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/containers.h"
#include "parallel/children.h"

static const struct tw_transport *launcher;
static int own_rank, rank_count = 1;

/* Without a launcher: an array by rank. A child has only the first. */
static struct peer {
    pid_t pid;
    int socket;
} * peers;

void tw_transport_open(const struct tw_transport *plugin)
{
    launcher = plugin;
    launcher->open(&own_rank, &rank_count);
}

bool tw_is_launched(void)
{
    return launcher;
}

/* They are waited for, so that their CPU time counts as this process's. */
static void end_children(void)
{
    if (peers->pid != getpid())
        return;
    for (int rank = 1; rank < rank_count; rank++)
        kill(peers[rank].pid, SIGKILL);
    for (int rank = 1; rank < rank_count; rank++)
        waitpid(peers[rank].pid, NULL, 0);
}

static bool add_child(void (*serve)(void))
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t pid = tw_fork_child();
    if (pid == 0) {
        own_rank = rank_count++;
        peers->socket = ends[1];
        serve();
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        arrput(peers, ((struct peer){pid, ends[0]}));
    return pid > 0;
}

void tw_transport_add_children(int size, void (*serve)(void))
{
    if (launcher || size <= rank_count)
        return;
    if (!peers) {
        arrput(peers, (struct peer){.pid = getpid()});
        atexit(end_children);
    }
    while (rank_count < size && add_child(serve))
        rank_count++;
}

int tw_transport_rank(void)
{
    return own_rank;
}

int tw_transport_size(void)
{
    return rank_count;
}

/* Sends or receives all the bytes. Returns false if the other process has ended. */
static bool transfer(int rank, char *bytes, size_t size, bool sends)
{
    int socket = peers[rank].socket;
    while (size > 0) {
        ssize_t done = sends ? send(socket, bytes, size, MSG_NOSIGNAL) : read(socket, bytes, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        size -= (size_t)done;
    }
    return true;
}

void tw_transport_send(int to, const void *message, size_t size)
{
    if (launcher)
        launcher->send(to, message, size);
    else if (transfer(to, (char *)&size, sizeof size, true))
        transfer(to, (char *)message, size, true);
}

void *tw_transport_receive(int from, size_t *size)
{
    if (launcher)
        return launcher->receive(from, size);
    char *message =
        transfer(from, (char *)size, sizeof *size, false) ? tw_resize(NULL, *size + 1) : NULL;
    if (!message || !transfer(from, message, *size, false))
        *size = 0;
    return message;
}
