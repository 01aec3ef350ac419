#include "wrap/mpi/traffic.h"

struct tw_traffic_row *tw_traffic_add_row(struct tw_thread *thread, const struct tw_path *path,
                                          uint64_t key, uint32_t members)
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

void tw_traffic_put_collective(struct tw_thread *thread, enum tw_event_kind kind,
                               const struct tw_request *request, bool pending)
{
    const struct tw_mpi_operation *operation = &request->operation;
    struct tw_collective_event event = {.communicator = request->communicator,
                                        .sequence = request->sequence,
                                        .members = operation->on->members,
                                        .root = tw_world_rank(operation->on, operation->peer),
                                        .shape = operation->shape,
                                        .pending = pending};
    uint32_t words[sizeof event / sizeof(uint32_t)];
    memcpy(words, &event, sizeof event);
    tw_stack_event(thread, kind, thread->record->last, words, sizeof words / sizeof *words);
}

void tw_traffic_take_back_send(struct tw_thread *thread, const struct tw_request *request)
{
    struct tw_traffic_row *running =
        tw_traffic_count_running(thread, TW_MPI_SEND, tw_message_of(request).peer);
    if (running)
        running->messages -= 2;
    if (request->counted) {
        TW_ADD(request->counted->messages, -1);
        TW_ADD(request->counted->bytes, -request->operation.bytes);
    }
}
