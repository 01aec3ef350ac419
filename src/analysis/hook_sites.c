#include "analysis/hook_sites.h"

#include <string.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    CALL_BYTES = 5,
    SET_UP_BYTES = 16, /* two arguments are loaded */
};

static bool calls_hook(const struct tw_binary *binary, uint64_t address)
{
    static const char prefix[] = "__cyg_profile_func_";
    const uint8_t *code = tw_binary_x86_code(binary, address, CALL_BYTES);
    int32_t distance;
    if (!code || (*code != CALL && *code != JUMP))
        return false;
    memcpy(&distance, code + 1, sizeof distance);
    uint64_t target = address + CALL_BYTES + (uint64_t)distance;
    const struct tw_symbol *symbol = tw_binary_symbol(binary, target);
    return symbol && symbol->address == target && !strncmp(symbol->name, prefix, strlen(prefix));
}

/* A sample has the address of the instruction after the one that took the time. */
bool tw_is_at_hook_site(const struct tw_binary *binary, uint64_t address)
{
    for (uint64_t start = address - CALL_BYTES; start != address + SET_UP_BYTES; start++)
        if (calls_hook(binary, start))
            return true;
    return false;
}
