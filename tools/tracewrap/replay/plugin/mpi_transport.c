#include "replay/transport.h"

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
    NAP_US = 50
};

struct parcel {
    MPI_Request request;
    void *bytes;
    size_t size;
    STAILQ_ENTRY(parcel) link;
};

static STAILQ_HEAD(, parcel) under_way = STAILQ_HEAD_INITIALIZER(under_way);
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
static void stand_by(size_t tries)
{
    if (tries < EAGER_TRIES)
        sched_yield();
    else
        usleep(NAP_US);
}

static void clear_delivered(size_t most_bytes_left)
{
    size_t tries = 0;
    for (struct parcel *parcel; (parcel = STAILQ_FIRST(&under_way));) {
        int done;
        MPI_Test(&parcel->request, &done, MPI_STATUS_IGNORE);
        if (!done && bytes_under_way <= most_bytes_left)
            return;
        if (!done) {
            stand_by(tries++);
            continue;
        }
        STAILQ_REMOVE_HEAD(&under_way, link);
        bytes_under_way -= parcel->size;
        free(parcel->bytes);
        free(parcel);
    }
}

static void post_open(int *member, int *members)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &self);
    MPI_Comm_size(MPI_COMM_WORLD, members);
    *member = self;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test completes the requests */
static void post_send(int to, void *bytes, size_t size)
{
    if (size > INT_MAX) {
        fputs("tracewrap: this run's results are too large to share; use one process\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    struct parcel *parcel = allocate(sizeof *parcel);
    *parcel = (struct parcel){.bytes = bytes, .size = size};
    MPI_Isend(bytes, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD, &parcel->request);
    STAILQ_INSERT_TAIL(&under_way, parcel, link);
    bytes_under_way += size;
    clear_delivered(self == 0 ? MOST_BYTES_UNDER_WAY : (size_t)-1);
}

static void *post_receive(int from, size_t *size)
{
    MPI_Status status;
    int found, count;
    clear_delivered((size_t)-1);
    for (size_t tries = 0;; stand_by(tries++)) {
        MPI_Iprobe(from, 0, MPI_COMM_WORLD, &found, &status);
        if (found)
            break;
    }
    MPI_Get_count(&status, MPI_BYTE, &count);
    *size = (size_t)count;
    void *bytes = allocate(*size);
    MPI_Request request;
    MPI_Irecv(bytes, count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
    for (size_t tries = 0;; stand_by(tries++)) {
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        if (found)
            break;
    }
    return bytes;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void post_close(void)
{
    clear_delivered(0);
    MPI_Finalize();
}

const struct tw_post tw_post = {post_open, post_send, post_receive, post_close};
