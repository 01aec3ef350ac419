/* errno passes unchanged through hooks, wrappers, trace.h and samples, on their first use and while
 * the runtime's own system calls fail for want of descriptors. */
#include <sys/resource.h>

#include "support/must.h"
#include "trace.h"

#define KEEPS(call) (errno = EDOM, call, MUST(errno == EDOM))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP static void callee(void)
{
    MUST(errno == EDOM);
    errno = ERANGE;
}

KEEP static void *everything(void *unused)
{
    MUST(errno == 0);
    for (int i = 0; i < 30000; i++) {
        errno = EDOM;
        callee();
        MUST(errno == ERANGE);
    }
    sigset_t mask;
    KEEPS(trace_push("region"));
    KEEPS(trace_pop("region"));
    KEEPS(trace_mark("mark"));
    KEEPS(trace_counter("counter", 1));
    KEEPS(trace_thread_name("name"));
    KEEPS(trace_stop());
    KEEPS(trace_start());
    KEEPS(trace_block_samples());
    KEEPS(trace_unblock_samples());
    KEEPS(trace_flush());
    KEEPS(pthread_mutex_lock(&mutex));
    KEEPS(pthread_mutex_unlock(&mutex));
    KEEPS(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    KEEPS(burn(0.02));
    MUST(execl("/", "/", NULL) == -1 && errno == EACCES);
    return unused;
}

int main(int argc, char **argv)
{
    struct rlimit none = {0, 0};
    (void)argv;
    if (argc > 1)
        MUST(setrlimit(RLIMIT_NOFILE, &none) == 0);
    everything(NULL);
    join_thread(start_thread(everything, NULL));
    KEEPS(trace_finalize());
    errno = 0;
    everything(NULL);
    puts("kept");
    return 0;
}
