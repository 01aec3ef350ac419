#include "preload/caller_filter.h"

#include <string.h>

#include "core/stack.h"
#include "output/file.h"
#include "wrap/locks/futexes.h"

enum {
    VERDICT_BITS = 10
};

static bool is_parallel_runtime(const struct tw_module *module)
{
    static const char *const prefixes[] = {
        "libmpi.",   "libmpi_",    "libmpich",     "libopen-pal.", "libopen-rte.",
        "libpmix.",  "mca_",       "libmca_",      "pmix_mca",     "libucp.",
        "libucs.",   "libuct",     "libucm.",      "libomp.",      "libiomp",
        "libgomp",   "libfabric.", "libhwloc.",    "libpsm2.",     "libpsm_",
        "libOpenCL", "libpocl",    "libnvidia-",   "libcuda.",     "libcudart.",
        "libcupti.", "libigdrcl.", "libintelocl.", "libamdocl",    "libRusticlOpenCL."};
    const char *slash = module ? strrchr(module->record->path, '/') : NULL;
    for (size_t i = 0; slash && i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(slash + 1, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    /* Open MPI's own threads run on it. */
    return slash && tw_header->ranks > 0 && strncmp(slash, "/libevent", strlen("/libevent")) == 0;
}

static bool is_shown(const struct tw_site *site)
{
    static uint64_t verdicts[1 << VERDICT_BITS]; /* a return address, and a bit */
    const struct tw_thread *thread = tw_self;
    if (site->call < tw_this_module.calls || site->call >= tw_this_module.calls_end ||
        (thread && thread->record &&
         (thread->is_in_driver || tw_frame_label(thread->top)->kind == TW_LABEL_MPI)))
        return false;
    uint64_t *slot = &verdicts[tw_hash_word(site->return_address) >> (64 - VERDICT_BITS)];
    uint64_t verdict = TW_LOAD(*slot);
    if (verdict >> 1 != site->return_address) {
        struct tw_thread *acquired = tw_thread_acquire(site->sp);
        if (!acquired)
            return false;
        verdict = (uint64_t)site->return_address << 1 |
                  !is_parallel_runtime(tw_module_of(site->return_address));
        tw_thread_release(acquired);
        TW_STORE(*slot, verdict);
    }
    return verdict & 1;
}

static void lock_tried(const struct tw_site *site, struct tw_lock_ref lock, bool acquired)
{
    if (is_shown(site))
        tw_lock_tried(site, lock, acquired);
}

static struct tw_open_wait lock_wait_begin(const struct tw_site *site, struct tw_lock_ref lock)
{
    return is_shown(site) ? tw_lock_wait_begin(site, lock) : (struct tw_open_wait){0};
}

static struct tw_lock_row *lock_releasing(const struct tw_site *site, struct tw_lock_ref lock,
                                          bool nested)
{
    return is_shown(site) ? tw_lock_releasing(site, lock, nested) : NULL;
}

static void lock_renewed(const struct tw_site *site, struct tw_lock_ref lock)
{
    tw_lock_renewed(site && is_shown(site) ? site : NULL, lock);
}

static struct tw_open_wait wait_begin(const struct tw_site *site, const void *object)
{
    return is_shown(site) ? tw_wait_begin(site, object) : (struct tw_open_wait){0};
}

static void signalling(const struct tw_site *site, const void *object)
{
    if (is_shown(site))
        tw_signalling(site, object);
}

static struct tw_open_wait futex_begin(const struct tw_origin *origin, const void *word)
{
    return tw_futex_is_wanted(&origin->site, word) && is_shown(&origin->site)
               ? tw_futex_begin(origin, word)
               : (struct tw_open_wait){0};
}

static bool call_begin(const struct tw_site *site)
{
    return is_shown(site) && tw_call_begin(site);
}

static bool sleep_begin(const struct tw_site *site)
{
    return is_shown(site) && tw_sleep_begin(site);
}

void tw_filter_lock_callers(struct tw_entries *entries)
{
    entries->lock_tried = lock_tried;
    entries->lock_wait_begin = lock_wait_begin;
    entries->lock_releasing = lock_releasing;
    entries->lock_renewed = lock_renewed;
    entries->wait_begin = wait_begin;
    entries->signalling = signalling;
    entries->futex_begin = futex_begin;
    entries->call_begin = call_begin;
    entries->sleep_begin = sleep_begin;
}
