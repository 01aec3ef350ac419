#include "sampler/native_stack.h"

#include "common/hash.h"
#include "cpu.h"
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
    uintptr_t pc;
    bool interrupted; /* `pc` is of an instruction yet to run, not a return address */
    _Alignas(16) uint8_t context[TW_CONTEXT_BYTES];
    struct tw_window stack, code;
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
    const struct tw_frame_rules *rules = tw_frame_rules_at(&unwinder->reader, unwinder->thread_id,
                                                           &frame.module->unwind, frame.address);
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

static void start_from(struct tw_unwinder *unwinder, const void *context)
{
    unwinder->valid = tw_arch_context_registers(context, unwinder->registers);
    unwinder->pc = tw_arch_context_pc(context);
    unwinder->interrupted = true;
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
        if (rule.kind == TW_RULE_SAME && (i > 0 || (TW_HAS_LINK_REGISTER && unwinder->interrupted)))
            rule = (struct tw_rule){TW_RULE_IS, tw_arch_kept_registers[i], 0};
        valid |= (uint64_t)evaluate(unwinder, rule, cfa, &kept[i]) << tw_arch_kept_registers[i];
    }
    for (size_t i = 0; i < TW_KEPT_REGISTERS; i++)
        registers[tw_arch_kept_registers[i]] = kept[i];
    registers[tw_arch_sp_register] = cfa;
    unwinder->valid = valid;
    unwinder->pc = tw_arch_strip_signature(kept[0]);
    unwinder->interrupted = rules->is_signal_frame;
    return !(valid >> tw_arch_kept_registers[0] & 1) ? STUCK : kept[0] ? STEPPED : FINISHED;
}

/* If the code at `pc` returns from a signal handler, goes on from what the signal interrupted. */
static bool cross_signal(struct tw_unwinder *unwinder)
{
    uint8_t code[TW_STUB_BYTES];
    uintptr_t context = 0;
    if (TW_HAS_LINK_REGISTER && tw_peek(&unwinder->code, unwinder->pc, code, sizeof code))
        context = tw_arch_signal_context(code, unwinder->registers[tw_arch_sp_register]);
    if (!context || !tw_peek(&unwinder->stack, context, unwinder->context, TW_CONTEXT_BYTES))
        return false;
    start_from(unwinder, unwinder->context);
    return true;
}

static bool is_in_stub(struct tw_unwinder *unwinder)
{
    uint8_t code[TW_STUB_BYTES];
    return TW_HAS_LINK_REGISTER && unwinder->interrupted &&
           tw_peek(&unwinder->code, unwinder->pc, code, sizeof code) &&
           tw_arch_is_linkers_stub(code);
}

static enum step leave(struct tw_unwinder *unwinder, struct tw_native_frame frame, uintptr_t limit)
{
    const struct tw_frame_rules *rules = rules_for(unwinder, frame);
    if ((!rules || rules->is_signal_frame) && cross_signal(unwinder))
        return STEPPED;
    if (rules || !is_in_stub(unwinder))
        return step(unwinder, rules, limit);
    const struct tw_frame_rules frameless = {.cfa = {TW_RULE_IS, tw_arch_sp_register, 0}};
    return step(unwinder, &frameless, limit);
}

/* Looking for a new module is dear, and trusts the address. A wrong table can yield any number. */
static struct tw_module *module_of_caller(struct tw_unwinder *unwinder, uintptr_t address)
{
    uint8_t code[TW_CALL_BYTES];
    struct tw_module *module = tw_module_known(address);
    if (module || !tw_peek(&unwinder->code, address + 1 - sizeof code, code, sizeof code))
        return module;
    bool trusted = tw_arch_ends_with_call(code) || (TW_HAS_LINK_REGISTER && unwinder->interrupted);
    return trusted ? tw_module_of(address) : NULL;
}

static void add_frame(struct tw_unwinder *unwinder, struct tw_native_frame frame)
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
        enum step result = leave(unwinder, frame, limit);
        if (result != STEPPED)
            return result;
        uintptr_t address = unwinder->pc - !unwinder->interrupted;
        /* A function that calls itself from one place makes one frame, however deep it goes. */
        if (address == frame.address)
            continue;
        frame.address = address;
        if (!frame.module || address < frame.module->start || address >= frame.module->end)
            frame.module = module_of_caller(unwinder, address);
        if (frame.module)
            add_frame(unwinder, frame);
    }
    return STUCK;
}

const struct tw_native_frame *tw_native_stack(struct tw_unwinder *unwinder, const void *context,
                                              uintptr_t limit, size_t *count)
{
    struct tw_native_frame frame = {.address = tw_arch_context_pc(context)};
    frame.module = tw_module_of(frame.address);
    tw_window_reset(&unwinder->stack, unwinder->thread_id);
    tw_window_reset(&unwinder->code, unwinder->thread_id);
    start_from(unwinder, context);
    unwinder->seen = 0;
    add_frame(unwinder, frame);
    if (unwinder->valid && walk(unwinder, frame, limit) == STUCK)
        add_frame(unwinder, (struct tw_native_frame){.address = TW_STACK_GAP});
    *count = close_up(unwinder);
    return unwinder->frames;
}
