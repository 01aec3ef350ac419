/* The part of the model that says what held the run up. analysis/wait_states.h fills it in. */
#ifndef TW_PROFILE_WAIT_ANALYSIS_H
#define TW_PROFILE_WAIT_ANALYSIS_H

#include "profile/own_code.h"

/* Suppose that a function or region, with its callees, took `factor` times as long. */
struct tw_change {
    const char *name;
    double factor;
};

struct tw_critical_function {
    int function; /* TW_NONE for time outside any: before a process began, or while paused */
    double time_s;
    int thread; /* where most of that was */
    double thread_s;
};

/* Waiting in MPI calls that has one piece of work for its cause. */
struct tw_delay {
    int node;                /* the work, with its callees */
    int call;                /* the function in which most of the waiting was done */
    bool in_one_call;        /* nearly all of it */
    int *waiters, *culprits; /* sorted arrays of ranks */
    double wait_s;
    double extra_s; /* how much longer the work took than on the way of a waiter, on average */
};

/* Of ranks' main threads or, without MPI, of the threads that last. Each is from 0 to 1. */
struct tw_efficiency {
    int parties; /* 0 if there are not several */
    double load_balance, communication;
    double unblocked; /* the part of the time outside waits that is not asleep or in I/O */
};

static inline double tw_parallel_efficiency(const struct tw_efficiency *efficiency)
{
    return efficiency->load_balance * efficiency->communication * efficiency->unblocked;
}

/* Their product is a parallel efficiency. */
struct tw_pop_factors {
    double load_balance, communication;
};

/* See analysis/pop.h. Without MPI, each process counts as a rank. */
struct tw_pop {
    int ranks, workers; /* workers: the threads that share the work, over all ranks */
    bool has_mpi;
    double runtime_s;                       /* less MPI_Init and MPI_Finalize */
    double useful_s, most_outside_mpi_s;    /* of all workers; on one rank */
    struct tw_pop_factors all, mpi, openmp; /* the first is the product of the others */
    double serialisation, transfer;         /* these make up MPI's communication; or NAN */
};

static inline double tw_pop_product(struct tw_pop_factors factors)
{
    return factors.load_balance * factors.communication;
}

static inline bool tw_is_hybrid(const struct tw_pop *pop)
{
    return pop->has_mpi && pop->workers > pop->ranks;
}

static inline int tw_threads_of_each(const struct tw_pop *pop)
{
    return (pop->workers + pop->ranks / 2) / pop->ranks;
}

struct tw_misplacement {
    const char *kind; /* shared_cpus or slow_host */
    int *processes;   /* an array; all on one host */
    char *text;
};

/* The run's threads that compete for some CPUs of one host. The texts are the caller's to free. */
struct tw_cpu_users {
    int busy;          /* how many wanted one for much of the time */
    bool are_too_many; /* for those CPUs */
    double queued_s;   /* by how much that lengthens their work outside waits, at the least */
    char *who, *cpus;  /* "ranks 0-3" and "2 CPUs (0-1)" */
};

/* Seconds since the run began. */
struct tw_time_span {
    double from_s, to_s;
};

struct tw_wait_analysis {
    bool replayed;       /* else there is no timeline, and only a lone thread has a critical path */
    bool is_partial;     /* the replay covers less than the whole run */
    bool is_range;       /* and so does the rest of the model */
    bool is_from_series; /* whose totals then come from the series, for want of events */
    double from_s, to_s; /* what it covers */
    struct tw_time_span *coverage; /* an array: where all processes have a timeline */
    bool is_estimate;              /* that has gaps, for which the results are made to speak too */
    double from_totals;            /* the part of the waiting whose causes rest on totals alone */
    int clocks;
    double clock_error_s; /* NAN if unknown */
    uint64_t unmatched;
    struct tw_critical_function *critical; /* an array, the longest first */
    struct tw_delay *delays;               /* likewise */
    struct tw_seconds_by_index
        *critical_nodes; /* the critical path by node: an array, with repeats */
    struct tw_efficiency efficiency;
    struct tw_pop pop;
    struct tw_misplacement *misplacements;

    const struct tw_change *changes; /* the caller's array */
    double predicted_wall_s;
};

/* Whether the causes of devices' idle time were seen on the timeline, not inferred from totals. */
static inline bool tw_knows_idle_causes(const struct tw_wait_analysis *analysis)
{
    return analysis && analysis->replayed && !analysis->is_estimate &&
           (analysis->is_range || !analysis->is_partial);
}

void tw_wait_analysis_free(struct tw_wait_analysis *analysis);

/* What a partial analysis covers, for the caller to free. */
char *tw_coverage_text(const struct tw_wait_analysis *analysis);

/* The time in `coverage`; and what an estimate rests on, for the caller to free. */
double tw_covered_seconds(const struct tw_wait_analysis *analysis);
char *tw_estimate_text(const struct tw_wait_analysis *analysis);

/* delays.c: an array, from model->waits. */
struct tw_delay *tw_find_delays(const struct tw_model *model);

/* balance.c: from the totals. */
struct tw_efficiency tw_find_efficiency(const struct tw_model *model);
struct tw_cpu_users tw_find_cpu_users(const struct tw_model *model, int thread);
struct tw_misplacement *tw_find_misplacements(const struct tw_model *model);

#endif
