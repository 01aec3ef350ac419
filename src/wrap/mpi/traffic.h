/* What an MPI operation leaves behind: events on the timeline, and rows of totals. All need an
 * acquired thread. */
#ifndef TW_WRAP_MPI_TRAFFIC_H
#define TW_WRAP_MPI_TRAFFIC_H

#include "wrap/mpi/thread.h"

/* Finds or makes a row. Returns NULL if memory has run out. */
struct tw_traffic_row *tw_traffic_row(struct tw_thread *thread, struct tw_path *path, uint64_t key,
                                      uint32_t members);

void tw_traffic_put_collective(struct tw_thread *thread, enum tw_event_kind kind,
                               const struct tw_request *request, bool pending);

/* For an operation that failed or was cancelled: takes it off the totals, and frees its number. */
void tw_traffic_withdraw(struct tw_thread *thread, struct tw_request *request);

/* Writes the true numbers of the receives that have been waiting for them. */
void tw_traffic_put_settled(struct tw_mpi_thread *self, struct tw_thread *thread);

void tw_traffic_put_probed(struct tw_mpi_thread *self, struct tw_thread *thread,
                           struct tw_request *request, const struct tw_mpi_outcome *outcome);

/* `whom` is a peer, or for a collective, which has `members`, a group. */
static inline uint64_t tw_traffic_key(enum tw_mpi_action action, uint32_t whom, uint8_t size_class,
                                      bool synchronising)
{
    return (uint64_t)whom << 32 | (uint32_t)synchronising << 16 | (uint32_t)size_class << 8 |
           action;
}

TW_HOT struct tw_traffic_row *tw_traffic_count(struct tw_thread *thread, struct tw_path *path,
                                               uint64_t key, uint32_t members, uint64_t bytes)
{
    struct tw_traffic_row *row = tw_recent_row(path, key);
    if (TW_UNLIKELY(!row) && !(row = tw_traffic_row(thread, path, key, members)))
        return NULL;
    row->bytes += bytes;
    row->messages++;
    return row;
}

/* Tells a reader of a hung job whether a message is still on its way. */
TW_HOT void tw_traffic_count_running(struct tw_mpi_thread *self, struct tw_thread *thread,
                                     enum tw_mpi_action action, int32_t peer, int messages)
{
    struct tw_traffic_row **recent =
        &self->running[action == TW_MPI_RECEIVE][(uint32_t)peer % TW_RECENT_PEERS];
    struct tw_traffic_row *row = *recent;
    if (TW_UNLIKELY(!row || row->peer != peer))
        row = *recent =
            tw_traffic_row(thread, NULL, tw_traffic_key(action, (uint32_t)peer, 0, false), 0);
    if (TW_LIKELY(row))
        row->messages += (uint64_t)messages;
}

/* Field by field: a wide load of what narrow stores have just written would stall. */
TW_HOT void tw_store_message(uint32_t *words, struct tw_message_event message)
{
    struct tw_message_event *stored = (struct tw_message_event *)words;
    stored->peer = message.peer;
    stored->bytes = message.bytes;
    stored->communicator = message.communicator;
    stored->tag = message.tag;
    stored->pending = message.pending;
    stored->begun = message.begun;
    stored->number = message.number;
    TW_BARRIER();
}

/* Appends an event of the open call, at the thread's latest time. */
void tw_traffic_put_event(struct tw_thread *thread, enum tw_event_kind kind,
                          const uint32_t *payload, size_t words);

/* The common case is written in place. */
TW_HOT void tw_traffic_put_message(struct tw_thread *thread, enum tw_event_kind kind,
                                   struct tw_message_event message)
{
    enum {
        WORDS = sizeof message / sizeof(uint32_t)
    };
    struct tw_events *events = &thread->events;
    uint64_t now = thread->record->last;
    if (tw_events_are_ready(events, now)) {
        tw_store_message(tw_events_payload(events), message);
        tw_events_commit_long(events, kind, now, WORDS);
    } else if (TW_UNLIKELY(now >= events->edge || events->state != TW_EVENTS_OFF)) {
        uint32_t words[WORDS];
        tw_store_message(words, message);
        tw_traffic_put_event(thread, kind, words, WORDS);
    }
}

TW_HOT struct tw_message_event tw_message_of(const struct tw_request *request)
{
    return (struct tw_message_event){.peer = request->world_peer,
                                     .bytes = request->operation.bytes,
                                     .communicator = request->communicator,
                                     .tag = request->operation.tag,
                                     .number = request->number};
}

/* The next three are given the request's action, so that a caller that knows it gets only its code.
 *
 * This comes before the real call, and needs no acquired thread. While only one call is open at a
 * time, a blocking receive can wait for its number until it returns. */
TW_HOT void tw_traffic_number(struct tw_request *request, enum tw_mpi_action action,
                              enum tw_mpi_mode mode)
{
    const struct tw_mpi_operation *operation = &request->operation;
    if (action == TW_MPI_SEND) {
        tw_lock_handles();
        request->number =
            tw_channels_send(tw_channels_on(operation->on), operation->peer, operation->tag);
        tw_unlock_handles();
    } else if (action == TW_MPI_RECEIVE &&
               (mode == TW_MPI_IMMEDIATE ||
                (mode == TW_MPI_BLOCKING && !tw_handles_lock.one_at_a_time))) {
        tw_lock_handles();
        request->receive =
            tw_channels_post(tw_channels_on(operation->on), operation->peer, operation->tag);
        tw_unlock_handles();
    }
}

TW_HOT void tw_traffic_put_beginning(struct tw_mpi_thread *self, struct tw_thread *thread,
                                     const struct tw_request *request, enum tw_mpi_action action,
                                     bool pending)
{
    if (action == TW_MPI_SEND) {
        struct tw_message_event message = tw_message_of(request);
        message.pending = pending;
        tw_traffic_put_message(thread, TW_EVENT_SEND, message);
        tw_traffic_count_running(self, thread, TW_MPI_SEND, request->world_peer, 1);
    } else if (action == TW_MPI_COLLECTIVE) {
        tw_traffic_put_collective(thread, TW_EVENT_COLLECTIVE, request, pending);
    } else if (action == TW_MPI_PUT) {
        struct tw_message_event message = tw_message_of(request);
        message.communicator = 0;
        tw_traffic_put_message(thread, TW_EVENT_SEND, message);
    }
}

/* Receives are counted when they complete, and all else when it has begun. */
TW_HOT void tw_traffic_count_begun(const struct tw_mpi_thread *self, struct tw_thread *thread,
                                   struct tw_request *request, enum tw_mpi_action action)
{
    const struct tw_mpi_operation *operation = &request->operation;
    const struct tw_communicator_record *on = operation->on;
    if (action == TW_MPI_RECEIVE || action == TW_MPI_PROBE || thread->paused)
        return;
    if (action != TW_MPI_COLLECTIVE) {
        uint64_t key = tw_traffic_key(action, (uint32_t)request->world_peer,
                                      tw_size_class(operation->bytes), false);
        request->counted = tw_traffic_count(thread, self->path, key, 0, operation->bytes);
        return;
    }
    bool blocking = self->mode == TW_MPI_BLOCKING;
    uint64_t key =
        tw_traffic_key(action, on->group, 0, blocking && operation->shape == TW_ALL_TO_ALL);
    struct tw_traffic_row *row =
        tw_traffic_count(thread, self->path, key, on->members, operation->bytes);
    if (row && blocking)
        row->ticks += self->ended - self->entered;
}

/* The message that a receive has taken, or that a probe has seen. */
TW_HOT struct tw_message_event tw_message_found(struct tw_mpi_thread *self,
                                                struct tw_request *request,
                                                const struct tw_mpi_outcome *outcome, bool takes)
{
    const struct tw_mpi_operation *operation = &request->operation;
    bool is_wildcard = operation->peer == TW_ANY || operation->tag == TW_ANY;
    int32_t source = is_wildcard ? outcome->source : operation->peer;
    int32_t tag = operation->tag == TW_ANY ? outcome->tag : operation->tag;
    struct tw_numbering numbering = {0, TW_UNNUMBERED};
    tw_lock_handles();
    if (TW_UNLIKELY(source < 0)) {
        if (request->receive)
            tw_receive_abandon(request->receive);
    } else if (request->receive) {
        numbering = tw_receive_complete(request->receive, source, tag, &self->tickets);
    } else {
        numbering =
            tw_channels_receive(tw_channels_on(operation->on), source, tag, takes, &self->tickets);
    }
    request->receive = NULL;
    tw_unlock_handles();
    int32_t peer = !is_wildcard ? request->world_peer
                   : source < 0 ? TW_NO_PEER
                                : tw_world_rank(operation->on, source);
    return (struct tw_message_event){.peer = peer,
                                     .bytes = outcome->bytes,
                                     .communicator = request->communicator,
                                     .tag = tag,
                                     .ticket = numbering.ticket,
                                     .number = numbering.number};
}

TW_HOT void tw_traffic_put_received(struct tw_mpi_thread *self, struct tw_thread *thread,
                                    struct tw_request *request,
                                    const struct tw_mpi_outcome *outcome, uint64_t begun)
{
    struct tw_message_event message = tw_message_found(self, request, outcome, true);
    message.begun = begun;
    tw_traffic_put_message(thread, TW_EVENT_RECEIVED, message);
    tw_traffic_count_running(self, thread, TW_MPI_RECEIVE, message.peer, 1);
    if (!thread->paused)
        tw_traffic_count(thread, self->path,
                         tw_traffic_key(TW_MPI_RECEIVE, (uint32_t)TW_NO_PEER, 0, false), 0,
                         outcome->bytes);
}

#endif
