/* The answer is right only if all the calls reach one OpenMP runtime. */
#include <omp.h>

long answer(void);
long answer(void)
{
    long sum = 0;
    omp_lock_t lock;
#ifdef __clang__ /* libgomp lacks it */
    omp_init_lock_with_hint(&lock, omp_sync_hint_none);
#else
    omp_init_lock(&lock);
#endif
#pragma omp parallel num_threads(3)
    {
        long own = 1L << 4 * omp_get_thread_num();
#pragma omp barrier
        omp_set_lock(&lock);
        sum += own;
        omp_unset_lock(&lock);
    }
    return sum;
}
