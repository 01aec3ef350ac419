/* The signals that samples arrive by are only borrowed. They are kept out of masks that block most
 * signals, the program reads back the masks and actions that it set, and as soon as it shows that
 * it wants one for itself, it gets it back. Signal-safe. */
#ifndef TW_SAMPLER_SIGNALS_H
#define TW_SAMPLER_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* sigaction() itself may be wrapped. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static inline bool tw_has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* The signal's handler is now the runtime's or PAPI's, in place of `programs_action`. When the
 * program claims it, `stop` must see to it that no more are sent. */
void tw_borrow_signal(int number, const struct sigaction *programs_action,
                      void (*stop)(int number));
bool tw_is_borrowed(int number);

/* Ends the loan, and returns false if it had ended already. */
bool tw_end_borrowing(int number);

/* Discards those that are pending and puts the program's action back. Returns false, having done
 * nothing, if the program has set another action unseen. */
bool tw_restore_action(int number);

/* Has the signal's handler run on alternate stacks, or not. Of several threads that call this at
 * once, the last to ask `on_stack` decides. */
void tw_set_on_stack(int number, bool (*on_stack)(void));

/* These are about the calling thread. The last blocks a signal that is no longer borrowed, if the
 * program believes it to be blocked. */
void tw_unblock_borrowed_signals(void);
bool tw_is_pending(int number);
void tw_restore_mask(int number);

#endif
