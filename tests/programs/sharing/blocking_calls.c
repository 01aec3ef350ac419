/* Alternates work and short blocking calls, so that the sampler's timer expires all around them. */
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "support/must.h"

int main(void)
{
    int ends[2];
    char byte;
    struct timespec moment = {0, 1000};
    struct pollfd quiet[64];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    /* With a time limit, read is not restarted after a handler. */
    struct timeval limit = {0, 1};
    MUST(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    for (int i = 0; i < 64; i++)
        quiet[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    prctl(PR_SET_TIMERSLACK, 1);
    for (int i = 0; seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.3; i++) {
        if (i % 128 == 64)
            burn(0.008); /* on a shared CPU, ticks find only work that is longer than one */
        spin(20000);
        MUST(poll(quiet, 64, i % 128 == 0) == 0);
        MUST(nanosleep(&moment, NULL) == 0);
        MUST(i % 128 != 0 || (read(ends[0], &byte, 1) == -1 && errno == EAGAIN));
    }
    return 0;
}
