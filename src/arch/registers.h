/* What the unwinder and the sample sources need from a processor. Signal-safe. */
#ifndef TW_ARCH_REGISTERS_H
#define TW_ARCH_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TW_REGISTERS = 32, /* DWARF numbers lie below this */
    TW_KEPT_REGISTERS = 3,
    TW_CALL_BYTES = 8,
};

/* DWARF's numbers for the stack pointer, and for the registers that are followed from frame to
 * frame: first the return address, then those in which code keeps the address of its frame. */
extern const uint8_t tw_arch_sp_register, tw_arch_kept_registers[TW_KEPT_REGISTERS];

/* Copies a signal context's registers, by DWARF number. Returns a bit for each one copied. */
uint32_t tw_arch_context_registers(const void *context, uintptr_t registers[TW_REGISTERS]);

/* Whether these bytes can end with a call instruction. */
bool tw_arch_ends_with_call(const uint8_t code[TW_CALL_BYTES]);

/* A system call for a thread that has no errno of its own. Returns the result, or minus errno. */
long tw_arch_bare_syscall(long number, const long arguments[6]);
extern const bool tw_arch_has_bare_syscall;

#endif
