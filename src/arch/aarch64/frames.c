/* Where on the stack a function's frame ends, and where a jump lands. */
#include "arch/arch.h"

#include "common/a64.h"

enum {
    SMALLEST_FRAME = 16,
    LONGEST_PROLOGUE_BYTES = 256,
};

static uint64_t bytes_pushed(uint32_t instruction)
{
    if (TW_A64_IS(instruction, LOWER_SP))
        return tw_a64_field(instruction, 10, 12) << 12 * tw_a64_field(instruction, 22, 1);
    if (TW_A64_IS(instruction, PUSH_PAIR) || TW_A64_IS(instruction, PUSH_DOUBLES))
        return -tw_a64_signed(instruction, 15, 7) * sizeof(uint64_t);
    return TW_A64_IS(instruction, PUSH) ? -tw_a64_signed(instruction, 12, 9) : 0;
}

/* GCC keeps the return address at the near end of a frame, so finding it tells nothing. Instead
 * this adds up the prologue, if that leads straight to the hook, as it does unless the function
 * was inlined. */
size_t tw_arch_frame_size(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                          uintptr_t hook_site)
{
    (void)call_site, (void)sp;
    size_t size = 0;
    if (hook_site - function > LONGEST_PROLOGUE_BYTES)
        return SMALLEST_FRAME;
    for (uintptr_t at = function; at + TW_A64_BYTES < hook_site; at += TW_A64_BYTES) {
        uint32_t instruction = __atomic_load_n((const uint32_t *)at, __ATOMIC_RELAXED);
        if (TW_A64_IS(instruction, CONTROL) && !TW_A64_IS(instruction, HINT))
            return SMALLEST_FRAME;
        size += bytes_pushed(instruction);
    }
    return size > SMALLEST_FRAME ? size : SMALLEST_FRAME;
}

/* glibc stores the stack pointer and the return address xor-ed with a secret. A buffer whose stack
 * pointer is known gives the secret away, and its return address shows whether that is so. */
uintptr_t tw_arch_jump_target(const struct __jmp_buf_tag *buffer)
{
    enum {
        RETURN_SLOT = 11,
        SP_SLOT = 13,
        NEARBY_BYTES = 256
    };
    jmp_buf known;
    uintptr_t sp, pc;
    (void)_setjmp(known);
    __asm__ volatile("mov %0, sp; adr %1, ." : "=r"(sp), "=r"(pc) : : "memory");
    uintptr_t secret = known->__jmpbuf[SP_SLOT] ^ sp;
    bool holds = pc - (known->__jmpbuf[RETURN_SLOT] ^ secret) + NEARBY_BYTES < 2UL * NEARBY_BYTES;
    return holds ? buffer->__jmpbuf[SP_SLOT] ^ secret : 0;
}
