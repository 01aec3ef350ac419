/* The status of a thread whose process has not finished: its open path, its locks, its wait. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "profile/load/loader.h"

/* A retired function's frame stays open in the file until the thread's next hook. */
static int innermost_open_path(const struct tw_thread_load *load)
{
    const struct tw_path_row *rows = load->stored->paths;
    int found = TW_NONE;
    for (int i = 0; i < arrlen(rows); i++) {
        const struct tw_path_load *path = &load->paths[i];
        if (path->node != TW_NONE && path->open && !(path->label->flags & TW_RETIRED) &&
            (found == TW_NONE || rows[i].entered >= rows[found].entered))
            found = i;
    }
    return found;
}

static bool is_reading(const struct tw_stored_label *call)
{
    return strstr(call->name, "rdlock");
}

static void add_hold(struct tw_loader *loader, const struct tw_thread_load *load,
                     struct tw_thread_status *status, const struct tw_held *held)
{
    TW_EACH (row, load->stored->locks) {
        const struct tw_path_load *call =
            row->self == held->row ? tw_loaded_path(load, row->path) : NULL;
        const struct tw_stored_label *lock =
            call ? hmgetp_null(loader->stored->labels, row->lock) : NULL;
        if (!lock || strcmp(lock->name, "semaphore") == 0) /* any thread may post one */
            continue;
        struct tw_source_place place = tw_caller_of(loader, call);
        struct tw_hold hold = {(uintptr_t)held->lock, is_reading(call->label), place.node,
                               tw_valid_copy(place.file), place.line};
        arrput(status->holds, hold);
        return;
    }
}

static void find_wait(struct tw_loader *loader, const struct tw_thread_load *load,
                      struct tw_thread_status *status, int index)
{
    const struct tw_stored_label *call = load->paths[index].label;
    status->has_time_limit = strstr(call->name, "timed") || strstr(call->name, "clock") ||
                             strstr(call->name, "wait_for");
    status->reading = is_reading(call);
    if (status->node != TW_ROOT && tw_is_wait(tw_node_function(loader->model, status->node)))
        status->awaited = call->kind == TW_LABEL_MPI ? TW_AWAITS_MPI : TW_AWAITS_OTHERS;
    TW_EACH (row, load->stored->locks) {
        const struct tw_stored_label *object = hmgetp_null(loader->stored->labels, row->lock);
        if (!row->waiting_since || row->path != load->stored->paths[index].row.id || !object)
            continue;
        status->address = row->awaited;
        status->awaited = call->kind == TW_LABEL_LOCKING   ? TW_AWAITS_LOCK
                          : call->kind == TW_LABEL_JOINING ? TW_AWAITS_THREAD
                                                           : TW_AWAITS_OTHERS;
        if (status->awaited != TW_AWAITS_THREAD)
            status->lock = tw_loaded_lock(loader, object);
    }
}

static void find_command(struct tw_loader *loader, const struct tw_device_wait_record *wait,
                         uint32_t path, struct tw_thread_status *status)
{
    const struct tw_pending_command *oldest = &wait->pending;
    const struct tw_stored_label *label = tw_loader_label(loader, oldest->label);
    const struct tw_stored_thread *lane = hmgetp_null(loader->stored->threads, oldest->queue);
    status->awaited = TW_AWAITS_DEVICE;
    if (wait->path != path || !oldest->count || !label || !lane)
        return;
    status->command = (struct tw_awaited_command){
        .count = oldest->count,
        .function = tw_name_command(loader, label),
        .queue = tw_valid_text(lane->record.name, sizeof lane->record.name),
        .age_s = (double)tw_ticks_between(oldest->launched, loader->end) * loader->tick_s,
        .may_have_ended = lane->queue.flags & TW_QUEUE_REPORTS_LATE};
}

/* ---- MPI ---- */

static void find_operations(const struct tw_mpi_wait_record *wait, uint32_t path,
                            struct tw_thread_status *status)
{
    if (status->awaited != TW_AWAITS_MPI || wait->version % 2 || wait->path != path ||
        !wait->waiting)
        return;
    for (uint32_t i = 0; i < wait->count && i < TW_MOST_AWAITED; i++)
        arrput(status->operations, wait->awaited[i]);
    status->any_will_do = wait->waiting == TW_MPI_FOR_ANY;
    status->operations_unlisted = wait->count > TW_MOST_AWAITED;
}

/* MPI has threads of its own, which never reach a hook. */
static bool runs_the_program(const struct tw_stored_thread *thread)
{
    return thread->key == 0 || (arrlen(thread->paths) > 1 && !tw_is_lane(thread->key));
}

/* Whether the program has started more threads than are known to run it. */
static bool has_unseen_threads(struct tw_stored_process *stored)
{
    uint64_t started = 1, seen = 0;
    for (ptrdiff_t i = 0; i < hmlen(stored->threads); i++) {
        seen += runs_the_program(&stored->threads[i]) * (1 + stored->threads[i].record.successors);
        TW_EACH (path, stored->threads[i].paths) {
            const struct tw_stored_label *label = hmgetp_null(stored->labels, path->label);
            if (label && label->kind == TW_LABEL_CALL && strstr(label->name, "_create"))
                started += path->totals[0].calls + path->totals[1].calls;
        }
    }
    return started > seen;
}

static void add_traffic(struct tw_rank_state *state, const struct tw_stored_thread *thread)
{
    state->posted_receives += thread->mpi_wait.receives;
    TW_EACH (row, thread->traffic) {
        struct tw_peer_state peer = hmgets(state->peers, row->peer);
        peer.key = row->peer;
        if (!row->path && row->action == TW_MPI_SEND)
            peer.sent += row->messages;
        else if (!row->path)
            peer.received += row->messages;
        else if (row->action == TW_MPI_SEND && row->size_class > peer.largest_class)
            peer.largest_class = row->size_class;
        hmputs(state->peers, peer);
    }
}

/* Files come in the order of their ranks. A rank's own children have no communicators. */
static void add_rank_state(struct tw_loader *loader, int rank)
{
    struct tw_stored_process *stored = loader->stored;
    struct tw_model *model = loader->model;
    if (!stored->communicators || rank < 0 ||
        (model->rank_states && arrlast(model->rank_states).rank >= rank))
        return;
    struct tw_rank_state state = {.rank = rank,
                                  .ranks = stored->header.ranks,
                                  .process = (int)arrlen(model->processes),
                                  .multiple =
                                      strcmp(tw_property(stored, "mpi_threads"), "multiple") == 0};
    state.has_unseen_threads = state.multiple && has_unseen_threads(stored);
    for (ptrdiff_t i = 0; i < hmlen(stored->threads); i++)
        add_traffic(&state, &stored->threads[i]);
    TW_EACH (each, stored->communicators) {
        if (hmgeti(state.communicators, each->number) >= 0)
            continue;
        struct tw_communicator_state communicator = {each->number, each->begun, each->members,
                                                     TW_COPY(each->ranks, arrlenu(each->ranks))};
        hmputs(state.communicators, communicator);
    }
    arrput(model->rank_states, state);
}

/* ---- For load.c ---- */

/* A process that hangs leaves no sign of life, but if it is seen to live, its calls go on. */
void tw_load_liveness(struct tw_loader *loader, struct tw_process *process)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    process->remote = strcmp(process->host, loader->here.nodename) != 0;
    process->copied = *tw_property(loader->stored, "scratch");
    process->copy_lag_s = loader->stored->header.copy_lag_s;
    process->silent_s = fmax(0, (double)now.tv_sec + (double)now.tv_nsec / 1e9 - process->start_s -
                                    process->wall_s);
    process->first_status = (int)arrlen(loader->model->statuses);
    if (!process->complete)
        add_rank_state(loader, process->rank);
    if (process->running && !process->remote && process->silent_s < loader->tick_s * 0x1p62) {
        loader->end += (uint64_t)(process->silent_s / loader->tick_s);
        process->wall_s += process->silent_s;
    }
}

void tw_load_thread_status(struct tw_loader *loader, const struct tw_thread_load *load)
{
    const struct tw_stored_thread *stored = load->stored;
    const struct tw_process *process = tw_loading_process(loader);
    if (process->complete || load->thread->is_queue ||
        (process->rank >= 0 && !runs_the_program(stored)))
        return;
    struct tw_thread_status status = {.thread = load->index,
                                      .handle = stored->record.handle,
                                      .ended = stored->record.end,
                                      .node = TW_ROOT,
                                      .lock = TW_NONE};
    int index = innermost_open_path(load);
    if (index != TW_NONE) {
        status.node = load->paths[index].node;
        status.since = stored->paths[index].entered;
        status.for_s = (double)tw_ticks_between(status.since, load->end) * loader->tick_s;
        find_wait(loader, load, &status, index);
        if (load->paths[index].label->kind == TW_LABEL_DEVICE_WAIT)
            find_command(loader, &stored->device_wait, stored->paths[index].row.id, &status);
        find_operations(&stored->mpi_wait, stored->paths[index].row.id, &status);
    }
    for (size_t i = 0; i < TW_HELD_SLOTS; i++)
        if (stored->held.slots[i].lock && !tw_missing_unlock(loader->stored))
            add_hold(loader, load, &status, &stored->held.slots[i]);
    arrput(loader->model->statuses, status);
    tw_loading_process(loader)->status_count++;
}
