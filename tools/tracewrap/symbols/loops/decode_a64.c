/* aarch64. Capstone 4 lacks SVE, atomics and signed returns. Every instruction is one word, whose
 * top bits tell its group, so branches and SVE are read here, and Capstone names the arithmetic. */
#include <stdio.h>
#include <string.h>

#include "common/a64.h"
#include "symbols/loops/decode.h"

static bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

/* 0 is no register. */
static uint16_t register_at(uint32_t word, unsigned lowest)
{
    return (uint16_t)(tw_a64_field(word, lowest, 5) + 1);
}

static void read_control(uint32_t word, struct tw_instruction *instruction)
{
    enum {
        HIGHER = 8, /* the next condition is its opposite */
    };
    bool is_conditional = matches(word, 0xff000000, 0x54000000);
    if (TW_A64_IS(word, B) || TW_A64_IS(word, BL)) {
        instruction->flow = TW_A64_IS(word, B) ? TW_FLOW_JUMP : TW_FLOW_CALL;
        instruction->value = tw_a64_branch_target(instruction->address, word);
    } else if (is_conditional || matches(word, 0x7c000000, 0x34000000)) { /* or cbz, or tbz */
        unsigned bits = !is_conditional && tw_a64_field(word, 25, 1) ? 14 : 19;
        instruction->flow = TW_FLOW_BRANCH;
        instruction->value = instruction->address + tw_a64_signed(word, 5, bits) * TW_A64_BYTES;
        instruction->traits = is_conditional && (word & 14) == HIGHER ? TW_IS_RANGE_CHECK : 0;
    } else if (matches(word, 0xfe000000, 0xd6000000)) { /* br, blr or ret, signed or not */
        unsigned kind = tw_a64_field(word, 21, 3);
        instruction->flow = kind == 0   ? TW_FLOW_INDIRECT
                            : kind == 1 ? TW_FLOW_CALL
                                        : TW_FLOW_RETURN;
        instruction->result = register_at(word, 5);
    } else if (matches(word, 0xffe0001f, 0xd4200000)) { /* brk */
        instruction->flow = TW_FLOW_STOP;
    }
}

static void read_sve(uint32_t word, struct tw_instruction *instruction)
{
    unsigned group = word >> 24, kind = tw_a64_field(word, 13, 3);
    bool divides = matches(word, 0xff3ee000, 0x650c8000) || matches(word, 0xff3fe000, 0x650da000);
    bool computes =
        group == 0x64 || (group == 0x65 && (tw_a64_field(word, 21, 1) || kind % 4 == 0));
    bool gathers =
        (group | 1) == 0xc5 || ((group | 1) == 0x85 && kind < 4 && tw_a64_field(word, 23, 2) != 3);
    instruction->traits = TW_IS_PACKED | (computes || divides ? TW_IS_FLOATING : 0) |
                          (divides ? TW_IS_DIVISION : 0) | (gathers ? TW_IS_GATHER : 0);
    instruction->lanes = 2; /* at the least */
}

static void read_load(uint32_t word, struct tw_instruction *instruction)
{
    unsigned base = tw_a64_field(word, 5, 5);
    bool is_single = matches(word, 0x3a000000, 0x38000000);
    if (is_single && (base == TW_A64_SP || base == 29))
        instruction->traits |= TW_USES_FRAME;
    if (matches(word, 0x3e000000, 0x38000000) && tw_a64_field(word, 22, 2))
        instruction->result = register_at(word, 0);
    if (instruction->result && matches(word, 0x01200c00, 0x00200800)) { /* with an index */
        instruction->operation = TW_OP_LOAD;
        instruction->base = register_at(word, 5);
        instruction->width = (uint8_t)(1 << (word >> 30));
        instruction->is_signed = tw_a64_field(word, 23, 1);
    }
}

static void read_integer_step(uint32_t word, struct tw_instruction *instruction)
{
    enum {
        PAGE_BITS = 12
    };
    uint64_t distance = tw_a64_signed(word, 5, 19) << 2 | tw_a64_field(word, 29, 2);
    bool extends = matches(word, 0xffe00000, 0x8b200000);
    unsigned result = tw_a64_field(word, 0, 5);
    instruction->result = register_at(word, 0);
    instruction->base = register_at(word, 5);
    instruction->traits |= result >= 19 && result <= 28 ? TW_USES_LAST_REGISTER : 0;
    if (TW_A64_IS(word, ADR) || TW_A64_IS(word, ADRP)) {
        unsigned shift = TW_A64_IS(word, ADRP) ? PAGE_BITS : 0;
        instruction->operation = TW_OP_SET;
        instruction->value = ((instruction->address >> shift) + distance) << shift;
    } else if (TW_A64_IS(word, ADD_CONSTANT) || matches(word, 0x7fc0001f, 0x7100001f)) {
        instruction->operation = TW_A64_IS(word, ADD_CONSTANT) ? TW_OP_OFFSET : TW_OP_COMPARE;
        instruction->value = tw_a64_field(word, 10, 12);
    } else if (extends || matches(word, 0xffe00000, 0x8b000000)) {
        instruction->operation = TW_OP_ADD;
        instruction->index = register_at(word, 16);
        instruction->shift = (uint8_t)tw_a64_field(word, 10, 3);
        instruction->is_signed = extends && tw_a64_field(word, 15, 1);
    }
}

static bool is_among(const char *mnemonic, const char *list)
{
    char word[CS_MNEMONIC_SIZE + 2];
    snprintf(word, sizeof word, " %s ", mnemonic);
    return strstr(list, word);
}

/* A vector's first operand is like v0.4s, {v0.4s} or q0. One lane of it is like v0.s[1]. */
static void classify(const cs_insn *decoded, struct tw_instruction *instruction)
{
    const char *mnemonic = decoded->mnemonic, *first = decoded->op_str + (*decoded->op_str == '{');
    if (is_among(mnemonic, " fadd fsub fmul fnmul fdiv fsqrt fmla fmls fmadd fmsub fnmadd fnmsub "
                           "fmax fmin fmaxnm fminnm fabd frecpe frecps frsqrte frsqrts "))
        instruction->traits |= TW_IS_FLOATING;
    if (is_among(mnemonic, " fdiv fsqrt sdiv udiv "))
        instruction->traits |= TW_IS_DIVISION;
    char *unit = NULL;
    unsigned long lanes =
        *first == 'v' && strchr(first, '.') ? strtoul(strchr(first, '.') + 1, &unit, 10) : 0;
    if ((lanes < 2 && *first != 'q') || is_among(mnemonic, " mov movi orr dup bsl bit bif "))
        return;
    instruction->traits |= TW_IS_PACKED | TW_IS_BASELINE;
    instruction->lanes = (uint8_t)(lanes ? lanes : 2);
    instruction->bits = !lanes         ? 128
                        : *unit == 'd' ? 64 * lanes
                        : *unit == 's' ? 32 * lanes
                        : *unit == 'h' ? 16 * lanes
                                       : 8 * lanes;
}

bool tw_decode_a64(const struct tw_decoder *decoder, const uint8_t *code, size_t size,
                   struct tw_instruction *instruction)
{
    enum {
        SVE = 2
    };
    uint32_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, code, sizeof word);
    instruction->size = sizeof word;
    unsigned group = tw_a64_field(word, 25, 4);
    if (word >> 16 == 0) { /* udf */
        instruction->flow = TW_FLOW_STOP;
    } else if (TW_A64_IS(word, CONTROL)) {
        read_control(word, instruction);
    } else if (group == SVE) {
        read_sve(word, instruction);
    } else if (group < 4) {
        return false;
    } else {
        if ((group & 5) == 4)
            read_load(word, instruction);
        else if ((group & 7) != 7)
            read_integer_step(word, instruction);
        if (tw_run_capstone(decoder, code, size, instruction->address))
            classify(decoder->decoded, instruction);
    }
    return true;
}
