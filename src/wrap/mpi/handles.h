/* The process's communicators and requests, by their handles. Not for signal handlers. */
#ifndef TW_WRAP_MPI_HANDLES_H
#define TW_WRAP_MPI_HANDLES_H

#include "core/mpi_entries.h"
#include "output/sys.h"
#include "wrap/mpi/channels.h"

struct tw_handle {
    struct tw_handle *next;
    uintptr_t value;
    enum tw_mpi_object kind;
};

/* An operation, from its posting to its completion. */
struct tw_request {
    struct tw_handle handle;
    struct tw_mpi_operation operation;
    int32_t world_peer; /* the world rank of its peer or root */
    uint32_t communicator, sequence;
    bool persistent, active;
    bool stale_status;          /* MPI leaves whatever was in the status before */
    uint32_t number;            /* of a send */
    struct tw_receive *receive; /* until a receive's number is known, or NULL */
    uint64_t begun;
    struct tw_traffic_row *counted; /* where a cancelled send is taken off again */
};

/* A freed one is used again, so that the file does not grow with the communicators ever made. */
struct tw_communicator {
    struct tw_handle handle;
    struct tw_communicator_record *record;
    uint32_t users;      /* its handle, and its requests */
    uint32_t size_class; /* the record has room for 1 << this ranks */
    struct tw_channels channels;
};

static inline struct tw_channels *tw_channels_on(const struct tw_communicator_record *record)
{
    return &((struct tw_communicator *)record->owner)->channels;
}

extern struct tw_handles_lock {
    bool one_at_a_time, held;
} tw_handles_lock __attribute__((visibility("hidden")));

/* Held for a few pointer moves, and only where threads may call MPI at once. */
static inline void tw_lock_handles(void)
{
    while (TW_UNLIKELY(!tw_handles_lock.one_at_a_time) && TW_SWAP(tw_handles_lock.held, true))
        TW_SYS(sched_yield);
}

static inline void tw_unlock_handles(void)
{
    TW_STORE(tw_handles_lock.held, false);
}

/* Changes whenever a handle comes to mean another communicator. */
extern uint32_t tw_communicators_version __attribute__((visibility("hidden")));

/* Forgets a parent process's handles, if there are any. */
void tw_handles_check_process(void);

/* For MPI_Init and for each session. Once threads may call at once, that stays so. */
void tw_handles_set_concurrent(bool concurrent);

struct tw_communicator_record *tw_communicator_find(enum tw_mpi_object kind, uintptr_t handle);

/* `origin` is the collective that made it, or NULL. Returns NULL if memory has run out. */
struct tw_communicator_record *tw_communicator_define(enum tw_mpi_object kind, uintptr_t handle,
                                                      const struct tw_mpi_members *members,
                                                      const struct tw_request *origin);

/* A number for what comes of one collective, the same on all who take part. */
uint32_t tw_communicator_number(uint32_t parent, uint32_t sequence, uint32_t group);

/* The world rank of a peer. TW_ANY stays, and any other that is no member gives TW_NO_PEER. */
static inline int32_t tw_world_rank(const struct tw_communicator_record *record, int32_t peer)
{
    if (peer < 0 || !record)
        return peer == TW_ANY ? TW_ANY : TW_NO_PEER;
    uint32_t index = (uint32_t)peer + (record->local < record->members ? record->local : 0);
    if (index >= record->members)
        return TW_NO_PEER;
    return record->listed ? record->ranks[index] : (int32_t)index;
}

/* Keeps a copy of `request` under the handle. MPIs give one handle to all sends that finish at
 * once, so a handle may have several. */
void tw_request_add(uintptr_t handle, const struct tw_request *request);

/* A request is taken out for as long as a call may complete it, because from then on another
 * thread may be given its handle. It is then put back, or dropped. */
struct tw_request *tw_request_take(uintptr_t handle);
void tw_request_put_back(struct tw_request *request);
void tw_request_drop(struct tw_request *request);

#endif
