/* The sampler's unwinder asks the kernel for each piece of the stack, which is too dear for every
 * malloc(). This one follows the same rules, but checks each page of the stack once. */
#include "wrap/callers.h"

#include "common/limits.h"
#include "core/process.h"
#include "core/stack.h"
#include "core/thread_state.h"
#include "core/unwind.h"
#include "cpu.h"
#include "output/file.h"
#include "sampler/frame_rules.h"
#include "sampler/native_stack.h"

enum {
    CACHE_BITS = 11,
    MOST_STEPS = 1024,
    LARGEST_FRAME = 64 << 20,
};

struct known_frame {
    uintptr_t address;
    struct tw_module *module;
    bool has_rules;
    struct tw_frame_rules rules;
};

struct tw_io_heap_tables {
    int tid;
    struct tw_table callers, rows;
    uintptr_t readable_from, readable_to;
    struct tw_window window;
    struct tw_rule_reader reader;
    struct tw_native_frame frames[TW_MAX_CALLERS + 1];
    struct tw_caller found[TW_MAX_CALLERS];
    struct known_frame cache[1 << CACHE_BITS];
    char path[PATH_MAX];
};

/* The stack pointer, then those of tw_arch_kept_registers. 0 stands for one that is not known. */
struct registers {
    uintptr_t sp, kept[TW_KEPT_REGISTERS];
};

TW_DECLARE_THREAD_STATE(tw_io_heap_state);

/* The tables are large and seldom used, so the state is a pointer to them. */
static struct tw_io_heap_tables **place_of(const struct tw_thread *thread)
{
    return tw_state_of(thread, &tw_io_heap_state);
}

static void forget_stack(struct tw_thread *thread)
{
    struct tw_io_heap_tables *tables = *place_of(thread);
    if (!tables)
        return;
    tables->readable_from = tables->readable_to = 0;
    tables->tid = thread->record->tid;
}

static void begin_state(struct tw_thread *thread)
{
    struct tw_io_heap_tables *tables = *place_of(thread);
    if (!tables)
        return;
    tw_table_init(&tables->callers, TW_CHUNK_CALLERS, sizeof(struct tw_sample_row), thread->number);
    tw_table_init(&tables->rows, TW_CHUNK_IO_HEAP, sizeof(struct tw_io_heap_row), thread->number);
    forget_stack(thread);
}

static void end_state(struct tw_thread *thread)
{
    struct tw_io_heap_tables *tables = *place_of(thread);
    if (!tables)
        return;
    tw_table_destroy(&tables->callers);
    tw_table_destroy(&tables->rows);
}

TW_THREAD_STATE(tw_io_heap_state) = {
    .size = sizeof(void *), .begin = begin_state, .go_on = forget_stack, .end = end_state};

static struct tw_io_heap_tables *tables_of(struct tw_thread *thread)
{
    struct tw_io_heap_tables **place = place_of(thread);
    if (TW_UNLIKELY(!*place)) {
        *place = tw_map(sizeof **place);
        begin_state(thread);
    }
    return *place;
}

char *tw_io_heap_path_buffer(struct tw_thread *thread)
{
    struct tw_io_heap_tables *tables = tables_of(thread);
    return tables ? tables->path : NULL;
}

static bool peek(struct tw_io_heap_tables *tables, uintptr_t address, void *out, size_t size)
{
    tw_window_reset(&tables->window, tables->tid);
    return tw_peek(&tables->window, address, out, size);
}

__attribute__((noinline)) static bool reach(struct tw_io_heap_tables *tables, uintptr_t end)
{
    char byte;
    while (tables->readable_to < end && end - tables->readable_to < LARGEST_FRAME &&
           peek(tables, tables->readable_to, &byte, 1))
        tables->readable_to = tw_round_up(tables->readable_to + 1, tw_page_size());
    return tables->readable_to >= end;
}

static inline uintptr_t evaluate(struct tw_io_heap_tables *tables, const struct registers *now,
                                 struct tw_rule rule, uintptr_t cfa)
{
    uintptr_t base = rule.base == TW_BASE_CFA                 ? cfa
                     : rule.base == tw_arch_sp_register       ? now->sp
                     : rule.base == tw_arch_kept_registers[1] ? now->kept[1]
                     : rule.base == tw_arch_kept_registers[2] ? now->kept[2]
                                                              : 0;
    uintptr_t value = base + (uintptr_t)(intptr_t)rule.offset, end = value + sizeof value;
    if (rule.kind < TW_RULE_IS || !base)
        return 0;
    if (rule.kind == TW_RULE_IS)
        return value;
    bool readable =
        value >= now->sp && end > value && (end <= tables->readable_to || reach(tables, end));
    return readable ? *(const uintptr_t *)value : 0;
}

/* A wrong table can yield any number, so an address in no known module must follow a call. */
__attribute__((noinline)) static void
learn(struct tw_io_heap_tables *tables, struct known_frame *known, uintptr_t address, bool trusted)
{
    uint8_t code[TW_CALL_BYTES];
    struct tw_module *module = tw_module_known(address);
    if (!module && (trusted || (peek(tables, address + 1 - sizeof code, code, sizeof code) &&
                                tw_arch_ends_with_call(code))))
        module = tw_module_of(address);
    const struct tw_frame_rules *rules =
        module && tw_arch_sp_register
            ? tw_frame_rules_at(&tables->reader, tables->tid, &module->unwind, address)
            : NULL;
    *known = (struct known_frame){address, module, .has_rules = rules != NULL};
    if (rules)
        known->rules = *rules;
}

static struct registers start_at(struct tw_io_heap_tables *tables, const struct tw_origin *origin)
{
    struct registers now = {origin->site.sp, {origin->site.return_address, origin->frame_pointer}};
    if (now.sp < tables->readable_from || now.sp > tables->readable_to)
        tables->readable_from = tables->readable_to = now.sp;
    return now;
}

static inline const struct known_frame *frame_of(struct tw_io_heap_tables *tables,
                                                 const struct registers *now, bool trusted)
{
    uintptr_t address = now->kept[0] - 1;
    struct known_frame *known = &tables->cache[tw_hash_word(address) >> (64 - CACHE_BITS)];
    if (known->address != address || (known->module && TW_LOAD(known->module->gone)))
        learn(tables, known, address, trusted);
    return known;
}

enum step {
    STEPPED,
    FINISHED, /* the frame holds `limit`, or has no caller */
    STUCK
};

/* Turns the registers into the caller's. */
static inline enum step step_out(struct tw_io_heap_tables *tables, const struct known_frame *known,
                                 struct registers *now, uintptr_t limit)
{
    const struct tw_frame_rules *rules = &known->rules;
    struct registers next = {.sp = known->has_rules ? evaluate(tables, now, rules->cfa, 0) : 0};
    if (next.sp <= now->sp)
        return STUCK;
    if (next.sp > limit || rules->kept[0].kind == TW_RULE_UNDEFINED)
        return FINISHED;
    for (size_t i = 0; i < TW_KEPT_REGISTERS; i++)
        next.kept[i] = rules->kept[i].kind == TW_RULE_SAME && i > 0
                           ? now->kept[i]
                           : evaluate(tables, now, rules->kept[i], next.sp);
    if (!next.kept[0])
        return STUCK;
    next.kept[0] = tw_arch_strip_signature(next.kept[0]) + rules->is_signal_frame;
    *now = next;
    return STEPPED;
}

/* Fills in the frames from the caller out to the one that holds `limit`. Returns their number. */
static size_t walk(struct tw_io_heap_tables *tables, const struct tw_origin *origin,
                   uintptr_t limit, size_t most)
{
    struct registers now = start_at(tables, origin);
    size_t count = 0;
    enum step step = STEPPED;
    for (int steps = 0; step == STEPPED && steps < MOST_STEPS && count < most; steps++) {
        const struct known_frame *known = frame_of(tables, &now, steps == 0);
        if (!known->module && count)
            break;
        if (!count || tables->frames[count - 1].address != known->address) /* else, recursion */
            tables->frames[count++] = (struct tw_native_frame){known->address, known->module};
        step = step_out(tables, known, &now, limit);
    }
    if (step != FINISHED)
        tables->frames[count++] = (struct tw_native_frame){.address = TW_STACK_GAP};
    return count;
}

/* See tw_walk_callers. Hooks and wrappers keep no registers, so this begins at its own frame. It
 * ends at a signal, and where the runtime has called the program. */
__attribute__((noinline)) static int walk_callers(struct tw_thread *thread, uintptr_t sp,
                                                  const struct tw_caller **callers)
{
    const struct tw_origin origin = {{NULL, (uintptr_t)__builtin_return_address(0), TW_CALLER_SP()},
                                     *(uintptr_t *)__builtin_frame_address(0)};
    struct tw_io_heap_tables *tables = tables_of(thread);
    if (!tables)
        return -1;
    struct registers now = start_at(tables, &origin);
    const struct known_frame *known = frame_of(tables, &now, true);
    int count = 0;
    *callers = tables->found;
    for (int steps = 0; steps < MOST_STEPS && count < TW_MAX_CALLERS; steps++) {
        struct tw_rule kept_at = known->rules.kept[0];
        enum step step = step_out(tables, known, &now, thread->top->sp);
        if (step == FINISHED)
            return count;
        if (step == STUCK || kept_at.kind != TW_RULE_AT || kept_at.base != TW_BASE_CFA)
            break;
        bool is_own = tw_is_own_code(now.kept[0]);
        if (is_own && count)
            break;
        known = frame_of(tables, &now, false);
        if (!known->module || known->rules.is_signal_frame)
            return now.sp > sp ? count : -1;
        if (now.sp > sp && !is_own)
            tables->found[count++] = (struct tw_caller){
                now.kept[0], (const uintptr_t *)(now.sp + (uintptr_t)(intptr_t)kept_at.offset)};
    }
    return count ? count : -1;
}

/* Unwinding makes system calls that a sandbox may forbid, so it goes with sampling. */
static void process_begin(struct tw_thread *thread, bool forked)
{
    (void)thread;
    (void)forked;
    tw_walk_callers = tw_process.settings.events.count ? walk_callers : NULL;
}

const struct tw_part tw_callers_part = {.process_begin = process_begin};

size_t tw_native_callers(struct tw_thread *thread, const struct tw_origin *origin,
                         uintptr_t *addresses, size_t most)
{
    struct tw_io_heap_tables *tables = tables_of(thread);
    if (origin->site.sp > thread->top->sp)
        tw_unwind_to(thread, origin->site.sp, false);
    size_t count = tables ? walk(tables, origin, thread->top->sp, most) : 0;
    count -= count && tables->frames[count - 1].address == TW_STACK_GAP;
    for (size_t i = 0; i < count; i++)
        addresses[i] = tables->frames[i].address + 1;
    return count;
}

/* The id of the innermost frame's row, or 0 past the limit. */
static uint32_t find_callers(struct tw_io_heap_tables *tables, uint32_t path, size_t count)
{
    uint32_t caller = 0;
    while (count-- > 0) {
        struct tw_native_frame frame = tables->frames[count];
        uint64_t key = (uint64_t)(caller ? ~caller : path) << 32 |
                       (frame.module ? frame.module->record->id : 0);
        struct tw_row *row = tw_table_find(&tables->callers, frame.address, key);
        if (!row && tables->callers.count < TW_MAX_IO_HEAP_ROWS) {
            struct tw_sample_row fresh = {.row.key = {frame.address, key},
                                          .path = path,
                                          .caller = caller,
                                          .module = tw_module_id(frame.module),
                                          .address = frame.address};
            row = tw_table_add(&tables->callers, &fresh.row);
        }
        if (!row)
            return 0;
        caller = row->id;
    }
    return caller;
}

static struct tw_io_heap_row *find_row(struct tw_table *rows, struct tw_io_heap_row *wanted)
{
    uint64_t *key = wanted->row.key;
    key[0] = (uint64_t)wanted->caller << 32 | wanted->path;
    key[1] = (uint64_t)wanted->file << 32 | wanted->call << 4 | wanted->kind;
    return tw_table_find(rows, key[0], key[1]);
}

struct tw_io_heap_row *tw_io_heap_row(struct tw_thread *thread, const struct tw_origin *origin,
                                      struct tw_io_heap_row *wanted)
{
    struct tw_io_heap_tables *tables = tables_of(thread);
    if (!tables)
        return NULL;
    if (origin->site.sp > thread->top->sp)
        tw_unwind_to(thread, origin->site.sp, false);
    wanted->path = thread->top->path->stored.row.id;
    wanted->caller =
        find_callers(tables, wanted->path, walk(tables, origin, thread->top->sp, TW_MAX_CALLERS));
    struct tw_io_heap_row *row = find_row(&tables->rows, wanted);
    if (!row && (!wanted->caller || tables->rows.count >= TW_MAX_IO_HEAP_ROWS)) {
        static bool said;
        tw_warn_once(&said, "A thread had too many call paths for I/O or the heap. Later ones are "
                            "counted under [frames missing].");
        wanted->path = thread->frames->path->stored.row.id;
        wanted->caller = 0;
        row = find_row(&tables->rows, wanted);
    }
    return row ? row : tw_table_add(&tables->rows, &wanted->row);
}
