/* Which lock is at an address: a variable, or one of those that a place in the code initialised or
 * first used. Lock-free.
 *
 * A std::mutex begins and ends without any call, so nothing tells when its address passes to
 * another lock. Its label is therefore kept in the lock itself, in a word that glibc clears and
 * never uses. Objects with no such word are kept in a table of fixed size, from their init to their
 * destroy. */
#ifndef TW_WRAP_LOCKS_NAMES_H
#define TW_WRAP_LOCKS_NAMES_H

#include "core/entries.h"
#include "core/labels.h"

/* Differs between runs, so that a lock which outlives a process in a file brings no name along. */
extern uint64_t tw_tag_secret __attribute__((visibility("hidden")));

/* The id of the label in a lock's tag. Far out of range if it has none, or was copied here. */
static inline uint64_t tw_tagged_id(struct tw_lock_ref lock)
{
    return __atomic_load_n(lock.tag, __ATOMIC_RELAXED) ^ (uintptr_t)lock.address ^ tw_tag_secret;
}

/* While this is in a tag's id, no acquisition finds its row and goes fast. */
#define TW_TAG_DIVERTED (1ULL << 62)

/* Does nothing to a lock that has no label in its tag. */
void tw_lock_divert(struct tw_lock_ref lock, bool diverted);

/* The lock's label, or NULL if it has none yet. */
struct tw_label *tw_lock_known(struct tw_lock_ref lock);

/* The same for one that has no tag. */
struct tw_label *tw_untagged_lock_known(const void *address);

/* The lock's label, made from this site if it has none or is `renewed`. NULL past the limits.
 * Needs an acquired thread. */
struct tw_label *tw_lock_name(const struct tw_site *site, struct tw_lock_ref lock, bool renewed);

void tw_lock_forget(const void *address);

/* Makes labels of TW_LABEL_CALLER for return addresses, the innermost first, and adds them to
 * `hash`. Returns the id of the first, or 0 if there are none or no room. */
uint32_t tw_label_callers(const uintptr_t *addresses, size_t count, uint64_t *hash);

#endif
