#include "symbols/hook_sites.h"

#include <string.h>

#include "common/a64.h"
#include "common/inline_hook.h"

/* One for each processor. */
struct decoder {
    /* Of a call or jump, or else 0. */
    uint64_t (*branch_target)(const struct tw_binary *binary, uint64_t address);
    size_t (*move_length)(const struct tw_binary *binary, uint64_t address);
    int most_moves; /* two arguments are loaded, and some registers are saved */
};

static uint64_t x86_branch_target(const struct tw_binary *binary, uint64_t address)
{
    enum {
        CALL = 0xe8,
        JUMP = 0xe9,
        CALL_BYTES = 5
    };
    const uint8_t *code = tw_binary_code(binary, EM_X86_64, address, CALL_BYTES);
    int32_t distance;
    if (!code || (*code != CALL && *code != JUMP))
        return 0;
    memcpy(&distance, code + 1, sizeof distance);
    return address + CALL_BYTES + (uint64_t)distance;
}

/* The length of the mov or lea at the address, or 0 if there is something else. */
static size_t x86_move_length(const struct tw_binary *binary, uint64_t address)
{
    enum {
        REX_W = 0x48,
        STORE = 0x89,
        LOAD = 0x8b,
        LEA = 0x8d,
        SET_EDI = 0xbf,
        SIB = 4,
        RIP = 5
    };
    const uint8_t *code = tw_binary_code(binary, EM_X86_64, address, 3);
    if (code && code[0] == SET_EDI)
        return 5;
    if (!code || (code[0] & ~7) != REX_W || (code[1] != STORE && code[1] != LOAD && code[1] != LEA))
        return 0;
    unsigned mode = code[2] >> 6, base = code[2] & 7;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == RIP) ? 4 : 0;
    return 3 + (mode != 3 && base == SIB) + displacement;
}

/* 0, which is no instruction, if there is none. */
static uint32_t a64_instruction(const struct tw_binary *binary, uint64_t address)
{
    const uint8_t *code = tw_binary_code(binary, EM_AARCH64, address, TW_A64_BYTES);
    uint32_t instruction = 0;
    if (code)
        memcpy(&instruction, code, sizeof instruction);
    return instruction;
}

static uint64_t a64_branch_target(const struct tw_binary *binary, uint64_t address)
{
    uint32_t instruction = a64_instruction(binary, address);
    bool branches = TW_A64_IS(instruction, B) || TW_A64_IS(instruction, BL);
    return branches ? tw_a64_branch_target(address, instruction) : 0;
}

/* The arguments are x0 and x1, and the second comes through the link register, to be stripped. */
static size_t a64_move_length(const struct tw_binary *binary, uint64_t address)
{
    uint32_t instruction = a64_instruction(binary, address);
    unsigned result = tw_a64_field(instruction, 0, 5);
    bool moves = TW_A64_IS(instruction, MOVE) || TW_A64_IS(instruction, ADRP) ||
                 TW_A64_IS(instruction, ADD_CONSTANT) || TW_A64_IS(instruction, LOAD);
    bool saves = TW_A64_IS(instruction, MOVE) && tw_a64_field(instruction, 16, 5) == TW_A64_LR;
    bool prepares =
        instruction == TW_A64_XPACLRI || saves || (moves && (result <= 1 || result == TW_A64_LR));
    return prepares ? TW_A64_BYTES : 0;
}

static bool is_mark(const struct tw_binary *binary, int machine, uint64_t address)
{
    const struct tw_inline_hook *hook =
        (const void *)tw_binary_code(binary, machine, address, sizeof *hook);
    return hook && hook->mark == TW_INLINE_HOOK_MARK;
}

/* A linker may make x86-64's jump a shorter one, and put a NOP before it. */
bool tw_is_in_hook_stub(const struct tw_binary *binary, uint64_t address)
{
    bool found = is_mark(binary, EM_X86_64, address + TW_X86_STUB_BYTES) ||
                 is_mark(binary, EM_X86_64, address + TW_X86_STUB_BYTES - 1);
    for (uint64_t left = TW_A64_STUB_BYTES; left > 0; left -= TW_A64_BYTES)
        found = found || is_mark(binary, EM_AARCH64, address + left);
    return found;
}

static bool is_hook(const struct tw_binary *binary, uint64_t address)
{
    static const char prefix[] = "__cyg_profile_func_";
    const struct tw_symbol *symbol = tw_binary_symbol(binary, address);
    return symbol && symbol->address == address && !strncmp(symbol->name, prefix, strlen(prefix));
}

static bool leads_to_hook(struct decoder decoder, const struct tw_binary *binary, uint64_t address)
{
    size_t length = 1;
    for (int moves = 0; moves <= decoder.most_moves && length; moves++, address += length) {
        if (is_hook(binary, decoder.branch_target(binary, address)))
            return true;
        length = decoder.move_length(binary, address);
    }
    return false;
}

bool tw_is_at_hook_site(const struct tw_binary *binary, uint64_t address)
{
    const struct decoder x86 = {x86_branch_target, x86_move_length, 4};
    const struct decoder a64 = {a64_branch_target, a64_move_length, 6};
    uint64_t target = x86_branch_target(binary, address) | a64_branch_target(binary, address);
    return (target && tw_is_in_hook_stub(binary, target)) || leads_to_hook(x86, binary, address) ||
           leads_to_hook(a64, binary, address);
}
