#include "cyg_profile/rewrite.h"

#include <errno.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "core/elf_notes.h"
#include "core/entries.h"
#include "core/process.h"
#include "core/stack.h"
#include "cpu.h"
#include "output/file.h"
#if TW_HAS_INLINE_HOOKS
#include "hook_call.h"
#endif

enum {
    LARGEST_FUNCTION_SEARCHED = 64 * 1024
};

bool tw_rewrite_refused;
static bool rewriting;

void tw_rewrite_reset(void)
{
    rewriting = false;
}

static bool readable(const void *module, uintptr_t address, uintptr_t size)
{
    const ElfW(Phdr) *segment = tw_module_segment(module, address, size);
    return segment && segment->p_flags & PF_R;
}

static bool is_inline_hook(const struct tw_module *module, uintptr_t address)
{
#if TW_HAS_INLINE_HOOKS
    const struct tw_inline_hook *hook = (const void *)(address + TW_STUB_JUMP_BYTES);
    return readable(module, (uintptr_t)hook, sizeof *hook) && hook->mark == TW_INLINE_HOOK_MARK;
#else
    (void)module, (void)address;
    return false;
#endif
}

static bool is_hook(const void *context, uintptr_t address)
{
    const struct tw_attachment *attachment = ((const struct tw_module *)context)->attachment;
    for (size_t i = 0; address && i < TW_HOOK_COUNT; i++)
        if (address == tw_this_module.hooks[i] || (attachment && address == attachment->hooks[i]))
            return true;
    return is_inline_hook(context, address);
}

static int code_protection(const struct tw_module *module)
{
    enum {
        GNU_PROPERTIES = 5
    };
    size_t size = 0;
    const void *properties = tw_find_note(&module->image, "GNU", GNU_PROPERTIES, &size);
    return tw_arch_code_protection(properties, size);
}

/* The page stays executable throughout, since other threads may be running it. */
static void store(const struct tw_module *module, const struct tw_patch *patch, bool writable)
{
    uintptr_t page = patch->at & ~(tw_page_size() - 1);
    int protection = code_protection(module);
    long result = writable ? 0 : TW_SYS(mprotect, page, tw_page_size(), protection | PROT_WRITE);
    if (result != 0) {
        TW_STORE(tw_rewrite_refused, true);
        if (tw_is_recording_here())
            __atomic_fetch_or(&tw_header->flags, TW_CODE_READ_ONLY, __ATOMIC_RELAXED);
        return;
    }
    tw_arch_patch(patch);
    if (!writable)
        TW_SYS(mprotect, page, tw_page_size(), protection);
}

/* One thread at a time, or one might protect a page just as another stores to it. */
static bool apply(const struct tw_module *module, const struct tw_patch *patch)
{
    const ElfW(Phdr) *segment = tw_module_segment(module, patch->at, 1);
    if (!(segment->p_flags & PF_X) || TW_LOAD(rewriting))
        return false;
    struct tw_thread *thread = tw_self;
    bool acquired = tw_thread_try_acquire(thread, TW_CALLER_SP());
    uint64_t before = tw_ticks(), signals = tw_signals_block();
    bool my_turn = !TW_SWAP(rewriting, true);
    if (my_turn) {
        store(module, patch, segment->p_flags & PF_W);
        TW_STORE(rewriting, false);
    }
    tw_signals_restore(signals);
    if (acquired) {
        tw_stack_charge_service(thread, before);
        tw_thread_release(thread);
    }
    return my_turn;
}

void tw_rewrite_call(uintptr_t hook_site)
{
    struct tw_module *module = tw_can_rewrite() ? tw_module_of(hook_site) : NULL;
    struct tw_code_view code = {readable, is_hook, module};
    struct tw_patch patch;
    if (module && tw_arch_plan_call(&code, hook_site, &patch))
        apply(module, &patch);
}

/* 0 if it is not known. The start of a description must lead back to the function, which shows that
 * it has the usual encoding. */
static size_t size_of(const struct tw_module *module, uintptr_t function)
{
    struct {
        uint32_t length, common;
        int32_t start; /* from this member */
        uint32_t size;
    } record;
    uint64_t start = 0, at = 0;
    if (!module || !tw_unwind_table_find(&module->unwind, function, &start, &at) ||
        !readable(module, at, sizeof record))
        return 0;
    __builtin_memcpy(&record, (const void *)(uintptr_t)at, sizeof record);
    start = at + offsetof(__typeof__(record), start) + (uint64_t)record.start;
    return start == function ? record.size : 0;
}

/* Instructions are not decoded from the function's start. Bytes that happen to spell a jump to
 * exactly the hook are too unlikely to matter. */
void tw_rewrite_jumps(struct tw_label *function)
{
    if (!tw_can_rewrite() || TW_LOAD(function->jumps_rewritten))
        return;
    const struct tw_module *module = function->module;
    struct tw_code_view code = {readable, is_hook, module};
    uintptr_t at = function->address, end = at + size_of(module, at);
    bool done = true;
    if (end - at <= LARGEST_FUNCTION_SEARCHED)
        for (struct tw_patch patch; at < end && done; at++)
            done = !tw_arch_plan_jump(&code, at, &patch) || apply(module, &patch);
    TW_STORE(function->jumps_rewritten, done);
}
