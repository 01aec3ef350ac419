#include "cyg_profile/fentry.h"

#include "arch/arch.h"
#include "core/entries.h"
#include "core/unwind.h"
#include "cyg_profile/functions.h"
#include "cyg_profile/rewrite.h"
#include "output/file.h"

void tw_fentry_enter_slowly(uintptr_t sp, uintptr_t hook_site)
{
    struct tw_frame frame = tw_fentry_frame(sp, hook_site);
    struct tw_label *label;
    struct tw_function_id function = {hook_site, hook_site, .flags = TW_FENTRY};
    struct tw_thread *thread = tw_function_admit(&function, &frame, &label);
    if (!thread)
        return;
    tw_unwind_to(thread, sp + sizeof sp, false);
    frame.path = tw_stack_call_path(thread, label, frame);
    tw_stack_enter(thread, frame);
    tw_thread_release(thread);
}

/* NULL for a function's cold part, and for code with no unwind table. */
static const struct tw_label *function_at(uintptr_t address)
{
    const struct tw_module *module = tw_module_known(address);
    uint64_t start, description;
    if (!module || !tw_unwind_table_find(&module->unwind, address - 1, &start, &description))
        return NULL;
    const struct tw_label *label = NULL;
    for (uintptr_t site = start + 1; !label && site <= start + TW_ENTRY_HOOK_REACH; site++)
        label = site < address ? tw_label_find(TW_LABEL_FUNCTION, site) : NULL;
    return label;
}

/* A return that closes no frame is a retired function's, or else a coroutine's. */
void tw_fentry_return_slowly(uintptr_t sp, uintptr_t hook_site)
{
    struct tw_thread *thread = tw_hooks_wanted(hook_site, 0) ? tw_thread_acquire(sp) : NULL;
    if (!thread)
        return;
    const struct tw_label *label = function_at(hook_site);
    bool closed = tw_unwind_to(thread, sp + sizeof sp, false);
    bool retired = label ? TW_LOAD(label->retired) : !closed && thread->retirements_seen;
    tw_thread_release(thread);
    if (retired)
        tw_rewrite_call(hook_site);
    else if (label && !closed)
        tw_file_count_loss(TW_UNSURE_EXITS, 1);
}

static void module_attached(const struct tw_attachment *attachment, struct tw_module *module)
{
    (void)module;
    if (TW_HAS_FENTRY)
        tw_arch_connect_fentry(attachment->fentry_targets);
}

const struct tw_part tw_fentry_part = {.module_attached = module_attached};
