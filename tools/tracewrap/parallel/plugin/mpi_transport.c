#include "parallel/plugin/transport.h"

#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EAGER_TRIES = 200,
    SHORTEST_SLEEP_US = 50,
    LONGEST_SLEEP_US = 2000
};

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "tracewrap: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, 2);
    abort();
}

/* MPI's own waits spin, which would take a CPU from a process that has work. */
static void back_off(size_t tries)
{
    size_t sleep_us = SHORTEST_SLEEP_US + tries / 4;
    if (tries < EAGER_TRIES)
        sched_yield();
    else
        usleep(sleep_us < LONGEST_SLEEP_US ? (useconds_t)sleep_us : LONGEST_SLEEP_US);
}

static void complete(MPI_Request *request)
{
    int done;
    for (size_t tries = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done; tries++)
        back_off(tries);
}

static void transport_open(int *own_rank, int *rank_count)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, rank_count);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test completes the requests */
static void transport_send(int to, const void *bytes, size_t size)
{
    MPI_Request request;
    if (size > INT_MAX)
        give_up("this run is too large to share in messages of 2 GiB; report without a launcher");
    MPI_Isend(bytes, (int)size, MPI_BYTE, to, 0, MPI_COMM_WORLD, &request);
    complete(&request);
}

static void *transport_receive(int from, size_t *size)
{
    MPI_Status status;
    MPI_Request request;
    int found, count;
    for (size_t tries = 0; MPI_Iprobe(from, 0, MPI_COMM_WORLD, &found, &status), !found; tries++)
        back_off(tries);
    MPI_Get_count(&status, MPI_BYTE, &count);
    *size = (size_t)count;
    void *bytes = malloc(*size + 1);
    if (!bytes)
        give_up("out of memory");
    MPI_Irecv(bytes, count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
    complete(&request);
    return bytes;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void transport_close(void)
{
    MPI_Finalize();
}

const struct tw_transport tw_transport = {transport_open, transport_send, transport_receive,
                                          transport_close};
