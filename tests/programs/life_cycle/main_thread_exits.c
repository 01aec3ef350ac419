/* The main thread calls pthread_exit. Only then does another thread first run code of libc's. */
#include <string.h>

#include "support/must.h"

static pthread_t main_thread;
static char text[1 << 20];

KEEP static void *survivor(void *unused)
{
    join_thread(main_thread);
    nap(0.01);
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.05;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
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
