#include "wrap/locks/names.h"

#include "common/limits.h"
#include "core/process.h"
#include "core/unwind.h"
#include "output/file.h"
#include "wrap/callers.h"
#include "wrap/calls.h"

enum {
    SET_BITS = 14,
    WAYS = 4,
    MOST_UNWOUND = 1024, /* locks of one site under one timed function */
    MOST_CALLERS = 8,    /* enough to get out of std::mutex and two helpers without optimisation */
    MOST_OWN_FRAMES = 12 /* of the runtime and the OpenMP runtime, below the site */
};

uint64_t tw_tag_secret;
static struct tw_label *by_id[TW_MAX_LABELS + 1];

/* An object that finds its set full is named after each place that uses it. */
static struct entry {
    uintptr_t address;
    struct tw_label *label;
} untagged[1 << SET_BITS][WAYS] __attribute__((aligned(64)));

static struct entry *set_of(uintptr_t address)
{
    return untagged[tw_hash_word(address) >> (64 - SET_BITS)];
}

static struct entry *find_entry(uintptr_t address)
{
    struct entry *set = set_of(address);
    for (size_t way = 0; way < WAYS; way++)
        if (TW_LOAD(set[way].address) == address)
            return &set[way];
    return NULL;
}

static struct entry *claim_entry(uintptr_t address)
{
    struct entry *set = set_of(address), *known = find_entry(address);
    for (size_t way = 0; !known && way < WAYS; way++) {
        uintptr_t held = TW_LOAD(set[way].address);
        if ((!held && TW_CAS(set[way].address, held, address)) || held == address)
            return &set[way];
    }
    return known;
}

struct tw_label *tw_untagged_lock_known(const void *address)
{
    const struct entry *entry = find_entry((uintptr_t)address);
    struct tw_label *label = entry ? TW_LOAD(entry->label) : NULL;
    return label && TW_LOAD(label->timed) ? label : NULL;
}

struct tw_label *tw_lock_known(struct tw_lock_ref lock)
{
    if (!lock.tag)
        return tw_untagged_lock_known(lock.address);
    uint64_t id = tw_tagged_id(lock) & ~TW_TAG_DIVERTED;
    return id <= TW_MAX_LABELS ? TW_LOAD(by_id[id]) : NULL;
}

void tw_lock_divert(struct tw_lock_ref lock, bool diverted)
{
    if (!lock.tag)
        return;
    uint64_t old = TW_LOAD(*lock.tag), id = old ^ (uintptr_t)lock.address ^ tw_tag_secret;
    if ((id & ~TW_TAG_DIVERTED) <= TW_MAX_LABELS && (id > TW_MAX_LABELS) != diverted)
        TW_CAS(*lock.tag, old, old ^ TW_TAG_DIVERTED);
}

/* The return addresses above the site's own: native ones, and then those of timed frames. Unwinding
 * makes system calls that a sandbox may forbid, so it goes with sampling. */
__attribute__((noinline)) static size_t find_callers(const struct tw_site *site, uintptr_t *callers)
{
    struct tw_thread *thread = tw_self;
    const struct tw_origin here = {{NULL, (uintptr_t)__builtin_return_address(0), TW_CALLER_SP()},
                                   *(uintptr_t *)__builtin_frame_address(0)};
    uintptr_t native[MOST_OWN_FRAMES + MOST_CALLERS];
    size_t found = 0, at = 0, count = 0;
    if (site->sp > thread->top->sp)
        tw_unwind_to(thread, site->sp, false);
    if (tw_process.settings.events.count)
        found = tw_native_callers(thread, &here, native, sizeof native / sizeof *native);
    while (at < found && native[at] != site->return_address)
        at++;
    while (++at < found && count < MOST_CALLERS)
        callers[count++] = native[at];
    for (const struct tw_frame *frame = thread->top; frame > thread->frames && count < MOST_CALLERS;
         frame--)
        if (frame->call_site && !(count && callers[count - 1] == frame->call_site))
            callers[count++] = frame->call_site;
    return count;
}

/* The site's label for this chain of callers, or NULL. The report tells from all the chains which
 * functions are mere helpers. */
static struct tw_label *label_by_callers(const struct tw_site *site)
{
    uintptr_t callers[MOST_CALLERS];
    uint64_t hash = 0;
    size_t count = find_callers(site, callers);
    uint32_t chain = tw_label_callers(callers, count, &hash);
    struct tw_label *label = chain ? tw_label_get(TW_LABEL_LOCK_SITE, tw_site_key(site) ^ hash,
                                                  site->return_address, site->call->lock_kind)
                                   : NULL;
    if (label)
        label->context = chain;
    return label;
}

/* Unwinding is too dear for millions of locks. A place's later ones get the label that all its
 * first ones had, or else `general`. Races only blur that count. */
static struct tw_label *refine(const struct tw_site *site, struct tw_label *general)
{
    static struct lock_maker {
        uint32_t unwound, label;
    } makers[TW_MAX_LABELS + 1];
    struct lock_maker *maker = &makers[general->id];
    uint32_t unwound = TW_LOAD(maker->unwound);
    if (unwound >= MOST_UNWOUND)
        return TW_LOAD(by_id[TW_LOAD(maker->label)]);
    struct tw_label *label = label_by_callers(site);
    if (!label || label->id > TW_MAX_LABELS)
        label = general;
    struct tw_label *common = !unwound || TW_LOAD(maker->label) == label->id ? label : general;
    TW_STORE(by_id[common->id], common);
    TW_STORE(maker->label, common->id);
    TW_STORE(maker->unwound, unwound + 1);
    return label;
}

/* Each lock in a large array would take a label, so past some number they are named by site. */
static struct tw_label *new_label(const struct tw_site *site, uintptr_t address)
{
    static unsigned variables;
    const char *kind = site->call->lock_kind;
    if (tw_module_known(address)) {
        bool known = tw_label_find(TW_LABEL_LOCK_VARIABLE, address);
        if (known || TW_LOAD(variables) < TW_MAX_LOCK_VARIABLES) {
            TW_ADD(variables, !known);
            return tw_label_get(TW_LABEL_LOCK_VARIABLE, address, address, kind);
        }
    }
    struct tw_label *context = tw_frame_label(tw_self->top);
    struct tw_label *label =
        tw_label_get(TW_LABEL_LOCK_SITE, tw_site_key(site) ^ tw_hash_word(context->id),
                     site->return_address, kind);
    if (!label)
        return NULL;
    label->context = context->id;
    return label->id <= TW_MAX_LABELS ? refine(site, label) : label;
}

uint32_t tw_label_callers(const uintptr_t *addresses, size_t count, uint64_t *hash)
{
    uint32_t chain = 0;
    while (count-- > 0) {
        *hash = tw_hash_word(*hash ^ addresses[count]);
        struct tw_label *link = tw_label_get(TW_LABEL_CALLER, *hash, addresses[count], NULL);
        if (!link)
            return 0;
        if (link->context != chain)
            link->context = chain;
        chain = tw_label_id(link);
    }
    return chain;
}

static struct tw_label *put_in_tag(struct tw_lock_ref lock, struct tw_label *label, bool renewed)
{
    uint64_t none = 0, old = TW_LOAD(*lock.tag);
    if (!TW_LOAD(tw_tag_secret))
        TW_CAS(tw_tag_secret, none, tw_hash_word(tw_header->start_unix_ns) | 1ULL << 63);
    struct tw_label *rival = renewed ? NULL : tw_lock_known(lock);
    if (rival || label->id > TW_MAX_LABELS)
        return rival;
    TW_STORE(by_id[label->id], label);
    TW_CAS(*lock.tag, old, label->id ^ (uintptr_t)lock.address ^ TW_LOAD(tw_tag_secret));
    return tw_lock_known(lock);
}

static struct tw_label *put_in_table(struct tw_lock_ref lock, struct tw_label *label, bool renewed)
{
    struct entry *entry = claim_entry((uintptr_t)lock.address);
    if (!entry)
        return label;
    struct tw_label *rival = TW_LOAD(entry->label);
    if (!renewed && rival && TW_LOAD(rival->timed))
        return rival;
    return TW_CAS(entry->label, rival, label) ? label : rival;
}

struct tw_label *tw_lock_name(const struct tw_site *site, struct tw_lock_ref lock, bool renewed)
{
    struct tw_label *label = renewed ? NULL : tw_lock_known(lock);
    if (label || !(label = new_label(site, (uintptr_t)lock.address)))
        return label;
    return lock.tag ? put_in_tag(lock, label, renewed) : put_in_table(lock, label, renewed);
}

void tw_lock_forget(const void *address)
{
    struct entry *entry = find_entry((uintptr_t)address);
    if (entry) {
        TW_STORE(entry->label, NULL);
        TW_STORE(entry->address, 0);
    }
}
