/* PAPI installs a handler of its own for overflows, on a signal of its choosing. This finds out
 * which, and borrows that from the program as signals.h describes. */
#ifndef TW_SAMPLER_PAPI_SIGNAL_H
#define TW_SAMPLER_PAPI_SIGNAL_H

/* Before and after the first thread's events are added and started. */
void tw_papi_signal_note_actions(void);
void tw_papi_signal_borrow(void);

/* A forked child gets no overflows, so there the signal is the program's again. */
void tw_papi_signal_forget(void);

/* At a thread's end: warns if it has had the signal blocked. */
void tw_papi_signal_check_mask(void);

#endif
