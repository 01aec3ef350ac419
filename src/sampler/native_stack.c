#include "sampler/native_stack.h"

#include "arch/arch.h"
#include "common/hash.h"
#include "output/sys.h"
#include "sampler/frame_rules.h"

enum {
    MOST_STEPS = 4096,
    MOST_FRAMES = 128,
    OUTER_FRAMES = 32, /* of a deeper stack, these and the innermost are kept */
    CACHE_BITS = 9,
};

struct known_rules {
    uintptr_t address;
    const struct tw_module *module;
    struct tw_frame_rules rules;
};

struct tw_unwinder {
    int thread_id;
    uint64_t valid; /* a bit for each of the registers */
    uintptr_t registers[TW_REGISTERS];
    struct tw_window stack;
    struct tw_rule_reader reader;
    size_t seen;
    struct tw_native_frame frames[MOST_FRAMES + 1], outer[OUTER_FRAMES];
    struct known_rules cache[1 << CACHE_BITS];
};

enum step {
    STEPPED,
    FINISHED,
    STUCK
};

struct tw_unwinder *tw_unwinder_new(int thread_id)
{
    struct tw_unwinder *unwinder = tw_map(sizeof *unwinder);
    if (unwinder)
        unwinder->thread_id = thread_id;
    return unwinder;
}

void tw_unwinder_free(struct tw_unwinder *unwinder)
{
    if (unwinder)
        tw_unmap(unwinder, sizeof *unwinder);
}

static const struct tw_frame_rules *rules_for(struct tw_unwinder *unwinder,
                                              struct tw_native_frame frame)
{
    struct known_rules *known = &unwinder->cache[tw_hash_word(frame.address) >> (64 - CACHE_BITS)];
    if (!frame.module)
        return NULL;
    if (known->address == frame.address && known->module == frame.module)
        return &known->rules;
    const struct tw_frame_rules *rules =
        tw_frame_rules_at(&unwinder->reader, &frame.module->unwind, frame.address);
    if (rules)
        *known = (struct known_rules){frame.address, frame.module, *rules};
    return rules;
}

static bool evaluate(struct tw_unwinder *unwinder, struct tw_rule rule, uintptr_t cfa,
                     uintptr_t *value)
{
    if (rule.kind < TW_RULE_IS || (rule.base != TW_BASE_CFA && !(unwinder->valid >> rule.base & 1)))
        return false;
    *value = (rule.base == TW_BASE_CFA ? cfa : unwinder->registers[rule.base]) +
             (uintptr_t)(intptr_t)rule.offset;
    return rule.kind == TW_RULE_IS || tw_peek(&unwinder->stack, *value, value, sizeof *value);
}

/* Turns the registers into the caller's. */
static enum step step(struct tw_unwinder *unwinder, const struct tw_frame_rules *rules,
                      uintptr_t limit)
{
    uintptr_t *registers = unwinder->registers, cfa, kept[TW_KEPT_REGISTERS] = {0};
    if (!rules || !evaluate(unwinder, rules->cfa, 0, &cfa))
        return STUCK;
    if (cfa > limit || rules->kept[0].kind == TW_RULE_UNDEFINED)
        return FINISHED;
    if (cfa < registers[tw_arch_sp_register] && !rules->is_signal_frame)
        return STUCK;
    uint64_t valid = 1ULL << tw_arch_sp_register;
    for (size_t i = 0; i < TW_KEPT_REGISTERS; i++) {
        struct tw_rule rule = rules->kept[i];
        if (rule.kind == TW_RULE_SAME && i > 0)
            rule = (struct tw_rule){TW_RULE_IS, tw_arch_kept_registers[i], 0};
        valid |= (uint64_t)evaluate(unwinder, rule, cfa, &kept[i]) << tw_arch_kept_registers[i];
    }
    for (size_t i = 0; i < TW_KEPT_REGISTERS; i++)
        registers[tw_arch_kept_registers[i]] = kept[i];
    registers[tw_arch_sp_register] = cfa;
    unwinder->valid = valid;
    return !(valid >> tw_arch_kept_registers[0] & 1) ? STUCK : kept[0] ? STEPPED : FINISHED;
}

/* Looking for a new module is dear, and trusts the address. A wrong table can yield any number. */
static struct tw_module *module_of_caller(struct tw_unwinder *unwinder, uintptr_t return_address)
{
    uint8_t code[TW_CALL_BYTES];
    struct tw_module *module = tw_module_known(return_address - 1);
    if (module ||
        !tw_peek(&unwinder->reader.window, return_address - sizeof code, code, sizeof code))
        return module;
    return tw_arch_ends_with_call(code) ? tw_module_of(return_address - 1) : NULL;
}

static void keep(struct tw_unwinder *unwinder, struct tw_native_frame frame)
{
    if (unwinder->seen < MOST_FRAMES)
        unwinder->frames[unwinder->seen] = frame;
    unwinder->outer[unwinder->seen++ % OUTER_FRAMES] = frame;
}

static size_t close_up(struct tw_unwinder *unwinder)
{
    if (unwinder->seen <= MOST_FRAMES)
        return unwinder->seen;
    struct tw_native_frame *next = &unwinder->frames[MOST_FRAMES - OUTER_FRAMES];
    *next++ = (struct tw_native_frame){.address = TW_STACK_GAP};
    for (size_t i = 0; i < OUTER_FRAMES; i++)
        *next++ = unwinder->outer[(unwinder->seen + i) % OUTER_FRAMES];
    return MOST_FRAMES + 1;
}

static enum step walk(struct tw_unwinder *unwinder, struct tw_native_frame frame, uintptr_t limit)
{
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        const struct tw_frame_rules *rules = rules_for(unwinder, frame);
        enum step result = step(unwinder, rules, limit);
        if (result != STEPPED)
            return result;
        uintptr_t next = unwinder->registers[tw_arch_kept_registers[0]] + rules->is_signal_frame;
        /* A function that calls itself from one place makes one frame, however deep it goes. */
        if (next - 1 == frame.address)
            continue;
        frame.address = next - 1;
        if (frame.address < frame.module->start || frame.address >= frame.module->end)
            frame.module = module_of_caller(unwinder, next);
        if (!frame.module)
            return STUCK;
        keep(unwinder, frame);
    }
    return STUCK;
}

const struct tw_native_frame *tw_native_stack(struct tw_unwinder *unwinder, const void *context,
                                              uintptr_t limit, size_t *count)
{
    struct tw_native_frame frame = {.address = tw_arch_context_pc(context)};
    frame.module = tw_module_of(frame.address);
    tw_window_reset(&unwinder->stack, unwinder->thread_id);
    tw_window_reset(&unwinder->reader.window, unwinder->thread_id);
    unwinder->valid = tw_arch_context_registers(context, unwinder->registers);
    unwinder->seen = 0;
    keep(unwinder, frame);
    if (unwinder->valid && walk(unwinder, frame, limit) == STUCK)
        keep(unwinder, (struct tw_native_frame){.address = TW_STACK_GAP});
    *count = close_up(unwinder);
    return unwinder->frames;
}
