/* The runtime's side of an MPI call: its frame, its events, its totals and what it waits for. */
#include "core/process.h"
#include "output/arena.h"
#include "output/file.h"
#include "wrap/calls.h"
#include "wrap/mpi_handles.h"
#include "wrap/mpi_polls.h"

#define HOT static inline __attribute__((always_inline))

struct buffer {
    void *memory;
    size_t size;
};

struct tw_mpi_thread {
    uint32_t thread;     /* the number of the thread that `record` is of */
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
    bool fruitless;
    int posted_count, awaited_count;
    struct tw_request posted[2];
    struct tw_mpi_wait_record *record;
    struct {
        uintptr_t handle;
        enum tw_mpi_object kind;
        uint32_t version;
        struct tw_communicator_record *record;
    } recent;
    struct tw_polls polls;
    struct buffer awaited, scratch;
};

static bool any_cancelled;

static inline struct tw_thread *acquire(const struct tw_site *site)
{
    uintptr_t sp = tw_site_frame(site).sp;
    struct tw_thread *thread = tw_self;
    return tw_thread_try_acquire(thread, sp) ? thread : tw_thread_acquire(sp);
}

static void *reserve(struct buffer *buffer, size_t size)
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

void *tw_mpi_scratch(struct tw_mpi_thread *self, size_t size)
{
    return reserve(&self->scratch, size);
}

/* ---- What the thread waits for ---- */

static void begin_change(struct tw_mpi_wait_record *record)
{
    TW_STORE(record->version, record->version | 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static void end_change(struct tw_mpi_wait_record *record)
{
    TW_STORE(record->version, record->version + 1);
}

HOT void list_awaited(struct tw_mpi_wait_record *record, const struct tw_request *request)
{
    const struct tw_mpi_operation *operation = &request->operation;
    uint32_t index = record->count++;
    if (index < TW_MOST_AWAITED)
        record->awaited[index] = (struct tw_awaited){
            .action = operation->action,
            .communicator = request->communicator,
            .peer = tw_world_rank(operation->on, operation->peer),
            .tag = operation->action == TW_MPI_COLLECTIVE ? (int32_t)request->sequence
                                                          : operation->tag};
}

static void stop_waiting(struct tw_mpi_wait_record *record)
{
    if (!record->count)
        return;
    begin_change(record);
    record->count = record->waiting = record->path = 0;
    end_change(record);
}

/* ---- Events and totals ---- */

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
    return tw_table_add(&thread->traffic, &row.row);
}

/* `whom` is a peer, or for a collective, which has `members`, a group. */
static inline uint64_t row_key(enum tw_mpi_action action, uint32_t whom, uint8_t size_class,
                               bool synchronising)
{
    return (uint64_t)whom << 32 | (uint32_t)synchronising << 16 | (uint32_t)size_class << 8 |
           action;
}

HOT struct tw_traffic_row *count(struct tw_thread *thread, const struct tw_path *path, uint64_t key,
                                 uint32_t members, uint64_t bytes)
{
    struct tw_traffic_row *row = tw_table_find(&thread->traffic, (uintptr_t)path, key);
    if (TW_UNLIKELY(!row) && !(row = add_row(thread, path, key, members)))
        return NULL;
    row->bytes += bytes;
    row->messages++;
    return row;
}

/* Tells a reader of a hung job whether a message is still on its way. */
HOT struct tw_traffic_row *count_running(struct tw_thread *thread, enum tw_mpi_action action,
                                         int32_t peer)
{
    return count(thread, NULL, row_key(action, (uint32_t)peer, 0, false), 0, 0);
}

/* On the path of every message, so the common case is written in place. */
HOT void put_message(struct tw_thread *thread, enum tw_event_kind kind,
                     struct tw_message_event message)
{
    enum {
        WORDS = sizeof message / sizeof(uint32_t)
    };
    struct tw_events *events = &thread->events;
    uint64_t now = thread->record->last;
    if (now < events->edge && events->state == TW_EVENTS_OFF)
        return;
    bool in_place =
        now < events->edge && events->state == TW_EVENTS_ON && tw_events_have_room(events);
    uint32_t spare[WORDS], *words = in_place ? events->cursor + TW_LONG_EVENT_WORDS : spare;
    struct tw_message_event *stored = (struct tw_message_event *)words;
    /* Field by field: a wide load of what narrow stores have just written would stall. */
    stored->peer = message.peer;
    stored->bytes = message.bytes;
    stored->communicator = message.communicator;
    stored->tag = message.tag;
    stored->pending = message.pending;
    stored->begun = message.begun;
    TW_BARRIER();
    if (TW_UNLIKELY(!in_place)) {
        tw_stack_event(thread, kind, now, words, WORDS);
        return;
    }
    events->cursor[1] = (uint32_t)now;
    events->cursor[2] = (uint32_t)(now >> 32);
    tw_events_commit(events, TW_FORM_LONG | kind << 2 | WORDS << 8, TW_LONG_EVENT_WORDS + WORDS,
                     now);
}

static void put_collective(struct tw_thread *thread, enum tw_event_kind kind,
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

HOT struct tw_message_event message_of(const struct tw_request *request)
{
    const struct tw_mpi_operation *operation = &request->operation;
    return (struct tw_message_event){.peer = tw_world_rank(operation->on, operation->peer),
                                     .bytes = operation->bytes,
                                     .communicator = request->communicator,
                                     .tag = operation->tag};
}

HOT void put_beginning(struct tw_thread *thread, const struct tw_request *request, bool pending)
{
    const struct tw_mpi_operation *operation = &request->operation;
    if (operation->action == TW_MPI_SEND) {
        struct tw_message_event message = message_of(request);
        message.pending = pending;
        put_message(thread, TW_EVENT_SEND, message);
        count_running(thread, TW_MPI_SEND, message.peer);
    } else if (operation->action == TW_MPI_COLLECTIVE) {
        put_collective(thread, TW_EVENT_COLLECTIVE, request, pending);
    } else if (operation->action == TW_MPI_PUT) {
        struct tw_message_event message = message_of(request);
        message.communicator = 0;
        put_message(thread, TW_EVENT_SEND, message);
    }
}

/* Receives are counted when they complete, and all else when it has begun. */
HOT void count_begun(const struct tw_mpi_thread *self, struct tw_thread *thread,
                     struct tw_request *request)
{
    const struct tw_mpi_operation *operation = &request->operation;
    const struct tw_communicator_record *on = operation->on;
    enum tw_mpi_action action = operation->action;
    if (action == TW_MPI_RECEIVE || action == TW_MPI_PROBE || thread->paused)
        return;
    if (action != TW_MPI_COLLECTIVE) {
        uint64_t key = row_key(action, (uint32_t)tw_world_rank(on, operation->peer),
                               tw_size_class(operation->bytes), false);
        request->counted = count(thread, self->path, key, 0, operation->bytes);
        return;
    }
    bool blocking = self->mode == TW_MPI_BLOCKING;
    uint64_t key = row_key(action, on->group, 0, blocking && operation->shape == TW_ALL_TO_ALL);
    struct tw_traffic_row *row = count(thread, self->path, key, on->members, operation->bytes);
    if (row && blocking)
        row->ticks += self->ended - self->entered;
}

HOT void put_received(const struct tw_mpi_thread *self, struct tw_thread *thread,
                      const struct tw_request *request, const struct tw_mpi_outcome *outcome,
                      uint64_t begun)
{
    const struct tw_mpi_operation *operation = &request->operation;
    int32_t source = operation->peer == TW_ANY ? outcome->source : operation->peer;
    int32_t peer = source < 0 ? TW_NO_PEER : tw_world_rank(operation->on, source);
    put_message(
        thread, TW_EVENT_RECEIVED,
        (struct tw_message_event){.peer = peer,
                                  .bytes = outcome->bytes,
                                  .communicator = request->communicator,
                                  .tag = operation->tag == TW_ANY ? outcome->tag : operation->tag,
                                  .begun = begun});
    count_running(thread, TW_MPI_RECEIVE, peer);
    if (!thread->paused)
        count(thread, self->path, row_key(TW_MPI_RECEIVE, (uint32_t)TW_NO_PEER, 0, false), 0,
              outcome->bytes);
}

/* The real call has returned. All that follows from it gets one reading of the clock. */
static inline void note_return(struct tw_mpi_thread *self, struct tw_thread *thread)
{
    if (self->ended)
        return;
    if (self->mode == TW_MPI_POLLING && thread->top->path == self->path)
        tw_polls_hit(&self->polls, thread, self->entered);
    thread->record->last = self->ended = tw_thread_now(thread);
}

/* ---- Operations ---- */

void tw_mpi_post(struct tw_mpi_thread *self, const struct tw_mpi_operation *operation,
                 enum tw_mpi_mode mode)
{
    struct tw_request *request = &self->posted[self->posted_count++];
    request->operation.on = operation->on; /* field by field, as in put_message() */
    request->operation.action = operation->action;
    request->operation.shape = operation->shape;
    request->operation.peer = operation->peer;
    request->operation.tag = operation->tag;
    request->operation.bytes = operation->bytes;
    request->communicator = operation->on->number;
    request->persistent = mode == TW_MPI_PERSISTENT;
    request->active = !request->persistent;
    request->begun = self->entered;
    request->counted = NULL;
    self->mode = mode;
    if (operation->action == TW_MPI_COLLECTIVE)
        request->sequence = TW_ADD(operation->on->begun, 1);
    if (mode == TW_MPI_BLOCKING) {
        begin_change(self->record);
        self->record->path = self->path->stored.row.id;
        self->record->waiting = TW_MPI_FOR_ALL;
        list_awaited(self->record, request);
        end_change(self->record);
    }
    if (request->persistent || operation->action == TW_MPI_RECEIVE)
        return;
    struct tw_thread *thread = acquire(&self->site);
    if (thread) {
        put_beginning(thread, request, mode == TW_MPI_IMMEDIATE);
        tw_thread_release(thread);
    }
}

void tw_mpi_start(struct tw_mpi_thread *self, uintptr_t handle)
{
    struct tw_request *request = tw_request_take(handle);
    if (!request)
        return;
    struct tw_thread *thread = request->persistent ? acquire(&self->site) : NULL;
    request->active = true;
    request->begun = self->entered;
    request->sequence++;
    if (thread) {
        self->mode = TW_MPI_IMMEDIATE;
        self->record->receives += request->operation.action == TW_MPI_RECEIVE;
        put_beginning(thread, request, true);
        count_begun(self, thread, request);
        tw_thread_release(thread);
    }
    tw_request_put_back(request);
}

static void keep_request(struct tw_mpi_thread *self, struct tw_request *request, uintptr_t handle)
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
    begin_change(self->record);
    for (int receives = 1; receives >= 0; receives--)
        for (int i = 0; i < self->awaited_count; i++)
            if (awaited[i] && awaited[i]->active &&
                (awaited[i]->operation.action == TW_MPI_RECEIVE) == receives)
                list_awaited(self->record, awaited[i]);
    self->record->path = self->record->count ? self->path->stored.row.id : 0;
    self->record->waiting = self->record->count ? waiting : TW_MPI_NOT_WAITING;
    end_change(self->record);
}

bool tw_mpi_await(struct tw_mpi_thread *self, const void *requests, size_t size, int count,
                  enum tw_mpi_waiting waiting)
{
    self->mode = waiting == TW_MPI_NOT_WAITING ? TW_MPI_POLLING : TW_MPI_BLOCKING;
    struct tw_request **awaited = reserve(&self->awaited, (size_t)count * sizeof(void *));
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

static void take_back_send(struct tw_thread *thread, const struct tw_request *request)
{
    struct tw_traffic_row *running = count_running(thread, TW_MPI_SEND, message_of(request).peer);
    if (running)
        running->messages -= 2;
    if (request->counted) {
        TW_ADD(request->counted->messages, -1);
        TW_ADD(request->counted->bytes, -request->operation.bytes);
    }
}

static void put_completion(const struct tw_mpi_thread *self, struct tw_thread *thread,
                           const struct tw_request *request, const struct tw_mpi_outcome *outcome)
{
    enum tw_mpi_action action = request->operation.action;
    self->record->receives -= action == TW_MPI_RECEIVE;
    if (action == TW_MPI_COLLECTIVE) {
        put_collective(thread, TW_EVENT_COLLECTED, request, false);
    } else if (outcome && outcome->cancelled) {
        if (action == TW_MPI_SEND)
            take_back_send(thread, request);
    } else if (action == TW_MPI_SEND) {
        struct tw_message_event message = message_of(request);
        message.begun = request->begun;
        put_message(thread, TW_EVENT_SENT, message);
    } else if (action == TW_MPI_RECEIVE && outcome) {
        put_received(self, thread, request, outcome, request->begun);
    }
}

void tw_mpi_complete(struct tw_mpi_thread *self, int index, const struct tw_mpi_outcome *outcome)
{
    struct tw_request **awaited = self->awaited.memory;
    struct tw_request *request = index >= 0 && index < self->awaited_count ? awaited[index] : NULL;
    if (!request)
        return;
    struct tw_thread *thread = request->active ? acquire(&self->site) : NULL;
    if (thread) {
        note_return(self, thread);
        put_completion(self, thread, request, outcome);
        tw_thread_release(thread);
    }
    request->active = false;
    if (!request->persistent) {
        awaited[index] = NULL;
        tw_request_drop(request);
    }
}

static void put_back_awaited(struct tw_mpi_thread *self)
{
    struct tw_request **awaited = self->awaited.memory;
    while (self->awaited_count > 0)
        if (awaited[--self->awaited_count])
            tw_request_put_back(awaited[self->awaited_count]);
}

/* ---- Communicators ---- */

struct tw_communicator_record *tw_mpi_find(struct tw_mpi_thread *self, enum tw_mpi_object kind,
                                           uintptr_t handle)
{
    uint32_t version = TW_LOAD(tw_communicators_version);
    if (self->recent.handle != handle || self->recent.kind != kind ||
        self->recent.version != version) {
        self->recent.handle = handle;
        self->recent.kind = kind;
        self->recent.version = version;
        self->recent.record = tw_communicator_find(kind, handle);
    }
    return self->recent.record;
}

struct tw_communicator_record *tw_mpi_define(struct tw_mpi_thread *self, enum tw_mpi_object kind,
                                             uintptr_t handle, const struct tw_mpi_members *members)
{
    const struct tw_request *origin = self->posted_count ? self->posted : NULL;
    if (members || !origin)
        return members ? tw_communicator_define(kind, handle, members, origin) : NULL;
    const struct tw_communicator_record *parent = origin->operation.on;
    struct tw_mpi_members same = {.ranks = parent->listed ? parent->ranks : NULL,
                                  .count = parent->members,
                                  .local = parent->local,
                                  .own = parent->own};
    return tw_communicator_define(kind, handle, &same, origin);
}

void tw_mpi_started(int rank, int ranks, int level)
{
    static const char *const levels[] = {"single", "funneled", "serialized", "multiple"};
    tw_set_rank(rank, ranks);
    tw_file_note(TW_CHUNK_PROPERTY, "mpi_threads=", levels[level]);
    tw_handles_set_concurrent(level == 3);
}

/* ---- The frame ---- */

/* The state outlasts its thread, and serves the next one to take that thread's place. */
__attribute__((noinline)) static struct tw_mpi_thread *begin_thread(struct tw_thread *thread)
{
    tw_handles_check_process();
    struct tw_mpi_thread *self = thread->mpi ? thread->mpi : tw_alloc(sizeof *self);
    size_t size = sizeof(struct tw_chunk) + sizeof *self->record;
    struct tw_chunk *chunk = self ? tw_chunk_new(size) : NULL;
    if (chunk) {
        chunk->thread = thread->number;
        tw_chunk_publish(chunk, TW_CHUNK_MPI_WAIT);
    } else if (!self || !(chunk = tw_alloc(size))) {
        return NULL;
    }
    *self = (struct tw_mpi_thread){.thread = thread->number,
                                   .record = (struct tw_mpi_wait_record *)(chunk + 1),
                                   .awaited = self->awaited,
                                   .scratch = self->scratch};
    return thread->mpi = self;
}

static inline bool open_frame(struct tw_mpi_thread *self, struct tw_thread *thread,
                              const struct tw_site *site)
{
    struct tw_frame frame = tw_site_frame(site);
    tw_polls_entering(&self->polls, &thread->events);
    if (!thread->calm || !tw_stack_try_enter(thread, tw_site_key(site), frame)) {
        frame.path = tw_site_path(thread, site);
        if (!tw_stack_enter(thread, frame))
            return false;
    }
    tw_polls_entered(&self->polls, &thread->events);
    self->site = *site;
    self->path = thread->top->path;
    self->entered = thread->record->last;
    self->ended = 0;
    self->mode = TW_MPI_BLOCKING;
    self->fruitless = false;
    self->posted_count = 0;
    return true;
}

static inline struct tw_mpi_thread *enter(struct tw_thread *thread, const struct tw_site *site,
                                          bool fortran)
{
    struct tw_mpi_thread *self = thread->mpi;
    if (TW_UNLIKELY(!self || self->thread != thread->number) && !(self = begin_thread(thread)))
        return NULL;
    if (site->sp < self->site.sp && tw_site_open_frame(thread, &self->site)) {
        if (fortran || self->language != IN_FORTRAN || site->call != self->site.call)
            return NULL;
        self->language = IN_C_FOR_FORTRAN;
        return self;
    }
    if (TW_UNLIKELY(self->site.sp)) { /* an error handler jumped or threw out of the last call */
        put_back_awaited(self);
        stop_waiting(self->record);
    }
    self->language = fortran ? IN_FORTRAN : IN_C;
    return open_frame(self, thread, site) ? self : NULL;
}

struct tw_mpi_thread *tw_mpi_enter(const struct tw_site *site, bool fortran)
{
    struct tw_thread *thread = acquire(site);
    if (!thread)
        return NULL;
    struct tw_mpi_thread *self = enter(thread, site, fortran);
    tw_thread_release(thread);
    return self;
}

static inline void finish_operations(struct tw_mpi_thread *self, struct tw_thread *thread,
                                     const struct tw_mpi_ending *ending)
{
    note_return(self, thread);
    for (int i = 0; i < self->posted_count; i++) {
        struct tw_request *request = &self->posted[i];
        if (request->active)
            count_begun(self, thread, request);
        if (request->operation.action == TW_MPI_RECEIVE && ending->outcome)
            put_received(self, thread, request, ending->outcome, 0);
    }
    if (self->mode >= TW_MPI_IMMEDIATE && self->posted_count)
        keep_request(self, &self->posted[self->posted_count - 1], ending->request);
}

static inline void close_frame(struct tw_mpi_thread *self, struct tw_thread *thread)
{
    bool on_top = thread->top->exit_key == tw_site_frame(&self->site).sp && !thread->folded_from;
    struct tw_frame *frame = on_top ? thread->top : tw_site_open_frame(thread, &self->site);
    if (frame == thread->top && self->fruitless)
        tw_polls_missed(&self->polls, thread, self->entered);
    else if (!on_top || !self->ended || !tw_stack_try_exit_at(thread, self->ended))
        tw_site_close(thread, frame);
    self->site.sp = 0;
}

void tw_mpi_leave(struct tw_mpi_thread *self, const struct tw_site *site,
                  const struct tw_mpi_ending *ending)
{
    put_back_awaited(self);
    struct tw_thread *thread = acquire(site);
    if (!thread)
        return;
    stop_waiting(self->record);
    bool completed_nothing = self->mode == TW_MPI_POLLING && !self->ended && !self->posted_count;
    if (ending->fruitless || completed_nothing)
        self->fruitless = true;
    else if (ending->succeeded)
        finish_operations(self, thread, ending);
    if (self->language == IN_C_FOR_FORTRAN)
        self->language = BACK_IN_FORTRAN;
    else
        close_frame(self, thread);
    tw_thread_release(thread);
}
