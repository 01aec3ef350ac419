/* The A64 instructions that the runtime and the tool recognise. Operands are 64-bit registers. */
#ifndef TW_COMMON_A64_H
#define TW_COMMON_A64_H

#include <stdint.h>

enum {
    TW_A64_BYTES = 4,
    TW_A64_IP0 = 16, /* this register and the next are the linker's to use */
    TW_A64_IP1 = 17,
    TW_A64_LR = 30,
    TW_A64_SP = 31,
};

#define TW_A64_NOP 0xd503201fU
#define TW_A64_RET 0xd65f03c0U
#define TW_A64_BTI_C 0xd503245fU
#define TW_A64_AUTIA1716 0xd503219fU
#define TW_A64_XPACLRI 0xd50320ffU

/* Those with operands have a mask for the bits that are fixed. */
#define TW_A64_IS(instruction, name) (((instruction)&TW_A64_##name##_MASK) == TW_A64_##name)

#define TW_A64_B 0x14000000U
#define TW_A64_B_MASK 0xfc000000U
#define TW_A64_BL 0x94000000U
#define TW_A64_BL_MASK 0xfc000000U
#define TW_A64_BR 0xd61f0000U
#define TW_A64_BR_MASK 0xfffffc1fU
#define TW_A64_BLR 0xd63f0000U
#define TW_A64_BLR_MASK 0xfffffc1fU
#define TW_A64_CONTROL 0x14000000U /* any branch, exception or system instruction */
#define TW_A64_CONTROL_MASK 0x1c000000U
#define TW_A64_HINT 0xd503201fU
#define TW_A64_HINT_MASK 0xfffff01fU
#define TW_A64_ADR 0x10000000U
#define TW_A64_ADR_MASK 0x9f000000U
#define TW_A64_ADRP 0x90000000U
#define TW_A64_ADRP_MASK 0x9f000000U
#define TW_A64_ADD_CONSTANT 0x91000000U
#define TW_A64_ADD_CONSTANT_MASK 0xffc00000U
#define TW_A64_ADD_REGISTER 0x8b000000U
#define TW_A64_ADD_REGISTER_MASK 0xffe0fc00U
#define TW_A64_MOVE 0xaa0003e0U
#define TW_A64_MOVE_MASK 0xffe0ffe0U
#define TW_A64_LOAD 0xf9400000U /* from a register plus a constant */
#define TW_A64_LOAD_MASK 0xffc00000U
#define TW_A64_LOAD_LITERAL 0x58000000U
#define TW_A64_LOAD_LITERAL_MASK 0xff000000U
#define TW_A64_LOWER_SP 0xd10003ffU /* sub sp, sp, #constant */
#define TW_A64_LOWER_SP_MASK 0xff8003ffU
#define TW_A64_PUSH 0xf8100fe0U /* str x, [sp, #-constant]! and the same of a d register */
#define TW_A64_PUSH_MASK 0xfbf00fe0U
#define TW_A64_PUSH_PAIR 0xa9a003e0U /* stp x, x, [sp, #-constant]! */
#define TW_A64_PUSH_PAIR_MASK 0xffe003e0U
#define TW_A64_PUSH_DOUBLES 0x6da003e0U
#define TW_A64_PUSH_DOUBLES_MASK 0xffe003e0U

static inline unsigned tw_a64_field(uint32_t instruction, unsigned lowest, unsigned bits)
{
    return instruction >> lowest & ((1U << bits) - 1);
}

/* A negative number comes out as what must be added to an address. */
static inline uint64_t tw_a64_signed(uint32_t instruction, unsigned lowest, unsigned bits)
{
    uint64_t sign = 1ULL << (bits - 1);
    return (tw_a64_field(instruction, lowest, bits) ^ sign) - sign;
}

/* Of a B or a BL. */
static inline uint64_t tw_a64_branch_target(uint64_t address, uint32_t instruction)
{
    return address + tw_a64_signed(instruction, 0, 26) * TW_A64_BYTES;
}

#endif
