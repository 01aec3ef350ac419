/* The wrappers' fast paths, for the calls that send or receive one message. They are the words of
 * the table's `first` lines. Each makes the real call and returns from the wrapper, or else does
 * nothing, and the row's other statements follow. */
#ifndef TW_WRAP_MPI_MESSAGES_H
#define TW_WRAP_MPI_MESSAGES_H

#include "output/sys.h"
#include "wrap/mpi/shapes.h"

TW_HOT void tw_mpi_read_status(struct tw_mpi_outcome *outcome, const MPI_Status *status, int error)
{
    int count = 0;
    if (error == MPI_SUCCESS)
        PMPI_Get_count(status, MPI_BYTE, &count);
    outcome->source = status->MPI_SOURCE;
    outcome->tag = status->MPI_TAG;
    outcome->cancelled = false;
    outcome->bytes = (uint64_t)count;
    if (TW_UNLIKELY(count < 0)) { /* MPI_UNDEFINED: too many for an int */
        MPI_Count bytes = 0;
        PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
        outcome->bytes = bytes > 0 ? (uint64_t)bytes : 0;
    }
}

/* tw_mpi_bytes(), which need not ask MPI about the commonest datatypes. */
TW_HOT uint64_t tw_mpi_message_bytes(int64_t count, MPI_Datatype type)
{
    size_t size = type == MPI_DOUBLE                     ? sizeof(double)
                  : type == MPI_INT                      ? sizeof(int)
                  : type == MPI_FLOAT                    ? sizeof(float)
                  : type == MPI_BYTE || type == MPI_CHAR ? 1
                                                         : 0;
    return size && count >= 0 ? (uint64_t)count * size : tw_mpi_bytes(count, type);
}

TW_HOT struct tw_mpi_thread *tw_mpi_try_sending(const struct tw_site *site, MPI_Comm comm, int to,
                                                int tag, int64_t count, MPI_Datatype type,
                                                bool blocks)
{
    if (TW_UNLIKELY(!TW_LOAD(tw_mpi_is_in_use)))
        return NULL;
    return tw_runtime->mpi_try_send(site, TW_HANDLE(comm), to, tag,
                                    tw_mpi_message_bytes(count, type), blocks);
}

TW_HOT struct tw_mpi_thread *tw_mpi_try_receiving(const struct tw_site *site, MPI_Comm comm,
                                                  int from, int tag, bool blocks)
{
    if (TW_UNLIKELY(!TW_LOAD(tw_mpi_is_in_use) || (from < 0 && from != MPI_ANY_SOURCE)))
        return NULL;
    return tw_runtime->mpi_try_receive(site, TW_HANDLE(comm), from < 0 ? TW_ANY : from,
                                       tag == MPI_ANY_TAG ? TW_ANY : tag, blocks);
}

TW_HOT int tw_mpi_end_sending(struct tw_mpi_thread *self, const struct tw_site *site, int result)
{
    if (TW_UNLIKELY(result != MPI_SUCCESS))
        return tw_mpi_end_failed(self, site, result, NULL);
    tw_runtime->mpi_sent(self, site);
    return MPI_SUCCESS;
}

TW_HOT int tw_mpi_end_receiving(struct tw_mpi_thread *self, const struct tw_site *site, int result,
                                MPI_Status *status)
{
    struct tw_mpi_outcome outcome;
    if (TW_UNLIKELY(result != MPI_SUCCESS))
        return tw_mpi_end_failed(self, site, result, status);
    tw_mpi_read_status(&outcome, status, MPI_SUCCESS);
    tw_runtime->mpi_received(self, site, &outcome);
    return MPI_SUCCESS;
}

TW_HOT int tw_mpi_end_requesting(struct tw_mpi_thread *self, const struct tw_site *site, int result,
                                 const MPI_Request *request)
{
    if (TW_UNLIKELY(result != MPI_SUCCESS))
        return tw_mpi_end_failed(self, site, result, NULL);
    tw_runtime->mpi_requested(self, site, request ? TW_HANDLE(*request) : 0);
    return MPI_SUCCESS;
}

/* ---- The table's words. REAL is the real call. ---- */

#define TRY_SEND(REAL)                                                                             \
    if ((self = tw_mpi_try_sending(&site, comm, to, tag, count, type, true)))                      \
    return tw_mpi_end_sending(self, &site, REAL)

#define TRY_IMMEDIATE_SEND(REAL)                                                                   \
    if ((self = tw_mpi_try_sending(&site, comm, to, tag, count, type, false)))                     \
    return tw_mpi_end_requesting(self, &site, REAL, request)

#define TRY_RECEIVE(REAL)                                                                          \
    if ((self = tw_mpi_try_receiving(&site, comm, from, tag, true))) {                             \
        MPI_Status own_status;                                                                     \
        status = status == MPI_STATUS_IGNORE ? &own_status : status;                               \
        return tw_mpi_end_receiving(self, &site, REAL, status);                                    \
    }

#define TRY_IMMEDIATE_RECEIVE(REAL)                                                                \
    if ((self = tw_mpi_try_receiving(&site, comm, from, tag, false)))                              \
    return tw_mpi_end_requesting(self, &site, REAL, request)

#endif
