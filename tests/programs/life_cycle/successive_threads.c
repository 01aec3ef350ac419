/* successive_threads ROUNDS: starts three threads in each round, of two start functions, and joins
 * them. Then it pauses before one more round. It says how much the address space grew in the second
 * half of the rounds, and how long the last threads were alive and apart. */
#include <pthread.h>
#include <stdlib.h>
#include <trace.h>
#include <unistd.h>

#include "support/work.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP static void step(void)
{
    pthread_mutex_lock(&mutex);
    trace_counter("steps", 1);
    pthread_mutex_unlock(&mutex);
}

KEEP static void *fetch(void *unused)
{
    step();
    return unused;
}

KEEP static void *store(void *slowly)
{
    trace_push("never popped");
    if (slowly)
        tell("burned", burn(0.05));
    return NULL;
}

static void run_round(void *slowly)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        if (pthread_create(&threads[i], NULL, i ? fetch : store, slowly) != 0)
            abort();
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static long mapped_kib(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file))
        abort();
    fclose(file);
    return strtol(text, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0, halfway = 0;
    for (long i = 0; i < rounds; i++) {
        if (i == rounds / 2)
            halfway = mapped_kib();
        run_round(NULL);
    }
    tell("growth_kib", (double)(mapped_kib() - halfway));
    tell("apart", nap(0.2));
    trace_stop();
    run_round(NULL);
    trace_start();
    run_round(&rounds);
}
