#include "wrap/mpi/handles.h"

#include "common/hash.h"
#include "core/entries.h"
#include "core/process.h"
#include "output/arena.h"
#include "output/file.h"
#include "wrap/records.h"

enum {
    BUCKET_BITS = 13,
    MOST_REQUESTS = 1 << 20,
    SIZE_CLASSES = 33,
};

/* How many communicators without a parent these members have made. */
struct group {
    struct tw_handle handle;
    uint32_t made;
};

static struct {
    struct tw_handle *buckets[1 << BUCKET_BITS];
    struct tw_handle *spare_requests, *spare_communicators[SIZE_CLASSES];
    uint32_t requests;
    bool ever_concurrent;
} all;

struct tw_handles_lock tw_handles_lock;
uint32_t tw_communicators_version;

void tw_handles_set_concurrent(bool concurrent)
{
    all.ever_concurrent |= concurrent;
    tw_handles_lock.one_at_a_time = !all.ever_concurrent;
}

void tw_handles_check_process(void)
{
    static uint32_t epoch;
    uint32_t before = TW_SWAP(epoch, tw_file_epoch());
    if (!before || before == tw_file_epoch())
        return;
    memset(&all, 0, sizeof all);
    tw_handles_lock = (struct tw_handles_lock){0};
    tw_channels_reset();
}

static struct tw_handle **bucket(uintptr_t value)
{
    return &all.buckets[tw_hash_word(value) >> (64 - BUCKET_BITS)];
}

static struct tw_handle **find(enum tw_mpi_object kind, uintptr_t value)
{
    struct tw_handle **link = bucket(value);
    while (*link && ((*link)->value != value || (*link)->kind != kind))
        link = &(*link)->next;
    return link;
}

static void push(struct tw_handle **list, struct tw_handle *handle)
{
    handle->next = *list;
    *list = handle;
}

static void *pop(struct tw_handle **list)
{
    struct tw_handle *first = *list;
    if (first)
        *list = first->next;
    return first;
}

static void insert(struct tw_handle *handle, enum tw_mpi_object kind, uintptr_t value)
{
    *handle = (struct tw_handle){.value = value, .kind = kind};
    push(bucket(value), handle);
}

/* ---- Communicators ---- */

static void release(struct tw_communicator *communicator)
{
    if (!communicator || --communicator->users > 0)
        return;
    tw_channels_clear(&communicator->channels);
    TW_STORE(communicator->record->number, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE); /* before the record is filled again */
    push(&all.spare_communicators[communicator->size_class], &communicator->handle);
}

static struct tw_communicator *new_communicator(uint32_t listed)
{
    uint32_t size_class = 2;
    while (1ULL << size_class < listed)
        size_class++;
    struct tw_communicator *made = pop(&all.spare_communicators[size_class]);
    if (made || !(made = tw_alloc(sizeof *made)))
        return made;
    made->record = tw_record_new(TW_CHUNK_COMMUNICATOR, 0,
                                 sizeof *made->record + (sizeof(int32_t) << size_class));
    if (!made->record)
        return NULL;
    made->size_class = size_class;
    made->record->owner = made;
    return made;
}

static uint64_t mix(uint64_t hash, uint32_t word)
{
    return tw_hash_word((hash ^ hash >> 32) + word);
}

static uint64_t hash_ranks(const int32_t *ranks, uint32_t from, uint32_t to)
{
    uint64_t hash = TW_HASH_START;
    for (uint32_t i = from; i < to; i++)
        hash = mix(hash, ranks ? (uint32_t)ranks[i] : i);
    return mix(hash, 0);
}

/* The two sides of an intercommunicator list its groups in opposite orders. */
static uint32_t hash_members(const struct tw_mpi_members *members)
{
    uint64_t sum = hash_ranks(members->ranks, 0, members->local) +
                   hash_ranks(members->ranks, members->local, members->count);
    return (uint32_t)(tw_hash_word(sum) >> 32) | 1;
}

uint32_t tw_communicator_number(uint32_t parent, uint32_t sequence, uint32_t group)
{
    uint32_t number = mix(mix(mix(TW_HASH_START, parent), sequence), group) >> 32;
    return number > TW_WORLD ? number : number + TW_WORLD + 1;
}

static uint32_t count_orphan(uint32_t hash)
{
    struct group *group = (struct group *)*find(TW_MPI_GROUP, hash);
    if (!group && (group = tw_alloc(sizeof *group)))
        insert(&group->handle, TW_MPI_GROUP, hash);
    return group ? group->made++ : 0;
}

static void fill(struct tw_communicator_record *record, const struct tw_mpi_members *members,
                 const struct tw_request *origin)
{
    record->group = hash_members(members);
    record->begun = 0;
    record->members = members->count;
    record->local = members->local;
    record->own = members->own;
    record->listed = members->ranks ? members->count : 0;
    if (members->ranks)
        memmove(record->ranks, members->ranks, members->count * sizeof *members->ranks);
    uint32_t number = TW_WORLD;
    if (origin)
        number = tw_communicator_number(origin->communicator, origin->sequence, record->group);
    else if (!members->is_world)
        number = tw_communicator_number(0, count_orphan(record->group), record->group);
    TW_STORE(record->number, number);
}

struct tw_communicator_record *tw_communicator_define(enum tw_mpi_object kind, uintptr_t handle,
                                                      const struct tw_mpi_members *members,
                                                      const struct tw_request *origin)
{
    tw_lock_handles();
    release(pop(find(kind, handle)));
    struct tw_communicator *made = new_communicator(members->ranks ? members->count : 0);
    if (made) {
        made->users = 1;
        made->record->kind = kind;
        fill(made->record, members, origin);
        insert(&made->handle, kind, handle);
    }
    TW_ADD(tw_communicators_version, 1);
    tw_unlock_handles();
    return made ? made->record : NULL;
}

struct tw_communicator_record *tw_communicator_find(enum tw_mpi_object kind, uintptr_t handle)
{
    tw_lock_handles();
    const struct tw_communicator *found = (struct tw_communicator *)*find(kind, handle);
    tw_unlock_handles();
    return found ? found->record : NULL;
}

void tw_mpi_forget(enum tw_mpi_object kind, uintptr_t handle)
{
    if (!tw_is_recording())
        return;
    tw_handles_check_process();
    if (kind == TW_MPI_REQUEST) {
        tw_request_drop(tw_request_take(handle));
        return;
    }
    tw_lock_handles();
    release(pop(find(kind, handle)));
    TW_ADD(tw_communicators_version, 1);
    tw_unlock_handles();
}

/* ---- Requests ---- */

void tw_request_add(uintptr_t handle, const struct tw_request *request)
{
    static bool said;
    tw_lock_handles();
    struct tw_request *copy = pop(&all.spare_requests);
    if (!copy && all.requests < MOST_REQUESTS && (copy = tw_alloc(sizeof *copy)))
        all.requests++;
    if (copy) {
        *copy = *request;
        ((struct tw_communicator *)copy->operation.on->owner)->users++;
        insert(&copy->handle, TW_MPI_REQUEST, handle);
    } else if (request->receive) {
        tw_receive_abandon(request->receive);
    }
    tw_unlock_handles();
    if (!copy)
        tw_warn_once(&said, "Too many MPI requests were open at once. Some receives are missing.");
}

struct tw_request *tw_request_take(uintptr_t handle)
{
    tw_lock_handles();
    struct tw_request *request = pop(find(TW_MPI_REQUEST, handle));
    tw_unlock_handles();
    return request;
}

void tw_request_put_back(struct tw_request *request)
{
    tw_lock_handles();
    push(bucket(request->handle.value), &request->handle);
    tw_unlock_handles();
}

void tw_request_drop(struct tw_request *request)
{
    if (!request)
        return;
    tw_lock_handles();
    if (request->receive)
        tw_receive_abandon(request->receive);
    release(request->operation.on->owner);
    push(&all.spare_requests, &request->handle);
    tw_unlock_handles();
}

/* These two leave the request in place, where another thread's wait may be about to look for it. */
static struct tw_receive *receive_of(uintptr_t handle)
{
    const struct tw_request *request = (struct tw_request *)*find(TW_MPI_REQUEST, handle);
    return request ? request->receive : NULL;
}

void tw_mpi_cancel(uintptr_t handle)
{
    tw_lock_handles();
    struct tw_receive *receive = receive_of(handle);
    if (receive)
        tw_receive_cancel(receive);
    tw_unlock_handles();
}

bool tw_mpi_is_in_doubt(uintptr_t handle)
{
    tw_lock_handles();
    const struct tw_receive *receive = receive_of(handle);
    bool in_doubt = receive && tw_receive_is_in_doubt(receive);
    tw_unlock_handles();
    return in_doubt;
}
