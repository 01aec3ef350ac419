#include "sampler/frame_rules.h"

#include "cpu.h"

/* The names are DWARF's, less DW_EH_PE_, DW_CFA_ and DW_OP_. */
/* clang-format off */
enum {
    ABSPTR = 0, ULEB128 = 1, UDATA2 = 2, UDATA4 = 3, UDATA8 = 4, SLEB128 = 9, SDATA2 = 10,
    SDATA4 = 11, SDATA8 = 12, PCREL = 0x10, DATAREL = 0x30,
};
enum {
    NOP, SET_LOC, ADVANCE_LOC1, ADVANCE_LOC2, ADVANCE_LOC4, OFFSET_EXTENDED, RESTORE_EXTENDED,
    UNDEFINED, SAME_VALUE, REGISTER, REMEMBER_STATE, RESTORE_STATE, DEF_CFA, DEF_CFA_REGISTER,
    DEF_CFA_OFFSET, DEF_CFA_EXPRESSION, EXPRESSION, OFFSET_EXTENDED_SF, DEF_CFA_SF,
    DEF_CFA_OFFSET_SF, VAL_OFFSET, VAL_OFFSET_SF, VAL_EXPRESSION,
    AARCH64_NEGATE_RA_STATE = 0x2d, GNU_ARGS_SIZE, ADVANCE_LOC = 0x40, OFFSET = 0x80, RESTORE = 0xc0,
};
enum {
    DEREF = 0x06, AND = 0x1a, PLUS = 0x22, SHL = 0x24, GE = 0x2a, LIT0 = 0x30, BREG0 = 0x70,
};
/* clang-format on */

enum {
    LONGEST_RECORD = 1 << 20
};

/* Another module may have had the same addresses before. */
static struct tw_window *current_window(const struct tw_rule_cursor *cursor)
{
    struct tw_rule_reader *reader = cursor->through;
    size_t index = cursor->at / TW_WINDOW_BYTES % TW_TABLE_WINDOWS;
    if (reader->owners[index] != cursor->table)
        tw_window_reset(&reader->windows[index], reader->thread_id);
    reader->owners[index] = cursor->table;
    reader->windows[index].thread_id = reader->thread_id; /* a fork changes it */
    return &reader->windows[index];
}

static bool read_bytes(const struct tw_rule_cursor *cursor, uint8_t *out, size_t size)
{
    if (cursor->through)
        return tw_peek(current_window(cursor), cursor->at, out, size);
    for (size_t i = 0; i < size; i++)
        out[i] = ((const uint8_t *)cursor->at)[i];
    return true;
}

/* ---- Numbers. After a failure they are 0. ---- */

static uint64_t fixed(struct tw_rule_cursor *cursor, size_t size)
{
    uint64_t value = 0; /* the processors that have an unwinder are little-endian */
    cursor->failed = cursor->failed || !read_bytes(cursor, (uint8_t *)&value, size);
    cursor->at += size;
    return cursor->failed ? 0 : value;
}

static uint64_t leb(struct tw_rule_cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 && shift < 57 ? value | ~0ULL << (shift + 7) : value;
    }
    cursor->failed = true;
    return 0;
}

static uint64_t number(struct tw_rule_cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case ULEB128:
    case SLEB128:
        return leb(cursor, (encoding & 0x0f) == SLEB128);
    case UDATA2:
        return fixed(cursor, 2);
    case SDATA2:
        return (uint64_t)(int16_t)fixed(cursor, 2);
    case UDATA4:
        return fixed(cursor, 4);
    case SDATA4:
        return (uint64_t)(int32_t)fixed(cursor, 4);
    case ABSPTR:
    case UDATA8:
    case SDATA8:
        return fixed(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

static uintptr_t pointer(struct tw_rule_cursor *cursor)
{
    unsigned relative_to = cursor->pointer_encoding & 0xf0;
    uintptr_t base = relative_to == PCREL ? cursor->at : 0;
    cursor->failed |= relative_to && relative_to != PCREL;
    return base + number(cursor, cursor->pointer_encoding);
}

/* ---- Rules ---- */

static struct tw_rule rule(enum tw_rule_kind kind, uint64_t base, int64_t offset)
{
    if (base > TW_BASE_CFA || offset != (int32_t)offset)
        return (struct tw_rule){.kind = TW_RULE_UNKNOWN};
    return (struct tw_rule){(uint8_t)kind, (uint8_t)base, (int32_t)offset};
}

static uint64_t register_number(struct tw_rule_cursor *cursor)
{
    uint64_t value = leb(cursor, false);
    return value < TW_REGISTERS ? value : TW_BASE_NONE;
}

static int64_t factored(struct tw_rule_cursor *cursor, bool is_signed)
{
    return (int64_t)(leb(cursor, is_signed) * (uint64_t)cursor->data_factor);
}

static bool combine(unsigned operation, struct tw_term *left, struct tw_term right)
{
    if (right.base != TW_BASE_NONE || (operation != PLUS && left->base != TW_BASE_NONE))
        return false;
    uint64_t a = (uint64_t)left->offset, b = (uint64_t)right.offset;
    left->offset = (int64_t)(operation == PLUS  ? a + b
                             : operation == AND ? a & b
                             : operation == SHL ? a << (b & 63)
                                                : left->offset >= right.offset);
    return operation == PLUS || operation == AND || operation == SHL || operation == GE;
}

/* Reduces an expression to a register plus a constant, read from memory at most once. The address
 * is a constant here. That covers PLT entries, realigned stacks and signal frames. */
static struct tw_rule expression(struct tw_rule_cursor *cursor, enum tw_rule_kind kind)
{
    uint64_t length = leb(cursor, false);
    uintptr_t end = cursor->at + length;
    struct tw_term *terms = cursor->terms;
    size_t count = 0;
    bool known = true;
    cursor->failed |= length > LONGEST_RECORD;
    while (known && cursor->at < end && !cursor->failed) {
        unsigned operation = (unsigned)fixed(cursor, 1);
        bool room = count < sizeof cursor->terms / sizeof *terms;
        if (room && operation - LIT0 < 32)
            terms[count++] = (struct tw_term){TW_BASE_NONE, operation - LIT0};
        else if (room && !TW_HAS_LINK_REGISTER && operation - BREG0 == tw_arch_kept_registers[0])
            terms[count++] =
                (struct tw_term){TW_BASE_NONE, (int64_t)(cursor->address + leb(cursor, true))};
        else if (room && operation - BREG0 < TW_REGISTERS)
            terms[count++] =
                (struct tw_term){(uint8_t)(operation - BREG0), (int64_t)leb(cursor, true)};
        else if (operation == DEREF && kind == TW_RULE_IS && cursor->at == end)
            kind = TW_RULE_AT;
        else if (count >= 2 && combine(operation, &terms[count - 2], terms[count - 1]))
            count--;
        else
            known = false;
    }
    cursor->at = end;
    return known && count == 1 ? rule(kind, terms->base, terms->offset)
                               : rule(TW_RULE_UNKNOWN, 0, 0);
}

/* With NULL, restores the rule that the function started with. */
static void set_rule(struct tw_rule_cursor *cursor, uint64_t target, const struct tw_rule *value)
{
    for (size_t i = 0; i < TW_KEPT_REGISTERS; i++)
        if (tw_arch_kept_registers[i] == target)
            cursor->rules.kept[i] = value ? *value : cursor->initial.kept[i];
}

static struct tw_rule register_rule(struct tw_rule_cursor *cursor, unsigned operation)
{
    switch (operation) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        return rule(TW_RULE_AT, TW_BASE_CFA, factored(cursor, operation == OFFSET_EXTENDED_SF));
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        return rule(TW_RULE_IS, TW_BASE_CFA, factored(cursor, operation == VAL_OFFSET_SF));
    case REGISTER:
        return rule(TW_RULE_IS, register_number(cursor), 0);
    case EXPRESSION:
    case VAL_EXPRESSION:
        return expression(cursor, operation == EXPRESSION ? TW_RULE_AT : TW_RULE_IS);
    case UNDEFINED:
        return rule(TW_RULE_UNDEFINED, 0, 0);
    default:
        cursor->failed |= operation != SAME_VALUE;
        return rule(TW_RULE_SAME, 0, 0);
    }
}

static void define_cfa(struct tw_rule_cursor *cursor, unsigned operation)
{
    struct tw_rule *cfa = &cursor->rules.cfa;
    bool keeps_base = operation == DEF_CFA_OFFSET || operation == DEF_CFA_OFFSET_SF;
    uint64_t base = keeps_base ? cfa->base : register_number(cursor);
    int64_t offset = cfa->offset;
    if (operation == DEF_CFA_SF || operation == DEF_CFA_OFFSET_SF)
        offset = factored(cursor, true);
    else if (operation != DEF_CFA_REGISTER)
        offset = (int64_t)leb(cursor, false);
    *cfa = rule(TW_RULE_IS, base, offset);
}

static void swap_state(struct tw_rule_cursor *cursor, bool remember)
{
    size_t *count = &cursor->remembered_count;
    if (remember && *count < sizeof cursor->remembered / sizeof *cursor->remembered)
        cursor->remembered[(*count)++] = cursor->rules;
    else if (!remember && *count > 0)
        cursor->rules = cursor->remembered[--*count];
    else
        cursor->failed = true;
}

static void execute(struct tw_rule_cursor *cursor)
{
    unsigned operation = (unsigned)fixed(cursor, 1), operand = operation & 0x3f;
    struct tw_rule value;
    switch (operation & 0xc0 ? operation & 0xc0 : operation) {
    case NOP:
    case AARCH64_NEGATE_RA_STATE: /* every return address is stripped, signed or not */
        break;
    case SET_LOC:
        cursor->location = pointer(cursor);
        break;
    case ADVANCE_LOC:
        cursor->location += operand * cursor->code_factor;
        break;
    case ADVANCE_LOC1 ... ADVANCE_LOC4:
        cursor->location += fixed(cursor, 1U << (operation - ADVANCE_LOC1)) * cursor->code_factor;
        break;
    case OFFSET:
        value = register_rule(cursor, OFFSET_EXTENDED);
        set_rule(cursor, operand, &value);
        break;
    case RESTORE:
    case RESTORE_EXTENDED:
        set_rule(cursor, operation == RESTORE_EXTENDED ? register_number(cursor) : operand, NULL);
        break;
    case REMEMBER_STATE:
    case RESTORE_STATE:
        swap_state(cursor, operation == REMEMBER_STATE);
        break;
    case DEF_CFA ... DEF_CFA_OFFSET:
    case DEF_CFA_SF ... DEF_CFA_OFFSET_SF:
        define_cfa(cursor, operation);
        break;
    case DEF_CFA_EXPRESSION:
        cursor->rules.cfa = expression(cursor, TW_RULE_IS);
        break;
    case GNU_ARGS_SIZE:
        leb(cursor, false);
        break;
    default:
        operand = (unsigned)register_number(cursor);
        value = register_rule(cursor, operation);
        set_rule(cursor, operand, &value);
    }
}

static void execute_until(struct tw_rule_cursor *cursor, uintptr_t end)
{
    while (cursor->at < end && cursor->location <= cursor->address && !cursor->failed)
        execute(cursor);
}

/* ---- Records ---- */

/* Returns the record's end. */
static uintptr_t open_record(struct tw_rule_cursor *cursor, uintptr_t record)
{
    cursor->at = record;
    uint64_t length = fixed(cursor, 4);
    cursor->failed |= length == 0 || length > LONGEST_RECORD;
    return cursor->at + length;
}

/* `letters` has the first one in its low byte. */
static void read_augmentation(struct tw_rule_cursor *cursor, uint64_t letters)
{
    uint64_t length = leb(cursor, false);
    uintptr_t end = cursor->at + length;
    for (; letters; letters >>= 8) {
        char letter = (char)letters;
        if (letter == 'R')
            cursor->pointer_encoding = (uint8_t)fixed(cursor, 1);
        else if (letter == 'P')
            number(cursor, (uint8_t)fixed(cursor, 1));
        else if (letter == 'L')
            fixed(cursor, 1);
        cursor->rules.is_signal_frame |= letter == 'S';
    }
    cursor->failed |= length > LONGEST_RECORD;
    cursor->at = end;
}

/* The part that many functions share: a CIE. */
static void read_common(struct tw_rule_cursor *cursor, uintptr_t record)
{
    uintptr_t end = open_record(cursor, record);
    uint64_t id = fixed(cursor, 4), version = fixed(cursor, 1), letters = 0, letter;
    for (int shift = 0; shift < 64 && (letter = fixed(cursor, 1)); shift += 8)
        letters |= letter << shift;
    cursor->code_factor = leb(cursor, false);
    cursor->data_factor = (int64_t)leb(cursor, true);
    uint64_t return_register = version == 1 ? fixed(cursor, 1) : leb(cursor, false);
    cursor->has_augmentation = (char)letters == 'z';
    cursor->failed |= id != 0 || (version != 1 && version != 3) ||
                      return_register != tw_arch_kept_registers[0] ||
                      (letters && !cursor->has_augmentation);
    cursor->pointer_encoding = ABSPTR;
    cursor->rules = (struct tw_frame_rules){.cfa.kind = TW_RULE_UNKNOWN};
    cursor->location = cursor->remembered_count = 0;
    if (cursor->has_augmentation)
        read_augmentation(cursor, letters >> 8);
    execute_until(cursor, end);
    cursor->initial = cursor->rules;
}

/* The record of the last function that starts at or before the address, or 0. */
static uintptr_t search(struct tw_rule_cursor *cursor, const struct tw_unwind_table *table)
{
    enum {
        ENTRY_BYTES = 8
    };
    cursor->at = table->address;
    uint64_t version = fixed(cursor, 1), frame_encoding = fixed(cursor, 1);
    if (version != 1 || fixed(cursor, 1) != UDATA4 || fixed(cursor, 1) != (DATAREL | SDATA4))
        return 0;
    number(cursor, (uint8_t)frame_encoding);
    uint64_t low = 0, high = fixed(cursor, 4);
    uintptr_t entries = cursor->at, found = 0;
    cursor->failed |= high > table->size / ENTRY_BYTES;
    while (low < high && !cursor->failed) {
        uint64_t middle = low + (high - low) / 2;
        cursor->at = entries + middle * ENTRY_BYTES;
        if (table->address + number(cursor, SDATA4) <= cursor->address) {
            found = table->address + number(cursor, SDATA4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static const struct tw_frame_rules *rules_at(struct tw_rule_cursor *cursor,
                                             const struct tw_unwind_table *table, uintptr_t address)
{
    cursor->failed = false;
    cursor->table = table;
    cursor->address = address;
    uintptr_t record = table->size ? search(cursor, table) : 0;
    if (!record)
        return NULL;
    uintptr_t end = open_record(cursor, record), link = cursor->at;
    read_common(cursor, link - fixed(cursor, 4));
    cursor->at = link + 4;
    cursor->location = pointer(cursor);
    if (address - cursor->location >= number(cursor, cursor->pointer_encoding))
        return NULL;
    uint64_t skipped = cursor->has_augmentation ? leb(cursor, false) : 0;
    cursor->failed |= skipped > LONGEST_RECORD;
    cursor->at += skipped;
    execute_until(cursor, end);
    return cursor->failed ? NULL : &cursor->rules;
}

const struct tw_frame_rules *tw_frame_rules_at(struct tw_rule_reader *reader, int thread_id,
                                               const struct tw_unwind_table *table,
                                               uintptr_t address)
{
    reader->thread_id = thread_id;
    reader->cursor.through = reader;
    return rules_at(&reader->cursor, table, address);
}

bool tw_own_frame_rules_at(const struct tw_unwind_table *table, uintptr_t address,
                           struct tw_frame_rules *rules)
{
    struct tw_rule_cursor cursor = {0};
    bool found = rules_at(&cursor, table, address) != NULL;
    *rules = cursor.rules;
    return found;
}
