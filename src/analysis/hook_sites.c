#include "analysis/hook_sites.h"

#include <string.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    CALL_BYTES = 5,
    MOST_MOVES = 4, /* two arguments are loaded, and some registers are saved */
};

static bool calls_hook(const struct tw_binary *binary, uint64_t address)
{
    static const char prefix[] = "__cyg_profile_func_";
    const uint8_t *code = tw_binary_code(binary, EM_X86_64, address, CALL_BYTES);
    int32_t distance;
    if (!code || (*code != CALL && *code != JUMP))
        return false;
    memcpy(&distance, code + 1, sizeof distance);
    uint64_t target = address + CALL_BYTES + (uint64_t)distance;
    const struct tw_symbol *symbol = tw_binary_symbol(binary, target);
    return symbol && symbol->address == target && !strncmp(symbol->name, prefix, strlen(prefix));
}

/* The length of the mov or lea at the address, or 0 if there is something else. */
static size_t move_length(const struct tw_binary *binary, uint64_t address)
{
    enum {
        REX_W = 0x48,
        STORE = 0x89,
        LOAD = 0x8b,
        LEA = 0x8d,
        SET_EDI = 0xbf,
        SIB = 4,
        RIP = 5
    };
    const uint8_t *code = tw_binary_code(binary, EM_X86_64, address, 3);
    if (code && code[0] == SET_EDI)
        return 5;
    if (!code || (code[0] & ~7) != REX_W || (code[1] != STORE && code[1] != LOAD && code[1] != LEA))
        return 0;
    unsigned mode = code[2] >> 6, base = code[2] & 7;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == RIP) ? 4 : 0;
    return 3 + (mode != 3 && base == SIB) + displacement;
}

bool tw_is_at_hook_site(const struct tw_binary *binary, uint64_t address)
{
    size_t length = 1;
    for (int moves = 0; moves <= MOST_MOVES && length; moves++, address += length) {
        if (calls_hook(binary, address))
            return true;
        length = move_length(binary, address);
    }
    return false;
}
