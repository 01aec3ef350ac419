/* Heat diffusion on a plate, split by rows among MPI ranks.
 *
 * The bug: rows are dealt out in whole blocks, and the last rank gets all that is left over. The
 * report names that rank, and the MPI call in which the others wait for it. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 2040,
    COLUMNS = 1024,
    BLOCK = 256,
    STEPS = 150
};

typedef double row[COLUMNS];

static int rows_of(int rank, int ranks)
{
    int share = ROWS / BLOCK / ranks * BLOCK;
    return rank == ranks - 1 ? ROWS - share * rank : share;
}

static void exchange_edges(row *plate, int rows, int rank, int ranks)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(plate[1], COLUMNS, MPI_DOUBLE, above, 0, plate[rows + 1], COLUMNS, MPI_DOUBLE,
                 below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(plate[rows], COLUMNS, MPI_DOUBLE, below, 1, plate[0], COLUMNS, MPI_DOUBLE, above,
                 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double relax(row *next, row *plate, int rows)
{
    double change = 0;
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j < COLUMNS - 1; j++) {
            next[i][j] =
                (plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] + plate[i][j + 1]) / 4;
            change += fabs(next[i][j] - plate[i][j]);
        }
    return change;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int rows = rows_of(rank, ranks);
    row *plates[2];
    for (int side = 0; side < 2; side++) {
        plates[side] = calloc((size_t)rows + 2, sizeof(row));
        for (int i = 0; i < rows + 2; i++)
            plates[side][i][0] = 100;
    }

    double change = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_edges(plates[step % 2], rows, rank, ranks);
        change = relax(plates[!(step % 2)], plates[step % 2], rows);
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("change after %d steps: %.3f\n", STEPS, change);
    free(plates[0]);
    free(plates[1]);
    return MPI_Finalize();
}
