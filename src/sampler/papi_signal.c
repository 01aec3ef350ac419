#include "sampler/papi_signal.h"

#include <sys/time.h>

#include "core/process.h"
#include "sampler/papi_sets.h"
#include "sampler/signals.h"

static struct sigaction earlier_actions[NSIG];

/* Hardware events use a real-time signal, and those that PAPI polls use a timer's. */
static bool is_papis[NSIG];

static void stop_overflows(int number)
{
    static const struct itimerval never;
    static bool warned;
    tw_papi_give_up_overflows(number);
    if (number == SIGPROF)
        TW_SYS(setitimer, ITIMER_PROF, &never, NULL);
    tw_warn_once(
        &warned,
        "The program uses PAPI's overflow signal itself, so there are no PAPI samples from "
        "then on, and no PAPI counts for the threads that it had then.");
}

void tw_papi_signal_note_actions(void)
{
    for (int number = 1; number < NSIG; number++)
        __sigaction(number, NULL, &earlier_actions[number]);
}

void tw_papi_signal_borrow(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        __sigaction(number, NULL, &action);
        if (action.sa_handler == earlier_actions[number].sa_handler)
            continue;
        is_papis[number] = true;
        tw_borrow_signal(number, &earlier_actions[number], stop_overflows);
        if (tw_has_handler(&earlier_actions[number]) && tw_end_borrowing(number)) {
            stop_overflows(number);
            tw_restore_action(number);
        }
    }
}

void tw_papi_signal_forget(void)
{
    for (int number = 1; number < NSIG; number++)
        if (is_papis[number] && tw_end_borrowing(number))
            tw_restore_action(number);
}

void tw_papi_signal_check_mask(void)
{
    static bool warned;
    for (int number = 1; number < NSIG; number++)
        if (is_papis[number] && tw_is_borrowed(number) && tw_is_pending(number))
            tw_warn_once(&warned,
                         "A thread blocked PAPI's overflow signal in code that was not linked with "
                         "tracewrap's wrappers, so it has no PAPI samples or counts from then on.");
}
