/* The state of a thread's MPI calls, for the files beside this. Only the thread uses it. */
#ifndef TW_WRAP_MPI_THREAD_H
#define TW_WRAP_MPI_THREAD_H

#include "core/thread_state.h"
#include "wrap/calls.h"
#include "wrap/mpi/handles.h"
#include "wrap/mpi/polls.h"

enum {
    TW_RECENT_PEERS = 64
};

struct tw_buffer {
    void *memory;
    size_t size;
};

struct tw_mpi_thread {
    struct tw_site site; /* of the open call; its sp is 0 if there is none */
    enum {
        IN_C,
        IN_FORTRAN,
        IN_C_FOR_FORTRAN,
        BACK_IN_FORTRAN
    } language;
    struct tw_path *path;
    uint64_t entered, ended;
    enum tw_mpi_mode mode;
    bool fruitless, keeps_handles;
    int posted_count, awaited_count;
    struct tw_request posted[2];
    struct tw_mpi_wait_record *record; /* made at the first call */
    struct {
        uintptr_t handle;
        enum tw_mpi_object kind;
        uint32_t version;
        struct tw_communicator_record *record;
    } recent;
    struct tw_polls polls;
    struct tw_tickets tickets;
    struct tw_buffer awaited, scratch;
    struct tw_traffic_row *running[2][TW_RECENT_PEERS]; /* of sends and of receives, by peer */
    struct tw_table traffic;
};

TW_DECLARE_THREAD_STATE(tw_mpi_state);

static inline struct tw_mpi_thread *tw_mpi_of(const struct tw_thread *thread)
{
    return tw_state_of(thread, &tw_mpi_state);
}

/* At least `size` bytes, without the earlier contents, or NULL. */
static inline void *tw_reserve(struct tw_buffer *buffer, size_t size)
{
    if (size > buffer->size) {
        if (buffer->memory)
            tw_unmap(buffer->memory, buffer->size);
        size = tw_round_up(2 * size, tw_page_size());
        buffer->memory = tw_map(size);
        buffer->size = buffer->memory ? size : 0;
    }
    return buffer->memory;
}

/* tw_mpi_find(), inline. */
static inline struct tw_communicator_record *
tw_mpi_find_recent(struct tw_mpi_thread *self, enum tw_mpi_object kind, uintptr_t handle)
{
    uint32_t version = TW_LOAD(tw_communicators_version);
    if (TW_UNLIKELY(self->recent.handle != handle || self->recent.kind != kind ||
                    self->recent.version != version)) {
        self->recent.handle = handle;
        self->recent.kind = kind;
        self->recent.version = version;
        self->recent.record = tw_communicator_find(kind, handle);
    }
    return self->recent.record;
}

/* The real call has returned. All that follows from it gets one reading of the clock. */
static inline void tw_mpi_note_return(struct tw_mpi_thread *self, struct tw_thread *thread)
{
    if (self->ended)
        return;
    if (self->mode == TW_MPI_POLLING && thread->top->path == self->path)
        tw_polls_hit(&self->polls, thread, self->entered);
    thread->record->last = self->ended = tw_thread_now(thread);
}

/* ---- requests.c ---- */

/* Keeps what the open call has posted, until a later one completes it. */
void tw_mpi_store_request(struct tw_mpi_thread *self, struct tw_request *request, uintptr_t handle);

/* For the requests that the open call took out and has not completed. */
static inline void tw_mpi_put_back_awaited(struct tw_mpi_thread *self)
{
    struct tw_request **awaited = self->awaited.memory;
    while (self->awaited_count > 0)
        if (awaited[--self->awaited_count])
            tw_request_put_back(awaited[self->awaited_count]);
}

/* ---- What the thread waits for, as a reader of a hung job sees it ---- */

static inline void tw_awaited_begin_change(struct tw_mpi_wait_record *record)
{
    TW_STORE(record->version, record->version | 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static inline void tw_awaited_end_change(struct tw_mpi_wait_record *record)
{
    TW_STORE(record->version, record->version + 1);
}

TW_HOT struct tw_awaited tw_awaited_of(const struct tw_request *request)
{
    const struct tw_mpi_operation *operation = &request->operation;
    return (struct tw_awaited){.action = operation->action,
                               .communicator = request->communicator,
                               .peer = request->world_peer,
                               .tag = operation->action == TW_MPI_COLLECTIVE
                                          ? (int32_t)request->sequence
                                          : operation->tag};
}

TW_HOT void tw_awaited_add(struct tw_mpi_wait_record *record, struct tw_awaited awaited)
{
    uint32_t index = record->count++;
    if (index < TW_MOST_AWAITED)
        record->awaited[index] = awaited;
}

static inline void tw_awaited_clear(struct tw_mpi_wait_record *record)
{
    if (!record->count)
        return;
    tw_awaited_begin_change(record);
    record->count = record->waiting = record->path = 0;
    tw_awaited_end_change(record);
}

#endif
