/* Allocations whose totals, peak and leaks are known, through every kind of call. */
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP extern "C" __attribute__((noinline))

template <typename Type> static Type *used(Type *block)
{
    static Type *volatile seen;
    seen = block;
    return seen;
}

static void *many[300000], *kept[3];

STEP void churn()
{
    for (int i = 0; i < 1000; i++)
        free(used(malloc(100)));
}

STEP void *leak()
{
    return used(malloc(777));
}

STEP void every_kind()
{
    void *aligned = nullptr;
    if (posix_memalign(&aligned, 64, 10) == 0)
        free(aligned);
    free(used(calloc(4, 5)));
    free(used(aligned_alloc(32, 64)));
    free(used(strdup(used("seven.."))));
    delete[] used(new char[200]);
}

/* The failure leaves the block as it was. */
STEP void grow()
{
    volatile size_t too_much = SIZE_MAX / 2;
    kept[1] = used(realloc(used(malloc(10)), 5000));
    errno = 0;
    void *failed = realloc(kept[1], too_much);
    printf("%d\n", !failed && errno == ENOMEM);
    free(failed);
}

STEP void fill()
{
    for (void *&block : many)
        block = used(malloc(40));
}

STEP void *drain(void *unused)
{
    for (void *block : many)
        free(block);
    return unused;
}

STEP void after_peak()
{
    delete[] used(new char[4000000]);
}

STEP void in_child()
{
    free(kept[0]);
    kept[2] = used(malloc(55));
}

int main()
{
    pthread_t other;
    churn();
    kept[0] = leak();
    every_kind();
    grow();
    fill();
    pthread_create(&other, nullptr, drain, nullptr);
    pthread_join(other, nullptr);
    after_peak();
    fflush(stdout);
    if (fork() == 0)
        in_child();
    wait(nullptr);
    return 0;
}
