#include "symbols/loops/decode.h"

#include <elf.h>

#include "base/containers.h"

const char *const tw_missing_decoder = NULL;

/* Capstone builds large tables for each handle, so there is one for each processor. */
static const struct tw_decoder *decoder_for(bool is_x86)
{
    static struct tw_decoder decoders[2];
    struct tw_decoder *decoder = &decoders[is_x86];
    if (decoder->decoded)
        return decoder;
    if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
                &decoder->handle) != CS_ERR_OK)
        return NULL;
    cs_option(decoder->handle, CS_OPT_DETAIL, is_x86 ? CS_OPT_ON : CS_OPT_OFF);
    decoder->decoded = cs_malloc(decoder->handle);
    return decoder->decoded ? decoder : NULL;
}

bool tw_decode(int machine, const uint8_t *code, size_t size, uint64_t address,
               struct tw_instruction **instructions)
{
    bool is_x86 = machine == EM_X86_64;
    const struct tw_decoder *decoder = is_x86 || machine == EM_AARCH64 ? decoder_for(is_x86) : NULL;
    if (!decoder || address + size < address)
        return false;
    for (size_t at = 0; at < size; at += arrlast(*instructions).size) {
        struct tw_instruction instruction = {.address = address + at, .lanes = 1};
        if (!(is_x86 ? tw_decode_x86 : tw_decode_a64)(decoder, code + at, size - at, &instruction))
            return false;
        arrput(*instructions, instruction);
    }
    return true;
}
