/* What the MPI wrappers are made of. mpi/generate.awk writes them from mpi.table and the mpi.h of
 * one MPI, and this header has the words that the table's rows use. Nothing here communicates. */
#ifndef TW_WRAP_MPI_SHAPES_H
#define TW_WRAP_MPI_SHAPES_H

#include <mpi.h>
#include <stddef.h>

#include "core/entries.h"

/* One call of a wrapper. The pointers say where MPI will leave what the ending needs. */
struct tw_mpi_call {
    struct tw_site site;
    struct tw_mpi_thread *self;
    struct tw_communicator_record *on;
    enum tw_mpi_mode mode;
    void (*finish)(struct tw_mpi_call *call, int result, struct tw_mpi_ending *ending);
    const MPI_Request *request;
    const int *flag, *index, *done;
    const void *made;
    enum tw_mpi_object made_kind;
    int count;
    enum tw_mpi_epoch_step step;
    MPI_Status *statuses, own_status;
    struct tw_mpi_outcome outcome;
};

/* False: just pass the call on. */
bool tw_mpi_begin(struct tw_mpi_call *call, const struct tw_call *function,
                  uintptr_t return_address, uintptr_t sp);
int tw_mpi_end(struct tw_mpi_call *call, int result);

/* Say what the call is on, for the words below. False if that is no valid object. */
bool tw_mpi_on_comm(struct tw_mpi_call *call, MPI_Comm comm);
bool tw_mpi_on_win(struct tw_mpi_call *call, MPI_Win win);
bool tw_mpi_on_file(struct tw_mpi_call *call, MPI_File file);

/* These come before the real call. A status that the caller ignores is replaced where needed. */
void tw_mpi_transfer(struct tw_mpi_call *call, enum tw_mpi_action action, int peer, int tag,
                     uint64_t bytes);
void tw_mpi_receive(struct tw_mpi_call *call, enum tw_mpi_action action, int from, int tag,
                    MPI_Status **status);
void tw_mpi_collective(struct tw_mpi_call *call, enum tw_collective_shape shape, int root,
                       uint64_t bytes);
void tw_mpi_starts(const struct tw_mpi_call *call, int count, const MPI_Request *requests);
void tw_mpi_completes(struct tw_mpi_call *call, enum tw_mpi_waiting waiting, int count,
                      const MPI_Request *requests, MPI_Status **statuses);
void tw_mpi_frees_request(struct tw_mpi_call *call, const MPI_Request *request);
void tw_mpi_synchronises(struct tw_mpi_call *call, enum tw_mpi_epoch_step step,
                         const MPI_Group *group);
void tw_mpi_makes(struct tw_mpi_call *call, enum tw_mpi_object kind, const void *handle);
void tw_mpi_duplicates(struct tw_mpi_call *call, const MPI_Comm *handle);

/* ---- For the fast paths of messages.h ---- */

/* A call has found its communicator, so MPI has started and may be asked about datatypes. */
extern bool tw_mpi_is_in_use __attribute__((visibility("hidden")));

/* tw_mpi_end() for a call that a fast path began. Only a blocking receive has a `status`. */
int tw_mpi_end_failed(struct tw_mpi_thread *self, const struct tw_site *site, int error,
                      const MPI_Status *status);

/* ---- mpi/world.c ---- */

void tw_mpi_initialises(struct tw_mpi_call *call);
#ifdef MPI_SESSION_NULL /* Open MPI 5 has sessions, though its MPI_VERSION is 3 */
void tw_mpi_opens_session(struct tw_mpi_call *call, const MPI_Session *made);
void tw_mpi_ends_session(const MPI_Session *ending);
#endif

/* Whether MPI_COMM_WORLD may be used. */
bool tw_mpi_has_world(void);

/* All of the job's processes, as a group for the caller to free. False if MPI has not started. */
bool tw_mpi_world_group(MPI_Group *world);

/* ---- mpi/bytes.c ---- */

uint64_t tw_mpi_bytes(int64_t count, MPI_Datatype type);

/* A collective's data, one block for each peer. */
struct tw_mpi_blocks {
    const void *counts; /* of `count_size` bytes each; or NULL, if all are `count` */
    size_t count_size;
    int64_t count;
    const MPI_Datatype *types; /* or NULL, if all are `type` */
    MPI_Datatype type;
};

/* Over the blocks from `from`, or the first, up to `to`. */
uint64_t tw_mpi_total(const struct tw_mpi_blocks *blocks, int from, int to);
bool tw_mpi_none_empty(const struct tw_mpi_blocks *blocks, int to);

uint64_t tw_mpi_total_to_neighbours(const struct tw_mpi_blocks *blocks, MPI_Comm comm);

static inline bool tw_mpi_is_inter(const struct tw_communicator_record *on)
{
    return on->local < on->members;
}

static inline int tw_mpi_peers(const struct tw_communicator_record *on)
{
    return (int)(tw_mpi_is_inter(on) ? on->members - on->local : on->members);
}

#define TW_HANDLE(handle)                                                                          \
    (sizeof(__typeof__(handle)) == 4 ? (uint32_t)(uintptr_t)(handle) : (uintptr_t)(handle))

/* ---- The table's words ---- */

#define SEND(bytes) tw_mpi_transfer(&call, TW_MPI_SEND, to, tag, bytes)
#define RECEIVE(tag, status) tw_mpi_receive(&call, TW_MPI_RECEIVE, from, tag, status)
/* MPICH, up to 5.0 at least, gives MPI_Isendrecv the status of some earlier request. */
#ifdef OPEN_MPI
#define RECEIVE_AFTER_SEND(tag) RECEIVE(tag, NULL)
#else
#define RECEIVE_AFTER_SEND(tag) (RECEIVE(tag, NULL), tw_runtime->mpi_distrust_status(call.self))
#endif
#define PROBE() tw_mpi_receive(&call, TW_MPI_PROBE, from, tag, &status)
#define PUT(bytes) tw_mpi_transfer(&call, TW_MPI_PUT, to, 0, bytes)
#define GET(bytes) tw_mpi_transfer(&call, TW_MPI_GET, to, 0, bytes)
#define WRITE() tw_mpi_transfer(&call, TW_MPI_WRITE, 0, 0, BYTES)
#define READ() tw_mpi_transfer(&call, TW_MPI_READ, 0, 0, BYTES)
#define ROOTED(shape, bytes) tw_mpi_collective(&call, shape, root, bytes)
#define COLLECTIVE(shape, bytes) tw_mpi_collective(&call, shape, MPI_PROC_NULL, bytes)
#define POLL() (call.flag = flag, call.mode = TW_MPI_POLLING)
#define COMPLETES(waiting, count, statuses)                                                        \
    tw_mpi_completes(&call, TW_MPI_##waiting, count, requests, &(statuses))
#define LOOKS_AT(count, requests, statuses)                                                        \
    (tw_runtime->mpi_keep_handles(call.self),                                                      \
     tw_mpi_completes(&call, TW_MPI_NOT_WAITING, count, requests, &(statuses)))
#define EPOCH(step, group) tw_mpi_synchronises(&call, TW_MPI_WIN_##step, group)
#define MAKES(kind) tw_mpi_makes(&call, TW_MPI_##kind, made)
#define FREES(kind) (freed ? TW_TELL(mpi_forget, TW_MPI_##kind, TW_HANDLE(*freed)) : (void)0)

#define BYTES tw_mpi_bytes(count, type)
#define IN_BYTES tw_mpi_bytes(in_count, in_type)
#define OWN_BYTES (data == MPI_IN_PLACE ? IN_BYTES : BYTES)
#define OWN_BYTES_V                                                                                \
    (data == MPI_IN_PLACE ? tw_mpi_total(V(in_counts, in_type), RANK, RANK + 1) : BYTES)
#define TO_PEERS(blocks) tw_mpi_total(blocks, 0, PEERS)
#define TO_NEIGHBOURS(blocks) tw_mpi_total_to_neighbours(blocks, comm)

/* Blocks that are alike, those of a call whose name ends in v, and those of one in w. */
#define ALIKE (&(struct tw_mpi_blocks){NULL, 0, count, NULL, type})
#define V(counts, type) (&(struct tw_mpi_blocks){counts, sizeof *(counts), 0, NULL, type})
#define W(counts, types)                                                                           \
    (&(struct tw_mpi_blocks){counts, sizeof *(counts), 0, types, MPI_DATATYPE_NULL})

/* Only data makes one member wait for another, so a shape holds only where no block is empty. All
 * members must agree on that. On an intercommunicator, some have no valid arguments to tell by. */
#define UNORDERED TW_UNORDERED
#define SYNCHRONISING TW_ALL_TO_ALL
#define IF_DATA(shape, in_every_block)                                                             \
    (!tw_mpi_is_inter(call.on) && (in_every_block) ? TW_##shape : UNORDERED)

#define RANK ((int)call.on->own)
#define SIZE ((int)call.on->local)
#define PEERS tw_mpi_peers(call.on)
#define IS_ROOT (tw_mpi_is_inter(call.on) ? root == MPI_ROOT : root == RANK)
#define SENDS_TO_ROOT (root != MPI_ROOT && root != MPI_PROC_NULL)

/* ---- Entry points ---- */

#define TW_CALLER (uintptr_t) __builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()

/* Weak, so that a program's own wins. The symbol is given apart, since mpi.h has declared it. */
#define TW_MPI_ENTRY(result, symbol, visible, parameters)                                          \
    __attribute__((weak, visibility(#visible))) result entry_##symbol parameters __asm__(#symbol); \
    result entry_##symbol parameters

/* The definition that the caller would have reached without this module. */
struct tw_mpi_next {
    void *address;
    const char *name;
};
void *tw_mpi_look_up(struct tw_mpi_next *next);

static inline void *tw_mpi_next(struct tw_mpi_next *next)
{
    void *address = __atomic_load_n(&next->address, __ATOMIC_ACQUIRE);
    return address ? address : tw_mpi_look_up(next);
}

/* A Fortran binding gets a frame, and passes its arguments on unread. MPI converts them, special
 * values and all, and calls the C function, whose wrapper says what the call does. */
enum {
    TW_FORTRAN_WORDS = 16
};
void tw_mpi_fortran(struct tw_mpi_next *next, const struct tw_call *function,
                    uintptr_t return_address, uintptr_t sp, void *const *words, size_t count);

#endif
