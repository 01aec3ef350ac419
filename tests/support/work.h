/* Planted work for test programs, which measure it themselves: a loaded machine stretches it.
 * Being in a header and always inlined, none of this gets hooks. */
#ifndef TESTS_SUPPORT_WORK_H
#define TESTS_SUPPORT_WORK_H

#include <errno.h>
#include <stdio.h>
#include <time.h>

/* A function that stays a real call, under its own name, at every level of optimisation. */
#ifdef __clang__
#define KEEP __attribute__((noinline, disable_tail_calls, used))
#else
#define KEEP __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define UNHOOKED static inline __attribute__((always_inline, no_instrument_function))

/* Keeps an empty function or loop from being removed. */
#define EFFECT() __asm__ volatile("" ::: "memory")

UNHOOKED double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

UNHOOKED double now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

UNHOOKED void spin(long turns)
{
    for (long i = 0; i < turns; i++)
        EFFECT();
}

struct cpu_allowance {
    double until_cpu_s, next_look_s;
};

/* It reads the CPU clock seldom. Each reading lets the kernel switch threads, so on a shared CPU a
 * thread that keeps reading it runs only between ticks, and gets no samples. */
UNHOOKED int has_time_left(struct cpu_allowance *allowance)
{
    if (now() < allowance->next_look_s)
        return 1;
    double left_s = allowance->until_cpu_s - seconds_on(CLOCK_THREAD_CPUTIME_ID);
    allowance->next_look_s = now() + left_s;
    return left_s > 0;
}

/* Repeats the statement after it until the thread has used that much more CPU time. */
#define FOR_CPU_TIME(seconds)                                                                      \
    for (struct cpu_allowance allowance_ = {seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds), 0};   \
         has_time_left(&allowance_);)

/* Uses that much CPU time in the caller's own code. Returns how long it took. */
UNHOOKED double burn(double seconds)
{
    double start = now();
    FOR_CPU_TIME (seconds)
        spin(200000);
    return now() - start;
}

/* Sleeps. Returns how long it took. */
UNHOOKED double nap(double seconds)
{
    double start = now();
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
    return now() - start;
}

/* For the tests' `measured NAME`. */
UNHOOKED void tell(const char *name, double value)
{
    printf("%s %.9f\n", name, value);
    fflush(stdout);
}

#endif
