/* ping_pong ROUNDS, on 2 ranks: prints the one-way latency of 8 bytes in ns, in the median batch.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCHES = 101
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    int rank;
    double ball = 0, ns[BATCHES];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long rounds = (argc > 1 ? strtol(argv[1], NULL, 10) : 0) / BATCHES + 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (long i = 0; i < rounds; i++) {
            if (rank == 0)
                MPI_Send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1)
                MPI_Send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        }
        ns[batch] = (MPI_Wtime() - start) * 1e9 / 2 / (double)rounds;
    }
    qsort(ns, BATCHES, sizeof *ns, by_value);
    if (rank == 0)
        printf("%.1f\n", ns[BATCHES / 2]);
    return MPI_Finalize();
}
