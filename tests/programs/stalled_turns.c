/* Built with the runtime's sys.c. Forty threads ask for a turn at a descriptor and keep it, as they
 * would on a disk that has stalled. Prints how many got one, and how many the time would allow. */
#include <unistd.h>

#include "output/sys.h"
#include "support/must.h"

static int holders;

static void *hold(void *unused)
{
    tw_descriptor_turn_begin();
    TW_ADD(holders, 1);
    pause();
    return unused;
}

int main(void)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < 40; i++)
        start_thread(hold, NULL);
    while (TW_LOAD(holders) < 6)
        usleep(10000);
    usleep(20000);
    int seen = TW_LOAD(holders);
    printf("%d %d\n", seen, 4 + (int)((seconds_on(CLOCK_MONOTONIC) - start) / 0.05));
    return 0;
}
