#include "wrap/opencl/memory.h"

#include "core/process.h"

enum {
    MOST_RANGES = 4096
};

struct address_ranges {
    uint32_t count; /* of slots that have ever been used */
    struct address_range {
        uintptr_t start; /* 0 in a free slot */
        uint64_t size;
    } slots[MOST_RANGES];
};

static struct address_ranges mapped, shared;

static void add_range(struct address_ranges *ranges, const void *start, uint64_t size)
{
    static bool said;
    for (uint32_t i = 0; start && i < MOST_RANGES; i++) {
        uintptr_t none = 0;
        if (TW_LOAD(ranges->slots[i].start) ||
            !TW_CAS(ranges->slots[i].start, none, (uintptr_t)start))
            continue;
        TW_STORE(ranges->slots[i].size, size);
        for (uint32_t count = TW_LOAD(ranges->count);
             count <= i && !TW_CAS(ranges->count, count, i + 1);)
            continue;
        return;
    }
    if (start && tw_is_recording_here())
        tw_warn_once(&said, "The program has more than 4096 OpenCL mappings, or blocks of shared "
                            "memory. Some copies lack their size or their direction.");
}

static uint64_t remove_range(struct address_ranges *ranges, const void *start)
{
    for (uint32_t i = 0, count = TW_LOAD(ranges->count); start && i < count; i++) {
        uintptr_t expected = (uintptr_t)start;
        if (TW_LOAD(ranges->slots[i].start) != expected)
            continue;
        uint64_t size = TW_LOAD(ranges->slots[i].size);
        if (TW_CAS(ranges->slots[i].start, expected, 0))
            return size;
    }
    return 0;
}

/* The size of the block of shared memory that holds the address, or 0. */
static uint64_t shared_block_bytes(const void *address)
{
    for (uint32_t i = 0, count = TW_LOAD(shared.count); i < count; i++) {
        uintptr_t start = TW_LOAD(shared.slots[i].start);
        uint64_t size = TW_LOAD(shared.slots[i].size);
        if (start && (uintptr_t)address - start < size)
            return size;
    }
    return 0;
}

static uint64_t ask_size(tw_cl_query *query, void *object, uint32_t what)
{
    size_t size = 0;
    query(object, what, sizeof size, &size, NULL);
    return size;
}

uint64_t tw_cl_region_bytes(const size_t region[3])
{
    return (uint64_t)region[0] * region[1] * region[2];
}

uint64_t tw_cl_image_bytes(void *image, const size_t region[3])
{
    return tw_cl_region_bytes(region) *
           ask_size(tw_cl.clGetImageInfo, image, TW_CL_IMAGE_ELEMENT_SIZE);
}

uint64_t tw_cl_objects_bytes(uint32_t count, void *const *objects)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += ask_size(tw_cl.clGetMemObjectInfo, objects[i], TW_CL_MEM_SIZE);
    return bytes;
}

uint64_t tw_cl_shared_bytes(uint32_t count, const void *const *starts, const size_t *sizes)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += sizes && sizes[i] ? sizes[i] : shared_block_bytes(starts[i]);
    return bytes;
}

uint64_t tw_cl_mapped(const void *start, uint64_t size)
{
    add_range(&mapped, start, size);
    return size;
}

uint64_t tw_cl_unmapped(const void *start)
{
    return remove_range(&mapped, start);
}

void tw_cl_allocated_shared(const void *start, uint64_t size)
{
    add_range(&shared, start, size);
}

void tw_cl_freed_shared(uint32_t count, void *const *starts)
{
    for (uint32_t i = 0; starts && i < count; i++)
        remove_range(&shared, starts[i]);
}

enum tw_command_kind tw_cl_direction(const void *to, const void *from)
{
    if (shared_block_bytes(to))
        return shared_block_bytes(from) ? TW_COMMAND_ON_DEVICE : TW_COMMAND_TO_DEVICE;
    return shared_block_bytes(from) ? TW_COMMAND_TO_HOST : TW_COMMAND_ON_HOST;
}
