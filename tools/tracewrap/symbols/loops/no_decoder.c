/* Takes the place of the decode*.c files where Capstone is not installed. */
#include "symbols/loops/instructions.h"

const char *const tw_missing_decoder = "libcapstone-dev";

bool tw_decode(int machine, const uint8_t *code, size_t size, uint64_t address,
               struct tw_instruction **instructions)
{
    (void)machine, (void)code, (void)size, (void)address, (void)instructions;
    return false;
}
