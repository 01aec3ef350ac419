#include "sampler/timer.h"

const char *tw_timer_create(struct tw_timer *timer, clockid_t clock)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TW_SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = timer};
    event._sigev_un._tid = (pid_t)TW_SYS(gettid);
    int id = 0;
    long result = TW_SYS(timer_create, clock, &event, &id);
    if (result != 0)
        return tw_error_text((int)-result);
    TW_STORE(timer->id, id + 1);
    return NULL;
}

void tw_timer_set(const struct tw_timer *timer, uint64_t first_ns, uint64_t period_ns)
{
    enum {
        BILLION = 1000000000
    };
    struct itimerspec times = {
        .it_value = {(time_t)(first_ns / BILLION), (long)(first_ns % BILLION)},
        .it_interval = {(time_t)(period_ns / BILLION), (long)(period_ns % BILLION)}};
    int id = TW_LOAD(timer->id);
    if (id)
        TW_SYS(timer_settime, id - 1, 0, &times);
}

void tw_timer_stop(void *timer)
{
    tw_timer_set(timer, 0, 0);
}

void tw_timer_delete(void *timer)
{
    int id = TW_SWAP(((struct tw_timer *)timer)->id, 0);
    if (id)
        TW_SYS(timer_delete, id - 1);
}
