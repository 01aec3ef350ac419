/* The main thread calls pthread_exit. Only then does another thread first run code of libc's. */
#include <string.h>

#include "support/must.h"

static pthread_t main_thread;
static char text[1 << 20];

KEEP static void *survivor(void *unused)
{
    join_thread(main_thread);
    nap(0.01);
    FOR_CPU_TIME (0.05)
        memfrob(text, sizeof text);
    puts("survived");
    return unused;
}

int main(void)
{
    main_thread = pthread_self();
    start_thread(survivor, NULL);
    pthread_exit(NULL);
}
