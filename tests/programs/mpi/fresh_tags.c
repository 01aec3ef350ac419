/* On 2 ranks: rank 0 sends itself messages with a new tag each, far more than can have counters,
 * and tells how its memory grew once they had run out. Then a small tag is used for the first time.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "support/must.h"
#include "support/work.h"

UNHOOKED double private_kib(void)
{
    char line[256];
    double kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    MUST(status);
    while (fgets(line, sizeof line, status))
        kib += strncmp(line, "RssAnon:", 8) == 0 ? strtod(line + 8, NULL) : 0;
    fclose(status);
    return kib;
}

KEEP static void use_tags(int from, int to)
{
    for (int tag = from, out = 0, in; tag < to; tag++)
        MPI_Sendrecv(&out, 1, MPI_INT, 0, tag, &in, 1, MPI_INT, 0, tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

KEEP static void second_first(MPI_Request *requests)
{
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, values[2] = {0};
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        use_tags(1000, 71000);
        double before = private_kib();
        use_tags(71000, 121000);
        tell("grown_kib", private_kib() - before);
        for (int i = 0; i < 2; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, 1, 7, MPI_COMM_WORLD, &requests[i]);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        double start = now();
        second_first(requests);
        tell("delay", now() - start);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(values, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
        nap(0.1);
        MPI_Send(values, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
