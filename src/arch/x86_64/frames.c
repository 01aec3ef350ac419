/* Where on the stack a function's frame ends, and where a jump lands. */
#include "arch/arch.h"

enum {
    FRAME_SEARCH_BYTES = 4096
};

/* The function's return address is in its stack frame, so the frame reaches at least that far. */
size_t tw_arch_frame_size(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                          uintptr_t hook_site)
{
    (void)function, (void)hook_site;
    const uintptr_t *stack = (const uintptr_t *)sp;
    size_t words = 0;
    while (words < FRAME_SEARCH_BYTES / sizeof *stack && stack[words] != call_site)
        words++;
    return (words + 1) * sizeof *stack;
}

/* glibc stores the stack pointer xor-ed with a secret and then rotated. */
static uintptr_t unrotated_sp(const struct __jmp_buf_tag *buffer)
{
    enum {
        SP_SLOT = 6,
        ROTATION = 17
    };
    uintptr_t stored = (uintptr_t)buffer->__jmpbuf[SP_SLOT];
    return stored >> ROTATION | stored << (64 - ROTATION);
}

uintptr_t tw_arch_jump_target(const struct __jmp_buf_tag *buffer)
{
    uintptr_t secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));

    /* That is not a promise of glibc's, so try it on a buffer whose answer is known. */
    jmp_buf known;
    (void)_setjmp(known);
    bool holds = (uintptr_t)known - (unrotated_sp(known) ^ secret) < 1024;
    return holds ? unrotated_sp(buffer) ^ secret : 0;
}
