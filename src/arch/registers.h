/* What the unwinder and the sample sources need from a processor. Signal-safe. */
#ifndef TW_ARCH_REGISTERS_H
#define TW_ARCH_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TW_REGISTERS = 32, /* DWARF numbers lie below this */
    TW_KEPT_REGISTERS = 3,
    TW_CALL_BYTES = 8,
    TW_STUB_BYTES = 20,
    TW_CONTEXT_BYTES = 448, /* the part of a signal's context that has the registers */
};

/* DWARF's numbers for the stack pointer, and for the registers that are followed from frame to
 * frame: first the return address, then those in which code keeps the address of its frame. */
extern const uint8_t tw_arch_sp_register, tw_arch_kept_registers[TW_KEPT_REGISTERS];

/* Where a signal interrupted the thread; 0 where that is not known. */
uintptr_t tw_arch_context_pc(const void *context);
uintptr_t tw_arch_context_sp(const void *context);

/* Whether it came as a system call returned; false where that is not known. */
bool tw_arch_context_is_system_call(const void *context);

/* Copies a signal context's registers, by DWARF number. Returns a bit for each one copied. */
uint32_t tw_arch_context_registers(const void *context, uintptr_t registers[TW_REGISTERS]);

/* Whether these bytes can end with a call instruction. */
bool tw_arch_ends_with_call(const uint8_t code[TW_CALL_BYTES]);

/* Only with TW_HAS_LINK_REGISTER, where two kinds of code have no unwind table. The first says
 * whether these bytes are the rest of a PLT entry or a veneer, which have no frame. The second
 * gives the address of the signal's context, if they return from a handler, or else 0. */
bool tw_arch_is_linkers_stub(const uint8_t code[TW_STUB_BYTES]);
uintptr_t tw_arch_signal_context(const uint8_t code[TW_STUB_BYTES], uintptr_t sp);

/* A system call for a thread that has no errno of its own. Returns the result, or minus errno. */
long tw_arch_bare_syscall(long number, const long arguments[6]);
extern const bool tw_arch_has_bare_syscall;

#endif
