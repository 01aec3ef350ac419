/* Turns a call's arguments and results into the runtime's terms. */
#include "wrap/mpi/messages.h"

/* In MPICH and its relatives only, this is a symbol that no other MPI has. Open MPI's handles are
 * such symbols. So a link with the wrong wrappers fails. */
__attribute__((used)) static MPI_Comm_copy_attr_function *const this_mpi_only = MPI_COMM_DUP_FN;

bool tw_mpi_begin(struct tw_mpi_call *call, const struct tw_call *function,
                  uintptr_t return_address, uintptr_t sp)
{
    call->site = (struct tw_site){function, return_address, sp};
    call->mode = TW_MPI_BLOCKING;
    call->finish = NULL;
    call->request = NULL;
    call->flag = call->index = call->done = NULL;
    call->self = tw_runtime ? tw_runtime->mpi_enter(&call->site, false) : NULL;
    return call->self != NULL;
}

int tw_mpi_end(struct tw_mpi_call *call, int result)
{
    struct tw_mpi_ending ending = {.succeeded = result == MPI_SUCCESS};
    ending.fruitless = ending.succeeded && call->flag && !*call->flag;
    if (ending.succeeded && call->request)
        ending.request = TW_HANDLE(*call->request);
    if (call->finish && !ending.fruitless)
        call->finish(call, result, &ending);
    tw_runtime->mpi_leave(call->self, &call->site, &ending);
    return result;
}

void tw_mpi_transfer(struct tw_mpi_call *call, enum tw_mpi_action action, int peer, int tag,
                     uint64_t bytes)
{
    bool takes = action == TW_MPI_RECEIVE || action == TW_MPI_PROBE;
    struct tw_mpi_operation operation = {
        .on = call->on, .action = action, .peer = peer, .tag = tag, .bytes = bytes};
    if (takes && tag == MPI_ANY_TAG)
        operation.tag = TW_ANY;
    if (action == TW_MPI_READ || action == TW_MPI_WRITE)
        operation.peer = TW_NO_PEER;
    else if (takes && peer == MPI_ANY_SOURCE)
        operation.peer = TW_ANY;
    else if (peer < 0 || peer >= tw_mpi_peers(call->on))
        return; /* MPI_PROC_NULL, or an error */
    tw_runtime->mpi_post(call->self, &operation, call->mode);
}

void tw_mpi_collective(struct tw_mpi_call *call, enum tw_collective_shape shape, int root,
                       uint64_t bytes)
{
    bool inter = tw_mpi_is_inter(call->on);
    struct tw_mpi_operation operation = {.on = call->on,
                                         .action = TW_MPI_COLLECTIVE,
                                         .shape = inter ? TW_UNORDERED : shape,
                                         .peer = inter || root < 0 ? TW_NO_PEER : root,
                                         .bytes = bytes};
    tw_runtime->mpi_post(call->self, &operation, call->mode);
}

static int class_of(int error)
{
    int class = MPI_SUCCESS;
    if (error != MPI_SUCCESS)
        PMPI_Error_class(error, &class);
    return class;
}

/* A message that was too long is used up all the same, and the next receive gets the next one. */
static bool took_message(int error)
{
    return error == MPI_SUCCESS || class_of(error) == MPI_ERR_TRUNCATE;
}

static void finish_receive(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    ending->succeeded = took_message(result);
    if (!ending->succeeded)
        return;
    tw_mpi_read_status(&call->outcome, call->statuses, result);
    ending->outcome = &call->outcome;
}

void tw_mpi_receive(struct tw_mpi_call *call, enum tw_mpi_action action, int from, int tag,
                    MPI_Status **status)
{
    tw_mpi_transfer(call, action, from, tag, 0);
    if (!status || from == MPI_PROC_NULL)
        return;
    if (*status == MPI_STATUS_IGNORE)
        *status = &call->own_status;
    call->statuses = *status;
    call->finish = finish_receive;
}

int tw_mpi_end_failed(struct tw_mpi_thread *self, const struct tw_site *site, int error,
                      const MPI_Status *status)
{
    struct tw_mpi_outcome outcome;
    struct tw_mpi_ending ending = {.succeeded = status && took_message(error)};
    if (ending.succeeded) {
        tw_mpi_read_status(&outcome, status, error);
        ending.outcome = &outcome;
    }
    tw_runtime->mpi_leave(self, site, &ending);
    return error;
}

void tw_mpi_starts(const struct tw_mpi_call *call, int count, const MPI_Request *requests)
{
    for (int i = 0; requests && i < count; i++)
        tw_runtime->mpi_start(call->self, TW_HANDLE(requests[i]));
}

static const struct tw_mpi_outcome *outcome_of(struct tw_mpi_call *call, const MPI_Status *status,
                                               int error)
{
    int cancelled = 0;
    if (!status || !took_message(error))
        return NULL;
    PMPI_Test_cancelled(status, &cancelled);
    tw_mpi_read_status(&call->outcome, status, error);
    call->outcome.cancelled = cancelled;
    return &call->outcome;
}

static void complete(struct tw_mpi_call *call, int index, const MPI_Status *status, int error)
{
    tw_runtime->mpi_complete(call->self, index, outcome_of(call, status, error));
}

/* This is the last chance to learn which message a wildcard or a cancelled receive took. */
void tw_mpi_frees_request(struct tw_mpi_call *call, const MPI_Request *request)
{
    int done = 0;
    if (!request)
        return;
    uintptr_t handle = TW_HANDLE(*request);
    if (tw_runtime->mpi_is_in_doubt(handle) &&
        PMPI_Request_get_status(*request, &done, &call->own_status) == MPI_SUCCESS && done)
        tw_runtime->mpi_free_completed(call->self, handle,
                                       outcome_of(call, &call->own_status, MPI_SUCCESS));
    else
        tw_runtime->mpi_forget(TW_MPI_REQUEST, handle);
}

/* With MPI_ERR_IN_STATUS, each status has the result of its request. */
static void complete_reported(struct tw_mpi_call *call, int result, bool in_status)
{
    int count = call->done ? *call->done : call->index ? 1 : call->count;
    for (int i = 0; i < count; i++) {
        const MPI_Status *status = call->statuses ? &call->statuses[i] : NULL;
        int error = in_status && status ? status->MPI_ERROR : result;
        if (class_of(error) != MPI_ERR_PENDING && (!call->index || call->index[i] != MPI_UNDEFINED))
            complete(call, call->index ? call->index[i] : i, status, error);
    }
}

static void finish_requests(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending)
{
    const MPI_Request *requests = call->made;
    bool in_status = class_of(result) == MPI_ERR_IN_STATUS && call->statuses;
    if (in_status || took_message(result))
        complete_reported(call, result, in_status);
    ending->fruitless = result == MPI_SUCCESS && call->done && *call->done == 0;
    /* After any error, MPI has freed the requests that it is done with. */
    for (int i = 0; result != MPI_SUCCESS && i < call->count; i++)
        if (requests[i] == MPI_REQUEST_NULL)
            complete(call, i, NULL, result);
}

void tw_mpi_completes(struct tw_mpi_call *call, enum tw_mpi_waiting waiting, int count,
                      const MPI_Request *requests, MPI_Status **statuses)
{
    if (count <= 0 || !requests)
        return;
    bool matter = tw_runtime->mpi_await(call->self, requests, sizeof(MPI_Request), count, waiting);
    /* NOLINTNEXTLINE(misc-redundant-expression): the standard lets the two differ */
    bool ignored = *statuses == MPI_STATUS_IGNORE || *statuses == MPI_STATUSES_IGNORE;
    call->statuses = matter && !ignored ? *statuses : NULL;
    if (matter && ignored)
        call->statuses = tw_runtime->mpi_scratch(call->self, (size_t)count * sizeof(MPI_Status));
    if (call->statuses)
        *statuses = call->statuses;
    call->made = requests;
    call->count = count;
    call->finish = finish_requests;
}
