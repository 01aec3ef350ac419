/* One thread has a critical section to itself many times, and must then wait for another. That one
 * comes before the request, or with an argument and pausing_tool.c, just after it. If the argument
 * is `hang`, it never lets go. */
#include <omp.h>
#include <string.h>

#include "support/work.h"

static int may_hold, is_held, hangs;
static __thread int is_overtaken;

UNHOOKED void let_other_hold(void)
{
    __atomic_store_n(&may_hold, 1, __ATOMIC_RELEASE);
    while (!__atomic_load_n(&is_held, __ATOMIC_ACQUIRE))
        nap(0.0001);
}

void on_request(void);

__attribute__((no_instrument_function)) void on_request(void)
{
    if (is_overtaken)
        let_other_hold();
}

KEEP static void use_briefly(void)
{
#pragma omp critical
    EFFECT();
}

KEEP static void hold_long(void)
{
#pragma omp critical
    {
        __atomic_store_n(&is_held, 1, __ATOMIC_RELEASE);
        nap(hangs ? 600 : 0.2);
    }
}

int main(int argc, char **argv)
{
    hangs = argc > 1 && strcmp(argv[1], "hang") == 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (int i = 0; i <= 1000; i++) {
            is_overtaken = i == 1000 && argc > 1;
            if (i == 1000 && !is_overtaken)
                let_other_hold();
            double start = now();
            use_briefly();
            if (i == 1000)
                tell("waited", now() - start);
        }
    } else {
        while (!__atomic_load_n(&may_hold, __ATOMIC_ACQUIRE))
            nap(0.0001);
        hold_long();
    }
    return 0;
}
