/* The program's own allocator is instrumented and takes a wrapped lock. It prints how often it was
 * called, which a runtime that allocated would change. */
#include <string.h>

#include "support/must.h"
#include "trace.h"

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char heap[4 << 20];
static size_t used, allocations;

KEEP static void *take(size_t size)
{
    pthread_mutex_lock(&heap_lock);
    void *block = heap + used;
    used += (size + 15) / 16 * 16;
    allocations++;
    MUST(used < sizeof heap);
    pthread_mutex_unlock(&heap_lock);
    return block;
}

KEEP void *malloc(size_t size)
{
    return take(size);
}

KEEP void *calloc(size_t count, size_t size)
{
    return take(count * size);
}

KEEP void *realloc(void *old, size_t size)
{
    return old ? memmove(take(size), old, size) : take(size);
}

KEEP void free(void *block)
{
    (void)block;
}

KEEP static void *work(void *unused)
{
    TRACE_SCOPE("allocating");
    trace_pop("never pushed");
    trace_counter("counter", 1);
    for (int i = 0; i < 20000; i++) {
        void *volatile block = malloc(16);
        free(block);
    }
    burn(0.02);
    return unused;
}

int main(void)
{
    pthread_t thread = start_thread(work, NULL);
    work(NULL);
    join_thread(thread);
    pid_t child = fork();
    trace_finalize();
    printf("%zu allocations\n", child ? allocations + (size_t)status_of(child) : allocations);
    return 0;
}
