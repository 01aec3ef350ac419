/* Recognises calls and jumps to a hook: direct, through the PLT, or through the GOT. */
#include "arch/arch.h"

#include <sys/mman.h>

enum {
    CALL = 0xe8,     /* call rel32 */
    JUMP = 0xe9,     /* jmp rel32 */
    INDIRECT = 0xff, /* and one of the next two: call or jmp *rel32(%rip) */
    CALL_RIP = 0x15,
    JUMP_RIP = 0x25,
    COMPARE_EAX = 0x3d, /* cmp $imm32, %eax: as long as CALL, and changes only flags */
    COMPARE_RIP = 0x3b, /* cmp rel32(%rip), %edx, in place of INDIRECT */
    RETURN = 0xc3,
    BND_PREFIX = 0xf2,
    MOVE_R11 = 0xbb41, /* mov $imm32, %r11d, which starts mold's PLT entries */
    DIRECT_SIZE = 5,
    INDIRECT_SIZE = 6,
    LONGEST_STUB = 16,
};
#define ENDBR64 0xfa1e0ff3U

static uint64_t peek(uintptr_t address, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)((const uint8_t *)address)[i] << (8 * i);
    return value;
}

/* The target of an instruction that ends at `end` with a 32-bit displacement. */
static uintptr_t target(uintptr_t end)
{
    return end + (uintptr_t)(int32_t)peek(end - 4, 4);
}

static bool slot_holds_hook(const struct tw_code_view *code, uintptr_t slot)
{
    return code->readable(code->context, slot, 8) && code->is_hook(code->context, peek(slot, 8));
}

static bool leads_to_hook(const struct tw_code_view *code, uintptr_t address)
{
    if (code->is_hook(code->context, address))
        return true;
    if (!code->readable(code->context, address, LONGEST_STUB))
        return false;
    address += peek(address, 4) == ENDBR64 ? 4 : 0;
    address += peek(address, 2) == MOVE_R11 ? 6 : peek(address, 1) == BND_PREFIX;
    return peek(address, 2) == (INDIRECT | JUMP_RIP << 8) &&
           slot_holds_hook(code, target(address + INDIRECT_SIZE));
}

static bool is_direct(const struct tw_code_view *code, uintptr_t start, uint8_t opcode)
{
    return code->readable(code->context, start, DIRECT_SIZE) && peek(start, 1) == opcode &&
           leads_to_hook(code, target(start + DIRECT_SIZE));
}

static bool is_indirect(const struct tw_code_view *code, uintptr_t start, uint8_t form)
{
    return code->readable(code->context, start, INDIRECT_SIZE) &&
           peek(start, 2) == (INDIRECT | (unsigned)form << 8) &&
           slot_holds_hook(code, target(start + INDIRECT_SIZE));
}

bool tw_arch_plan_call(const struct tw_code_view *code, uintptr_t return_address,
                       struct tw_patch *patch)
{
    if (is_direct(code, return_address - DIRECT_SIZE, CALL)) {
        *patch = (struct tw_patch){return_address - DIRECT_SIZE, COMPARE_EAX};
        return true;
    }
    *patch = (struct tw_patch){return_address - INDIRECT_SIZE, COMPARE_RIP};
    return is_indirect(code, return_address - INDIRECT_SIZE, CALL_RIP);
}

bool tw_arch_plan_jump(const struct tw_code_view *code, uintptr_t address, struct tw_patch *patch)
{
    *patch = (struct tw_patch){address, RETURN};
    return is_direct(code, address, JUMP) || is_indirect(code, address, JUMP_RIP);
}

/* A store of one byte cannot be seen in part, and the caches follow it by themselves. */
void tw_arch_patch(const struct tw_patch *patch)
{
    __atomic_store_n((uint8_t *)patch->at, (uint8_t)patch->value, __ATOMIC_RELEASE);
}

int tw_arch_code_protection(const uint32_t *properties, size_t size)
{
    (void)properties, (void)size;
    return PROT_READ | PROT_EXEC;
}
