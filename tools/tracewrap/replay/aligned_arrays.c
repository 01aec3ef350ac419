#include "replay/aligned_arrays.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/program.h"

enum {
    HUGE_PAGE = 2 << 20
};

void *tw_aligned_zeroed(size_t count, size_t size)
{
    size_t unit = count * size >= HUGE_PAGE / 4 ? HUGE_PAGE : TW_CACHE_LINE;
    size_t rounded = (count * size / unit + 1) * unit;
    void *memory = aligned_alloc(unit, rounded);
    if (!memory)
        tw_die("out of memory");
    if (unit == HUGE_PAGE)
        madvise(memory, rounded, MADV_HUGEPAGE);
    return memset(memory, 0, rounded);
}
