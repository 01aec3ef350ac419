/* The runtime's side of the `io` family. A file is named by what the kernel says a descriptor is.
 */
#include "core/process.h"
#include "wrap/callers.h"
#include "wrap/calls.h"
#include "wrap/optional_state.h"

enum {
    REMEMBERED = 4096
};

/* By descriptor: a hash of its device and inode, above its label's id. 0 if it is not known. */
static void *remembered_memory;

static uint64_t *remembered(int descriptor)
{
    uint64_t *all = tw_family_memory(&remembered_memory, REMEMBERED * sizeof *all);
    return all && descriptor >= 0 && descriptor < REMEMBERED ? &all[descriptor] : NULL;
}

void tw_io_forget(int descriptor)
{
    uint64_t *slot = remembered(descriptor);
    if (slot)
        TW_STORE(*slot, 0);
}

static const char *name_of(struct tw_thread *thread, int descriptor, mode_t mode)
{
    static const char *const standard[] = {"[standard input]", "[standard output]",
                                           "[standard error]"};
    if (descriptor < 3 && !S_ISREG(mode))
        return standard[descriptor];
    if (S_ISSOCK(mode))
        return "[sockets]";
    char link[48] = "/proc/thread-self/fd/", *end = link + strlen(link);
    for (int rest = descriptor; rest > 9; rest /= 10)
        end++;
    for (int rest = descriptor; *end != '/'; rest /= 10)
        *end-- = (char)('0' + rest % 10);
    char *path = tw_io_heap_path_buffer(thread);
    long length = path ? TW_SYS(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1) : 0;
    if (length <= 0)
        return "[unknown file]";
    path[length] = '\0';
    return path[0] != '/' && S_ISFIFO(mode) ? "[pipes]" : path;
}

/* A descriptor may have been closed unseen, so its identity is checked; but not for streams, whose
 * calls are too short for that. Returns a label's id, or 0 if the descriptor is not open. */
static uint32_t file_of(struct tw_thread *thread, const struct tw_io_call *call)
{
    uint64_t *slot = remembered(call->descriptor), known = slot ? TW_LOAD(*slot) : 0;
    struct stat status;
    if (known && call->is_stream)
        return (uint32_t)known;
    if (call->descriptor < 0 || TW_SYS(fstat, call->descriptor, &status) != 0)
        return 0;
    uint64_t identity = tw_hash_word(tw_hash_word(status.st_dev) + status.st_ino) >> 32;
    if (known && known >> 32 == identity)
        return (uint32_t)known;
    const char *name = name_of(thread, call->descriptor, status.st_mode);
    struct tw_label *label = tw_label_named(TW_LABEL_FILE, tw_name_key(name), name);
    uint32_t file = label ? tw_label_id(label) : 0;
    if (slot && file)
        TW_STORE(*slot, identity << 32 | file);
    return file;
}

/* Inside an MPI call there is no frame, so that the time stays MPI's. */
void tw_io_begin(struct tw_io_call *call)
{
    const struct tw_site *site = &call->origin.site;
    struct tw_thread *thread = tw_thread_acquire(site->sp);
    if (!thread)
        return;
    call->file = file_of(thread, call);
    if (call->action == TW_IO_CLOSE)
        tw_io_forget(call->descriptor);
    if (tw_frame_label(thread->top)->kind != TW_LABEL_MPI) {
        struct tw_frame frame = tw_site_frame(site);
        frame.path = tw_site_path(thread, site);
        call->framed = tw_stack_enter(thread, frame);
    }
    call->began = call->framed ? thread->record->last : tw_ticks();
    tw_thread_release(thread);
}

static void count(struct tw_thread *thread, const struct tw_io_call *call, uint64_t bytes,
                  uint64_t ticks)
{
    const struct tw_call *function = call->origin.site.call;
    struct tw_label *label = tw_label_get(TW_LABEL_CALL, (uintptr_t)function, 0, function->name);
    struct tw_io_heap_row wanted = {.kind = call->action == TW_IO_READ    ? TW_ROW_READ
                                            : call->action == TW_IO_WRITE ? TW_ROW_WRITE
                                                                          : TW_ROW_OTHER_IO,
                                    .file = call->file,
                                    .call = label ? tw_label_id(label) : 0};
    struct tw_io_heap_row *row = tw_io_heap_row(thread, &call->origin, &wanted);
    if (!row)
        return;
    row->calls++;
    row->bytes += bytes;
    row->ticks += ticks;
}

void tw_io_end(struct tw_io_call *call, int64_t bytes)
{
    if (call->action == TW_IO_OPEN)
        tw_io_forget(call->descriptor);
    struct tw_thread *thread = call->began ? tw_thread_acquire(call->origin.site.sp) : NULL;
    if (!thread)
        return;
    if (call->framed)
        tw_site_close(thread, tw_site_open_frame(thread, &call->origin.site));
    uint64_t ticks =
        tw_ticks_between(call->began, call->framed ? thread->record->last : tw_ticks());
    if (call->action == TW_IO_OPEN)
        call->file = file_of(thread, call);
    if (call->file && !thread->paused)
        count(thread, call, bytes > 0 ? (uint64_t)bytes : 0, ticks);
    tw_thread_release(thread);
}
