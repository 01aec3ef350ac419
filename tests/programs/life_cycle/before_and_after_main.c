/* Hooks and locks in an ifunc resolver, constructors, destructors and atexit handlers, both before
 * the runtime starts and after it has finished. */
#include "support/must.h"
#include "trace.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int visits;

KEEP static void visit(void)
{
    pthread_mutex_lock(&mutex);
    visits++;
    pthread_mutex_unlock(&mutex);
}

LEAF(chosen)

KEEP static void (*resolve(void))(void)
{
#ifndef STATIC /* there, libc's locks do not work yet either */
    visit();
#endif
    trace_mark("resolving");
    return chosen;
}

void dispatched(void) __attribute__((ifunc("resolve")));

KEEP static void last_handler(void)
{
    visit();
}

KEEP static void earliest(void)
{
    TRACE_SCOPE("too early");
    visit();
    atexit(last_handler);
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = earliest;

KEEP __attribute__((constructor)) static void constructor(void)
{
    visit();
}

KEEP static void handler(void)
{
    visit();
}

KEEP __attribute__((destructor)) static void destructor(void)
{
    TRACE_SCOPE("too late");
    visit();
    printf("%d visits\n", visits);
}

int main(void)
{
    atexit(handler);
    dispatched();
    return 0;
}
