/* show_events FILE...: prints the timelines of some processes, and what their MPI records say, as
 * lines that start with the rank. Times are seconds from the process's start. */
#include <inttypes.h>

#include "base/containers.h"
#include "read/timeline.h"

const char tw_program_name[] = "show_events";

static const char *path_name(struct tw_stored_process *process,
                             const struct tw_stored_thread *thread, uint32_t id)
{
    uint32_t label = thread->paths[id - 1].label;
    const char *name = hmgets(process->labels, label).name;
    return name && *name ? name : "function";
}

static void show_event(struct tw_stored_process *process, const struct tw_stored_thread *thread,
                       const struct tw_event *event)
{
    static const char *const kinds[TW_EVENT_KINDS] = {[TW_EVENT_ENTER] = "enter",
                                                      [TW_EVENT_RESUME] = "resume",
                                                      [TW_EVENT_EXIT] = "exit",
                                                      [TW_EVENT_SEND] = "send",
                                                      [TW_EVENT_RECEIVED] = "received",
                                                      [TW_EVENT_SENT] = "sent",
                                                      [TW_EVENT_COLLECTIVE] = "collective",
                                                      [TW_EVENT_COLLECTED] = "collected"};
    const struct tw_header *header = &process->header;
    struct tw_clock_pair latest = header->latest[header->latest_index & 1];
    if (event->kind == TW_EVENT_GAP || !kinds[event->kind])
        return;
    printf("%d %s %.6f", header->rank, kinds[event->kind],
           (double)(event->ticks - header->start.ticks) * (double)(latest.ns - header->start.ns) /
               (double)(latest.ticks - header->start.ticks) / 1e9);
    if (event->kind == TW_EVENT_ENTER || event->kind == TW_EVENT_RESUME)
        printf(" %s", path_name(process, thread, event->path));
    else if (event->kind == TW_EVENT_COLLECTIVE || event->kind == TW_EVENT_COLLECTED)
        printf(" %u %u %u %u", event->collective.communicator, event->collective.sequence,
               event->collective.members, event->collective.pending);
    else if (event->kind != TW_EVENT_EXIT)
        printf(" %u %d %d %" PRIu64, event->message.communicator, event->message.peer,
               event->message.tag, (uint64_t)event->message.bytes);
    putchar('\n');
}

static void show_record(int rank, const struct tw_chunk *chunk)
{
    const struct tw_mpi_wait_record *wait = (const void *)(chunk + 1);
    const struct tw_communicator_record *on = (const void *)(chunk + 1);
    if (chunk->kind == TW_CHUNK_MPI_WAIT) {
        printf("%d receives %d\n", rank, wait->receives);
        for (uint32_t i = 0; wait->version % 2 == 0 && i < wait->count && i < TW_MOST_AWAITED; i++)
            printf("%d awaits %u %u %d %d\n", rank, wait->awaited[i].action,
                   wait->awaited[i].communicator, wait->awaited[i].peer, wait->awaited[i].tag);
    } else if (chunk->kind == TW_CHUNK_COMMUNICATOR && on->number) {
        printf("%d communicator %u begun %u of", rank, on->number, on->begun);
        for (uint32_t i = 0; i < on->members; i++)
            printf(" %d", on->listed ? on->ranks[i] : (int)i);
        putchar('\n');
    }
}

static void show_records(const struct tw_stored_process *process)
{
    for (uint64_t at = process->header.first_chunk; at < process->header.size;) {
        uint64_t bytes[128];
        const struct tw_chunk *chunk = (const void *)bytes;
        tw_read_at(process->file, at, bytes, sizeof bytes);
        bool valid = chunk->magic == TW_CHUNK_MAGIC && chunk->size;
        if (valid && chunk->size <= sizeof bytes)
            show_record(process->header.rank, chunk);
        at += valid ? chunk->size : TW_CHUNK_ALIGN;
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct tw_stored_process process;
        const char *problem = tw_read_process_file(&process, argv[i]);
        if (problem)
            tw_die("%s: %s", argv[i], problem);
        for (ptrdiff_t j = 0; j < hmlen(process.threads); j++) {
            const struct tw_stored_thread *thread = &process.threads[j];
            struct tw_timeline timeline;
            tw_timeline_open(&timeline, &process, thread->events);
            for (struct tw_event event; tw_timeline_next(&timeline, &event);)
                show_event(&process, thread, &event);
            TW_EACH (row, thread->traffic)
                if (!row->path)
                    printf("%d running %u %d %" PRIu64 "\n", process.header.rank, row->action,
                           row->peer, row->messages);
        }
        show_records(&process);
        tw_stored_process_free(&process);
    }
    return 0;
}
