#include "common/unwind_table.h"

/* The one layout that linkers write: version 1, and entries of two 32-bit offsets. */
struct __attribute__((packed)) layout {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frame;
    uint32_t count;
    struct __attribute__((packed)) {
        int32_t function, description;
    } entries[];
};
enum {
    UDATA4 = 0x03,
    DATAREL_SDATA4 = 0x3b
};

bool tw_unwind_table_find(const struct tw_unwind_table *table, uint64_t address, uint64_t *start,
                          uint64_t *description)
{
    const struct layout *header = table->bytes;
    if (table->size < sizeof *header || header->version != 1 || header->count_encoding != UDATA4 ||
        header->table_encoding != DATAREL_SDATA4 ||
        header->count > (table->size - sizeof *header) / sizeof *header->entries)
        return false;
    uint32_t low = 0, high = header->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t function = table->address + (uint64_t)header->entries[middle].function;
        if (function <= address) {
            *start = function;
            *description = table->address + (uint64_t)header->entries[middle].description;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0;
}
