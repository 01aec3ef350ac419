/* Starts a thread when the process may have no more timers. */
#include <sys/resource.h>

#include "support/must.h"

KEEP static void *work(void *unused)
{
    burn(0.02);
    return unused;
}

int main(void)
{
    struct rlimit none = {0, 0};
    MUST(setrlimit(RLIMIT_SIGPENDING, &none) == 0);
    join_thread(start_thread(work, NULL));
    return 0;
}
