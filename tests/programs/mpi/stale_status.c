/* On 2 ranks: each MPI_Isendrecv follows an exchange of another tag and size. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#if MPI_VERSION >= 4
    for (int round = 0; round < 4; round++) {
        int out[7] = {0}, in[7];
        MPI_Request request;
        MPI_Sendrecv(out, 7, MPI_INT, !rank, 3, in, 7, MPI_INT, !rank, 3, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Isendrecv(out, 2, MPI_INT, !rank, 5, in, 7, MPI_INT, !rank, 5, MPI_COMM_WORLD,
                      &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    }
#endif
    return MPI_Finalize();
}
