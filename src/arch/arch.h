/* What the hooks need from a processor. Everything here is signal-safe.
 *
 * mk/ picks one directory beside this file. It defines these, registers.h and floats.h, and has
 * relay.h, and cpu.h with what must be inline:
 *
 *   tw_arch_counter()            reads the counter
 *   tw_arch_strip_signature()    the address in a return address that was read from the stack
 *   TW_VDSO_CLOCK                the vDSO's name for clock_gettime(), or "" to use libc's
 *   TW_HAS_LINK_REGISTER         whether a call leaves its return address in a register
 *   TW_SAVE_AREA_BYTES           room that each thread keeps for a hook to save registers in
 *   TW_HAS_FENTRY                whether its fentry.S has hooks after inlining
 *   TW_HAS_INLINE_HOOKS          whether it has inline_entries.S, and hook_call.h with these:
 *
 *   TW_STUB_JUMP_BYTES           how far into an inline hook's stub its record is
 *   TW_KEEPS_REGISTERS           the attributes of the C function that such a hook reaches,
 *   TW_INLINE_HOOK_PARAMETERS    its parameters,
 *   TW_INLINE_HOOK_CALL()        and inside it, its struct tw_hook_call
 *   tw_arch_call_slow_path()     calls from there a function that may use any register */
#ifndef TW_ARCH_ARCH_H
#define TW_ARCH_ARCH_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- The counter ---- */

/* The name under which the kernel lists the counter as a clock source, or NULL for no counter. */
extern const char *const tw_arch_counter_name;

/* Whether every such processor must have a steady one, so that it needs no word of the kernel's. */
extern const bool tw_arch_counter_is_required;

/* Before the first reading. */
void tw_arch_counter_init(void);

/* ---- Vectors ---- */

/* The name of the widest that it offers, if those are wider than 128 bits; else "". */
const char *tw_arch_wide_vectors(void);

/* ---- Frames ---- */

/* How far above `sp` the stack frame is known to reach, of a function that is in its entry hook. */
size_t tw_arch_frame_size(uintptr_t function, uintptr_t call_site, uintptr_t sp,
                          uintptr_t hook_site);

/* The stack pointer that a longjmp to `buffer` restores, or 0 if that is not known. */
uintptr_t tw_arch_jump_target(const struct __jmp_buf_tag *buffer);

/* ---- Hooks that keep every register ---- */

/* These point a module's hooks at the runtime. Each exists only with its kind of hook. */
void tw_arch_connect_fentry(void (**targets)(void));
void tw_arch_connect_inline_hooks(void (**targets)(void));

/* One call of an inline hook. The two pointers are its function's, and `site` is where it returns.
 */
struct tw_hook_call {
    uintptr_t sp, site, frame_pointer;
    const struct tw_inline_hook *hook;
};

typedef void tw_slow_path(uintptr_t sp, uintptr_t site, uintptr_t frame_pointer,
                          const struct tw_inline_hook *hook);

/* ---- Rewriting ---- */

/* One store, which is safe while other threads run the code. */
struct tw_patch {
    uintptr_t at;
    uint32_t value;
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

/* Makes the store, to a page that is writable, and sees to the caches. */
void tw_arch_patch(const struct tw_patch *patch);

/* What the loader gives mprotect() for the code of a module whose note has these GNU properties. */
int tw_arch_code_protection(const uint32_t *properties, size_t size);

#endif
