/* What the runtime holds at most. docs/limits.md says what happens past each. */
#ifndef TW_COMMON_LIMITS_H
#define TW_COMMON_LIMITS_H

enum {
    TW_MAX_DEPTH = 256,            /* frames in a call path */
    TW_MAX_PATHS = 1 << 18,        /* call paths per thread */
    TW_MAX_SAMPLE_SITES = 1 << 18, /* pairs of path and address per thread */
    TW_MAX_LABELS = 1 << 19,       /* functions, call sites and names per process */
    TW_MAX_NAMES = 1 << 14,        /* names of regions, marks and counters per process */
    TW_MAX_NAME_BYTES = 1023,
    TW_MAX_OPEN_REGIONS = 4096,      /* per thread */
    TW_MAX_MODULES = 4096,           /* per process */
    TW_MAX_WARNINGS = 32,            /* per process */
    TW_MAX_LOCK_VARIABLES = 1 << 14, /* static locks per process that are named by their variable */
    TW_MAX_TEAM = 4096,        /* threads in an OpenMP team whose last barrier is accounted for */
    TW_MAX_OPENMP_DEPTH = 256, /* regions, tasks and waits that one thread is inside */
    TW_MAX_TASK_BODIES = 512,  /* task constructs per process, with libgomp */
    TW_MAX_SINGLE_THREADS =
        1024, /* per process. Later ones may go on in an ended thread's record */
    TW_MAX_SHARED_RECORDS =
        1024, /* such records, before threads of any start function share them */
    TW_MAX_SAMPLE_HZ = 10000,
    TW_MAX_CALLERS = 96,           /* native frames between a call and the timed call above it */
    TW_MAX_CALLER_LINKS = 1 << 17, /* labels for such frames, per process */
    TW_MAX_WAYS_TO_A_CALL = 1024,  /* chains of them, for one site, timed caller and depth */
    TW_MAX_IO_HEAP_ROWS = 1 << 18, /* frames above I/O and allocations per thread, and totals */
    TW_MAX_HEAP_ROWS = 1 << 20,    /* totals whose blocks are followed, per process */
    TW_MAX_DEVICES = 64,           /* accelerators per process */
    TW_MAX_QUEUES = 1024,          /* of them all, open at once */
    TW_MAX_LANES = 32,             /* commands of one queue that a timeline shows side by side */
    TW_MAX_COMMANDS = 1 << 18,     /* kernels, copies and markers that have yet to end */

    TW_WIDEST_JOB = 8000, /* ranks that share TW_JOB_TIMELINE_BYTES; more get as much each */

    TW_RETIRE_FEWEST_CALLS = 2000,  /* before a function may be retired */
    TW_RETIRE_LONG_CALL_NS = 10000, /* a function that averages this is never retired */
};

/* Of all ranks together, if TRACE_MAX_SIZE is not set. */
#define TW_JOB_TIMELINE_BYTES 15000000000ULL

#endif
