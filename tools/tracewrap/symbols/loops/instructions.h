/* Machine instructions, with only what the search for loops needs to know of them. */
#ifndef TW_SYMBOLS_LOOPS_INSTRUCTIONS_H
#define TW_SYMBOLS_LOOPS_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tw_flow {
    TW_FLOW_NEXT,
    TW_FLOW_CALL,
    TW_FLOW_BRANCH, /* to its target or to the next */
    TW_FLOW_JUMP,
    TW_FLOW_INDIRECT,
    TW_FLOW_RETURN,
    TW_FLOW_STOP, /* a trap, or a call that does not return */
};

enum tw_instruction_trait {
    TW_IS_FLOATING = 1 << 0, /* floating-point arithmetic */
    TW_IS_PACKED = 1 << 1,   /* computes, loads or stores several numbers at once */
    TW_IS_DIVISION = 1 << 2, /* or a square root */
    TW_IS_GATHER = 1 << 3,   /* or a scatter */
    TW_IS_BASELINE = 1 << 4, /* packed, in the set that every such processor has: SSE or Neon */
    TW_IS_LIBM_CALL = 1 << 5,
    TW_IS_HOOK = 1 << 6,
    TW_IS_RANGE_CHECK = 1 << 7,     /* a branch on "above" or "not above" */
    TW_USES_FRAME = 1 << 8,         /* has an operand in the stack frame */
    TW_USES_LAST_REGISTER = 1 << 9, /* one of those that only an optimiser gets round to */
    TW_CALLS_HOOKED = 1 << 10, /* a static function, which might be inlined but for its hooks */
};

/* The steps by which a jump finds its target in a table. */
enum tw_operation {
    TW_OP_OTHER,
    TW_OP_SET,     /* result = value */
    TW_OP_OFFSET,  /* result = base + value */
    TW_OP_ADD,     /* result = base + (index << shift) */
    TW_OP_LOAD,    /* result = the `width` bytes at base + value + some index */
    TW_OP_COMPARE, /* with value */
};

struct tw_instruction {
    uint64_t address;
    uint64_t value; /* or the target of a direct call, branch or jump */
    uint16_t traits;
    uint16_t bits; /* of a packed one; 0 if the processor decides, as with SVE */
    uint8_t size, flow, lanes;
    uint8_t operation, shift, width;
    bool is_signed;               /* the entry that is loaded or added */
    uint16_t result, base, index; /* registers, or 0. An indirect jump goes to its `result` */
};

/* The package that a tool without a decoder lacked when it was built; else NULL. */
extern const char *const tw_missing_decoder;

/* Appends to an array the instructions of code for an EM_ machine. Fails if any is not known. */
bool tw_decode(int machine, const uint8_t *code, size_t size, uint64_t address,
               struct tw_instruction **instructions);

#endif
