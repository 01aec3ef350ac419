/* On 2 ranks: rank 1 is late, and rank 0 waits for it in one way after another. For each, the time
 * from the start of the wait to the end of the delay is told. */
#include <mpi.h>
#include <stdbool.h>

#include "support/work.h"

static int value, flag;
static MPI_Request request;
static MPI_Win window;
static MPI_Group other;
static double ended;

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall */

KEEP static void delay(void)
{
    nap(0.06);
    ended = now();
}

UNHOOKED void send(void)
{
    MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

UNHOOKED void receive(void)
{
    MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

UNHOOKED void post(void)
{
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
}

KEEP static void send_late(void)
{
    delay();
    send();
}

KEEP static void send_early_and_late(void)
{
    send();
    send_late();
}

KEEP static void by_probe(void)
{
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receive();
}

KEEP static void by_iprobe(void)
{
    while (!flag)
        MPI_Iprobe(1, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    receive();
}

KEEP static void by_improbe(void)
{
    MPI_Message message;
    while (!flag)
        MPI_Improbe(1, 0, MPI_COMM_WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

KEEP static void by_test(void)
{
    for (post(); !flag;)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

KEEP static void by_get_status(void)
{
    for (post(); !flag;)
        MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
KEEP static void by_get_status_all(void)
{
    for (post(); !flag;)
        MPI_Request_get_status_all(1, &request, &flag, MPI_STATUSES_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

KEEP static void by_get_status_any(void)
{
    int index;
    for (post(); !flag;)
        MPI_Request_get_status_any(1, &request, &index, &flag, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

KEEP static void by_get_status_some(void)
{
    int index;
    for (post(); !flag;)
        MPI_Request_get_status_some(1, &request, &flag, &index, MPI_STATUSES_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

KEEP static void by_sleeping_between_polls(void)
{
    for (post(); !flag; nap(0.0005))
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

KEEP static bool has_come(void)
{
    MPI_Iprobe(1, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    return flag;
}

KEEP static void by_timed_polls(void)
{
    while (!has_come())
        nap(0.0002);
    receive();
}

KEEP static void computing_between_polls(void)
{
    for (post(); !flag; burn(0.002))
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

/* The first is completed elsewhere, so that a wait charged to it is not counted. */
static MPI_Request first;

KEEP static void by_second_wildcard(void)
{
    MPI_Irecv(&flag, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &first);
    post();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

KEEP static void by_receive_after_cancelled(void)
{
    MPI_Irecv(&flag, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &first);
    MPI_Cancel(&first);
    MPI_Request_free(&first);
    MPI_Send(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD);
    receive();
}

KEEP static void send_late_when_told(void)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    send_late();
}

KEEP static void complete_late(void)
{
    MPI_Win_start(other, 0, window);
    delay();
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
}

KEEP static void by_win_wait(void)
{
    MPI_Win_post(other, 0, window);
    MPI_Win_wait(window);
}

KEEP static void by_win_test(void)
{
    for (MPI_Win_post(other, 0, window); !flag;)
        MPI_Win_test(window, &flag);
}

KEEP static void post_late(void)
{
    delay();
    MPI_Win_post(other, 0, window);
    MPI_Win_wait(window);
}

KEEP static void by_win_start(void)
{
    MPI_Win_start(other, 0, window);
    MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
}

/* Rank 1 begins only when rank 0 is about to wait. */
UNHOOKED void run(int rank, const char *name, void (*wait)(void), void (*be_late)(void))
{
    flag = 0;
    first = MPI_REQUEST_NULL;
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        be_late();
    } else {
        MPI_Send(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD);
        double start = now();
        wait();
        MPI_Wait(&first, MPI_STATUS_IGNORE);
        ended = start;
    }
    double start = ended;
    MPI_Bcast(&ended, 1, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    if (rank == 0)
        tell(name, ended - start);
}
#define RUN(wait, be_late) run(rank, #wait, wait, be_late)

int main(int argc, char **argv)
{
    int rank, *exposed;
    MPI_Group world;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &other);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    RUN(by_probe, send_late);
    RUN(by_iprobe, send_late);
    RUN(by_improbe, send_late);
    RUN(by_test, send_late);
    RUN(by_get_status, send_late);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    RUN(by_get_status_all, send_late);
    RUN(by_get_status_any, send_late);
    RUN(by_get_status_some, send_late);
#endif
    RUN(by_sleeping_between_polls, send_late);
    RUN(by_timed_polls, send_late);
    RUN(computing_between_polls, send_late);
    RUN(by_second_wildcard, send_early_and_late);
    RUN(by_receive_after_cancelled, send_late_when_told);
    RUN(by_win_wait, complete_late);
    RUN(by_win_test, complete_late);
    RUN(by_win_start, post_late);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
