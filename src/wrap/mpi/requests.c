/* Follows non-blocking and persistent operations, from their start to their completion. */
#include "wrap/mpi/traffic.h"

static bool any_cancelled;

void tw_mpi_start(struct tw_mpi_thread *self, uintptr_t handle)
{
    struct tw_request *request = tw_request_take(handle);
    if (!request)
        return;
    struct tw_thread *thread = request->persistent ? tw_site_acquire(&self->site) : NULL;
    enum tw_mpi_action action = request->operation.action;
    request->active = true;
    request->begun = self->entered;
    request->sequence++;
    if (request->persistent && !request->receive)
        tw_traffic_number(request, action, TW_MPI_IMMEDIATE);
    if (thread) {
        self->mode = TW_MPI_IMMEDIATE;
        self->record->receives += action == TW_MPI_RECEIVE;
        tw_traffic_put_beginning(self, thread, request, action, true);
        tw_traffic_count_begun(self, thread, request, action);
        tw_thread_release(thread);
    }
    tw_request_put_back(request);
}

void tw_mpi_store_request(struct tw_mpi_thread *self, struct tw_request *request, uintptr_t handle)
{
    self->record->receives += request->active && request->operation.action == TW_MPI_RECEIVE;
    /* Ranks may start persistent collectives in any order, so each has a sequence of its own. */
    if (request->persistent && request->operation.action == TW_MPI_COLLECTIVE) {
        request->communicator = tw_communicator_number(request->communicator, request->sequence, 0);
        request->sequence = UINT32_MAX;
    }
    tw_request_add(handle, request);
}

static uintptr_t handle_at(const void *requests, size_t size, int index)
{
    return size == sizeof(uint32_t) ? ((const uint32_t *)requests)[index]
                                    : ((const uintptr_t *)requests)[index];
}

/* Receives first, as they are the likeliest to be stuck. */
static void list_requests(struct tw_mpi_thread *self, enum tw_mpi_waiting waiting)
{
    struct tw_request **awaited = self->awaited.memory;
    tw_awaited_begin_change(self->record);
    for (int receives = 1; receives >= 0; receives--)
        for (int i = 0; i < self->awaited_count; i++)
            if (awaited[i] && awaited[i]->active &&
                (awaited[i]->operation.action == TW_MPI_RECEIVE) == receives)
                tw_awaited_add(self->record, tw_awaited_of(awaited[i]));
    self->record->path = self->record->count ? self->path->stored.row.id : 0;
    self->record->waiting = self->record->count ? waiting : TW_MPI_NOT_WAITING;
    tw_awaited_end_change(self->record);
}

bool tw_mpi_await(struct tw_mpi_thread *self, const void *requests, size_t size, int count,
                  enum tw_mpi_waiting waiting)
{
    self->mode = waiting == TW_MPI_NOT_WAITING ? TW_MPI_POLLING : TW_MPI_BLOCKING;
    struct tw_request **awaited = tw_reserve(&self->awaited, (size_t)count * sizeof(void *));
    bool receives = false;
    self->awaited_count = awaited ? count : 0;
    for (int i = 0; i < self->awaited_count; i++) {
        awaited[i] = tw_request_take(handle_at(requests, size, i));
        receives |= awaited[i] && awaited[i]->operation.action == TW_MPI_RECEIVE;
    }
    if (waiting != TW_MPI_NOT_WAITING)
        list_requests(self, waiting);
    return receives || TW_LOAD(any_cancelled);
}

void tw_mpi_cancelling(void)
{
    TW_STORE(any_cancelled, true);
}

void tw_mpi_keep_handles(struct tw_mpi_thread *self)
{
    self->keeps_handles = true;
}

static void put_completion(struct tw_mpi_thread *self, struct tw_thread *thread,
                           struct tw_request *request, const struct tw_mpi_outcome *outcome)
{
    static const struct tw_mpi_outcome unknown = {.source = TW_NO_PEER};
    static const struct tw_mpi_outcome as_posted = {0};
    const struct tw_mpi_operation *operation = &request->operation;
    enum tw_mpi_action action = operation->action;
    bool is_wildcard = operation->peer == TW_ANY || operation->tag == TW_ANY;
    self->record->receives -= action == TW_MPI_RECEIVE;
    if (request->stale_status)
        outcome = is_wildcard ? &unknown : &as_posted;
    if (action == TW_MPI_COLLECTIVE) {
        tw_traffic_put_collective(thread, TW_EVENT_COLLECTED, request, false);
    } else if (outcome && outcome->cancelled) {
        tw_traffic_withdraw(thread, request);
    } else if (action == TW_MPI_SEND) {
        struct tw_message_event message = tw_message_of(request);
        message.begun = request->begun;
        tw_traffic_put_message(thread, TW_EVENT_SENT, message);
    } else if (action == TW_MPI_RECEIVE && outcome) {
        tw_traffic_put_received(self, thread, request, outcome, request->begun);
    }
}

static void complete(struct tw_mpi_thread *self, struct tw_request *request,
                     const struct tw_mpi_outcome *outcome)
{
    struct tw_thread *thread = request->active ? tw_site_acquire(&self->site) : NULL;
    if (thread) {
        tw_mpi_note_return(self, thread);
        put_completion(self, thread, request, outcome);
        tw_thread_release(thread);
    }
    request->active = false;
    if (TW_UNLIKELY(request->receive)) { /* it ended with no status */
        tw_lock_handles();
        tw_receive_abandon(request->receive);
        request->receive = NULL;
        tw_unlock_handles();
    }
}

void tw_mpi_complete(struct tw_mpi_thread *self, int index, const struct tw_mpi_outcome *outcome)
{
    struct tw_request **awaited = self->awaited.memory;
    struct tw_request *request = index >= 0 && index < self->awaited_count ? awaited[index] : NULL;
    if (!request)
        return;
    complete(self, request, outcome);
    if (!request->persistent && !self->keeps_handles) {
        awaited[index] = NULL;
        tw_request_drop(request);
    }
}

void tw_mpi_free_completed(struct tw_mpi_thread *self, uintptr_t handle,
                           const struct tw_mpi_outcome *outcome)
{
    struct tw_request *request = tw_request_take(handle);
    if (request)
        complete(self, request, outcome);
    tw_request_drop(request);
}
