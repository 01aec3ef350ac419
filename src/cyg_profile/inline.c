#include "cyg_profile/inline.h"

#include "cyg_profile/functions.h"
#include "cyg_profile/rewrite.h"
#include "output/file.h"
#include "sampler/frame_rules.h"

static const char *name_of(const struct tw_inline_hook *hook)
{
    return (const char *)TW_INLINE_OBJECT(hook, name);
}

/* The same for every hook of a function in one translation unit. It equals no address. */
static uint64_t key_of(const struct tw_inline_hook *hook)
{
    uint64_t known = TW_LOAD(tw_inline_state(hook)->key);
    return known ? known
                 : tw_hash_text(tw_hash_word(TW_INLINE_OBJECT(hook, unit)), name_of(hook)) |
                       1ULL << 63;
}

static struct tw_inline_state find_return_address(uintptr_t hook_site)
{
    const struct tw_inline_state unknown = {.base = TW_FROM_NOWHERE};
    const struct tw_module *module = tw_module_of(hook_site);
    struct tw_frame_rules rules;
    if (!module || !tw_own_frame_rules_at(&module->unwind, hook_site - 1, &rules))
        return unknown;
    struct tw_rule cfa = rules.cfa, kept = rules.kept[0];
    bool has_frame_pointer = cfa.base == tw_arch_kept_registers[1];
    /* A frame that was realigned has a copy beside the caller's frame pointer. */
    if (cfa.kind == TW_RULE_AT && has_frame_pointer)
        return (struct tw_inline_state){.base = TW_FROM_FRAME_POINTER,
                                        .return_offset = sizeof(uintptr_t),
                                        .rest_bytes = sizeof(uintptr_t)};
    if (cfa.kind != TW_RULE_IS || kept.kind != TW_RULE_AT || kept.base != TW_BASE_CFA ||
        (!has_frame_pointer && cfa.base != tw_arch_sp_register))
        return unknown;
    return (struct tw_inline_state){.base = has_frame_pointer ? TW_FROM_FRAME_POINTER : TW_FROM_SP,
                                    .return_offset = cfa.offset + kept.offset,
                                    .rest_bytes = -kept.offset < UINT16_MAX ? (uint16_t)-kept.offset
                                                                            : UINT16_MAX};
}

/* The key of the hook's function, or 0 if it is not to be timed. Otherwise its state is complete.
 */
static uint64_t prepare(const struct tw_inline_hook *hook, uintptr_t hook_site, uintptr_t sp)
{
    struct tw_inline_state *state = tw_inline_state(hook);
    if (!tw_hooks_wanted(hook_site, 0))
        return 0;
    uint64_t key = key_of(hook);
    const struct tw_label *label = tw_label_find(TW_LABEL_FUNCTION, key);
    if (label && TW_LOAD(label->retired)) {
        TW_STORE(state->retired, true);
        TW_STORE(state->key, 0);
        tw_rewrite_call(hook_site);
        return 0;
    }
    if (TW_LOAD(state->key))
        return key;
    struct tw_thread *thread = tw_self;
    bool acquired = tw_thread_try_acquire(thread, sp);
    uint64_t before = tw_ticks();
    struct tw_inline_state found = find_return_address(hook_site);
    TW_STORE(state->return_offset, found.return_offset);
    TW_STORE(state->rest_bytes, found.rest_bytes);
    TW_STORE(state->base, found.base);
    TW_STORE(state->key, key);
    if (acquired) {
        tw_stack_charge_service(thread, before);
        tw_thread_release(thread);
    }
    return key;
}

void tw_inline_enter_slowly(uintptr_t sp, uintptr_t hook_site, uintptr_t frame_pointer,
                            const struct tw_inline_hook *hook)
{
    const struct tw_inline_state *state = tw_inline_state(hook);
    struct tw_function_id function = {prepare(hook, hook_site, sp), hook_site - 1, name_of(hook),
                                      TW_INLINE_HOOKS};
    if (!function.key)
        return;
    uintptr_t call_site = tw_inline_call_site(state, sp, frame_pointer);
    struct tw_frame frame = tw_function_frame(function.key, call_site, sp, hook_site);
    struct tw_label *label;
    struct tw_thread *thread = tw_function_admit(&function, &frame, &label);
    if (!thread)
        return;
    uintptr_t base = state->base == TW_FROM_FRAME_POINTER ? frame_pointer : sp;
    uintptr_t frame_end = base + (uintptr_t)state->return_offset + state->rest_bytes;
    tw_function_open(thread, label, frame, frame_end - sp);
}

void tw_inline_exit_slowly(uintptr_t sp, uintptr_t hook_site, uintptr_t frame_pointer,
                           const struct tw_inline_hook *hook)
{
    uint64_t key = prepare(hook, hook_site, sp);
    if (key)
        tw_function_exit_slowly(key, tw_inline_call_site(tw_inline_state(hook), sp, frame_pointer),
                                sp, hook_site);
}
