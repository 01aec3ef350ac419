#include "read/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/containers.h"
#include "base/strings.h"

enum {
    LONGEST_TEXT = 16 * 1024,
    SHORTEST_HEADER = offsetof(struct tw_header, timeline_end),
};

/* The file is not mapped: a hole on a full disk, or a cut made meanwhile, would be SIGBUS. */
size_t tw_read_at(FILE *file, uint64_t offset, void *bytes, size_t size)
{
    bool there = ftello(file) == (off_t)offset || fseeko(file, (off_t)offset, SEEK_SET) == 0;
    size_t got = there ? fread(bytes, 1, size, file) : 0;
    memset((char *)bytes + got, 0, size - got);
    return got;
}

/* What follows a chunk's header. */
struct body {
    FILE *file;
    uint64_t offset;
    size_t size;
};

/* Takes `stored` bytes off the front, for a record that this version knows `known` bytes of. */
static bool take(struct body *body, size_t stored, void *record, size_t known)
{
    size_t shared = stored < known ? stored : known;
    memset(record, 0, known);
    if (body->size < stored || tw_read_at(body->file, body->offset, record, shared) < shared)
        return false;
    body->offset += stored;
    body->size -= stored;
    return true;
}

static char *raw_text(struct body body)
{
    char text[LONGEST_TEXT];
    size_t size = body.size < sizeof text ? body.size : sizeof text;
    tw_read_at(body.file, body.offset, text, size);
    return tw_format("%.*s", (int)strnlen(text, size), text);
}

static char *valid_text(struct body body)
{
    char *raw = raw_text(body), *text = tw_valid_copy(raw);
    free(raw);
    return text;
}

static bool read_module(struct tw_stored_process *process, size_t fixed, struct body body)
{
    struct tw_module_record record;
    if (!take(&body, fixed, &record, sizeof record) || !record.id ||
        record.build_id_size > TW_BUILD_ID_MAX)
        return false;
    if (hmgetp_null(process->modules, record.id))
        return true;
    record.copy[sizeof record.copy - 1] = '\0';
    struct tw_stored_module module = {.key = record.id,
                                      .bias = record.bias,
                                      .build_id_size = record.build_id_size,
                                      .file_size = record.file_size,
                                      .file_mtime_ns = record.file_mtime_ns,
                                      .path = raw_text(body),
                                      .copy = tw_format("%s", record.copy)};
    memcpy(module.build_id, record.build_id, sizeof module.build_id);
    hmputs(process->modules, module);
    return true;
}

static bool read_label(struct tw_stored_process *process, size_t fixed, struct body body)
{
    struct tw_label_record record;
    if (!take(&body, fixed, &record, sizeof record) || !record.id)
        return false;
    struct tw_stored_label *twin = hmgetp_null(process->labels, record.id);
    if (twin) {
        twin->flags |= record.flags;
        return true;
    }
    struct tw_stored_label label = {record.id,      record.kind,      record.flags,   record.module,
                                    record.address, valid_text(body), record.context, false};
    hmputs(process->labels, label);
    return true;
}

static bool read_communicator(struct tw_stored_process *process, struct body body)
{
    enum {
        MOST_MEMBERS = 1 << 24
    };
    struct tw_communicator_record record;
    if (!take(&body, sizeof record, &record, sizeof record) || record.members > MOST_MEMBERS ||
        record.listed > body.size / sizeof *record.ranks)
        return false;
    if (!record.number || (record.listed && record.listed != record.members))
        return true;
    struct tw_stored_communicator communicator = {record.number, record.begun, (int)record.members,
                                                  NULL};
    size_t size = record.listed * sizeof *record.ranks;
    if (size)
        take(&body, size, arraddnptr(communicator.ranks, record.listed), size);
    arrput(process->communicators, communicator);
    return true;
}

static struct tw_stored_thread *thread_of(struct tw_stored_process *process, uint32_t number)
{
    if (hmgeti(process->threads, number) < 0)
        hmputs(process->threads, (struct tw_stored_thread){.key = number});
    return hmgetp(process->threads, number);
}

#define READ_ROWS(array, chunk, body)                                                              \
    for (__typeof__(*(array)) row; take(&(body), (chunk)->detail, &row, sizeof row);)              \
        if (row.row.id)                                                                            \
    arrput(array, row)

static bool read_rows(struct tw_stored_thread *thread, const struct tw_chunk *chunk,
                      struct body body)
{
    char padding[TW_CHUNK_ALIGN - sizeof *chunk];
    if (chunk->detail < sizeof(struct tw_row) || chunk->detail > chunk->size - TW_CHUNK_ALIGN ||
        !take(&body, sizeof padding, padding, sizeof padding))
        return false;
    if (chunk->kind == TW_CHUNK_PATHS)
        READ_ROWS(thread->paths, chunk, body);
    if (chunk->kind == TW_CHUNK_LAUNCHES)
        READ_ROWS(thread->launches, chunk, body);
    if (chunk->kind == TW_CHUNK_DEVICE_BLAME)
        READ_ROWS(thread->device_blame, chunk, body);
    if (chunk->kind == TW_CHUNK_SAMPLES)
        READ_ROWS(thread->samples, chunk, body);
    if (chunk->kind == TW_CHUNK_CALLERS)
        READ_ROWS(thread->callers, chunk, body);
    if (chunk->kind == TW_CHUNK_IO_HEAP)
        READ_ROWS(thread->usage, chunk, body);
    if (chunk->kind == TW_CHUNK_COUNTS)
        READ_ROWS(thread->counts, chunk, body);
    if (chunk->kind == TW_CHUNK_LOCKS)
        READ_ROWS(thread->locks, chunk, body);
    if (chunk->kind == TW_CHUNK_BLAME)
        READ_ROWS(thread->blame, chunk, body);
    if (chunk->kind == TW_CHUNK_TEAMS)
        READ_ROWS(thread->teams, chunk, body);
    if (chunk->kind == TW_CHUNK_TRAFFIC)
        READ_ROWS(thread->traffic, chunk, body);
    if (chunk->kind == TW_CHUNK_VALUES)
        READ_ROWS(thread->values, chunk, body);
    return true;
}

/* One that was caught while it changed is no damage, and is left out. */
static bool read_snapshot(struct tw_stored_thread *thread, struct body body)
{
    struct tw_snapshot_record fixed;
    struct body whole = body;
    if (!take(&body, sizeof fixed, &fixed, sizeof fixed))
        return false;
    if (fixed.size > body.size)
        return true;
    size_t size = sizeof fixed + fixed.size;
    struct tw_snapshot_record *snapshot = tw_resize(NULL, size);
    if (take(&whole, size, snapshot, size) && snapshot->size == fixed.size &&
        snapshot->checksum == tw_snapshot_checksum(snapshot))
        arrput(thread->snapshots, snapshot);
    else
        free(snapshot);
    return true;
}

#define READ_RECORD(array, body)                                                                   \
    ((body).size >= sizeof *(array) &&                                                             \
     take(&(body), sizeof *(array), arraddnptr(array, 1), sizeof *(array)))

static bool read_events(struct tw_stored_process *process, const struct tw_chunk *chunk,
                        struct body body, bool cut)
{
    struct tw_events_head head = {0};
    process->timeline_bytes += body.size;
    if (process->header.version >= 2 &&
        (!take(&body, sizeof head, &head, sizeof head) || head.listed > head.depth ||
         head.listed > body.size / sizeof *head.paths))
        return false;
    size_t list_size = head.listed * sizeof *head.paths;
    struct tw_stored_thread *thread = thread_of(process, chunk->thread);
    struct tw_stored_events **stream =
        chunk->kind == TW_CHUNK_EVENTS ? &thread->events : &thread->sample_events;
    struct tw_stored_events events = {.offset = body.offset + list_size,
                                      .size = (uint32_t)(body.size - list_size),
                                      .place = chunk->detail,
                                      .cut = cut,
                                      .kind = chunk->kind,
                                      .thread = chunk->thread,
                                      .depth = head.depth,
                                      .listed = head.listed,
                                      .begin = head.begin,
                                      .end = head.end};
    arrput(*stream, events);
    return true;
}

/* Of a chunk that is cut, whole rows and events are of use. Half a name is not. */
static bool read_chunk(struct tw_stored_process *process, const struct tw_chunk *chunk,
                       struct body body)
{
    bool cut = sizeof *chunk + body.size < chunk->size;
    if (cut && chunk->kind <= TW_CHUNK_THREAD)
        return false;
    switch (chunk->kind) {
    case TW_CHUNK_PROPERTY:
        arrput(process->properties, valid_text(body));
        return true;
    case TW_CHUNK_WARNING:
        arrput(process->warnings, valid_text(body));
        return true;
    case TW_CHUNK_MODULE:
        return read_module(process, chunk->detail, body);
    case TW_CHUNK_LABEL:
        return read_label(process, chunk->detail, body);
    case TW_CHUNK_THREAD: {
        struct tw_stored_thread *thread = thread_of(process, chunk->thread);
        return thread->described = take(&body, body.size, &thread->record, sizeof thread->record);
    }
    case TW_CHUNK_MPI_WAIT:
        return !cut && take(&body, body.size, &thread_of(process, chunk->thread)->mpi_wait,
                            sizeof(struct tw_mpi_wait_record));
    case TW_CHUNK_COMMUNICATOR:
        return !cut && read_communicator(process, body);
    case TW_CHUNK_HELD:
        return !cut && take(&body, body.size, &thread_of(process, chunk->thread)->held,
                            sizeof(struct tw_held_record));
    case TW_CHUNK_QUEUE:
        return !cut && take(&body, body.size, &thread_of(process, chunk->thread)->queue,
                            sizeof(struct tw_queue_record));
    case TW_CHUNK_DEVICE_WAIT:
        return !cut && take(&body, body.size, &thread_of(process, chunk->thread)->device_wait,
                            sizeof(struct tw_device_wait_record));
    case TW_CHUNK_SNAPSHOT:
        return read_snapshot(thread_of(process, chunk->thread), body);
    case TW_CHUNK_STEPS: {
        struct tw_stored_thread *thread = thread_of(process, chunk->thread);
        return READ_RECORD(thread->steps, body);
    }
    case TW_CHUNK_EXCERPT: {
        struct tw_stored_thread *thread = thread_of(process, chunk->thread);
        return READ_RECORD(thread->excerpts, body);
    }
    case TW_CHUNK_PATHS ... TW_CHUNK_VALUES:
    case TW_CHUNK_BLAME:
    case TW_CHUNK_COUNTS:
    case TW_CHUNK_CALLERS:
    case TW_CHUNK_IO_HEAP:
    case TW_CHUNK_TEAMS:
    case TW_CHUNK_LAUNCHES:
    case TW_CHUNK_DEVICE_BLAME:
        return read_rows(thread_of(process, chunk->thread), chunk, body);
    case TW_CHUNK_EVENTS:
    case TW_CHUNK_SAMPLE_EVENTS:
        return read_events(process, chunk, body, cut);
    default:
        return true;
    }
}

/* Whether the file can be expected to be consistent. Others may have been caught in mid-change. */
static bool has_stopped_changing(const struct tw_stored_process *process)
{
    return process->header.flags & TW_SEALED && !process->running && !process->cut &&
           !process->header.losses[TW_LOST_ROWS];
}

/* Space that was reserved and never used is all zeros, and is stepped over. So is damage. */
static void read_chunks(struct tw_stored_process *process, uint64_t size)
{
    static const char zeros[TW_CHUNK_ALIGN - sizeof(struct tw_chunk)];
    for (uint64_t at = process->header.first_chunk; at + sizeof(struct tw_chunk) <= size;) {
        struct tw_chunk chunk;
        tw_read_at(process->file, at, &chunk, sizeof chunk);
        bool overruns = chunk.size > size - at;
        if (chunk.magic != TW_CHUNK_MAGIC || !chunk.size || chunk.size % TW_CHUNK_ALIGN ||
            (overruns && !process->cut)) {
            char rest[sizeof zeros];
            tw_read_at(process->file, at + sizeof chunk, rest, sizeof rest);
            process->damaged |=
                (chunk.magic && !process->running) ||
                (has_stopped_changing(process) && memcmp(rest, zeros, sizeof rest) != 0);
            at += TW_CHUNK_ALIGN;
            continue;
        }
        size_t length = overruns ? size - at : chunk.size;
        struct body body = {process->file, at + sizeof chunk, length - sizeof chunk};
        process->damaged |= !read_chunk(process, &chunk, body) && !overruns;
        at += length;
    }
}

int tw_compare_rows(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_row *)a)->id, ((const struct tw_row *)b)->id);
}

static int by_time_taken(const void *a, const void *b)
{
    return TW_ORDER((*(struct tw_snapshot_record *const *)a)->to,
                    (*(struct tw_snapshot_record *const *)b)->to);
}

static int by_place(const void *a, const void *b)
{
    const struct tw_stored_events *left = a, *right = b;
    int order = TW_ORDER(left->place, right->place);
    order = order ? order : TW_ORDER(left->cut, right->cut);
    order = order ? order : TW_ORDER(right->end, left->end);
    return order ? order : TW_ORDER(right->offset, left->offset);
}

/* A chunk that was being written out is there twice, with the same events. */
static void order_stream(struct tw_stored_events *stream, bool is_thinned)
{
    size_t kept = 0;
    TW_SORT(stream, by_place);
    TW_EACH (chunk, stream) {
        if (kept > 0 && chunk->place == stream[kept - 1].place)
            continue;
        kept -= is_thinned && kept > 0 && !stream[kept - 1].end; /* copied before it was full */
        stream[kept++] = *chunk;
    }
    TW_SHORTEN(stream, kept);
    TW_EACH (chunk, stream)
        chunk->follows_gap =
            is_thinned && chunk->place != (chunk == stream ? 0 : chunk[-1].place + 1);
    if (kept)
        arrlast(stream).ends_in_gap = is_thinned && arrlast(stream).end;
}

/* Rows change in place, so they have no checksum. This finds those that are gone or absurd. */
static bool is_plausible(const struct tw_stored_process *process,
                         const struct tw_stored_thread *thread)
{
    const struct tw_thread_record *record = &thread->record;
    uint64_t end = record->last > process->header.end ? record->last : process->header.end;
    bool plausible = thread->described && (thread->paths || !record->end);
    TW_EACH (path, thread->paths)
        plausible &= path->row.id == path - thread->paths + 1 && path->parent < path->row.id &&
                     path->totals[0].ticks / 2 <= tw_ticks_between(record->start, end);
    return plausible;
}

const char *tw_read_header(FILE *file, struct tw_header *header)
{
    size_t size = tw_read_at(file, 0, header, sizeof *header);
    if (size < SHORTEST_HEADER)
        return "it is too short to be one of tracewrap's";
    if (memcmp(header->magic, TW_FILE_MAGIC, sizeof header->magic) != 0)
        return "it is not one of tracewrap's, or its header is damaged";
    if (header->version < 1 || header->version > TW_FORMAT_VERSION)
        return "its format is not one that this version of tracewrap knows; try a newer one";
    if (header->first_chunk < SHORTEST_HEADER || header->first_chunk % TW_CHUNK_ALIGN)
        return "its header is damaged";
    if (header->first_chunk < sizeof *header)
        memset((char *)header + header->first_chunk, 0, sizeof *header - header->first_chunk);
    return NULL;
}

static const char *read_process(struct tw_stored_process *process)
{
    const char *problem = tw_read_header(process->file, &process->header);
    if (problem)
        return problem;
    off_t size = fseeko(process->file, 0, SEEK_END) == 0 ? ftello(process->file) : -1;
    if (size < 0)
        return strerror(errno);
    process->cut = (uint64_t)size < process->header.size && !process->running;
    read_chunks(process, (uint64_t)size);
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++) {
        struct tw_stored_thread *thread = &process->threads[i];
        TW_SORT(thread->paths, tw_compare_rows);
        TW_SORT(thread->samples, tw_compare_rows);
        TW_SORT(thread->locks, tw_compare_rows);
        TW_SORT(thread->snapshots, by_time_taken);
        order_stream(thread->events, tw_is_thinned(&process->header));
        order_stream(thread->sample_events, tw_is_thinned(&process->header));
        /* A cut between two chunks shows only in that the last has an end. */
        if (process->cut && thread->events && arrlast(thread->events).end &&
            !arrlast(thread->events).ends_in_gap)
            arrlast(thread->events).cut = true;
        process->damaged |= has_stopped_changing(process) && !is_plausible(process, thread);
    }
    process->damaged |=
        ferror(process->file) || (has_stopped_changing(process) && !process->threads);
    return NULL;
}

const char *tw_read_process(struct tw_stored_process *process, const char *bytes, size_t size)
{
    *process = (struct tw_stored_process){
        .file = fmemopen((char *)bytes, size, "r"), .bytes = bytes, .size = size};
    return process->file ? read_process(process) : strerror(errno);
}

static bool has_writer(int fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

FILE *tw_open_process_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
}

const char *tw_read_process_file(struct tw_stored_process *process, const char *path)
{
    *process = (struct tw_stored_process){.file = tw_open_process_file(path), .path = path};
    if (!process->file)
        return errno == ESPIPE ? "it is not a regular file" : strerror(errno);
    process->running = has_writer(fileno(process->file));
    return read_process(process);
}

void tw_stored_process_free(struct tw_stored_process *process)
{
    tw_free_texts(process->properties);
    tw_free_texts(process->warnings);
    for (ptrdiff_t i = 0; i < hmlen(process->modules); i++) {
        free(process->modules[i].path);
        free(process->modules[i].copy);
    }
    for (ptrdiff_t i = 0; i < hmlen(process->labels); i++)
        free(process->labels[i].name);
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++) {
        struct tw_stored_thread *thread = &process->threads[i];
        arrfree(thread->paths);
        arrfree(thread->samples);
        arrfree(thread->counts);
        arrfree(thread->callers);
        arrfree(thread->usage);
        arrfree(thread->locks);
        arrfree(thread->blame);
        arrfree(thread->teams);
        arrfree(thread->traffic);
        arrfree(thread->values);
        arrfree(thread->launches);
        arrfree(thread->device_blame);
        TW_EACH (snapshot, thread->snapshots)
            free(*snapshot);
        arrfree(thread->snapshots);
        arrfree(thread->steps);
        arrfree(thread->excerpts);
        arrfree(thread->events);
        arrfree(thread->sample_events);
    }
    if (process->file)
        fclose(process->file);
    TW_EACH (communicator, process->communicators)
        arrfree(communicator->ranks);
    arrfree(process->communicators);
    hmfree(process->modules);
    hmfree(process->labels);
    hmfree(process->threads);
}

const char *tw_property(const struct tw_stored_process *process, const char *name)
{
    size_t length = strlen(name);
    TW_EACH (property, process->properties)
        if (strncmp(*property, name, length) == 0 && (*property)[length] == '=')
            return *property + length + 1;
    return "";
}

struct tw_path_row *tw_stored_path(const struct tw_stored_thread *thread, uint32_t id)
{
    size_t count = TW_COUNT_UP_TO(thread->paths, row.id, id);
    return count && thread->paths[count - 1].row.id == id ? &thread->paths[count - 1] : NULL;
}

uint64_t tw_open_ticks(struct tw_stored_process *process, const struct tw_stored_thread *thread,
                       const struct tw_path_row *row, uint64_t end)
{
    const struct tw_thread_record *record = &thread->record;
    const struct tw_stored_label *label = hmgetp_null(process->labels, row->label);
    uint64_t boundary = tw_pause_boundary(record, process->header.pauses, end);
    if (label && label->flags & TW_RETIRED) /* its exit may have gone unseen */
        return record->paused ? 0 : tw_ticks_between(row->entered, record->last);
    return record->paused ? tw_ticks_between(boundary, end)
                          : tw_ticks_between(row->entered, boundary);
}

uint32_t tw_waiting_path(const struct tw_stored_thread *thread, const struct tw_blame_row *blame)
{
    size_t count = TW_COUNT_UP_TO(thread->locks, row.id, blame->waiter);
    const struct tw_lock_row *row = count ? &thread->locks[count - 1] : NULL;
    return row && row->row.id == blame->waiter ? row->path : 0;
}
