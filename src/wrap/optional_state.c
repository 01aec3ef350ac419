#include "wrap/optional_state.h"

#include <sys/mman.h>

#include "core/entries.h"
#include "core/process.h"

void *tw_family_memory(void **memory, size_t size)
{
    void *present = TW_LOAD(*memory), *fresh = present ? NULL : tw_map(size);
    if (!fresh)
        return present;
    TW_SYS(madvise, fresh, size, MADV_WIPEONFORK);
    if (TW_CAS(*memory, present, fresh))
        return fresh;
    tw_unmap(fresh, size);
    return present;
}

void tw_choose_wrappers(enum tw_optional_family family, bool *chosen)
{
    static bool *latest[TW_OPTIONAL_FAMILIES];
    if (!tw_is_recording())
        return;
    bool *earlier = TW_SWAP(latest[family], chosen);
    if (earlier)
        TW_STORE(*earlier, false);
    TW_STORE(*chosen, true);
}
