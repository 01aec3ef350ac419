/* What the runtime needs from a processor. mk/ picks one directory beside this file, which also
 * has cpu.h. Everything here is signal-safe. */
#ifndef TW_ARCH_ARCH_H
#define TW_ARCH_ARCH_H

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

/* The name under which the kernel lists the counter as a clock source, or NULL for no counter. */
extern const char *const tw_arch_counter_name;

/* Where a signal interrupted the thread; 0 where that is not known. */
uintptr_t tw_arch_context_pc(const void *context);
uintptr_t tw_arch_context_sp(const void *context);

/* The stack pointer that a longjmp to `buffer` restores, or 0 if that is not known. */
uintptr_t tw_arch_jump_target(const struct __jmp_buf_tag *buffer);

/* Points a module's hooks after inlining at the runtime, on a processor that has such hooks. */
void tw_arch_connect_fentry(void (**targets)(void));

/* One store of one byte, which is safe while other threads run the code. */
struct tw_patch {
    uint8_t *at;
    uint8_t value;
};

/* What the decoders may read, and the addresses that count as a hook. */
struct tw_code_view {
    bool (*readable)(const void *context, uintptr_t address, uintptr_t size);
    bool (*is_hook)(const void *context, uintptr_t address);
    const void *context;
};

/* If the instruction before `return_address` calls a hook, how to make it do nothing. */
bool tw_arch_plan_call(const struct tw_code_view *code, uintptr_t return_address,
                       struct tw_patch *patch);

/* If a jump to a hook starts at `address`, how to make it return. */
bool tw_arch_plan_jump(const struct tw_code_view *code, uintptr_t address, struct tw_patch *patch);

#endif
