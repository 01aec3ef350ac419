/* Decides whether samples are taken on threads' alternate stacks. A thread that has one may be
 * short of room on its own, so they are, once the program has set one up. But a signal that does
 * not fit on the alternate stack is SIGSEGV, so one stack that is too small ends that for the
 * process.
 *
 * To see the calls of every library, this file defines sigaltstack(). */
#ifndef TW_SAMPLER_ALTERNATE_STACKS_H
#define TW_SAMPLER_ALTERNATE_STACKS_H

/* Finds the next definition. Later, that would clear the program's dlerror(). */
void tw_alternate_stacks_init(void);

/* Once the sample handler is installed. */
void tw_alternate_stacks_apply(void);

#endif
