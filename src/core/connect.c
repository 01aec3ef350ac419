/* Linked into every instrumented module, with the full runtime or with the stubs. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/elf_notes.h"
#include "core/entries.h"
#include "cpu.h"

const struct tw_entries *tw_runtime;

static int find_runtime(struct dl_phdr_info *module, size_t size, void *result)
{
    const char *note = tw_find_note(module, TW_NOTE_OWNER, TW_NOTE_RUNTIME, &size);
    if (note)
        *(const void **)result = note + *(const int32_t *)note;
    return note != NULL;
}

void tw_connect(void)
{
    static bool connected;
    if (__atomic_exchange_n(&connected, true, __ATOMIC_ACQ_REL))
        return;
    int saved_errno = errno;
    const struct tw_entries *runtime = tw_own_runtime; /* should a linker script drop the note */
    dl_iterate_phdr(find_runtime, &runtime);
    if (runtime && runtime->version == TW_ENTRIES_VERSION && runtime->size >= sizeof *runtime) {
        runtime->attach(&tw_this_module);
        __atomic_store_n(&tw_runtime, runtime, __ATOMIC_RELEASE);
#if TW_HAS_INLINE_HOOKS
        extern void (*tw_inline_targets[])(void);
        runtime->connect_inline_hooks(tw_inline_targets);
#endif
    } else if (runtime) {
        dprintf(STDERR_FILENO,
                "tracewrap: a library is not recorded, since it was built with a newer "
                "release than the program. Link the program again.\n");
    }
    errno = saved_errno;
}

/* Before the program's own constructors, unless they ask for an even earlier turn. It is a function
 * of its own, since GCC ignores the priority of one that was declared before without it. */
__attribute__((constructor(101))) static void connect_early(void)
{
    tw_connect();
}
