/* How the preload library starts: it takes the place of core/connect.c, and gives main a frame. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "common/trim.h"
#include "core/elf_notes.h"
#include "core/process.h"
#include "output/file.h"
#include "preload/caller_filter.h"
#include "preload/launchers.h"
#include "preload/relays.h"
#include "wrap/calls.h"

const struct tw_entries *tw_runtime;
const bool tw_is_preloaded = true;

static void attach(const struct tw_attachment *module);

/* Other modules may find this before the library's constructor has run. */
__attribute__((used)) struct tw_entries tw_preload_entries = {
    .version = TW_ENTRIES_VERSION, .size = sizeof(struct tw_entries), .attach = attach};

/* This file is linked first, so this note comes before the runtime's own. */
TW_RUNTIME_NOTE(tw_preload_entries);

static void attach(const struct tw_attachment *module)
{
    tw_connect();
    tw_attach(module);
}

static int find_runtime(struct dl_phdr_info *module, size_t size, void *result)
{
    const char *note = tw_find_note(module, TW_NOTE_OWNER, TW_NOTE_RUNTIME, &size);
    if (note)
        *(const void **)result = note + *(const int32_t *)note;
    return note != NULL;
}

static void start_recording(void)
{
    const char *mode = getenv("TRACE_MODE");
    bool is_child = getenv("TRACE_PARENT_RUN");
    tw_attach(&tw_this_module);
    if (!tw_is_recording())
        return;
    if (!mode || !mode[strspn(mode, TW_SPACES)])
        tw_process.settings.mode = TW_MODE_SAMPLING;
    tw_file_note(TW_CHUNK_PROPERTY, "preloaded=", is_child ? "child" : "first");
    TW_STORE(tw_runtime, &tw_preload_entries);
}

void tw_connect(void)
{
    static bool connected;
    if (TW_SWAP(connected, true))
        return;
    int saved_errno = errno;
    const struct tw_entries *first = NULL;
    tw_relays_bind_early();
    dl_iterate_phdr(find_runtime, &first);
    tw_preload_entries = *tw_own_runtime;
    tw_preload_entries.attach = attach;
    tw_filter_lock_callers(&tw_preload_entries);
    if (first == &tw_preload_entries && tw_is_launcher())
        tw_launcher_begin();
    else if (first == &tw_preload_entries)
        start_recording();
    errno = saved_errno;
}

__attribute__((constructor(101))) static void connect_early(void)
{
    tw_connect();
}

/* ---- main ---- */

typedef int main_function(int argc, char **argv, char **environment);
static main_function *programs_main;

/* The label has a name for the sake of stripped programs. */
__attribute__((noinline)) static struct tw_site enter_main(void)
{
    const struct tw_site site = {.sp = TW_CALLER_SP()};
    struct tw_thread *thread = tw_thread_acquire(site.sp);
    if (!thread)
        return site;
    struct tw_frame frame = tw_site_frame(&site);
    struct tw_label *label =
        tw_label_get(TW_LABEL_FUNCTION, tw_name_key("main"), (uintptr_t)programs_main, "main");
    frame.path = label ? tw_stack_path(thread, label) : NULL;
    tw_stack_enter(thread, frame);
    tw_thread_release(thread);
    return site;
}

static int run_main(int argc, char **argv, char **environment)
{
    const struct tw_site site = enter_main();
    int status = programs_main(argc, argv, environment);
    tw_call_end(&site);
    return status;
}

TW_EXPORT int __libc_start_main(main_function *program, int argc, char **argv, void *init,
                                void *fini, void *loader_fini, void *stack_end);
int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    __typeof__(&__libc_start_main) real = dlsym(RTLD_NEXT, "__libc_start_main");
    programs_main = program;
    return real(tw_preload_is_in_charge() ? run_main : program, argc, argv, init, fini, loader_fini,
                stack_end);
}
