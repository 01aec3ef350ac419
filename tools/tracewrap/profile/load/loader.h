/* What the steps of loading share. Only this folder includes it. */
#ifndef TW_PROFILE_LOAD_LOADER_H
#define TW_PROFILE_LOAD_LOADER_H

#include <sys/utsname.h>

#include "common/event_types.h"
#include "profile/late_work.h"
#include "profile/load/load.h"
#include "profile/naming.h"

#define TW_CPU_TIME (-2) /* in place of a metric */

struct tw_index_by_text {
    char *key;
    int value;
};

/* The index under `key`, which is freed. A new key gets `count`. */
static inline int tw_index_for(struct tw_index_by_text **map, char *key, ptrdiff_t count)
{
    if (shgeti(*map, key) < 0)
        shput(*map, key, (int)count);
    int index = shget(*map, key);
    free(key);
    return index;
}

struct tw_index_by_pair {
    struct tw_pair {
        int a, b;
    } key;
    int value;
};

/* What samples found at an address: see loops.c. */
struct tw_code_hit {
    struct tw_code_hit_key {
        int64_t image; /* its number */
        uint64_t address;
        int64_t metric;
    } key;
    double value;
    int function; /* that its frame counts as: in a stripped library, the entry point */
};

/* A new sum here, or in the model, must also be merged from shards: see merging.h. */
struct tw_loader {
    struct tw_model *model;
    struct tw_selection selection;
    struct utsname here; /* the host of the process that reports */
    struct tw_modules *modules;
    struct tw_naming *naming;
    struct tw_index_by_pair *children; /* by parent and function */
    struct tw_index_by_pair *messages; /* by sender and receiver */
    struct tw_index_by_pair *commands; /* by node and the first device of that name */
    struct tw_index_by_text *locks, *lock_sites, *holders, *waits, *series, *io_heap;
    struct tw_index_by_pair *ranks_seen, *ranks_wrapped; /* by rank and 0 */
    struct {
        struct tw_line_key {
            int function, line;
            const char *file;
        } key;
        int value;
    } * lines;
    uint64_t stacks_seen;
    struct tw_code_hit *code_hits; /* a hash map */
    int ranks_expected;
    double overhead_s, busy_s;
    double hooks_s;   /* calls times cost, and service_s */
    double service_s; /* elapsed in the runtime's slow paths, with or without a CPU */
    struct tw_sampled {
        double seconds;
        uint64_t count;
    } in_runtime, at_hook_sites;

    /* The process being loaded. */
    struct tw_stored_process *stored;
    double tick_s;
    uint64_t end;
    bool has_samples;                                                   /* of CPU time */
    int event_metrics[TW_MAX_EVENTS], counter_metrics[TW_MAX_COUNTERS]; /* or TW_NONE */
    double window_start_s, window_end_s;
    struct tw_lock_name *lock_names;        /* a hash map */
    struct tw_index_by_pair *other_callers; /* a path's second `callers`, by its label and first */
    uint64_t unnamed_paths, folded_calls;
    struct tw_seconds_by_index *process_self_s; /* by function */
};

/* Some time, and parts of it, as in struct tw_times. */
struct tw_share_of_time {
    double all_s, no_cpu_s, blocked_s, system_s, fault_s;
};

/* What becomes of one of a thread's stored paths. */
struct tw_path_load {
    int node; /* or TW_NONE */
    int parent;
    const struct tw_stored_label *label;
    bool open, folded;
    double ticks, child_ticks;
    uint64_t child_calls;
    double self_s, hooks_s;
    double runnable_s, sampled_s;      /* that samples found here; the part of it on a CPU, */
    double runtime_s;                  /* and the part of that in tracewrap */
    double runtime_delay_s;            /* without a CPU, by the samples in tracewrap */
    double cpu_s, no_cpu_s, blocked_s; /* these make up self_s and hooks_s */
    double preempted_s;                /* no_cpu_s without the delay on waking */
    struct tw_share_of_time own;       /* without untimed callees */
};

/* A thread's waiting, from one of its lock rows. */
struct tw_waiter {
    uint32_t key; /* the row's id */
    const struct tw_path_load *path;
    int lock; /* or TW_NONE, for a join */
    double seconds;
};

struct tw_thread_load {
    const struct tw_stored_thread *stored;
    int index;                        /* in the model */
    struct tw_profile_thread *thread; /* until the next thread is loaded */
    uint64_t end;
    struct tw_path_load *paths; /* one for each stored path */
    struct tw_waiter *waiters;  /* a hash map */
    struct tw_hit *hits;        /* an array: see samples.h */
    struct tw_work work;
    struct tw_seconds_by_index *awaited_commands; /* a hash map: its waits while commands ran */
    struct tw_spent *spent;                       /* a hash map, while its shares are loaded */
    struct tw_track_sample *sampled_nodes;        /* a hash map, which goes to the thread's track */
};

/* A node, and a line in its function. The file is not valid text yet, and may be NULL. */
struct tw_source_place {
    int node;
    const char *file;
    int line;
};

static inline struct tw_process *tw_loading_process(const struct tw_loader *loader)
{
    return &arrlast(loader->model->processes);
}

static inline const struct tw_stored_module *tw_loader_module(struct tw_loader *loader, uint32_t id)
{
    return hmgetp_null(loader->stored->modules, id);
}

static inline const struct tw_stored_label *tw_loader_label(struct tw_loader *loader, uint64_t id)
{
    return id <= UINT32_MAX ? hmgetp_null(loader->stored->labels, (uint32_t)id) : NULL;
}

/* In an array that is sorted by their numbers; or NULL. */
static inline struct tw_thread_load *tw_loaded_thread(struct tw_thread_load *loads, uint32_t number)
{
    size_t count = TW_COUNT_UP_TO(loads, stored->key, number);
    return count && loads[count - 1].stored->key == number ? &loads[count - 1] : NULL;
}

/* The stored path with that id, or NULL if it has no node. */
static inline struct tw_path_load *tw_loaded_path(const struct tw_thread_load *load, uint32_t id)
{
    const struct tw_path_row *row = tw_stored_path(load->stored, id);
    struct tw_path_load *path = row ? &load->paths[row - load->stored->paths] : NULL;
    return path && path->node != TW_NONE ? path : NULL;
}

/* The place of the call that returns to the label's address. */
static inline struct tw_place tw_loader_call_site(struct tw_loader *loader,
                                                  const struct tw_stored_label *label)
{
    return tw_name_code(loader->naming, tw_loader_module(loader, label->module),
                        label->address - 1);
}

/* load.c: a loader that borrows its modules, and is freed without its model being finished. */
struct tw_loader *tw_loader_new(struct tw_model *model, const char *directory,
                                struct tw_selection selection, struct tw_modules *modules);
void tw_loader_free(struct tw_loader *loader);

/* paths.c: the thread's call tree and samples. The caller frees load->paths. */
void tw_load_paths(struct tw_loader *loader, struct tw_thread_load *load);

/* short_paths.c: once all the process's threads are in `loads`. */
void tw_load_short_paths(struct tw_loader *loader, const struct tw_thread_load *loads);

/* labels.c: the node for a label, reached from `parent` by a path's first `callers`; or TW_NONE. */
int tw_node_for(struct tw_loader *loader, int parent, const struct tw_stored_label *label,
                uint32_t callers);

/* nodes.c: the node for a function, reached from `parent`. */
int tw_child_node(struct tw_loader *loader, int parent, int function);

/* Where a timed call was made. */
struct tw_timed_place {
    int parent; /* the node of the timed call above it */
    const struct tw_stored_label *label;
    uint32_t callers;
    int function;      /* for a label of a function */
    size_t site_depth; /* for any other, if not 0: how many of the functions at its site count */
};

/* callers.c: the node of the function that made the call. The process's paths are noted first. */
void tw_note_callers(struct tw_loader *loader);
int tw_caller_node(struct tw_loader *loader, struct tw_timed_place call);

/* constructs.c: the node for a region or a task; a name for a barrier or a lock with no variable.
 */
int tw_openmp_node(struct tw_loader *loader, struct tw_timed_place call);
char *tw_name_openmp_object(struct tw_loader *loader, const struct tw_stored_label *label);

/* openmp.c: the regions of all the process's threads. */
void tw_load_openmp(struct tw_loader *loader, struct tw_thread_load *loads);

/* Once all is loaded: the source lines of a region's body count as the region's. */
void tw_give_lines_to_constructs(struct tw_model *model);

/* loops.c: once all is loaded. */
void tw_load_loops(struct tw_loader *loader);

/* Moves up to that much of a worker's idle time to a barrier's node. Returns how much it was. */
double tw_move_idle_time(struct tw_loader *loader, struct tw_thread_load *worker, int barrier,
                         double seconds);

/* metrics.c: what the process sampled and counted. */
void tw_load_sources(struct tw_loader *loader, const struct tw_event_requests *asked);

/* lock_names.c: names all the process's locks, before any thread is loaded; the model's lock for a
 * label; and the end of those names. */
void tw_name_locks(struct tw_loader *loader);
int tw_loaded_lock(struct tw_loader *loader, const struct tw_stored_label *label);
void tw_lock_names_free(struct tw_loader *loader);

/* The innermost frame in the program's own code, if there is one; and a function at its own line.
 */
struct tw_place_frame tw_own_frame(struct tw_place place);
struct tw_place_frame tw_whole_function(const struct tw_loader *loader, int index);

/* locks.c: a thread's locks; and where a wrapped call was made from. */
void tw_load_locks(struct tw_loader *loader, struct tw_thread_load *load);
struct tw_source_place tw_caller_of(struct tw_loader *loader, const struct tw_path_load *call);
struct tw_lock_site *tw_lock_site_of(struct tw_loader *loader, int lock,
                                     const struct tw_path_load *path);

/* futexes.c: changes the stored labels, so it comes before any thread is loaded. */
void tw_name_futexes(struct tw_loader *loader);

/* blame.c: once all the process's threads are in `loads`, an array sorted by their numbers. */
void tw_load_blame(struct tw_loader *loader, struct tw_thread_load *loads);

/* thread_status.c: whether the process lives, which may move its end; then a thread's status.
 */
void tw_load_liveness(struct tw_loader *loader, struct tw_process *process);
void tw_load_thread_status(struct tw_loader *loader, const struct tw_thread_load *load);

/* series.c: when all the process's threads spent their time. */
void tw_load_series(struct tw_loader *loader, struct tw_thread_load *loads);

/* steps.c: a thread's repeated calls, and its excerpts of slow ones. */
void tw_load_steps(struct tw_loader *loader, const struct tw_thread_load *load);

/* values.c: its marks and counters; and the model's index for a row of them, or TW_NONE. */
int tw_loaded_value(struct tw_loader *loader, const struct tw_value_row *row);
void tw_load_values(struct tw_loader *loader, const struct tw_thread_load *load);

/* tracks.c: a row of samples whose time moves to `node`; and the process's timelines. */
void tw_note_sampled_node(struct tw_thread_load *load, const struct tw_sample_row *row, int node);
void tw_load_tracks(struct tw_loader *loader, struct tw_thread_load *loads);

/* traffic.c: its MPI totals; and the process's, once all its threads are in. */
void tw_load_traffic(struct tw_loader *loader, const struct tw_thread_load *load);
void tw_load_rank_totals(struct tw_loader *loader);

/* io_heap.c: the I/O and the heap of all the process's threads. */
void tw_load_io_heap(struct tw_loader *loader, struct tw_thread_load *loads);

/* devices.c: the function for a kernel's or a copy's label; a queue's commands, in place of
 * tw_load_shares(); and the process's devices, once all its threads are in `loads`. */
int tw_name_command(struct tw_loader *loader, const struct tw_stored_label *label);
void tw_load_queue_times(struct tw_loader *loader, struct tw_thread_load *load);
void tw_load_devices(struct tw_loader *loader, struct tw_thread_load *loads);

/* Whether a device's driver started the thread. */
bool tw_is_driver_thread(const struct tw_stored_thread *thread);

/* trust.c: warnings about the process just loaded, and then about the run. */
void tw_judge_process(struct tw_loader *loader);
void tw_judge_run(struct tw_loader *loader);

/* A call that lets go of locks and is not wrapped, though one that takes them is; or NULL. */
const char *tw_missing_unlock(const struct tw_stored_process *stored);

/* These find or make rows of the model's tables, for a process's totals and for a shard's alike.
 * They copy any text, but free `key`. */
void tw_note_vectors(struct tw_run *run, const char *vectors);
struct tw_line *tw_line_for(struct tw_loader *loader, const struct tw_place_frame *frame);
void tw_add_code_hit(struct tw_loader *loader, struct tw_code_hit hit);
int tw_add_series(struct tw_loader *loader, const struct tw_series *more);
int tw_lock_for(struct tw_loader *loader, char *key, const char *name, const char *kind);
struct tw_lock_site *tw_lock_site_for(struct tw_loader *loader, int lock,
                                      struct tw_source_place place);
struct tw_holder *tw_holder_for(struct tw_loader *loader, int lock, struct tw_source_place place);
void tw_add_messages(struct tw_loader *loader, struct tw_messages more);
void tw_add_io(struct tw_loader *loader, const char *name, const char *call,
               struct tw_source_place place, struct tw_io_totals more);
void tw_add_heap(struct tw_loader *loader, struct tw_source_place place,
                 struct tw_heap_totals more);
void tw_add_to_command(struct tw_loader *loader, int node, int device, enum tw_command_kind kind,
                       struct tw_launch_site more);

#endif
