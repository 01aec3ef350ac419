#include "replay/plugin/transport.h"

#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    MOST_BYTES_UNDER_WAY = 8 << 20,
    EAGER_TRIES = 200,
    SLEEP_US = 50
};

struct message {
    MPI_Request request;
    void *bytes;
    size_t size;
    STAILQ_ENTRY(message) link;
};

static STAILQ_HEAD(, message) under_way = STAILQ_HEAD_INITIALIZER(under_way);
static size_t bytes_under_way;
static int self;

static void *allocate(size_t size)
{
    void *memory = malloc(size ? size : 1);
    if (!memory) {
        fputs("tracewrap: out of memory\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
        abort();
    }
    return memory;
}

/* MPI's own waits spin, which would take a CPU from a process that has work. */
static void back_off(size_t tries)
{
    if (tries < EAGER_TRIES)
        sched_yield();
    else
        usleep(SLEEP_US);
}

static void clear_delivered(size_t most_bytes_left)
{
    size_t tries = 0;
    for (struct message *message; (message = STAILQ_FIRST(&under_way));) {
        int done;
        MPI_Test(&message->request, &done, MPI_STATUS_IGNORE);
        if (!done && bytes_under_way <= most_bytes_left)
            return;
        if (!done) {
            back_off(tries++);
            continue;
        }
        STAILQ_REMOVE_HEAD(&under_way, link);
        bytes_under_way -= message->size;
        free(message->bytes);
        free(message);
    }
}

static void transport_open(int *own_rank, int *rank_count)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &self);
    MPI_Comm_size(MPI_COMM_WORLD, rank_count);
    *own_rank = self;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test completes the requests */
static void transport_send(int to, void *bytes, size_t size)
{
    if (size > INT_MAX) {
        fputs("tracewrap: this run's results are too large to share; use one process\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    struct message *message = allocate(sizeof *message);
    *message = (struct message){.bytes = bytes, .size = size};
    MPI_Isend(bytes, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD, &message->request);
    STAILQ_INSERT_TAIL(&under_way, message, link);
    bytes_under_way += size;
    clear_delivered(self == 0 ? MOST_BYTES_UNDER_WAY : (size_t)-1);
}

static void *transport_receive(int from, size_t *size)
{
    MPI_Status status;
    int found, count;
    clear_delivered((size_t)-1);
    for (size_t tries = 0;; back_off(tries++)) {
        MPI_Iprobe(from, 0, MPI_COMM_WORLD, &found, &status);
        if (found)
            break;
    }
    MPI_Get_count(&status, MPI_BYTE, &count);
    *size = (size_t)count;
    void *bytes = allocate(*size);
    MPI_Request request;
    MPI_Irecv(bytes, count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
    for (size_t tries = 0;; back_off(tries++)) {
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        if (found)
            break;
    }
    return bytes;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void transport_close(void)
{
    clear_delivered(0);
    MPI_Finalize();
}

const struct tw_transport tw_transport = {transport_open, transport_send, transport_receive,
                                          transport_close};
