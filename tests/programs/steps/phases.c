/* One long call after another, with a pause, a counter and code without hooks. It tells when each
 * phase began. With "leak" its memory grows, with "fill" it slowly touches one buffer, and with
 * "die" it is killed in its last call. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <trace.h>
#include <unistd.h>

#include "support/work.h"

static double start;

KEEP void first(void)
{
    nap(0.2);
}

KEEP __attribute__((no_instrument_function)) void unhooked(void)
{
    for (double until = now() + 0.2; now() < until;)
        spin(1000000);
}

KEEP void interrupted(void)
{
    nap(0.1);
    tell("pause", now() - start);
    trace_stop();
    nap(0.2);
    trace_start();
    tell("resume", now() - start);
    nap(0.1);
}

KEEP void last(int dies)
{
    burn(0.1);
    tell("end", now() - start);
    if (dies)
        kill(getpid(), SIGKILL);
}

KEEP void use_memory(int leaks)
{
    enum {
        SIZE = 1 << 20
    };
    static char *volatile block;
    block = malloc(SIZE);
    memset(block, 1, SIZE);
    if (!leaks)
        free(block);
    nap(0.01);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    start = now();
    if (strcmp(how, "leak") == 0 || strcmp(how, "reuse") == 0) {
        for (int i = 0; i < 48; i++)
            use_memory(strcmp(how, "leak") == 0);
        tell("end", now() - start);
        return 0;
    }
    if (strcmp(how, "fill") == 0) {
        static char buffer[48][1 << 20];
        for (int i = 0; i < 48; i++) {
            memset(buffer[i], 1, sizeof buffer[i]);
            nap(0.01);
        }
        return buffer[argc][argc] != 1;
    }
    trace_counter("phase", 1);
    first();
    tell("unhooked", now() - start);
    trace_counter("phase", 2);
    unhooked();
    tell("interrupted", now() - start);
    interrupted();
    tell("last", now() - start);
    last(strcmp(how, "die") == 0);
    return 0;
}
