/* Recognises branches to a hook, direct or through veneers and the PLT, and rewrites them.
 *
 * While other threads may run an instruction, the architecture allows it to change only among a
 * few, which include B, BL and NOP but neither BLR nor RET. So a call through a register stays, and
 * a jump is sent to a RET that is already there. */
#include "arch/arch.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "common/a64.h"

enum {
    LONGEST_DETOUR = 16, /* instructions: a veneer, then a PLT entry */
    BRANCH_REACH = 1 << 27,
    RETURN_SEARCH = 16 * 1024, /* instructions */
};

static bool fetch(const struct tw_code_view *code, uintptr_t address, uint32_t *instruction)
{
    if (address % TW_A64_BYTES || !code->readable(code->context, address, TW_A64_BYTES))
        return false;
    *instruction = __atomic_load_n((const uint32_t *)address, __ATOMIC_RELAXED);
    return true;
}

/* 0, which leads nowhere, if it cannot be read. */
static uintptr_t word_at(const struct tw_code_view *code, uintptr_t address)
{
    uintptr_t word = 0;
    if (code->readable(code->context, address, sizeof word))
        __builtin_memcpy(&word, (const void *)address, sizeof word);
    return word;
}

/* Runs one instruction of a linker's, on registers of which only x16 and x17 are ever known.
 * Returns the next one's address, or 0 for any other instruction. */
static uintptr_t follow(const struct tw_code_view *code, uintptr_t pc, uint32_t instruction,
                        uintptr_t x[static 32])
{
    unsigned result = tw_a64_field(instruction, 0, 5);
    uintptr_t first = x[tw_a64_field(instruction, 5, 5)];
    uintptr_t constant = tw_a64_field(instruction, 10, 12);
    uintptr_t words = tw_a64_signed(instruction, 5, 19) * TW_A64_BYTES;
    uintptr_t distance = words + tw_a64_field(instruction, 29, 2);
    if (instruction == TW_A64_BTI_C || instruction == TW_A64_AUTIA1716)
        return pc + TW_A64_BYTES;
    if (TW_A64_IS(instruction, B))
        return tw_a64_branch_target(pc, instruction);
    if (TW_A64_IS(instruction, BR))
        return first;
    if (result != TW_A64_IP0 && result != TW_A64_IP1)
        return 0;
    if (TW_A64_IS(instruction, ADRP))
        x[result] = ((pc >> 12) + distance) << 12;
    else if (TW_A64_IS(instruction, ADR))
        x[result] = pc + distance;
    else if (TW_A64_IS(instruction, ADD_CONSTANT))
        x[result] = first + constant;
    else if (TW_A64_IS(instruction, ADD_REGISTER))
        x[result] = first + x[tw_a64_field(instruction, 16, 5)];
    else if (TW_A64_IS(instruction, LOAD))
        x[result] = word_at(code, first + constant * sizeof *x);
    else if (TW_A64_IS(instruction, LOAD_LITERAL))
        x[result] = word_at(code, pc + words);
    else
        return 0;
    return pc + TW_A64_BYTES;
}

static bool leads_to_hook(const struct tw_code_view *code, uintptr_t pc)
{
    uintptr_t x[32] = {0};
    uint32_t instruction;
    for (int steps = 0; !code->is_hook(code->context, pc); steps++) {
        if (steps == LONGEST_DETOUR || !pc || !fetch(code, pc, &instruction))
            return false;
        pc = follow(code, pc, instruction, x);
    }
    return true;
}

bool tw_arch_plan_call(const struct tw_code_view *code, uintptr_t return_address,
                       struct tw_patch *patch)
{
    uint32_t call;
    *patch = (struct tw_patch){return_address - TW_A64_BYTES, TW_A64_NOP};
    return fetch(code, patch->at, &call) && TW_A64_IS(call, BL) &&
           leads_to_hook(code, tw_a64_branch_target(patch->at, call));
}

/* Makes the branch go to the first RET on the way from `at`, if that is within its reach. */
static bool aim_at_return(const struct tw_code_view *code, uintptr_t at, intptr_t step,
                          struct tw_patch *patch)
{
    uint32_t instruction = 0;
    for (int left = RETURN_SEARCH;
         left && fetch(code, at, &instruction) && instruction != TW_A64_RET; left--)
        at += (uintptr_t)step;
    uintptr_t distance = at - patch->at;
    patch->value = TW_A64_B | (uint32_t)(distance / TW_A64_BYTES & ~TW_A64_B_MASK);
    return instruction == TW_A64_RET && distance + BRANCH_REACH < 2UL * BRANCH_REACH;
}

/* The hook's own RET is best, since a sample that lands on it is then the runtime's. */
bool tw_arch_plan_jump(const struct tw_code_view *code, uintptr_t address, struct tw_patch *patch)
{
    uint32_t jump;
    patch->at = address;
    return fetch(code, address, &jump) && TW_A64_IS(jump, B) &&
           leads_to_hook(code, tw_a64_branch_target(address, jump)) &&
           (aim_at_return(code, tw_a64_branch_target(address, jump), TW_A64_BYTES, patch) ||
            aim_at_return(code, address, -TW_A64_BYTES, patch));
}

/* Other processors see the new instruction once their caches are told. Until their next exception
 * they may still run the old one, whose hook returns early. */
void tw_arch_patch(const struct tw_patch *patch)
{
    __atomic_store_n((uint32_t *)patch->at, patch->value, __ATOMIC_RELEASE);
    __builtin___clear_cache((char *)patch->at, (char *)patch->at + TW_A64_BYTES);
}

/* The constants are spelt out, since older headers lack them. */
int tw_arch_code_protection(const uint32_t *properties, size_t size)
{
    const uint32_t features = 0xc0000000, has_landing_pads = 1;
    const unsigned long processor_has_bti = 1 << 17;
    const int protect_branches = 0x10;
    /* Each has a type, a size, and contents that are padded to 8 bytes. */
    for (size_t i = 0; i + 2 < size / sizeof *properties;
         i += 2 + (properties[i + 1] + 7UL) / 8 * 2)
        if (properties[i] == features && properties[i + 2] & has_landing_pads &&
            getauxval(AT_HWCAP2) & processor_has_bti)
            return PROT_READ | PROT_EXEC | protect_branches;
    return PROT_READ | PROT_EXEC;
}
