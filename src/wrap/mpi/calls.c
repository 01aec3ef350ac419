/* An MPI call in the runtime: its frame, and the operations that it posts. */
#include "wrap/mpi/traffic.h"
#include "wrap/records.h"

__attribute__((noinline)) static bool begin_first_call(struct tw_thread *thread)
{
    tw_handles_check_process();
    struct tw_mpi_thread *self = tw_mpi_of(thread);
    tw_table_init(&self->traffic, TW_CHUNK_TRAFFIC, sizeof(struct tw_traffic_row), thread->number);
    self->record = tw_record_new(TW_CHUNK_MPI_WAIT, thread->number, sizeof *self->record);
    return self->record;
}

__attribute__((noinline)) static bool open_frame_slowly(struct tw_thread *thread,
                                                        const struct tw_site *site)
{
    struct tw_frame frame = tw_site_frame(site);
    frame.path = tw_site_path(thread, site);
    return tw_stack_enter(thread, frame);
}

TW_HOT bool open_frame(struct tw_mpi_thread *self, struct tw_thread *thread,
                       const struct tw_site *site, bool may_poll)
{
    if (may_poll)
        tw_polls_entering(&self->polls, &thread->events);
    else
        tw_polls_interrupt(&self->polls);
    if (TW_UNLIKELY(!thread->fast_path ||
                    !tw_stack_try_enter(thread, tw_site_key(site), tw_site_frame(site))) &&
        !open_frame_slowly(thread, site))
        return false;
    if (may_poll)
        tw_polls_entered(&self->polls, &thread->events);
    self->site.call = site->call; /* field by field, as in tw_store_message() */
    self->site.return_address = site->return_address;
    self->site.sp = site->sp;
    self->path = thread->top->path;
    self->entered = thread->record->last;
    self->ended = 0;
    self->mode = TW_MPI_BLOCKING;
    self->fruitless = self->keeps_handles = false;
    self->posted_count = 0;
    return true;
}

/* The open call has failed. */
__attribute__((noinline)) static void withdraw_operations(struct tw_mpi_thread *self,
                                                          struct tw_thread *thread)
{
    while (self->posted_count > 0)
        tw_traffic_withdraw(thread, &self->posted[--self->posted_count]);
}

static inline struct tw_mpi_thread *enter(struct tw_thread *thread, const struct tw_site *site,
                                          bool fortran)
{
    struct tw_mpi_thread *self = tw_mpi_of(thread);
    if (TW_UNLIKELY(!self->record) && !begin_first_call(thread))
        return NULL;
    if (site->sp < self->site.sp && tw_site_open_frame(thread, &self->site)) {
        if (fortran || self->language != IN_FORTRAN || site->call != self->site.call)
            return NULL;
        self->language = IN_C_FOR_FORTRAN;
        return self;
    }
    if (TW_UNLIKELY(self->site.sp)) { /* an error handler jumped or threw out of the last call */
        tw_mpi_put_back_awaited(self);
        tw_awaited_clear(self->record);
        withdraw_operations(self, thread);
    }
    self->language = fortran ? IN_FORTRAN : IN_C;
    return open_frame(self, thread, site, true) ? self : NULL;
}

struct tw_mpi_thread *tw_mpi_enter(const struct tw_site *site, bool fortran)
{
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return NULL;
    struct tw_mpi_thread *self = enter(thread, site, fortran);
    tw_thread_release(thread);
    return self;
}

void *tw_mpi_scratch(struct tw_mpi_thread *self, size_t size)
{
    return tw_reserve(&self->scratch, size);
}

/* All of posting that needs no acquired thread. */
TW_HOT void post(struct tw_mpi_thread *self, struct tw_request *request,
                 struct tw_mpi_operation operation, int32_t world_peer, enum tw_mpi_mode mode)
{
    request->operation.on = operation.on;
    request->operation.action = operation.action;
    request->operation.shape = operation.shape;
    request->operation.peer = operation.peer;
    request->operation.tag = operation.tag;
    request->operation.bytes = operation.bytes;
    request->world_peer = world_peer;
    request->communicator = operation.on->number;
    request->persistent = mode == TW_MPI_PERSISTENT;
    request->active = mode != TW_MPI_PERSISTENT;
    request->stale_status = false;
    request->begun = self->entered;
    request->receive = NULL;
    request->counted = NULL;
    self->mode = mode;
    if (operation.action == TW_MPI_COLLECTIVE)
        request->sequence = TW_ADD(operation.on->begun, 1);
    if (mode == TW_MPI_BLOCKING) {
        struct tw_mpi_wait_record *record = self->record;
        struct tw_awaited awaited = tw_awaited_of(request);
        tw_awaited_begin_change(record);
        record->path = self->path->stored.row.id;
        record->waiting = TW_MPI_FOR_ALL;
        tw_awaited_add(record, awaited);
        tw_awaited_end_change(record);
    }
    if (mode != TW_MPI_PERSISTENT)
        tw_traffic_number(request, operation.action, mode);
}

void tw_mpi_post(struct tw_mpi_thread *self, const struct tw_mpi_operation *operation,
                 enum tw_mpi_mode mode)
{
    struct tw_request *request = &self->posted[self->posted_count++];
    post(self, request, *operation, tw_world_rank(operation->on, operation->peer), mode);
    enum tw_mpi_action action = operation->action;
    if (request->persistent || action == TW_MPI_RECEIVE || action == TW_MPI_PROBE)
        return;
    struct tw_thread *thread = tw_site_acquire(&self->site);
    if (thread) {
        tw_traffic_put_beginning(self, thread, request, action, mode == TW_MPI_IMMEDIATE);
        tw_thread_release(thread);
    }
}

void tw_mpi_distrust_status(struct tw_mpi_thread *self)
{
    if (self->posted_count > 0)
        self->posted[self->posted_count - 1].stale_status = true;
}

__attribute__((noinline)) static void finish_operations(struct tw_mpi_thread *self,
                                                        struct tw_thread *thread,
                                                        const struct tw_mpi_ending *ending)
{
    for (int i = 0; i < self->posted_count; i++) {
        struct tw_request *request = &self->posted[i];
        if (request->active)
            tw_traffic_count_begun(self, thread, request, request->operation.action);
        if (request->operation.action == TW_MPI_RECEIVE && ending->outcome)
            tw_traffic_put_received(self, thread, request, ending->outcome, 0);
        else if (request->operation.action == TW_MPI_PROBE && ending->outcome)
            tw_traffic_put_probed(self, thread, request, ending->outcome);
    }
    if (self->mode >= TW_MPI_IMMEDIATE)
        tw_mpi_store_request(self, &self->posted[self->posted_count - 1], ending->request);
    self->posted_count = 0;
}

TW_HOT void close_frame(struct tw_mpi_thread *self, struct tw_thread *thread)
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
    tw_mpi_put_back_awaited(self);
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return;
    tw_awaited_clear(self->record);
    bool completed_nothing = self->mode == TW_MPI_POLLING && !self->ended && !self->posted_count;
    if (ending->fruitless || completed_nothing) {
        self->fruitless = true;
    } else if (ending->succeeded) {
        tw_mpi_note_return(self, thread);
        if (self->posted_count)
            finish_operations(self, thread, ending);
    } else {
        withdraw_operations(self, thread);
    }
    if (TW_UNLIKELY(TW_LOAD(self->tickets.settled)) && !self->fruitless && !thread->paused)
        tw_traffic_put_settled(self, thread);
    if (self->language == IN_C_FOR_FORTRAN)
        self->language = BACK_IN_FORTRAN;
    else
        close_frame(self, thread);
    tw_thread_release(thread);
}

/* ---- A call that sends or receives one message ----
 * These are the steps above, taken at once, and compiled for each action and mode. */

/* The communicator, if the message is an ordinary one. */
TW_HOT struct tw_communicator_record *find_for_message(struct tw_mpi_thread *self, uintptr_t handle,
                                                       enum tw_mpi_action action, int32_t peer)
{
    if (TW_UNLIKELY(!self->record))
        return NULL;
    struct tw_communicator_record *on = tw_mpi_find_recent(self, TW_MPI_COMMUNICATOR, handle);
    if (TW_UNLIKELY(!on || on->local != on->members))
        return NULL;
    return TW_LIKELY((uint32_t)peer < on->members) || (action == TW_MPI_RECEIVE && peer == TW_ANY)
               ? on
               : NULL;
}

/* The common cases of enter(): no call is open, or only this one's Fortran binding. */
TW_HOT bool try_enter(struct tw_mpi_thread *self, struct tw_thread *thread,
                      const struct tw_site *site)
{
    if (TW_LIKELY(!self->site.sp)) {
        self->language = IN_C;
        return open_frame(self, thread, site, false);
    }
    if (self->language != IN_FORTRAN || site->call != self->site.call ||
        site->sp >= self->site.sp || thread->top->exit_key != tw_site_frame(&self->site).sp)
        return false;
    self->language = IN_C_FOR_FORTRAN;
    return true;
}

TW_HOT struct tw_mpi_thread *try_begin(const struct tw_site *site, uintptr_t communicator,
                                       struct tw_mpi_operation operation, enum tw_mpi_mode mode)
{
    struct tw_thread *thread = tw_self;
    if (!tw_thread_try_acquire(thread, tw_site_frame(site).sp))
        return NULL;
    struct tw_mpi_thread *self = tw_mpi_of(thread);
    operation.on = find_for_message(self, communicator, operation.action, operation.peer);
    if (TW_UNLIKELY(!operation.on)) {
        tw_thread_release(thread);
        return NULL;
    }
    int32_t world_peer = tw_world_rank(operation.on, operation.peer);
    bool entered = try_enter(self, thread, site);
    if (TW_LIKELY(entered)) {
        self->posted_count = 1;
        post(self, self->posted, operation, world_peer, mode);
        tw_traffic_put_beginning(self, thread, self->posted, operation.action,
                                 mode == TW_MPI_IMMEDIATE);
    }
    tw_thread_release(thread);
    return entered ? self : NULL;
}

static inline struct tw_mpi_operation message(enum tw_mpi_action action, int32_t peer, int32_t tag,
                                              uint64_t bytes)
{
    return (struct tw_mpi_operation){.action = action, .peer = peer, .tag = tag, .bytes = bytes};
}

struct tw_mpi_thread *tw_mpi_try_send(const struct tw_site *site, uintptr_t on, int32_t to,
                                      int32_t tag, uint64_t bytes, bool blocks)
{
    return blocks ? try_begin(site, on, message(TW_MPI_SEND, to, tag, bytes), TW_MPI_BLOCKING)
                  : try_begin(site, on, message(TW_MPI_SEND, to, tag, bytes), TW_MPI_IMMEDIATE);
}

struct tw_mpi_thread *tw_mpi_try_receive(const struct tw_site *site, uintptr_t on, int32_t from,
                                         int32_t tag, bool blocks)
{
    return blocks ? try_begin(site, on, message(TW_MPI_RECEIVE, from, tag, 0), TW_MPI_BLOCKING)
                  : try_begin(site, on, message(TW_MPI_RECEIVE, from, tag, 0), TW_MPI_IMMEDIATE);
}

/* tw_mpi_leave() for such a call, which has succeeded. */
TW_HOT void leave_message(struct tw_mpi_thread *self, const struct tw_site *site,
                          enum tw_mpi_action action, enum tw_mpi_mode mode,
                          const struct tw_mpi_outcome *outcome, uintptr_t request)
{
    struct tw_thread *thread = tw_self;
    uintptr_t sp = tw_site_frame(site).sp;
    if (TW_UNLIKELY(self->site.sp != site->sp) || !tw_thread_try_acquire(thread, sp)) {
        const struct tw_mpi_ending ending = {
            .succeeded = true, .request = request, .outcome = outcome};
        tw_mpi_leave(self, site, &ending);
        return;
    }
    thread->record->last = self->ended = tw_not_before_last(thread, tw_arch_counter());
    if (mode == TW_MPI_BLOCKING)
        tw_awaited_clear(self->record);
    if (action == TW_MPI_SEND)
        tw_traffic_count_begun(self, thread, self->posted, TW_MPI_SEND);
    else if (mode == TW_MPI_BLOCKING)
        tw_traffic_put_received(self, thread, self->posted, outcome, 0);
    if (mode == TW_MPI_IMMEDIATE)
        tw_mpi_store_request(self, self->posted, request);
    self->posted_count = 0;
    if (TW_UNLIKELY(TW_LOAD(self->tickets.settled)) && !thread->paused)
        tw_traffic_put_settled(self, thread);
    if (TW_UNLIKELY(thread->top->exit_key != sp || !tw_stack_try_exit_at(thread, self->ended)))
        tw_site_close(thread, tw_site_open_frame(thread, site));
    self->site.sp = 0;
    tw_thread_release(thread);
}

void tw_mpi_sent(struct tw_mpi_thread *self, const struct tw_site *site)
{
    leave_message(self, site, TW_MPI_SEND, TW_MPI_BLOCKING, NULL, 0);
}

void tw_mpi_received(struct tw_mpi_thread *self, const struct tw_site *site,
                     const struct tw_mpi_outcome *outcome)
{
    leave_message(self, site, TW_MPI_RECEIVE, TW_MPI_BLOCKING, outcome, 0);
}

void tw_mpi_requested(struct tw_mpi_thread *self, const struct tw_site *site, uintptr_t request)
{
    leave_message(self, site, self->posted->operation.action, TW_MPI_IMMEDIATE, NULL, request);
}
