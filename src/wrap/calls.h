/* The runtime's side of wrapped calls. Each call site has a label of its own, so that a call keeps
 * its place in the source when the functions around it are not timed. */
#ifndef TW_WRAP_CALLS_H
#define TW_WRAP_CALLS_H

#include "core/entries.h"
#include "core/stack.h"

/* One indirect call may reach several wrappers. */
static inline uint64_t tw_site_key(const struct tw_site *site)
{
    return site->return_address ^ (uint64_t)(uintptr_t)site->call << 44;
}

static inline struct tw_frame tw_site_frame(const struct tw_site *site)
{
    uintptr_t sp = site->sp - sizeof(uintptr_t);
    return (struct tw_frame){.sp = sp, .exit_key = sp, .hook_site = site->return_address};
}

static inline bool tw_is_site_frame(const struct tw_thread *thread, const struct tw_frame *frame)
{
    return tw_frame_exit_key(thread, frame) == frame->sp;
}

/* The calling thread, as from tw_thread_acquire(). */
static inline struct tw_thread *tw_site_acquire(const struct tw_site *site)
{
    uintptr_t sp = tw_site_frame(site).sp;
    struct tw_thread *thread = tw_self;
    return tw_thread_try_acquire(thread, sp) ? thread : tw_thread_acquire(sp);
}

/* Most calls on a path add to the same row of their family's totals as the call before. So the path
 * remembers that row, under a key of the family's choice. NULL if it remembers none for this key.
 */
static inline void *tw_recent_row(const struct tw_path *path, uint64_t key)
{
    return TW_LIKELY(path->stored.recent.key == key) ? path->stored.recent.row : NULL;
}

/* Returns `row`. A signal handler may jump out of this. */
static inline void *tw_remember_row(struct tw_path *path, uint64_t key, void *row)
{
    path->stored.recent.row = NULL;
    TW_BARRIER();
    path->stored.recent.key = key;
    TW_BARRIER();
    return path->stored.recent.row = row;
}

/* The path that the call takes, on an acquired thread. NULL past the runtime's limits. */
struct tw_path *tw_site_path(struct tw_thread *thread, const struct tw_site *site);

/* The call's open frame, on an acquired thread, or NULL if a jump has closed it. */
struct tw_frame *tw_site_open_frame(const struct tw_thread *thread, const struct tw_site *site);

/* Closes that frame, unless it is NULL. */
void tw_site_close(struct tw_thread *thread, struct tw_frame *frame);

#endif
