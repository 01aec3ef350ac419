#include "wrap/mpi/traffic.h"

__attribute__((noinline)) static struct tw_traffic_row *
add_row(struct tw_thread *thread, const struct tw_path *path, uint64_t key, uint32_t members)
{
    struct tw_traffic_row row = {.row.key = {(uintptr_t)path, key},
                                 .path = path ? path->stored.row.id : 0,
                                 .peer = members ? TW_NO_PEER : (int32_t)(key >> 32),
                                 .action = (uint8_t)key,
                                 .size_class = (uint8_t)(key >> 8),
                                 .synchronising = (uint8_t)(key >> 16),
                                 .group = members ? (uint32_t)(key >> 32) : 0,
                                 .members = members};
    return tw_table_add(&tw_mpi_of(thread)->traffic, &row.row);
}

struct tw_traffic_row *tw_traffic_row(struct tw_thread *thread, struct tw_path *path, uint64_t key,
                                      uint32_t members)
{
    struct tw_traffic_row *row = tw_table_find(&tw_mpi_of(thread)->traffic, (uintptr_t)path, key);
    if (TW_UNLIKELY(!row))
        row = add_row(thread, path, key, members);
    return path ? tw_remember_row(path, key, row) : row;
}

/* The time for a new chunk is taken out of the call's own, so it has to lie within the call. The
 * clock may have been read for the call's end already, and a later `last` has it read again. */
void tw_traffic_put_event(struct tw_thread *thread, enum tw_event_kind kind,
                          const uint32_t *payload, size_t words)
{
    bool needs_chunk =
        thread->events.state == TW_EVENTS_ON && !tw_events_have_room(&thread->events);
    tw_stack_event(thread, kind, thread->record->last, payload, words);
    if (needs_chunk)
        thread->record->last = tw_thread_now(thread);
}

void tw_traffic_put_collective(struct tw_thread *thread, enum tw_event_kind kind,
                               const struct tw_request *request, bool pending)
{
    const struct tw_mpi_operation *operation = &request->operation;
    struct tw_collective_event event = {.communicator = request->communicator,
                                        .sequence = request->sequence,
                                        .members = operation->on->members,
                                        .root = request->world_peer,
                                        .shape = operation->shape,
                                        .pending = pending};
    uint32_t words[sizeof event / sizeof(uint32_t)];
    memcpy(words, &event, sizeof event);
    tw_traffic_put_event(thread, kind, words, sizeof words / sizeof *words);
}

static void withdraw_send(struct tw_thread *thread, const struct tw_request *request)
{
    const struct tw_mpi_operation *operation = &request->operation;
    struct tw_message_event message = tw_message_of(request);
    tw_lock_handles();
    tw_channels_withdraw_send(tw_channels_on(operation->on), operation->peer, operation->tag);
    tw_unlock_handles();
    tw_traffic_put_message(thread, TW_EVENT_WITHDRAWN, message);
    tw_traffic_count_running(tw_mpi_of(thread), thread, TW_MPI_SEND, message.peer, -1);
    if (request->counted) {
        TW_ADD(request->counted->messages, -1);
        TW_ADD(request->counted->bytes, -operation->bytes);
    }
}

void tw_traffic_withdraw(struct tw_thread *thread, struct tw_request *request)
{
    if (request->operation.action == TW_MPI_SEND && request->active)
        withdraw_send(thread, request);
    if (!request->receive)
        return;
    tw_lock_handles();
    tw_receive_withdraw(request->receive);
    request->receive = NULL;
    tw_unlock_handles();
}

void tw_traffic_put_settled(struct tw_mpi_thread *self, struct tw_thread *thread)
{
    while (TW_LOAD(self->tickets.settled)) {
        tw_lock_handles();
        struct tw_numbering settled = tw_tickets_take(&self->tickets);
        tw_unlock_handles();
        tw_traffic_put_event(thread, TW_EVENT_SETTLED, (uint32_t[]){settled.ticket, settled.number},
                             2);
    }
}

void tw_traffic_put_probed(struct tw_mpi_thread *self, struct tw_thread *thread,
                           struct tw_request *request, const struct tw_mpi_outcome *outcome)
{
    tw_traffic_put_message(thread, TW_EVENT_PROBED,
                           tw_message_found(self, request, outcome, false));
}
