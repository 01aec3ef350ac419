/* Replaces functions of libc, as sanitizers do, and never calls them. So any call is the runtime's.
 * It includes no header that declares them. */
#include <pthread.h>
#include <unistd.h>

#define REPLACE(name)                                                                              \
    __attribute__((no_instrument_function)) void replace_##name(void) __asm__(#name);              \
    void replace_##name(void)                                                                      \
    {                                                                                              \
        _exit(write(STDERR_FILENO, #name "\n", sizeof #name) ? 99 : 98);                           \
    }

REPLACE(memcpy)
REPLACE(memmove)
REPLACE(memset)
REPLACE(memchr)
REPLACE(strlen)
REPLACE(strcmp)
REPLACE(strncmp)
REPLACE(strchr)
REPLACE(strstr)
REPLACE(snprintf)
REPLACE(vsnprintf)
REPLACE(clock_gettime)

static void *run(void *unused)
{
    for (volatile int i = 0; i < 30000000; i++)
        continue;
    return unused;
}

int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
}
