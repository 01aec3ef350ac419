/* Waits on futexes. libstdc++'s headers make them all from a few small functions, which are seldom
 * inlined, so the place of the call says nothing. Its native callers stand in for it, and the
 * reader picks the program's own from among them. */
#ifndef TW_WRAP_LOCKS_FUTEXES_H
#define TW_WRAP_LOCKS_FUTEXES_H

#include "core/entries.h"

/* Not inside a hook, or inside another wait, of which it is the means. Nor on a thread that clone()
 * made directly, which has its creator's thread-local storage. It changes nothing. */
bool tw_futex_is_wanted(const struct tw_site *site, const void *word);

#endif
