#include "sampler/peek.h"

#include <errno.h>
#include <sys/uio.h>

#include "output/sys.h"

/* For sandboxes that refuse process_vm_readv(). rt_sigprocmask() reads its mask before it rejects
 * the operation, and so tells whether a page is readable. */
static bool probe_and_copy(struct tw_window *window, uintptr_t start)
{
    if (!start || TW_SYS(rt_sigprocmask, -1, start, NULL, sizeof(uint64_t)) != -EINVAL)
        return false;
    for (size_t i = 0; i < TW_WINDOW_BYTES; i++)
        window->bytes[i] = ((const volatile uint8_t *)start)[i];
    return true;
}

static bool fill(struct tw_window *window, uintptr_t start)
{
    static bool refused;
    struct iovec to = {window->bytes, TW_WINDOW_BYTES}, from = {(void *)start, TW_WINDOW_BYTES};
    long result =
        TW_LOAD(refused) ? -EPERM : TW_SYS(process_vm_readv, window->thread_id, &to, 1, &from, 1);
    bool filled = result == TW_WINDOW_BYTES;
    if (result == -EPERM || result == -ENOSYS) {
        TW_STORE(refused, true);
        filled = probe_and_copy(window, start);
    }
    window->start = filled ? start : 1;
    return filled;
}

bool tw_peek(struct tw_window *window, uintptr_t address, void *out, size_t size)
{
    for (uint8_t *next = out; size > 0; size--, address++) {
        uintptr_t offset = address % TW_WINDOW_BYTES;
        if (address - offset != window->start && !fill(window, address - offset))
            return false;
        *next++ = window->bytes[offset];
    }
    return true;
}
