/* unannounced_threads timer|queue|aio: all the work is on a thread that glibc starts for a
 * notification, in a function without hooks. */
#include <aio.h>
#include <fcntl.h>
#include <mqueue.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/work.h"

static int done[2];

KEEP __attribute__((no_instrument_function)) static void notified(union sigval value)
{
    burn(0.15);
    tell("used", seconds_on(CLOCK_THREAD_CPUTIME_ID));
    tell("value", value.sival_int);
    close(done[1]);
}

static int ask(const char *way, struct sigevent *event)
{
    static char byte, name[32];
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    timer_t timer;
    if (strcmp(way, "timer") == 0)
        return timer_create(CLOCK_MONOTONIC, event, &timer) ||
               timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    if (strcmp(way, "queue") == 0) {
        snprintf(name, sizeof name, "/tracewrap-test-%d", getpid());
        mqd_t queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, NULL);
        return mq_unlink(name) || mq_notify(queue, event) || mq_send(queue, &byte, 1, 0);
    }
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_sigevent = *event;
    return aio_read(&request);
}

int main(int argc, char **argv)
{
    char byte;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = notified,
                             .sigev_value.sival_int = 42};
    if (argc < 2 || pipe(done) != 0 || ask(argv[1], &event) != 0)
        return 1;
    return read(done[0], &byte, 1) != 0 || event.sigev_notify_function != notified;
}
