/* The shapes of the MPI wrappers, and what their rows use to say how much a call sends. */
#ifndef TW_WRAP_MPI_H
#define TW_WRAP_MPI_H

#include <mpi.h>

#include "wrap/wrapper.h"

/* GNU ld applies --wrap to a shared library's references too, and then refuses a hidden wrapper. */
#undef TW_EXPORT
#define TW_EXPORT __attribute__((visibility("protected")))

/* These ask MPI about the arguments of a call that has succeeded, so the arguments are valid. */

/* Tells the runtime the process's rank. */
void tw_mpi_started(void);

/* The rank in MPI_COMM_WORLD of a destination in `comm`, or TW_NO_PEER if it has none. */
int tw_mpi_world_rank(MPI_Comm comm, int rank);

uint64_t tw_mpi_bytes(int64_t count, MPI_Datatype type);

/* How many processes a collective on `comm` sends to, and the sum of a count for each. */
int tw_mpi_peers(MPI_Comm comm);
int64_t tw_mpi_sum(const int counts[], int length);

int tw_mpi_rank(MPI_Comm comm);
int tw_mpi_size(MPI_Comm comm);

/* Whether the caller is the root of a collective, and whether it sends data to the root. */
bool tw_mpi_is_root(MPI_Comm comm, int root);
bool tw_mpi_sends_to_root(int root);

#define TW_MPI_TIMED(name, parameters, arguments, finish)                                          \
    TW_WRAPPER(int, name, parameters)                                                              \
    {                                                                                              \
        TW_SITE(name, TW_LABEL_MPI, NULL);                                                         \
        bool timed = tw_runtime && tw_runtime->call_begin(&site);                                  \
        int result = __real_##name arguments;                                                      \
        if (timed && result == MPI_SUCCESS)                                                        \
            finish;                                                                                \
        else if (timed)                                                                            \
            tw_runtime->call_end(&site);                                                           \
        return result;                                                                             \
    }

static inline void tw_mpi_end(const struct tw_site *site)
{
    tw_runtime->call_end(site);
}

static inline void tw_mpi_end_init(const struct tw_site *site)
{
    tw_mpi_started();
    tw_mpi_end(site);
}

static inline void tw_mpi_end_send(const struct tw_site *site, int count, MPI_Datatype type,
                                   int destination, MPI_Comm comm)
{
    if (destination == MPI_PROC_NULL)
        tw_mpi_end(site);
    else
        tw_runtime->call_end_sending(site, tw_mpi_world_rank(comm, destination),
                                     tw_mpi_bytes(count, type));
}

/* A call that sends nothing. */
#define TW_MPI(name, parameters, arguments)                                                        \
    TW_MPI_TIMED(name, parameters, arguments, tw_mpi_end(&site))

#define TW_MPI_INIT(name, parameters, arguments)                                                   \
    TW_MPI_TIMED(name, parameters, arguments, tw_mpi_end_init(&site))

/* Its parameters include count, type, to and comm. */
#define TW_MPI_SEND(name, parameters, arguments)                                                   \
    TW_MPI_TIMED(name, parameters, arguments, tw_mpi_end_send(&site, count, type, to, comm))

/* `bytes` is the size of the data that the caller contributes. */
#define TW_MPI_COLLECTIVE(name, parameters, arguments, bytes)                                      \
    TW_MPI_TIMED(name, parameters, arguments,                                                      \
                 tw_runtime->call_end_sending(&site, TW_NO_PEER, bytes))

#endif
