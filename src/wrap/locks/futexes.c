#include "wrap/locks/futexes.h"

#include "wrap/callers.h"
#include "wrap/locks/counts.h"

enum {
    MOST_CALLERS = 12, /* enough to get out of the headers without optimisation */
    WAITS = 1 << TW_LABEL_MPI | 1 << TW_LABEL_LOCKING | 1 << TW_LABEL_WAITING |
            1 << TW_LABEL_BARRIER | 1 << TW_LABEL_JOINING | 1 << TW_LABEL_LAUNCH |
            1 << TW_LABEL_DEVICE_WAIT
};

bool tw_futex_is_wanted(const struct tw_site *site, const void *word)
{
    const struct tw_thread *thread = tw_self;
    if (!thread || !thread->record || thread->busy ||
        (site->call->kind == TW_LABEL_SIGNALLING && !tw_may_have_sleepers(word)) ||
        thread->record->tid != TW_SYS(gettid))
        return false;
    return !(WAITS >> tw_frame_label(thread->top)->kind & 1 && site->sp <= thread->top->sp);
}

static struct tw_label *make_label(enum tw_label_kind kind, uint64_t key, uintptr_t address,
                                   const char *name, uint32_t callers)
{
    struct tw_label *label = tw_label_get(kind, key, address, name);
    if (label && label->context != callers)
        label->context = callers;
    return label;
}

/* Makes the labels for this chain of callers, and puts its hash in place of the site's address. */
static bool label_site(struct tw_thread *thread, const struct tw_origin *origin,
                       struct tw_site *site)
{
    uintptr_t addresses[MOST_CALLERS];
    uint64_t hash = 0;
    size_t count = tw_native_callers(thread, origin, addresses, MOST_CALLERS);
    uint32_t callers = count > 1 ? tw_label_callers(addresses + 1, count - 1, &hash) : 0;
    if (count > 1 && !callers)
        return false;
    const struct tw_call *call = site->call;
    uintptr_t address = site->return_address;
    site->return_address ^= hash;
    return make_label(call->kind, tw_site_key(site), address, call->name, callers) &&
           (!call->lock_kind ||
            make_label(TW_LABEL_LOCK_SITE, tw_site_key(site), address, call->lock_kind, callers));
}

struct tw_open_wait tw_futex_begin(const struct tw_origin *origin, const void *word)
{
    struct tw_site site = origin->site;
    struct tw_thread *thread = tw_futex_is_wanted(&site, word) ? tw_site_acquire(&site) : NULL;
    if (!thread)
        return (struct tw_open_wait){0};
    bool labelled = label_site(thread, origin, &site);
    tw_thread_release(thread);
    if (labelled && site.call->kind == TW_LABEL_WAITING)
        return tw_wait_begin(&site, word);
    if (labelled)
        tw_signalling(&site, word);
    return (struct tw_open_wait){0};
}
