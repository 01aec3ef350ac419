/* The shapes of the rows of openmp.def, the wrappers for libgomp. A static program has them through
 * --wrap, and a dynamic one through gomp/wrappers.c. */
#ifndef TW_WRAP_OPENMP_SHAPES_H
#define TW_WRAP_OPENMP_SHAPES_H

#include <string.h>

#include "wrap/locks/names.h"
#include "wrap/openmp/task_bodies.h"
#include "wrap/openmp/team.h"
#include "wrap/wrapper.h"

/* Declares a function of libgomp's for TW_HELP(), which calls it unrecorded. */
#ifndef TW_HELPER
#define TW_HELPER(name, parameters)                                                                \
    int name parameters, __real_##name parameters __attribute__((weak))
#define TW_HELP(name) (__real_##name ? __real_##name : name)
#define TW_SERVES_LIBOMP false
#endif

extern const char __start_tw_text[] __attribute__((visibility("hidden")));
extern const char __stop_tw_text[] __attribute__((visibility("hidden")));

/* A body whose last call is a jump leaves a return address in the code that ran the body. */
static inline uintptr_t tw_in_program(const char *address)
{
    return address >= __start_tw_text && address < __stop_tw_text ? 0 : (uintptr_t)address;
}
#define TW_CALLER tw_in_program(__builtin_return_address(0))

static inline bool tw_gomp_is_watched(void)
{
    return tw_is_recording() && !(TW_SERVES_LIBOMP && TW_LOAD(tw_ompt_is_active));
}

/* Starts a wrapper, which only passes the call on while there is nothing to record. */
#define TW_GOMP(name, parameters, arguments)                                                       \
    TW_WRAPPER(void, name, parameters)                                                             \
    {                                                                                              \
        __typeof__(&__wrap_##name) real = __real_##name;                                           \
        if (!tw_gomp_is_watched())                                                                 \
            return real arguments;

/* ---- Regions ---- */

/* Workers keep the launch in their caches for as long as it stays the same. */
static inline void tw_set_launch(struct tw_team *team, struct tw_launch launch)
{
    if (memcmp(&team->launch, &launch, sizeof launch) != 0)
        team->launch = launch;
}

/* The first call into libomp starts it, and only then is it known to stand in for libgomp. */
#define TW_TEAM_BODY                                                                               \
    TW_HELPER(omp_get_thread_num, (void));                                                         \
    TW_HELPER(omp_get_num_threads, (void));                                                        \
    TW_HELPER(omp_get_max_threads, (void));                                                        \
    static void run_share(void *argument)                                                          \
    {                                                                                              \
        struct tw_team *team = argument;                                                           \
        unsigned number = (unsigned)TW_HELP(omp_get_thread_num)();                                 \
        tw_team_enter(team, number, number ? 0 : (unsigned)TW_HELP(omp_get_num_threads)());        \
        team->launch.body(team->launch.data);                                                      \
        tw_team_arrive();                                                                          \
    }                                                                                              \
    static inline __attribute__((always_inline)) bool is_libgomp(void)                             \
    {                                                                                              \
        return tw_gomp_is_watched() && TW_HELP(omp_get_max_threads)() && tw_gomp_is_watched();     \
    }

#define TW_FORK(first_word)                                                                        \
    struct tw_team *team = tw_team_fork(TW_CALLER, body);                                          \
    if (team) {                                                                                    \
        tw_set_launch(team, (struct tw_launch){first_word, body, data});                           \
        body = run_share;                                                                          \
        data = team;                                                                               \
    }

#define TW_PARALLEL(name, parameters, arguments)                                                   \
    TW_TEAM_BODY                                                                                   \
    TW_WRAPPER(void, name, (tw_body * body, void *data, unsigned threads, TW_UNPACK parameters))   \
    {                                                                                              \
        if (!is_libgomp())                                                                         \
            return __real_##name(body, data, threads, TW_UNPACK arguments);                        \
        TW_FORK(NULL)                                                                              \
        __real_##name(body, data, threads, TW_UNPACK arguments);                                   \
        tw_team_join();                                                                            \
    }

#define TW_PARALLEL_LOOP(name)                                                                     \
    TW_PARALLEL(name, (long start, long end, long step, long chunk, unsigned flags),               \
                (start, end, step, chunk, flags))
#define TW_PARALLEL_RUNTIME_LOOP(name)                                                             \
    TW_PARALLEL(name, (long start, long end, long step, unsigned flags), (start, end, step, flags))

#define TW_PARALLEL_REDUCTIONS(name)                                                               \
    TW_TEAM_BODY                                                                                   \
    TW_WRAPPER(unsigned, name, (tw_body * body, void *data, unsigned threads, unsigned flags))     \
    {                                                                                              \
        if (!is_libgomp())                                                                         \
            return __real_##name(body, data, threads, flags);                                      \
        TW_FORK(*(void **)data)                                                                    \
        unsigned size = __real_##name(body, data, threads, flags);                                 \
        tw_team_join();                                                                            \
        return size;                                                                               \
    }

/* ---- Waits and tasks ---- */

#define TW_SYNC(name, kind, parameters, arguments)                                                 \
    TW_GOMP(name, parameters, arguments)                                                           \
    tw_sync_begin(TW_SYNC_##kind, TW_CALLER);                                                      \
    real arguments;                                                                                \
    tw_sync_end(true);                                                                             \
    }

#define TW_BARRIER_WITH_RESULT(name, type, waited)                                                 \
    TW_WRAPPER(type, name, (void))                                                                 \
    {                                                                                              \
        if (!tw_gomp_is_watched())                                                                 \
            return __real_##name();                                                                \
        tw_sync_begin(TW_SYNC_BARRIER, TW_CALLER);                                                 \
        type result = __real_##name();                                                             \
        tw_sync_end(waited);                                                                       \
        return result;                                                                             \
    }

enum {
    TW_GOMP_DEPEND = 1 << 3,
    TW_GOMP_NOGROUP = 1 << 11
};

/* Older compilers pass fewer arguments, and `flags` then tells libgomp not to look at the rest.
 * A task that may not be deferred first waits for those that it depends on. */
#define TW_TASK(name)                                                                              \
    TW_WRAPPER(void, name,                                                                         \
               (tw_body * body, void *data, void *copy, long size, long alignment, bool deferred,  \
                unsigned flags, void **depend, int priority, void *detach))                        \
    {                                                                                              \
        bool watched = tw_gomp_is_watched(),                                                       \
             waits = watched && !deferred && flags & TW_GOMP_DEPEND;                               \
        if (watched)                                                                               \
            tw_task_make(tw_task_address(body), flags &TW_GOMP_DEPEND);                            \
        if (waits)                                                                                 \
            tw_sync_begin(TW_SYNC_TASKWAIT, TW_CALLER);                                            \
        __real_##name(watched ? tw_timed_task(body) : body, data, copy, size, alignment, deferred, \
                      flags, depend, priority, detach);                                            \
        if (waits)                                                                                 \
            tw_sync_end(true);                                                                     \
    }

#define TW_TASKLOOP(name, type)                                                                    \
    TW_GOMP(name,                                                                                  \
            (tw_body * body, void *data, void *copy, long size, long alignment, unsigned flags,    \
             unsigned long tasks, int priority, type start, type end, type step),                  \
            (body, data, copy, size, alignment, flags, tasks, priority, start, end, step))         \
    tw_task_make(tw_task_address(body), false);                                                    \
    bool waits = !(flags & TW_GOMP_NOGROUP);                                                       \
    if (waits)                                                                                     \
        tw_sync_begin(TW_SYNC_TASKGROUP, TW_CALLER);                                               \
    real(tw_timed_task(body), data, copy, size, alignment, flags, tasks, priority, start, end,     \
         step);                                                                                    \
    if (waits)                                                                                     \
        tw_sync_end(true);                                                                         \
    }

/* ---- Mutual exclusion ---- */

#define TW_EXCLUDE(name, kind, lock, parameters, arguments)                                        \
    TW_GOMP(name, parameters, arguments)                                                           \
    tw_exclusion_begin(&tw_omp_##kind, TW_CALLER, lock);                                           \
    real arguments;                                                                                \
    tw_exclusion_acquired();                                                                       \
    }

#define TW_ADMIT(name, lock, parameters, arguments)                                                \
    TW_GOMP(name, parameters, arguments)                                                           \
    tw_exclusion_released(lock);                                                                   \
    real arguments;                                                                                \
    }

#define TW_OMP_INIT(name)                                                                          \
    TW_GOMP(name, (void *lock), (lock))                                                            \
    real(lock);                                                                                    \
    tw_exclusion_renewed(&tw_omp_lock, TW_CALLER, lock);                                           \
    }

#define TW_OMP_DESTROY(name)                                                                       \
    TW_GOMP(name, (void *lock), (lock))                                                            \
    tw_lock_forget(lock);                                                                          \
    real(lock);                                                                                    \
    }

#define TW_OMP_SET(name, test)                                                                     \
    TW_HELPER(test, (void *lock));                                                                 \
    TW_GOMP(name, (void *lock), (lock))                                                            \
    if (TW_HELP(test)(lock))                                                                       \
        return tw_exclusion_taken(&tw_omp_lock, TW_CALLER, lock);                                  \
    tw_exclusion_begin(&tw_omp_lock, TW_CALLER, lock);                                             \
    real(lock);                                                                                    \
    tw_exclusion_acquired();                                                                       \
    }

#define TW_OMP_TEST(name)                                                                          \
    TW_WRAPPER(int, name, (void *lock))                                                            \
    {                                                                                              \
        if (!tw_gomp_is_watched()) {                                                               \
            tw_lock_test = TW_TEST_ANNOUNCED;                                                      \
            return __real_##name(lock);                                                            \
        }                                                                                          \
        int depth = __real_##name(lock);                                                           \
        if (depth)                                                                                 \
            tw_exclusion_taken(&tw_omp_lock, TW_CALLER, lock);                                     \
        return depth;                                                                              \
    }

#endif
