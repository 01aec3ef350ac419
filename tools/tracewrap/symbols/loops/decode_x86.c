/* x86-64. Capstone 4 lacks much of AVX-512, and gives each of SSE's forms a name of its own. All
 * vector instructions share one layout and one table of opcodes, so those are read here. */
#include <string.h>

#include "symbols/loops/decode.h"

enum {
    VEX3 = 0xc4,
    VEX2 = 0xc5,
    EVEX = 0x62,
    ESCAPE = 0x0f,
    LONGEST = 15
};

/* The prefix that is part of an opcode, as VEX numbers it, and what it means for arithmetic. */
enum form {
    PACKED_SINGLE,
    PACKED_DOUBLE, /* or packed integers */
    SCALAR_SINGLE,
    SCALAR_DOUBLE
};

struct x86_opcode {
    unsigned map; /* 0 for one byte, 1 after 0F, 2 after 0F 38, 3 after 0F 3A; 5 and 6 for halves */
    unsigned opcode, modrm, bits;
    enum form form;
    bool is_vex, is_wide;
    size_t modrm_at;
};

static bool within(unsigned value, unsigned least, unsigned most)
{
    return value >= least && value <= most;
}

/* `code` has LONGEST bytes and some to spare. */
static struct x86_opcode read_opcode(const uint8_t *code)
{
    struct x86_opcode op = {.bits = 128};
    size_t at = 0;
    for (; at < LONGEST && code[at] &&
           strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", code[at]);
         at++)
        op.form = code[at] == 0xf2               ? SCALAR_DOUBLE
                  : code[at] == 0xf3             ? SCALAR_SINGLE
                  : code[at] == 0x66 && !op.form ? PACKED_DOUBLE
                                                 : op.form;
    const uint8_t *prefix = code + at;
    op.is_vex = *prefix == VEX2 || *prefix == VEX3 || *prefix == EVEX;
    if (op.is_vex) {
        unsigned last = prefix[*prefix == VEX2 ? 1 : 2];
        op.map = *prefix == VEX2 ? 1 : prefix[1] & (*prefix == EVEX ? 7 : 31);
        op.form = last & 3;
        op.is_wide = *prefix != VEX2 && last & 0x80;
        op.bits <<= *prefix == EVEX ? prefix[3] >> 5 & 3 : last >> 2 & 1;
        at += *prefix == VEX2 ? 2 : *prefix == VEX3 ? 3 : 4;
        /* Between registers, the bits of the length may say how to round instead. */
        if (*prefix == EVEX && prefix[3] & 0x10 && code[at + 1] >> 6 == 3)
            op.bits = 512;
    } else {
        at += (code[at] & 0xf0) == 0x40; /* REX */
        op.map = code[at] != ESCAPE ? 0 : code[at + 1] == 0x38 ? 2 : code[at + 1] == 0x3a ? 3 : 1;
        at += op.map > 2 ? 2 : op.map;
    }
    op.opcode = code[at];
    op.modrm_at = at + 1;
    op.modrm = code[op.modrm_at];
    return op;
}

/* 0 for a map that is not known. */
static size_t vex_length(const struct x86_opcode *op, const uint8_t *code)
{
    enum {
        ZERO_UPPER = 0x77,
        SIB = 4,
        NO_BASE = 5
    };
    if (!within(op->map, 1, 6) || op->map == 4)
        return 0;
    if (op->map == 1 && op->opcode == ZERO_UPPER)
        return op->modrm_at;
    unsigned mode = op->modrm >> 6;
    bool has_sib = mode != 3 && (op->modrm & 7) == SIB;
    unsigned base = code[op->modrm_at + has_sib] & 7;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == NO_BASE) ? 4 : 0;
    bool has_constant =
        op->map == 3 || (op->map == 1 && (within(op->opcode, 0x70, 0x73) ||
                                          within(op->opcode, 0xc4, 0xc6) || op->opcode == 0xc2));
    return op->modrm_at + 1 + has_sib + displacement + has_constant;
}

static unsigned traits_without_escape(const struct x86_opcode *op)
{
    unsigned operation = op->modrm >> 3 & 7;
    bool is_x87 = within(op->opcode, 0xd8, 0xde) && op->opcode % 2 == 0 &&
                  !(op->opcode == 0xda && op->modrm >> 6 == 3);
    if (is_x87 && !within(operation, 2, 3))
        return TW_IS_FLOATING | (operation >= 6 ? TW_IS_DIVISION : 0);
    if (op->opcode == 0xd9 && op->modrm == 0xfa)
        return TW_IS_FLOATING | TW_IS_DIVISION;
    return within(op->opcode, 0xf6, 0xf7) && operation >= 6 ? TW_IS_DIVISION : 0;
}

/* Copies between registers, shuffles and logic are left out: scalar code is full of them too. */
static unsigned traits_after_0f(const struct x86_opcode *op)
{
    unsigned packed = op->form <= PACKED_DOUBLE ? TW_IS_PACKED : 0;
    bool has_memory = op->modrm >> 6 != 3;
    switch (op->opcode) {
    case 0x51: /* sqrt */
    case 0x5e: /* div */
        return TW_IS_FLOATING | TW_IS_DIVISION | packed;
    case 0x52 ... 0x53: /* rsqrt, rcp */
    case 0x58 ... 0x59: /* add, mul */
    case 0x5c ... 0x5d: /* sub, min */
    case 0x5f:          /* max */
        return TW_IS_FLOATING | packed;
    case 0xd0: /* addsub */
        return TW_IS_FLOATING | TW_IS_PACKED;
    case 0x5a ... 0x5b: /* conversions */
    case 0xc2:          /* cmp */
        return packed;
    case 0x10 ... 0x11: /* movups */
    case 0x28 ... 0x29: /* movaps */
    case 0x2b:          /* movntps */
        return has_memory ? packed : 0;
    case 0x6f: /* movdqa, movdqu */
    case 0x7f:
    case 0xe7:
        return has_memory && op->form != PACKED_SINGLE ? TW_IS_PACKED : 0;
    case 0x64 ... 0x66: /* integers */
    case 0x71 ... 0x76:
    case 0xd1 ... 0xd5:
    case 0xd8 ... 0xe5:
    case 0xe8 ... 0xee:
    case 0xf1 ... 0xf6:
    case 0xf8 ... 0xfe:
        return op->form == PACKED_DOUBLE ? TW_IS_PACKED : 0;
    default:
        return 0;
    }
}

static unsigned traits_after_0f38(const struct x86_opcode *op)
{
    unsigned low = op->opcode & 15;
    if (op->form != PACKED_DOUBLE)
        return 0;
    if (op->is_vex && within(op->opcode, 0x90, 0xbf) && low >= 6) /* fused multiply-add */
        return TW_IS_FLOATING | (low >= 9 && low % 2 ? 0 : TW_IS_PACKED);
    if (op->is_vex && within(op->opcode, 0x90, 0xa3) && low <= 3)
        return TW_IS_GATHER | TW_IS_PACKED;
    return op->opcode <= 0x53 && !within(op->opcode, 0x10, 0x1b) ? TW_IS_PACKED : 0;
}

static void classify(const struct x86_opcode *op, struct tw_instruction *instruction)
{
    instruction->traits |= op->map == 0       ? traits_without_escape(op)
                           : op->map % 4 == 1 ? traits_after_0f(op)
                           : op->map % 4 == 2 ? traits_after_0f38(op)
                                              : 0;
    if (!(instruction->traits & TW_IS_PACKED))
        return;
    bool is_double = op->map == 1 ? op->form == PACKED_DOUBLE : op->is_wide;
    instruction->traits |= op->is_vex ? 0 : TW_IS_BASELINE;
    instruction->bits = (uint16_t)op->bits;
    instruction->lanes = (uint8_t)(op->bits / (op->map > 4 ? 16 : is_double ? 64 : 32));
}

static bool is_last_register(unsigned number)
{
    return within(number, X86_REG_R10, X86_REG_R15) || within(number, X86_REG_R10D, X86_REG_R15D);
}

static void read_operands(const cs_insn *decoded, struct tw_instruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    for (const cs_x86_op *each = x86->operands; each < x86->operands + x86->op_count; each++) {
        if (each->type == X86_OP_MEM && each->mem.base == X86_REG_RBP && each->mem.disp < 0)
            instruction->traits |= TW_USES_FRAME;
        if (each->type == X86_OP_REG && is_last_register(each->reg))
            instruction->traits |= TW_USES_LAST_REGISTER;
    }
    const cs_x86_op *first = x86->operands, *last = first + (x86->op_count > 1);
    bool is_jump = decoded->id == X86_INS_JMP;
    if (x86->op_count && first->type == X86_OP_REG && (first->access & CS_AC_WRITE || is_jump))
        instruction->result = (uint16_t)first->reg;
    if (decoded->id == X86_INS_LEA && last->mem.base == X86_REG_RIP) {
        instruction->operation = TW_OP_SET;
        instruction->value = decoded->address + decoded->size + (uint64_t)last->mem.disp;
    } else if (decoded->id == X86_INS_ADD && instruction->result && last->type == X86_OP_REG) {
        instruction->operation = TW_OP_ADD;
        instruction->base = (uint16_t)last->reg;
    } else if ((is_jump || decoded->id == X86_INS_MOV) && last->type == X86_OP_MEM &&
               last->mem.scale == 8) {
        instruction->operation = TW_OP_LOAD;
        instruction->base = (uint16_t)last->mem.base;
        instruction->value = (uint64_t)last->mem.disp;
        instruction->width = 8;
    } else if (x86->op_count && last->type == X86_OP_IMM) {
        instruction->operation = decoded->id == X86_INS_CMP ? TW_OP_COMPARE : TW_OP_OTHER;
        instruction->value = (uint64_t)last->imm;
    }
}

static enum tw_flow flow_of(const struct tw_decoder *decoder)
{
    const cs_insn *decoded = decoder->decoded;
    switch (decoded->id) {
    case X86_INS_CALL:
        return TW_FLOW_CALL;
    case X86_INS_JMP:
        return decoded->detail->x86.operands->type == X86_OP_IMM ? TW_FLOW_JUMP : TW_FLOW_INDIRECT;
    case X86_INS_RET:
        return TW_FLOW_RETURN;
    case X86_INS_UD2:
    case X86_INS_HLT:
    case X86_INS_INT3:
        return TW_FLOW_STOP;
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE:
        return TW_FLOW_BRANCH;
    default:
        return cs_insn_group(decoder->handle, decoded, CS_GRP_JUMP) ? TW_FLOW_BRANCH : TW_FLOW_NEXT;
    }
}

bool tw_decode_x86(const struct tw_decoder *decoder, const uint8_t *code, size_t size,
                   struct tw_instruction *instruction)
{
    uint8_t padded[2 * LONGEST] = {0};
    memcpy(padded, code, size < LONGEST ? size : LONGEST);
    struct x86_opcode op = read_opcode(padded);
    classify(&op, instruction);
    if (op.is_vex) {
        instruction->size = (uint8_t)vex_length(&op, padded);
        return instruction->size > 0 && instruction->size <= size;
    }
    if (!tw_run_capstone(decoder, code, size, instruction->address))
        return false;
    const cs_insn *decoded = decoder->decoded;
    instruction->size = (uint8_t)decoded->size;
    instruction->flow = flow_of(decoder);
    if (decoded->id == X86_INS_JA || decoded->id == X86_INS_JBE)
        instruction->traits |= TW_IS_RANGE_CHECK;
    read_operands(decoded, instruction);
    return true;
}
