/* Tells time that samples missed by chance from time that was blocked.
 *
 * A path's time is measured, and its samples add up to a little more or less. What some paths have
 * too much, the thread used on others that have too little. Only what those lack after that was
 * blocked. So CPU time is conserved, however it is divided among paths.
 *
 * The thread's own clocks tell how much CPU time, and time without a CPU, no sample stands for.
 * That is placed in the same way. */
#include <math.h>

#include "profile/load/samples.h"

/* A start alone may bring as much time without a CPU. */
static const double least_delay_s = 0.1;

/* A few of the scheduler's slices. */
static const double longest_waking_s = 0.02;

/* The paths of one function, or of the whole thread. */
struct pool {
    int key;                     /* the function */
    double cpu_s, no_cpu_s;      /* that samples found, and that is on no path yet */
    double sampled_s, missing_s; /* of its paths, before any of that is placed */
    struct member *members;      /* an array */
};

struct member {
    struct tw_path_load *path;
    double chance_s; /* the most that its samples are likely to have missed */
    double calls;
    bool is_likely; /* that is all they lack, on this path and on the function's */
    bool waits;     /* and so is expected to sleep */
    bool is_mpi;
    bool polls; /* as MPI does, often giving up the CPU before a tick can sample it */
};

/* The paths that get a pool's time, in turn. */
enum taker {
    IN_MPI,  /* only in a starved thread. It has MPI's start and end, which both poll and sleep */
    AT_WORK, /* only in a starved thread: all that are not waits */
    WOKEN,   /* only for delay on waking, of which each call can have only so much */
    LIKELY,
    POLLING,
    POSSIBLE, /* as far as chance goes */
    ANY,      /* a thread that runs in step with the kernel's tick is sampled unevenly */
};

double tw_sampling_error_s(double sampled_s, double period_s)
{
    return 3 * (period_s + sqrt(sampled_s * period_s));
}

static double room_s(const struct member *member, enum taker taker)
{
    if (taker == POSSIBLE)
        return fmin(member->path->blocked_s, member->chance_s);
    if (taker == WOKEN)
        return fmin(member->path->blocked_s, member->calls * longest_waking_s);
    bool takes = taker == ANY || (taker == LIKELY && member->is_likely) ||
                 (taker == POLLING && member->polls) || (taker == IN_MPI && member->is_mpi) ||
                 (taker == AT_WORK && !member->waits);
    return takes ? member->path->blocked_s : 0;
}

static double all_room_s(const struct pool *pool, enum taker taker)
{
    double all_s = 0;
    TW_EACH (member, pool->members)
        all_s += room_s(member, taker);
    return all_s;
}

static void place(struct pool *pool, enum taker taker)
{
    double all_s = all_room_s(pool, taker);
    if (!(all_s > 0))
        return;
    double cpu_s = fmin(pool->cpu_s, all_s), no_cpu_s = fmin(pool->no_cpu_s, all_s - cpu_s);
    TW_EACH (member, pool->members) {
        struct tw_path_load *path = member->path;
        double part = room_s(member, taker) / all_s;
        path->cpu_s += part * cpu_s;
        path->no_cpu_s += part * no_cpu_s;
        path->blocked_s = fmax(0, path->blocked_s - part * (cpu_s + no_cpu_s));
    }
    pool->cpu_s -= cpu_s;
    pool->no_cpu_s -= no_cpu_s;
}

/* Gives CPU time and time without a CPU in the proportion in which the pool has them. */
static void place_evenly(struct pool *pool, enum taker taker)
{
    double all_s = pool->cpu_s + pool->no_cpu_s;
    double kept = all_s > 0 ? fmax(0, 1 - all_room_s(pool, taker) / all_s) : 0;
    double cpu_s = kept * pool->cpu_s, no_cpu_s = kept * pool->no_cpu_s;
    pool->cpu_s -= cpu_s;
    pool->no_cpu_s -= no_cpu_s;
    place(pool, taker);
    pool->cpu_s += cpu_s;
    pool->no_cpu_s += no_cpu_s;
}

static double doubtful_delay_s(const struct member *member)
{
    return member->waits ? 0 : fmin(member->path->no_cpu_s, member->chance_s);
}

/* A starved thread has few samples, and each brings all the delay since the one before. Chance
 * could then explain any sleep. But if the thread has gone without a CPU for about as long as its
 * MPI calls lack, that is where it did. */
static bool serve_starved_polls(struct pool *pool)
{
    double room = all_room_s(pool, POLLING), doubtful = 0;
    TW_EACH (member, pool->members)
        doubtful += doubtful_delay_s(member);
    if (!(room > 0) || pool->no_cpu_s + doubtful < fmax(room / 2, least_delay_s))
        return false;
    double lacking_s = fmax(0, room - pool->cpu_s - pool->no_cpu_s);
    double part = doubtful > 0 ? fmin(1, lacking_s / doubtful) : 0;
    TW_EACH (member, pool->members) {
        double seconds = doubtful_delay_s(member) * part;
        member->path->no_cpu_s -= seconds;
        member->path->blocked_s += seconds;
        pool->no_cpu_s += seconds;
    }
    place_evenly(pool, POLLING);
    return true;
}

/* The work that has no samples needs the CPU time. */
static void serve_start_and_end(struct pool *pool)
{
    double cpu_s = pool->cpu_s;
    pool->cpu_s = 0;
    place(pool, IN_MPI);
    pool->cpu_s = cpu_s;
}

/* Whether the pool shows a thread that went short of a CPU, and seldom slept at its work. Its
 * clocks then tell the reasons, however few samples it has. */
static bool explains_work(const struct pool *pool, double woken_s)
{
    double all_s = pool->cpu_s + pool->no_cpu_s;
    return pool->no_cpu_s + woken_s > all_s / 5 &&
           all_s - all_room_s(pool, POLLING) > 0.75 * all_room_s(pool, AT_WORK);
}

/* A wait that sleeps lacks samples anyway, which hides any that it got too many. */
static double doubtful_s(const struct member *member)
{
    const struct tw_path_load *path = member->path;
    return member->waits && path->blocked_s > 0
               ? fmin(path->cpu_s + path->no_cpu_s, member->chance_s)
               : 0;
}

/* Puts as much of that in the pool as paths lack by chance. */
static void take_from_waits(struct pool *pool)
{
    double lacking_s = 0, all_s = 0;
    TW_EACH (member, pool->members) {
        lacking_s += room_s(member, LIKELY);
        all_s += doubtful_s(member);
    }
    lacking_s -= pool->cpu_s + pool->no_cpu_s;
    if (!(lacking_s > 0))
        return;
    TW_EACH (member, pool->members) {
        struct tw_path_load *path = member->path;
        if (!(doubtful_s(member) > 0))
            continue;
        double seconds = doubtful_s(member) * fmin(1, lacking_s / all_s);
        double cpu_s = seconds * path->cpu_s / (path->cpu_s + path->no_cpu_s);
        pool->cpu_s += cpu_s;
        pool->no_cpu_s += seconds - cpu_s;
        path->cpu_s -= cpu_s;
        path->no_cpu_s -= seconds - cpu_s;
        path->blocked_s += seconds;
    }
}

/* Time without a CPU is the first to go, since it may have passed long before its sample. */
static void join(struct pool *pool, struct tw_path_load *path, double calls, double period_s)
{
    double elapsed_s = path->self_s + path->hooks_s;
    path->cpu_s = fmin(path->sampled_s, elapsed_s);
    path->no_cpu_s = fmin(path->runnable_s - path->sampled_s, elapsed_s - path->cpu_s);
    path->blocked_s = fmax(0, elapsed_s - path->runnable_s);
    pool->cpu_s += path->sampled_s - path->cpu_s;
    pool->no_cpu_s += path->runnable_s - path->sampled_s - path->no_cpu_s;
    pool->sampled_s += path->runnable_s;
    pool->missing_s += elapsed_s - path->runnable_s;
    /* Each unbroken stretch of time has its samples right but for one. */
    double most_s = fmin(tw_sampling_error_s(path->runnable_s, period_s),
                         (calls + (double)path->child_calls + 1) * period_s);
    arrput(pool->members, ((struct member){.path = path,
                                           .calls = calls,
                                           .chance_s = most_s,
                                           .is_likely = path->blocked_s <= most_s}));
}

/* Returns the pool of the whole thread, with what no function could use itself. */
static struct pool gather(const struct tw_model *model, struct tw_thread_load *load)
{
    const struct tw_profile_thread *thread = load->thread;
    double stretch = thread->sampled_s > 0 ? 1 + thread->kept_off_s / thread->sampled_s : 1;
    double period_s = thread->period_s * stretch;
    struct pool *functions = NULL, all = {0};
    TW_EACH (row, load->stored->paths) {
        struct tw_path_load *path = &load->paths[row - load->stored->paths];
        if (!tw_takes_time(path))
            continue;
        int function = model->nodes[path->node].function;
        if (hmgeti(functions, function) < 0)
            hmputs(functions, (struct pool){.key = function});
        join(hmgetp(functions, function), path, (double)row->totals[0].calls, period_s);
    }
    for (struct pool *pool = functions; pool && pool < functions + hmlen(functions); pool++) {
        const struct tw_function *function =
            pool->key == TW_NONE ? NULL : &model->functions[pool->key];
        place(pool, LIKELY);
        all.cpu_s += pool->cpu_s;
        all.no_cpu_s += pool->no_cpu_s;
        TW_EACH (member, pool->members) {
            member->waits = function && tw_is_wait(function);
            member->is_likely &=
                !member->waits && pool->missing_s <= tw_sampling_error_s(pool->sampled_s, period_s);
            member->is_mpi = member->waits && function->kind == TW_KIND_MPI;
            member->polls = member->is_mpi && !tw_starts_or_ends_mpi(function);
            arrput(all.members, *member);
        }
        arrfree(pool->members);
    }
    hmfree(functions);
    return all;
}

/* Returns whether the thread's clocks explain its work. */
static bool share_out(struct pool pool, struct tw_unsampled unsampled)
{
    pool.cpu_s += unsampled.cpu_s;
    pool.no_cpu_s += unsampled.preempted_s;
    take_from_waits(&pool);
    bool polled = serve_starved_polls(&pool);
    bool is_starved = unsampled.preempted_s + unsampled.woken_s > least_delay_s / 2 &&
                      explains_work(&pool, unsampled.woken_s);
    if (is_starved)
        place_evenly(&pool, AT_WORK);
    if (polled)
        serve_start_and_end(&pool);
    for (enum taker taker = LIKELY; taker <= ANY; taker++)
        place(&pool, taker);
    TW_EACH (member, pool.members)
        member->path->preempted_s = member->path->no_cpu_s;
    pool.cpu_s = 0;
    pool.no_cpu_s = unsampled.woken_s;
    place(&pool, WOKEN);
    place(&pool, ANY);
    arrfree(pool.members);
    return is_starved;
}

bool tw_place_unsampled_time(const struct tw_model *model, struct tw_thread_load *load,
                             struct tw_unsampled unsampled, bool has_samples)
{
    const struct tw_profile_thread *thread = load->thread;
    /* A thread may be ignored, block its samples, or miss the ticks for most of its work. */
    bool is_sampled =
        has_samples &&
        unsampled.cpu_s <= thread->sampled_s + 5 * thread->period_s * (double)thread->count;
    if (share_out(gather(model, load), unsampled) || is_sampled)
        return true;
    share_out(gather(model, load), (struct tw_unsampled){0});
    for (ptrdiff_t i = 0; i < arrlen(load->stored->paths); i++)
        load->paths[i].blocked_s = 0;
    return false;
}
