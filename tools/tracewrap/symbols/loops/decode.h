/* One decoder for each processor. */
#ifndef TW_SYMBOLS_LOOPS_DECODE_H
#define TW_SYMBOLS_LOOPS_DECODE_H

#include <capstone/capstone.h>

#include "symbols/loops/instructions.h"

struct tw_decoder {
    csh handle;
    cs_insn *decoded;
};

/* Each fills in an instruction whose address is set, from at most `size` bytes. */
bool tw_decode_x86(const struct tw_decoder *decoder, const uint8_t *code, size_t size,
                   struct tw_instruction *instruction);
bool tw_decode_a64(const struct tw_decoder *decoder, const uint8_t *code, size_t size,
                   struct tw_instruction *instruction);

static inline bool tw_run_capstone(const struct tw_decoder *decoder, const uint8_t *code,
                                   size_t size, uint64_t address)
{
    return cs_disasm_iter(decoder->handle, &code, &size, &address, decoder->decoded);
}

#endif
