/* A run, merged over its threads and processes. Every output is drawn from this.
 *
 * Times are seconds, summed over threads. Members that are pointers to many are stb_ds arrays, and
 * the model owns them and all its text. Functions and nodes are referred to by index. */
#ifndef TW_PROFILE_MODEL_H
#define TW_PROFILE_MODEL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/containers.h"
#include "base/strings.h"
#include "profile/devices.h"
#include "profile/io_heap.h"
#include "profile/thread_status.h"
#include "profile/traffic.h"
#include "symbols/source_text.h"

enum tw_function_kind {
    TW_KIND_FUNCTION,
    TW_KIND_REGION,
    TW_KIND_CALL,   /* a wrapped call that does work of its own */
    TW_KIND_KERNEL, /* this and the next run on a device: see devices.h */
    TW_KIND_TRANSFER,
    TW_KIND_MPI,
    TW_KIND_LOCK, /* a call that takes a lock */
    TW_KIND_BARRIER,
    TW_KIND_WAIT,     /* a call that waits for work or for other threads */
    TW_KIND_DEVICE,   /* a call that waits for a device */
    TW_KIND_FOLDED,   /* parent of the calls that are past the call tree's limits */
    TW_KIND_OVERHEAD, /* samples that hit tracewrap itself */
};

static inline const char *tw_kind_name(enum tw_function_kind kind)
{
    static const char *const names[] = {
        [TW_KIND_FUNCTION] = "function", [TW_KIND_REGION] = "region",
        [TW_KIND_MPI] = "mpi",           [TW_KIND_LOCK] = "lock",
        [TW_KIND_BARRIER] = "barrier",   [TW_KIND_CALL] = "call",
        [TW_KIND_WAIT] = "wait",         [TW_KIND_FOLDED] = "folded",
        [TW_KIND_OVERHEAD] = "overhead", [TW_KIND_KERNEL] = "kernel",
        [TW_KIND_TRANSFER] = "transfer", [TW_KIND_DEVICE] = "device"};
    return names[kind];
}

/* Why a thread took the time that it did. Each has another cure. */
enum tw_reason {
    TW_REASON_WORK,
    TW_REASON_NO_CPU,  /* descheduled, throttled or stopped */
    TW_REASON_BLOCKED, /* asleep, or in I/O */
    TW_REASON_KERNEL,  /* in system calls and page faults */
    TW_REASON_UNKNOWN, /* for want of samples */
    TW_REASONS
};

/* NULL if it is unknown. */
static inline const char *tw_reason_name(enum tw_reason reason)
{
    static const char *const names[TW_REASONS] = {"work", "no_cpu", "blocked", "kernel"};
    return names[reason];
}

struct tw_times {
    uint64_t calls;
    double self_s,
        inclusive_s;         /* measured, less the hooks' cost; with callees that were not timed */
    double sampled_s;        /* CPU time that samples found in this code itself */
    double estimated_self_s; /* with untimed callees' share moved out to them */
    double estimated_inclusive_s;
    double blocked_s; /* the part of estimated_self_s in which the thread wanted no CPU */
    double no_cpu_s;  /* the part in which it wanted one and had none */
    double system_s;  /* the part in which it ran in the kernel, */
    double fault_s;   /* and how much of that was for page faults */
    double faults;
};

struct tw_function {
    char *name;
    char *signature;     /* NULL, or the whole name if tw_make_names_brief() has shortened it */
    char *file, *module; /* may be NULL */
    int line;
    int place; /* in the ranking */
    enum tw_function_kind kind;
    struct tw_times times;
    bool timed, retired, filtered;
    bool is_construct; /* an OpenMP region or task */
    bool is_outlined;  /* what a compiler made of the body of one. In paths, it is the construct */
    bool is_renamed;   /* by a symbol, which says more than the name that it was first met by */
    bool lacks_symbol; /* only its hooks name it, so samples find just an offset */
    int construct;     /* that one, or TW_NONE if it is not known */

    double longest_s;              /* its longest timed call, with its callees; 0 if not known */
    double sampled_with_inlined_s; /* in its machine code, as perf counts */
    int slowest_rank;              /* with most estimated_self_s less no_cpu_s, and how much */
    double slowest_rank_s;
    double unoptimised_s; /* CPU time in machine code of it that was built without optimisation */
};

#define TW_ROOT 0
#define TW_NONE (-1)

/* Stands for a function's name where time was spent in none. */
#define TW_OUTSIDE_NAME "[outside timed code]"

/* A call path. A node comes after its parent. */
struct tw_node {
    int function; /* TW_NONE at the root */
    int parent, depth;
    int *children; /* the largest estimated_inclusive_s first */
    struct tw_times times;
    double folded_s; /* in callees that are listed under TW_KIND_FOLDED */
    bool timed;
};

/* CPU time that samples found on a source line of a function. */
struct tw_line {
    int function, line;
    char *file;
    double self_s, total_s; /* the total has the untimed calls that the line makes */
    uint64_t last_stack;    /* the loader's own */
};

struct tw_source_file {
    char *key;    /* its path */
    double value; /* the Unix time at which the first module that has code of it was made */
};

struct tw_lock_site {
    int node; /* of the locking call */
    char *file;
    int line;
    uint64_t acquisitions, contended;
    double wait_s;
};

/* Where a lock was taken while others waited; for a barrier or a condition, the work awaited. */
struct tw_holder {
    int node;
    char *file;
    int line;
    double caused_wait_s;
};

/* Anything that threads wait on. */
struct tw_lock {
    char *name, *kind;
    bool is_barrier, waits_for_work;
    uint64_t acquisitions, contended;
    double wait_s;
    double contention_s;        /* the part of that which was not waiting for work */
    struct tw_lock_site *sites; /* the longest wait first */
    struct tw_holder *holders;  /* the guiltiest first */
};

enum tw_wait_kind {
    TW_WAIT_LOCK,
    TW_WAIT_BARRIER,
    TW_WAIT_CONDITION,
    TW_WAIT_JOIN,
    TW_WAIT_LATE_SENDER, /* this and the next two are known only from the timeline */
    TW_WAIT_LATE_RECEIVER,
    TW_WAIT_COLLECTIVE,
    TW_WAIT_DEVICE,      /* a thread waits for a kernel or a copy */
    TW_WAIT_DEVICE_IDLE, /* a device has nothing to do until the command at `node` is launched */
    TW_WAIT_KINDS
};

static inline const char *tw_wait_kind_name(enum tw_wait_kind kind)
{
    static const char *const names[] = {"lock",       "barrier",     "condition",
                                        "join",       "late_sender", "late_receiver",
                                        "collective", "device",      "device_idle"};
    return names[kind];
}

static inline bool tw_is_mpi_wait(enum tw_wait_kind kind)
{
    return kind >= TW_WAIT_LATE_SENDER && kind <= TW_WAIT_COLLECTIVE;
}

/* Waiting at one call path, for what one thread did at another. */
struct tw_wait {
    enum tw_wait_kind kind;
    int lock; /* or TW_NONE */
    int process, node;
    int cause_thread, cause_node; /* the thread is TW_NONE for many, each of little weight */
    double wait_s;
    double extra_s; /* how much longer the cause took than on the waiter's way; 0 if not known */
    double own_s;   /* the part of wait_s in which the waiter was the cause, being slow to wake */
    enum tw_reason reason; /* set by tw_analyse_waits(), which makes a row for each */
};

/* An OpenMP parallel region. Its waits leave out those of regions nested in it. */
struct tw_parallel {
    int function; /* its frame in paths */
    char *name;   /* of the function that it is written in */
    uint64_t instances;
    uint32_t threads; /* in its largest team */
    double wall_s;    /* on the threads that opened it */
    double time_s, wait_s;
    double barrier_s; /* the part of wait_s that was for the team or for tasks, not for locks */
    int cause_node, cause_thread; /* that caused most of that; either may be TW_NONE */
    double caused_s;
};

struct tw_openmp {
    struct tw_parallel *regions; /* the largest time_s first */
    double span_s, serial_s; /* of processes that have any: elapsed in all, and outside regions */
    int serial_function;     /* with the most time outside them, and how much */
    double serial_function_s;
};

struct tw_messages {
    int from, to;
    uint64_t count, bytes;
};

/* A mark, or a counter. */
struct tw_series {
    char *name;
    bool is_counter;
    uint64_t count;
    double sum, min, max, last;
    double last_at_s; /* Unix time */
};

struct tw_process {
    int pid, rank; /* rank is -1 without MPI */
    char *host, *cpus, *command;
    bool complete, running;
    bool forked;         /* its work counts for its parent's rank, but it is not that rank */
    bool remote, copied; /* it ran on another host than this; its file is copied from scratch */
    double copy_lag_s;   /* how long the next copy may be in coming */
    double silent_s;     /* since its last sign of life */
    int first_status, status_count;
    double start_s; /* Unix time */
    double wall_s, wait_s, mpi_s;
    int driver_threads;  /* a device driver's, whose samples are left out, */
    double driver_cpu_s; /* and their CPU time. A device that is the CPU runs its kernels in them */
    double throttled_s, quota_cpus; /* by a cgroup, if its threads went short of CPUs */
};

static inline bool tw_is_a_rank(const struct tw_process *process)
{
    return process->rank >= 0 && !process->forked;
}

/* A thread's own time at a node. */
struct tw_spent {
    int key;                   /* the node */
    float seconds[TW_REASONS]; /* by reason */
};

static inline double tw_spent_seconds(const struct tw_spent *spent)
{
    double seconds = 0;
    for (int reason = 0; reason < TW_REASONS; reason++)
        seconds += spent->seconds[reason];
    return seconds;
}

/* Those that a thread may run on. */
struct tw_cpus {
    int count, first, last;
};

/* A thread, or a lane of a device's queue. A process's queues come after its threads. */
struct tw_profile_thread {
    int process;
    bool is_queue;
    bool is_of_driver; /* a device's driver started it, and has called the program from it */
    int device;        /* of a queue: its place in devices.list, */
    double busy_s;     /* and the time in its commands */
    uint32_t number;
    int tid;
    uint64_t count; /* of threads that it adds up, which ran one after another */
    char *name;
    double time_s, sampled_s;
    double cpu_s;      /* by its CPU clock, with pauses; 0 if not known */
    double kept_off_s; /* ready but without a CPU, within its waits too */
    double woken_s;    /* the part of that which is known to have followed a sleep */
    /* These four make up time_s. All but the first come from samples, and are NAN without. */
    double wait_s, running_s, descheduled_s, blocked_s;
    double waiting_s[TW_KIND_DEVICE + 1]; /* wait_s by kind of call */
    double period_s;                      /* the CPU time that one sample stands for */
    struct tw_cpus cpus;                  /* zeros unless it went short of them */
    int nice;                             /* likewise */
};

/* Only these have a share in the host's work, and count as threads. */
static inline bool tw_is_program_thread(const struct tw_profile_thread *thread)
{
    return !thread->is_queue && !thread->is_of_driver;
}

struct tw_run {
    char *directory, *program;
    bool complete;
    int ranks; /* that were read */
    double wall_s;
    double active_s; /* what shares are shares of: all estimated self time, less idle waits */
    double sampled_s, requested_hz;
    char *vectors;    /* wider than 128 bits, that all its hosts have; else empty or NULL */
    char *slow_clock; /* the kernel's clock source, if a process could not read the CPU's counter */
    char *rate_limit; /* why samples came only at the kernel's tick, or NULL */
    uint64_t samples, lost_events, timeline_bytes;
    double overhead_percent;       /* of hooks, wrappers and samples */
    double build_overhead_percent; /* of what retired functions' hooks leave in the code */
    bool has_hooks_in_code;        /* which an optimiser had to work around: any but fentry's */
    double budget_percent;
    char **warnings;
    uint64_t threads; /* more than the model's rows, if some of those add threads up */
};

struct tw_model {
    struct tw_run run;
    struct tw_process *processes;
    struct tw_profile_thread *threads;
    struct tw_spent **spent; /* by thread, but only in a shard: see spent.h */
    struct tw_function *functions;
    int *ranking; /* functions, by estimated_self_s */
    struct tw_node *nodes;
    struct tw_line *lines;
    struct tw_loop *loops;               /* see loops.h; the largest sampled_s first */
    struct tw_source_file *source_files; /* a hash map */
    struct tw_metric *metrics;           /* see metrics.h */
    struct tw_lock *locks;
    int *lock_ranking;     /* by contention, and then by waiting for work */
    struct tw_wait *waits; /* likewise */
    struct tw_messages *messages;
    struct tw_traffic traffic;
    struct tw_series *series;
    struct tw_thread_status *statuses;      /* process by process */
    struct tw_time_series *time_series;     /* see series.h */
    struct tw_repetition *repetition;       /* see steps.h */
    struct tw_tracks *tracks;               /* see tracks.h */
    struct tw_wait_analysis *wait_analysis; /* see wait_analysis.h; NULL until tw_analyse_waits() */
    struct tw_rank_state *rank_states;      /* by rank */
    struct tw_shards *shards;               /* see shards.h; NULL if it was loaded in one piece */
    struct tw_openmp openmp;
    struct tw_io_heap io_heap;
    struct tw_devices devices;
};

/* The first is in shards.c, since it also has the shards freed. The second frees only the rest. */
void tw_model_free(struct tw_model *model);
void tw_model_free_tables(struct tw_model *model);

/* Returns the model's own copy of the path, which is valid text. */
const char *tw_note_source_file(struct tw_model *model, const char *path, double built_s);

/* Takes over the text. A repeat is dropped. */
void tw_model_warn(struct tw_model *model, char *warning);
#define TW_WARN(model, ...) tw_model_warn(model, tw_format(__VA_ARGS__))

static inline bool tw_is_in_libc(const struct tw_function *function)
{
    const char *module = function->module ? function->module : "";
    return strncmp(module, "libc.so", 7) == 0 || strncmp(module, "ld-linux", 8) == 0 ||
           strncmp(module, "libstdc++", 9) == 0;
}

static inline bool tw_is_wait(const struct tw_function *function)
{
    return function->kind >= TW_KIND_MPI && function->kind <= TW_KIND_DEVICE;
}

/* Whether the work that such a call waits for stands in its place, in shares of the time. */
static inline bool tw_is_idle_wait(const struct tw_function *function)
{
    return function->kind == TW_KIND_WAIT || function->kind == TW_KIND_DEVICE;
}

static inline bool tw_is_command(const struct tw_function *function)
{
    return function->kind == TW_KIND_KERNEL || function->kind == TW_KIND_TRANSFER;
}

static inline bool tw_is_wrapped_call(const struct tw_function *function)
{
    return function->kind == TW_KIND_CALL || tw_is_wait(function);
}

static inline bool tw_starts_mpi(const struct tw_function *function)
{
    return function->kind == TW_KIND_MPI && strncmp(function->name, "MPI_Init", 8) == 0;
}

static inline bool tw_starts_or_ends_mpi(const struct tw_function *function)
{
    return tw_starts_mpi(function) || strcmp(function->name, "MPI_Finalize") == 0;
}

static inline bool tw_is_join(const struct tw_function *function)
{
    return function->kind == TW_KIND_WAIT && strstr(function->name, "join");
}

static inline bool tw_may_be_stale(const struct tw_process *process)
{
    return !process->complete && (process->remote || (process->copied && process->running));
}

static inline bool tw_is_waiting_for_work(const struct tw_wait *wait)
{
    return wait->kind == TW_WAIT_CONDITION || wait->kind == TW_WAIT_JOIN ||
           wait->kind == TW_WAIT_DEVICE_IDLE;
}

/* Whether its count and times cover every call. */
static inline bool tw_is_fully_timed(const struct tw_function *function)
{
    return function->timed && !function->retired;
}

/* The function of a node that is not the root. */
static inline struct tw_function *tw_node_function(const struct tw_model *model, int node)
{
    return &model->functions[model->nodes[node].function];
}

static inline const char *tw_node_name(const struct tw_model *model, int node)
{
    return node == TW_ROOT ? TW_OUTSIDE_NAME : tw_node_function(model, node)->name;
}

/* Whether a node is `above` or one of its descendants. */
bool tw_is_under(const struct tw_model *model, int node, int above);

/* The node itself or, for a region's, that of the call that the region is in. */
int tw_enclosing_call(const struct tw_model *model, int node);

/* How many of the model's threads are not queues. */
int tw_host_rows(const struct tw_model *model);

static inline int tw_rank_of_thread(const struct tw_model *model, int thread)
{
    return model->processes[model->threads[thread].process].rank;
}

/* Sentences for the caller to free: whether the run is whole and what it cost, and, or else NULL,
 * that threads went without a CPU for much of their work. */
char *tw_trust_text(const struct tw_model *model);
char *tw_crowding_text(const struct tw_model *model);

/* For qsort(): contention first, and the longest first. */
int tw_compare_waits(const void *a, const void *b);

/* For qsort_r() on indices of `nodes`: the largest first, and a parent before its children. */
int tw_compare_nodes(const void *a, const void *b, void *nodes);

#endif
