#include "wrap/locks/waits.h"

#include "wrap/locks/counts.h"

enum {
    /* After a signal, the sleepers' mutex is watched for this many releases, and two for each. */
    WATCHED_RELEASES = 8,
    /* A wait for that mutex is charged apart from one part in this many of the whole wait on. */
    LEAST_PART = 16,
};

static bool is_barrier(const struct tw_site *site)
{
    return site->call->kind == TW_LABEL_BARRIER;
}

/* A thread's handle says nothing lasting, so a join is known by its site. So is a futex, since
 * libstdc++ lets unrelated objects share one. */
static struct tw_label *label_of(const struct tw_site *site, const void *object)
{
    if (site->call->kind != TW_LABEL_JOINING && strcmp(site->call->lock_kind, TW_FUTEX_KIND) != 0)
        return tw_lock_name(site, (struct tw_lock_ref){object, NULL}, false);
    return tw_label_get(TW_LABEL_LOCK_SITE, tw_site_key(site), site->return_address,
                        site->call->lock_kind);
}

/* In a static program, libstdc++'s own calls are wrapped as well as the program's calls of it. */
static bool is_inside_wait(const struct tw_thread *thread, const struct tw_site *site)
{
    enum tw_label_kind kind = tw_frame_label(thread->top)->kind;
    return kind == site->call->kind && !is_barrier(site) && site->sp <= thread->top->sp;
}

struct tw_open_wait tw_wait_begin(const struct tw_site *site, const void *object)
{
    struct tw_open_wait wait = {.object = object};
    struct tw_thread *thread = tw_site_acquire(site);
    if (!thread)
        return wait;
    if (!is_inside_wait(thread, site))
        wait.row = tw_wait_open(thread, site, label_of(site, object), object);
    if (wait.row && is_barrier(site)) {
        wait.round = TW_LOAD(tw_slot_of(object)->round);
        tw_cause_set(object, wait.round, (struct tw_cause){thread->number, wait.row->path},
                     wait.row->waiting_since);
        tw_stack_release(thread, tw_token(object, wait.round));
    } else if (wait.row) {
        TW_STORE(tw_lock_watch_of(object)->mutex, tw_locks_of(thread)->released.lock);
        TW_ADD(tw_slot_of(object)->sleepers, 1);
    }
    tw_wait_track(thread, site, wait, !is_barrier(site));
    tw_thread_release(thread);
    return wait;
}

static void blame(struct tw_thread *thread, const struct tw_open_wait *wait, struct tw_cause cause,
                  bool idle, uint64_t ticks)
{
    tw_blame(thread, (struct tw_blame_row){.waiter = wait->row->row.id,
                                           .lock = wait->row->lock,
                                           .cause_thread = cause.thread,
                                           .cause_path = cause.path,
                                           .idle = idle,
                                           .ticks = ticks});
}

/* A condition wait has been signalled, and has its mutex back. Returns the part of the wait that
 * it has charged to the last holder of that. */
static uint64_t blame_mutex(struct tw_thread *thread, const struct tw_open_wait *wait,
                            const void *mutex)
{
    uint64_t signalled = tw_caused_at(wait->object, 0);
    struct tw_cause holder = tw_cause_get(mutex, 0, signalled);
    if (!tw_may_have_sleepers(wait->object))
        tw_lock_watch_end(mutex);
    if (!holder.path)
        return 0;
    tw_stack_woken(thread, tw_token(mutex, 0));
    uint64_t ticks = tw_ticks_between(signalled, tw_caused_at(mutex, 0));
    if (ticks < tw_ticks_between(wait->row->waiting_since, signalled) / LEAST_PART)
        return 0;
    blame(thread, wait, holder, true, ticks);
    return ticks;
}

void tw_wait_end(const struct tw_site *site, const struct tw_open_wait *wait, bool succeeded)
{
    struct tw_slot *slot = tw_slot_of(wait->object);
    struct tw_thread *thread = tw_site_acquire(site);
    const struct tw_tracked_wait *tracked = thread ? tw_wait_untrack(thread, wait) : NULL;
    if (thread && !tracked) {
        tw_thread_release(thread);
        return;
    }
    uint32_t round = wait->round;
    if (is_barrier(site)) /* the first to leave starts the next round */
        TW_CAS(slot->round, round, wait->round + 1);
    else
        TW_ADD(slot->sleepers, -1);
    if (!thread)
        return;
    struct tw_cause cause = tw_cause_get(wait->object, wait->round, wait->row->waiting_since);
    bool last = cause.path && cause.thread == thread->number;
    uint64_t for_mutex = 0;
    if (succeeded && cause.path && !last) {
        tw_stack_woken(thread, tw_token(wait->object, wait->round));
        if (tracked->regained.lock)
            for_mutex = blame_mutex(thread, wait, tracked->regained.lock);
    }
    uint64_t waited = tw_wait_close(thread, site, wait->row, succeeded, !last);
    if (succeeded)
        blame(thread, wait, cause, !is_barrier(site), tw_ticks_between(for_mutex, waited));
    tw_thread_release(thread);
}

static void leave_word(struct tw_thread *thread, const void *object, const struct tw_path *path)
{
    tw_cause_set(object, 0, (struct tw_cause){thread->number, path->stored.row.id},
                 tw_unpaused_now());
    tw_stack_release(thread, tw_token(object, 0));
}

/* The sleepers wait for it inside libc, where no wrapper sees them. */
static void watch_mutex(const void *condition)
{
    const void *mutex = TW_LOAD(tw_lock_watch_of(condition)->mutex);
    if (!mutex)
        return;
    TW_STORE(tw_lock_watch_of(mutex)->releases,
             WATCHED_RELEASES + 2 * (int32_t)TW_LOAD(tw_slot_of(condition)->sleepers));
    tw_lock_watch_begin(mutex);
}

void tw_signalling(const struct tw_site *site, const void *object)
{
    struct tw_thread *thread = tw_may_have_sleepers(object) ? tw_site_acquire(site) : NULL;
    if (!thread)
        return;
    const struct tw_path *path = tw_site_path(thread, site);
    if (path)
        leave_word(thread, object, path);
    watch_mutex(object);
    tw_thread_release(thread);
}

static void thread_end(struct tw_thread *thread)
{
    leave_word(thread, (const void *)pthread_self(), thread->frames->path);
}

const struct tw_part tw_waits_part = {.thread_end = thread_end};
