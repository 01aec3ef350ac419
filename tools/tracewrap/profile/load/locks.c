/* Adds a thread's locks to the model's: the places that took them. */
#include "profile/load/loader.h"

/* Without inlining, std::mutex makes all its calls from one function in a system header. The timed
 * function around it then says more. */
struct tw_source_place tw_caller_of(struct tw_loader *loader, const struct tw_path_load *call)
{
    const struct tw_node *nodes = loader->model->nodes;
    if (call->node == TW_ROOT && call->label->kind != TW_LABEL_SIGNALLING)
        return (struct tw_source_place){.node = TW_ROOT};
    bool is_construct = call->node != TW_ROOT && call->label->kind != TW_LABEL_SIGNALLING &&
                        !tw_is_wrapped_call(tw_node_function(loader->model, call->node));
    int node = call->label->kind == TW_LABEL_SIGNALLING || is_construct ? call->node
                                                                        : nodes[call->node].parent;
    struct tw_place_frame frame = (is_construct || !call->label->address) && node != TW_ROOT
                                      ? tw_whole_function(loader, nodes[node].function)
                                      : tw_own_frame(tw_loader_call_site(loader, call->label));
    while (frame.in_system_header && nodes[node].depth > 1 &&
           tw_is_system_header(tw_node_function(loader->model, node)->file))
        node = nodes[node].parent;
    if (frame.in_system_header && node != TW_ROOT)
        frame = tw_whole_function(loader, nodes[node].function);
    return (struct tw_source_place){node, frame.file, frame.line};
}

struct tw_lock_site *tw_lock_site_for(struct tw_loader *loader, int lock,
                                      struct tw_source_place place)
{
    struct tw_lock_site **sites = &loader->model->locks[lock].sites;
    int index = tw_index_for(&loader->lock_sites,
                             tw_format("%d %d %d", lock, place.node, place.line), arrlen(*sites));
    if (index == arrlen(*sites)) {
        char *file = tw_valid_copy(place.file);
        arrput(*sites,
               ((struct tw_lock_site){.node = place.node, .file = file, .line = place.line}));
    }
    return &(*sites)[index];
}

struct tw_lock_site *tw_lock_site_of(struct tw_loader *loader, int lock,
                                     const struct tw_path_load *path)
{
    struct tw_source_place place = tw_caller_of(loader, path);
    place.node = path->node;
    return tw_lock_site_for(loader, lock, place);
}

static void add_lock(struct tw_loader *loader, struct tw_thread_load *load,
                     const struct tw_lock_row *row)
{
    const struct tw_stored_label *label = hmgetp_null(loader->stored->labels, row->lock);
    const struct tw_path_load *path = tw_loaded_path(load, row->path);
    if (!label || !path || path->node == TW_ROOT)
        return;
    uint64_t end = load->end - tw_paused_ticks(loader->stored->header.pauses, load->end);
    bool waiting = row->waiting_since && path->open;
    uint64_t ticks = row->wait_ticks + (waiting ? tw_ticks_between(row->waiting_since, end) : 0);
    if (!row->acquisitions && !row->contended && !ticks)
        return;
    struct tw_waiter waiter = {row->row.id, path, TW_NONE, (double)ticks * loader->tick_s};
    if (path->label->kind != TW_LABEL_JOINING)
        waiter.lock = tw_loaded_lock(loader, label);
    if (ticks || path->label->kind == TW_LABEL_BARRIER) /* it may speak for a team */
        hmputs(load->waiters, waiter);
    if (waiter.lock == TW_NONE)
        return;
    struct tw_lock_site *site = tw_lock_site_of(loader, waiter.lock, path);
    struct tw_lock *lock = &loader->model->locks[waiter.lock];
    site->acquisitions += row->acquisitions;
    lock->acquisitions += row->acquisitions;
    site->contended += row->contended + waiting;
    lock->contended += row->contended + waiting;
    site->wait_s += waiter.seconds;
    lock->wait_s += waiter.seconds;
    lock->waits_for_work |= path->label->kind == TW_LABEL_WAITING && !path->label->takes_turns;
    lock->is_barrier = path->label->kind == TW_LABEL_BARRIER;
}

void tw_load_locks(struct tw_loader *loader, struct tw_thread_load *load)
{
    TW_EACH (row, load->stored->locks)
        add_lock(loader, load, row);
}
