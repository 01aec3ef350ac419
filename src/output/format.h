/* The file that one process writes: all that the runtime and the tool share of it.
 * docs/architecture.md gives the outline, and the rules for changing it.
 *
 * Integers are in the writer's byte order, and pointers take 8 bytes. Text ends with a zero byte
 * and may be in any encoding. Times are in ticks of the process's clock unless their name says
 * otherwise. A tick is (latest.ns - start.ns) / (latest.ticks - start.ticks) nanoseconds, by the
 * header's pair at `latest_index`. Ticks of different processes cannot be compared.
 */
#ifndef TW_OUTPUT_FORMAT_H
#define TW_OUTPUT_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "output/format_events.h"

#define TW_FORMAT_VERSION 2 /* version 1 had no struct tw_events_head */
#define TW_FILE_MAGIC "TWRAPRUN"
#define TW_FILE_SUFFIX ".twr"
#define TW_SPAWNED_PREFIX "spawned-" /* of the runs that MPI_Comm_spawn makes inside a run */
#define TW_MODULES_DIR "modules"

/* Ends the name of a hard link to a module that has no build id. Unlike a copy, it may change. */
#define TW_LINK_SUFFIX ".link"

/* The writer holds an open-file-description lock on this byte for as long as it lives. */
#define TW_ALIVE_LOCK_BYTE 0

/* ---- The header, at offset 0 ---- */

enum tw_header_flag {
    TW_SEALED = 1 << 0,         /* the process reached exit() or trace_finalize() */
    TW_FORKED = 1 << 1,         /* it began at a fork, not at an exec */
    TW_EXECUTING = 1 << 2,      /* it called exec, and the call did not return */
    TW_CODE_READ_ONLY = 1 << 3, /* the system refused to let call sites be rewritten */
};

/* What a process could not record, counted in tw_header.losses. */
enum tw_loss {
    TW_LOST_ROWS,         /* chunks of totals, or names, that found no room in the file */
    TW_LOST_LABELS,       /* calls of functions past the limit on names */
    TW_LOST_MODULES,      /* look-ups past the limit on modules */
    TW_LOST_SAMPLE_SITES, /* samples kept without their address */
    TW_LOST_SAMPLE_NS,    /* CPU time that passed with no sample to describe it */
    TW_UNSURE_EXITS,      /* returns from calls that were not on the thread's stack */
    TW_TIMELINE_FULL,     /* streams that ended for want of any buffer */
    TW_TIMELINE_NO_SPACE, /* buffers refused because the disk is nearly full */
    TW_TIMELINE_UNCOPIED, /* buffers left in scratch storage, for want of room in the run */
    TW_THINNED_BYTES,     /* of buffers whose space was used again, */
    TW_THINNED_EVENTS,    /* and their events, without samples */
    TW_TIMELINE_BEHIND,   /* buffers that a mirror has yet to copy, to keep within its bound */
    TW_UNSEEN_CPU_NS,     /* CPU time of threads that were not being recorded */
    TW_LOST_COMMANDS,     /* of devices: past the limits, or dropped by the driver */
    TW_LOSS_SLOTS = 16
};

struct tw_clock_pair {
    uint64_t ticks;
    uint64_t ns; /* CLOCK_MONOTONIC */
};

/* Costs are in ticks times this. */
#define TW_COST_SCALE 256

struct tw_header {
    char magic[8];
    uint32_t version;
    uint32_t first_chunk; /* offset */
    uint64_t size;        /* the file is at least this long, unless it was cut */
    uint32_t flags;
    int32_t pid;
    int32_t rank; /* in MPI_COMM_WORLD, or -1 */
    int32_t ranks;
    uint64_t start_unix_ns;
    struct tw_clock_pair start;
    struct tw_clock_pair latest[2]; /* written in turn, so that one is always whole */
    uint32_t latest_index;
    int32_t write_errno; /* why the file stopped growing */
    uint64_t end;
    uint64_t pauses;      /* see tw_paused_ticks() */
    uint32_t call_cost;   /* of one timed call, both hooks */
    uint32_t inner_cost;  /* the part of it that falls inside the call's own time */
    uint32_t sample_cost; /* of one signal's delivery and handling */
    uint32_t copy_lag_s;  /* in a mirror's copy: the next one may be this much later */
    uint64_t losses[TW_LOSS_SLOTS];
    uint64_t timeline_end; /* in version 1, when a stream was first refused a buffer; or 0 */
};
_Static_assert(sizeof(struct tw_header) == 272, "the header's layout is part of the format");

/* tw_header.pauses is one word, so that it can be read while it changes. Its low bit says that
 * trace_stop() is in force. The rest is the time recorded so far if so, else the time paused. */
static inline bool tw_is_paused(uint64_t pauses)
{
    return pauses & 1;
}

static inline uint64_t tw_ticks_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

/* How long recording has been paused in all, up to `now`. */
static inline uint64_t tw_paused_ticks(uint64_t pauses, uint64_t now)
{
    return tw_is_paused(pauses) ? tw_ticks_between(pauses >> 1, now) : pauses >> 1;
}

/* ---- Chunks, which fill the rest ----
 *
 * They are in no particular order, with zeros between them. Where there is no valid chunk, a reader
 * steps on by TW_CHUNK_ALIGN. A module or a label may be written twice, and a label's flags are
 * then combined.
 *
 * A property's name may repeat. The properties are every TRACE_* and OMP_* variable, and:
 *
 *     host, program, command, version, cpus
 *     clock          `counter` or `monotonic`; clock_source is the kernel's
 *     vectors        AVX-512, AVX2, SVE, or empty if none is wider than 128 bits
 *     event          a sampled event and its period: ns for a clock, `f` and a rate, or 0 if it
 *                    did not work
 *     counter        a counted event
 *     rate_limit     why cputime had no perf event
 *     wrapped        the wrappers that were linked; MPI_Init stands for all of MPI's
 *     mpi_threads    MPI's thread level, once it has started
 *     scratch        the live file, if this is a mirror's copy */

#define TW_CHUNK_MAGIC 0x7774
#define TW_CHUNK_ALIGN 64

enum tw_chunk_kind {
    TW_CHUNK_UNFINISHED,
    TW_CHUNK_PROPERTY, /* text: NAME=VALUE */
    TW_CHUNK_WARNING,  /* text */
    TW_CHUNK_MODULE,
    TW_CHUNK_LABEL,
    TW_CHUNK_THREAD,
    TW_CHUNK_PATHS, /* this and the next four hold rows */
    TW_CHUNK_SAMPLES,
    TW_CHUNK_LOCKS,
    TW_CHUNK_TRAFFIC,
    TW_CHUNK_VALUES,
    TW_CHUNK_EVENTS, /* this and the next hold events */
    TW_CHUNK_SAMPLE_EVENTS,
    TW_CHUNK_BLAME, /* rows */
    TW_CHUNK_HELD,
    TW_CHUNK_COMMUNICATOR, /* belongs to no thread */
    TW_CHUNK_MPI_WAIT,
    TW_CHUNK_TEAMS,    /* rows */
    TW_CHUNK_COUNTS,   /* rows */
    TW_CHUNK_CALLERS,  /* rows: native frames, as for samples, but of the next kind's rows */
    TW_CHUNK_IO_HEAP,  /* rows */
    TW_CHUNK_SNAPSHOT, /* this and the next two are in format_series.h */
    TW_CHUNK_STEPS,
    TW_CHUNK_EXCERPT,
    TW_CHUNK_QUEUE, /* this and the next three are in format_devices.h */
    TW_CHUNK_DEVICE_WAIT,
    TW_CHUNK_LAUNCHES,     /* rows */
    TW_CHUNK_DEVICE_BLAME, /* rows */
};

enum tw_chunk_state {
    TW_CHUNK_OPEN,
    TW_CHUNK_FULL, /* will not change again, unless its space is used again */
    /* In a live file only: a mirror has the chunk, and is giving all but its first page back to the
     * file system, or has done so. In version 1, the first meant no more than that it was copied.
     */
    TW_CHUNK_RELEASING,
    TW_CHUNK_RELEASED,
};

struct tw_chunk {
    uint16_t magic;
    uint8_t kind; /* stored last */
    uint8_t state;
    uint32_t size;   /* with this header; a multiple of TW_CHUNK_ALIGN */
    uint32_t thread; /* the owner's number, for the kinds from TW_CHUNK_THREAD on */
    uint32_t detail; /* bytes per row, or before a record's text; events: place in the stream */
};
_Static_assert(sizeof(struct tw_chunk) == 16, "the chunk's layout is part of the format");

#define TW_BUILD_ID_MAX 32

struct tw_module_record {
    uint32_t id;
    uint32_t build_id_size;
    uint64_t bias; /* run-time address minus ELF address */
    uint8_t build_id[TW_BUILD_ID_MAX];
    uint64_t file_size; /* with the time, identifies a file that has no build id */
    uint64_t file_mtime_ns;
    char copy[80]; /* name of its copy in TW_MODULES_DIR, if one was made */
    char path[];
};

static inline uint64_t tw_mtime_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

enum tw_label_kind {
    TW_LABEL_THREAD,        /* the root of a thread's paths */
    TW_LABEL_FOLDED,        /* parent of the paths that stand for calls past the tree's limits */
    TW_LABEL_CALIBRATION,   /* the runtime timing its own hooks */
    TW_LABEL_FUNCTION,      /* address: in the function */
    TW_LABEL_REGION,        /* name */
    TW_LABEL_MPI,           /* name, and address: where the call returns to */
    TW_LABEL_LOCKING,       /* likewise */
    TW_LABEL_WAITING,       /* likewise: a wait for work or for other threads */
    TW_LABEL_LOCK_VARIABLE, /* address: the lock; name: its kind */
    TW_LABEL_LOCK_SITE,     /* address: after the call that initialised or first used the lock */
    TW_LABEL_MARK,          /* name */
    TW_LABEL_COUNTER,       /* name */
    TW_LABEL_BARRIER,       /* this and the next three are calls, like TW_LABEL_LOCKING */
    TW_LABEL_JOINING,
    TW_LABEL_SIGNALLING, /* ends others' waits; it is neither counted nor timed */
    TW_LABEL_CALL,       /* does work of its own, such as starting a thread */
    TW_LABEL_PARALLEL,   /* name; address: after the call that opens it; context: its body, or 0 */
    TW_LABEL_BODY,       /* address: the start of the function that a compiler made of a region */
    TW_LABEL_TASK, /* name; address: just past the start of its body, or the call that made it */
    TW_LABEL_CONTINUED, /* a frame of a primary thread's. address: its label, and above that its
                           path's first `callers`; context: the link before */
    TW_LABEL_FILE,      /* name */
    TW_LABEL_VACANT,    /* a frame for the time between two threads that share a record */
    TW_LABEL_CALLER,    /* address: where a call returns to; context: the next caller out, or 0. The
                           context of a futex's call or site, and the `callers` of a path */
    TW_LABEL_LAUNCH,    /* a call, like TW_LABEL_LOCKING, that gives a device a command */
    TW_LABEL_DEVICE_WAIT, /* likewise: one that waits for commands, and may launch one first */
    TW_LABEL_KERNEL,      /* name, which may be mangled */
    TW_LABEL_COPY,        /* name; context: an enum tw_command_kind */
};

/* The name of a worker's wait between regions, and the kind of lock that a team's barrier is. */
#define TW_OPENMP_IDLE "omp idle"
#define TW_OPENMP_BARRIER "omp barrier"

/* The kind of lock of a wait that the program makes with syscall(SYS_futex). */
#define TW_FUTEX_KIND "futex"

enum tw_label_flag {
    TW_RETIRED = 1 << 0,
    TW_FILTERED = 1 << 1,     /* retired before its first call, by the build's filter */
    TW_FENTRY = 1 << 2,       /* its hooks were added after inlining */
    TW_INLINE_HOOKS = 1 << 3, /* its address is in one of its hooks, and its name is its symbol */
};

struct tw_label_record {
    uint32_t id;
    uint16_t kind;
    uint16_t flags;
    uint32_t module;  /* 0: none */
    uint32_t context; /* for TW_LABEL_LOCK_SITE, the label of the innermost timed frame */
    uint64_t address;
    char name[];
};

enum tw_thread_flag {
    TW_DRIVER_THREAD = 1 << 0, /* a device's driver started it */
};

struct tw_thread_record {
    uint64_t last; /* the latest entry or exit */
    uint64_t start;
    uint64_t end;         /* 0 while it runs */
    uint64_t lost_events; /* for want of timeline, or because a signal handler interrupted a hook */
    uint64_t timeline_end; /* when its timeline was cut short, or 0 */
    uint64_t synced;       /* when it last looked at tw_header.pauses, */
    uint64_t synced_pause; /* what tw_paused_ticks() was then, */
    uint32_t paused;       /* and whether recording was paused */
    int32_t tid;
    char name[48];
    uint64_t handle; /* its pthread_t */
    /* Later threads that went on in this record, each after the last one's end. `end`, `tid` and
     * `handle` are the latest one's, and the times between them are frames of TW_LABEL_VACANT. */
    uint64_t successors;
    uint32_t start_function; /* then a label, or 0 if they differ in that or it is not known */
    uint32_t flags;
    uint64_t cpu_ns; /* by its CPU clock, when that was last read */
    /* The rest is noted only by a thread that goes short of CPUs. */
    uint16_t cpu_count, first_cpu, last_cpu; /* of its affinity */
    int16_t nice;
    uint64_t throttled_ns;       /* for which a cgroup has held the process back, */
    uint64_t quota;              /* and the thousandths of a CPU that it allows */
    uint64_t unsampled_delay_ns; /* without a CPU, which no sample stands for, */
    uint64_t wake_delay_ns;      /* and apart from that, after being woken, beyond what is usual */
};
_Static_assert(sizeof(struct tw_thread_record) == 184, "the layout is part of the format");

/* A thread learns of pauses only at its next hook. This is the time at which its open calls end, if
 * it was recording, or begin, if it was paused, once the pauses that it missed are left out. */
static inline uint64_t tw_pause_boundary(const struct tw_thread_record *thread, uint64_t pauses,
                                         uint64_t now)
{
    uint64_t missed = tw_ticks_between(thread->synced_pause, tw_paused_ticks(pauses, now));
    uint64_t boundary = thread->paused ? thread->synced + missed : tw_ticks_between(missed, now);
    boundary = boundary < now ? boundary : now;
    return boundary > thread->last ? boundary : thread->last;
}

/* ---- Rows: totals, updated in place. The first is at TW_CHUNK_ALIGN in its chunk. ---- */

/* Starts every row. All but `id` is the writer's own index, and means nothing to a reader. */
struct tw_row {
    struct tw_row *next;
    uint64_t key[2];
    void *owner;
    uint32_t id; /* from 1 in each thread and kind; stored last, so 0 is no row */
    uint32_t spare;
};

struct tw_path_totals {
    uint64_t calls;
    uint64_t ticks; /* of finished calls, with their callees; under TW_LABEL_FOLDED, without */
};

/* A path's `callers` are the first two chains of TW_LABEL_CALLER by which it was reached from its
 * parent, or 0. A function's begin at its own hook, and differ only in their sites. This takes the
 * place of one if there were more, or if one could not be kept. */
#define TW_MANY_CALLERS UINT32_MAX

/* A call is counted when it begins. The rows with `entered` set give a killed thread's stack. */
struct tw_path_row {
    struct tw_row row;
    uint64_t entered;                /* when the open call began, or 0 */
    struct tw_path_totals totals[2]; /* while recording, and while paused */
    uint32_t parent;                 /* a smaller id, or 0 for a root */
    uint32_t label;
    uint64_t fold_ticks;       /* in folded callees; under TW_LABEL_FOLDED, the inclusive time */
    uint64_t service_ticks;    /* that the runtime spent here on files and bookkeeping */
    union {                    /* the writer's own */
        uint64_t reviewed[2];  /* of a function */
        struct tw_recent_row { /* of a wrapped call: see wrap/calls.h */
            uint64_t key;
            void *row;
        } recent;
    };
    uint32_t callers[2];                                 /* see TW_MANY_CALLERS */
    uint64_t longest_ticks, longest_number, longest_end; /* of its longest finished call */

    /* These four are the writer's own. */
    uint64_t notable_ticks[2]; /* a call this long ends on the slow path; by `paused` */
    uint64_t cut_ticks;        /* of the open call, before the latest pause */
    struct tw_watch *watch;    /* see core/steps.h; or NULL */
    uint64_t activations;      /* of a folded path, which may be on the stack many times */
};
_Static_assert(sizeof(struct tw_path_row) == 192, "the layout is part of the format");

/* In place of an address: native frames that were not found, or not kept. */
#define TW_STACK_GAP 1

/* A native frame below a path. Its totals are of the samples that interrupted it. */
struct tw_sample_row {
    struct tw_row row;
    uint32_t path;
    uint32_t caller; /* a smaller id: the next frame out; or 0 */
    uint32_t module;
    uint16_t source;     /* its place in TRACE_EVENTS */
    uint16_t in_runtime; /* it interrupted a hook */
    uint64_t address;
    uint64_t count;
    uint64_t weight;      /* in the source's unit: for cputime, ns */
    uint64_t runnable_ns; /* CPU time, plus time spent waiting for a CPU where that is known */
    uint64_t inclusive_weight,
        inclusive_runnable_ns; /* with the frames further in: for snapshots */
    uint64_t system_ns;        /* the part of `weight` that was in the kernel */
    uint64_t faults;           /* if that was for page faults: those since the last such sample */
};

#define TW_ROW_COUNTS 8

/* What the counters, in the order of their properties, counted while the path was the innermost. */
struct tw_count_row {
    struct tw_row row;
    uint32_t path;
    uint32_t reserved;
    int64_t counts[TW_ROW_COUNTS];
};

struct tw_lock_row {
    struct tw_row row;
    uint32_t path; /* of the locking call */
    uint32_t lock; /* a label */
    uint64_t acquisitions;
    uint64_t contended;
    uint64_t wait_ticks;
    uint64_t waiting_since;   /* less tw_paused_ticks() at that time; 0 if not waiting */
    uint64_t awaited;         /* the address of what it waits for, or the handle of the thread */
    struct tw_lock_row *self; /* the row's own address in the writer */
};

#define TW_HELD_SLOTS 32

/* The locks that a thread holds. A lock is entered after it is taken and removed before it is let
 * go. The slots are a ring, so the oldest are forgotten. */
struct tw_held_record {
    uint32_t top;
    uint32_t reserved;
    struct tw_held {
        const void *lock;        /* NULL in a free slot */
        struct tw_lock_row *row; /* of the acquisition: see its `self` */
    } slots[TW_HELD_SLOTS];
};

/* Waiting time, and the call that caused it: one that took a lock, signalled, or reached a barrier
 * last. A cause whose path is a thread's root is the end of that thread. */
struct tw_blame_row {
    struct tw_row row;
    uint32_t waiter; /* this thread's lock row; 0 for all who waited for the lock meanwhile */
    uint32_t lock;   /* a label */
    uint32_t cause_thread, cause_path;
    uint32_t idle;   /* they were waiting for work, not for their turn */
    uint32_t member; /* if not 0, one more than the OpenMP worker that waited, in an idle frame */
    uint64_t ticks;
};

struct tw_team_row {
    struct tw_row row;
    uint32_t path;    /* of a parallel region, on the thread that opens it */
    uint32_t threads; /* in its largest team */
};

#define TW_NO_PEER (-1)

#define TW_ANY (-2) /* a wildcard source or tag */

enum tw_mpi_action {
    TW_MPI_SEND,
    TW_MPI_RECEIVE,
    TW_MPI_COLLECTIVE,
    TW_MPI_PROBE,
    TW_MPI_PUT, /* this and the next are one-sided */
    TW_MPI_GET,
    TW_MPI_WRITE, /* this and the next are on files */
    TW_MPI_READ,
};

/* 1 for no bytes, 2 for one, 3 for two or three, 4 for four to seven, and so on. */
static inline uint8_t tw_size_class(uint64_t bytes)
{
    return bytes ? (uint8_t)(65 - __builtin_clzll(bytes)) : 1;
}

/* With path 0, `messages` is the thread's running count of sends begun to the peer, or of receives
 * finished from it, in pauses too. Only the sum over a process's threads has a meaning. */
struct tw_traffic_row {
    struct tw_row row;
    uint32_t path; /* of the MPI call */
    int32_t peer;  /* world rank, or TW_NO_PEER */
    uint64_t messages;
    uint64_t bytes;
    uint8_t action;
    uint8_t size_class;    /* 0: not recorded */
    uint8_t synchronising; /* blocking collectives of the shape TW_ALL_TO_ALL */
    uint8_t reserved[5];
    uint32_t group, members; /* of a collective's communicator */
    uint64_t ticks;          /* in finished collectives */
};

/* A communicator, window or file that is in use. The record of a freed one is used again.
 *
 * All members give it the same number without talking. That is a hash of its parent's number, the
 * sequence of the collective that made it, and its members. Without a parent, it is a hash of its
 * members and of how many such they have made. A persistent collective has a number, and no record.
 */
struct tw_communicator_record {
    uint32_t number; /* stored last; 0 if it is free */
    uint32_t kind;   /* 0 a communicator, 1 a window, 2 a file */
    uint32_t group;  /* a hash of the members */
    uint32_t begun;  /* collectives: the next one's sequence */
    uint32_t members;
    uint32_t local;  /* how many of them, the first, are in this process's own group */
    uint32_t own;    /* its rank there */
    uint32_t listed; /* `members`, or 0 if member i is world rank i */
    void *owner;     /* the writer's own */
    int32_t ranks[];
};

enum tw_mpi_waiting {
    TW_MPI_NOT_WAITING,
    TW_MPI_FOR_ALL,
    TW_MPI_FOR_ANY,
};

#define TW_MOST_AWAITED 9

/* What a thread's blocking MPI call waits for. A wait on requests lists those that were not
 * complete when it began, receives first. A reader of a live file takes its copy between two equal,
 * even readings of `version`. */
struct tw_mpi_wait_record {
    uint32_t version; /* odd while the members from `path` on change */
    int32_t receives; /* non-blocking ones that it began, less those that it completed */
    uint32_t path;
    uint32_t waiting;
    uint32_t count; /* of operations; the first TW_MOST_AWAITED are listed */
    struct tw_awaited {
        uint32_t action;
        uint32_t communicator;
        int32_t peer; /* or root: a world rank, TW_ANY or TW_NO_PEER */
        int32_t tag;  /* or TW_ANY; for a collective, its sequence */
    } awaited[TW_MOST_AWAITED];
};

enum tw_io_heap_kind {
    TW_ROW_HEAP,
    TW_ROW_HEAP_TOTAL, /* the one whose `peak` is not 0 has the process's live bytes and peak */
    TW_ROW_READ,
    TW_ROW_WRITE,
    TW_ROW_OTHER_IO,
};

/* The allocations, or the calls of one function on one file, that one native stack made. */
struct tw_io_heap_row {
    struct tw_row row;
    uint32_t path;
    uint32_t caller;     /* the innermost frame, in TW_CHUNK_CALLERS; or 0 past the limit */
    uint32_t file, call; /* labels */
    uint32_t kind, reserved;
    uint64_t calls, bytes, ticks;
    uint64_t live_bytes, live_blocks; /* any thread may change these and the next two */
    uint64_t peak;                    /* the process's, when the live bytes last changed */
    uint64_t bytes_at_peak;           /* at that peak. At any later one, they were `live_bytes` */
};

struct tw_value_row {
    struct tw_row row;
    uint32_t label; /* a mark or a counter */
    uint32_t reserved;
    uint64_t count;
    double sum, min, max, last;
    uint64_t last_ticks;
};

#include "output/format_devices.h"

#endif
