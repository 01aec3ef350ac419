#include "symbols/plt.h"

#include <string.h>

#include "common/a64.h"

/* These give the address of the word that an entry jumps through, or 0. */

static uint64_t x86_slot(const struct tw_binary *binary, uint64_t address)
{
    static const struct {
        const char *start;
        size_t length;
    } preludes[] = {{"\xf3\x0f\x1e\xfa", 4}, /* endbr64 */
                    {"\x41\xbb", 6},         /* mov $index, %r11d */
                    {"\xf2", 1}};            /* bnd */
    static const uint8_t jump[] = {0xff, 0x25};
    int32_t distance;
    for (size_t i = 0; i < sizeof preludes / sizeof *preludes; i++) {
        const uint8_t *code = tw_binary_code(binary, EM_X86_64, address, preludes[i].length);
        if (code && memcmp(code, preludes[i].start, strlen(preludes[i].start)) == 0)
            address += preludes[i].length;
    }
    const uint8_t *code = tw_binary_code(binary, EM_X86_64, address, sizeof jump + sizeof distance);
    if (!code || memcmp(code, jump, sizeof jump) != 0)
        return 0;
    memcpy(&distance, code + sizeof jump, sizeof distance);
    return address + sizeof jump + sizeof distance + (uint64_t)distance;
}

static uint64_t a64_slot(const struct tw_binary *binary, uint64_t address)
{
    enum {
        PAGE_BITS = 12
    };
    uint32_t words[3];
    const uint8_t *code = tw_binary_code(binary, EM_AARCH64, address, sizeof words);
    if (!code)
        return 0;
    memcpy(words, code, sizeof words);
    size_t first = words[0] == TW_A64_BTI_C;
    uint32_t adrp = words[first], load = words[first + 1];
    if (!TW_A64_IS(adrp, ADRP) || !TW_A64_IS(load, LOAD))
        return 0;
    uint64_t page = ((address + first * TW_A64_BYTES) >> PAGE_BITS) +
                    (tw_a64_signed(adrp, 5, 19) << 2 | tw_a64_field(adrp, 29, 2));
    return (page << PAGE_BITS) + tw_a64_field(load, 10, 12) * sizeof(uint64_t);
}

uint64_t tw_past_plt_entry(const struct tw_binary *binary, uint64_t address)
{
    if (!strstr(tw_binary_section(binary, address), "plt"))
        return address;
    uint64_t slot = x86_slot(binary, address) | a64_slot(binary, address);
    const struct tw_symbol *version = slot ? tw_binary_version_in_slot(binary, slot) : NULL;
    return version ? version->address : address;
}

/* The slot that a call goes through, by way of an entry or not; or 0. */
static uint64_t slot_of_call(const struct tw_binary *binary, uint64_t return_address)
{
    enum {
        CALL = 0xe8,
        INDIRECT = 0xff,
        THROUGH_SLOT = 0x15,
        A64_BL = 0x25
    };
    uint32_t word;
    const uint8_t *x86 = tw_binary_code(binary, EM_X86_64, return_address - 6, 6);
    const uint8_t *a64 =
        tw_binary_code(binary, EM_AARCH64, return_address - sizeof word, sizeof word);
    if (!x86 && !a64)
        return 0;
    memcpy(&word, x86 ? x86 + 2 : a64, sizeof word);
    if (!x86)
        return word >> 26 == A64_BL
                   ? a64_slot(binary,
                              return_address + (tw_a64_signed(word, 0, 26) - 1) * TW_A64_BYTES)
                   : 0;
    uint64_t target = return_address + (uint64_t)(int32_t)word;
    if (x86[1] == CALL)
        return x86_slot(binary, target);
    return x86[0] == INDIRECT && x86[1] == THROUGH_SLOT ? target : 0;
}

const char *tw_imported_callee(const struct tw_binary *binary, uint64_t return_address)
{
    return tw_binary_import(binary, slot_of_call(binary, return_address));
}

uint64_t tw_own_callee(const struct tw_binary *binary, uint64_t return_address)
{
    return tw_binary_own_import(binary, slot_of_call(binary, return_address));
}
