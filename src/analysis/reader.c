#include "analysis/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "analysis/containers.h"

/* The program runs in a UTF-8 locale. */
char *tw_valid_text(const char *text, size_t size)
{
    enum {
        LAST_CODE_POINT = 0x10ffff
    };
    size = strnlen(text, size);
    char *copy = memcpy(tw_zeroed(size + 1, 1), text, size);
    for (size_t at = 0, length; at < size; at += length) {
        wchar_t character;
        length = mbrtowc(&character, copy + at, size - at, &(mbstate_t){0});
        if (length == 0 || length > size - at || character > LAST_CODE_POINT) {
            copy[at] = '?';
            length = 1;
        }
    }
    return copy;
}

/* What follows a chunk's header. */
struct body {
    const char *bytes;
    size_t size;
};

/* Takes a fixed part off the front. */
static bool take(struct body *body, void *part, size_t size)
{
    if (body->size < size)
        return false;
    memcpy(part, body->bytes, size);
    body->bytes += size;
    body->size -= size;
    return true;
}

static char *raw_text(const char *text, size_t size)
{
    return tw_format("%.*s", (int)strnlen(text, size < INT16_MAX ? size : INT16_MAX), text);
}

static bool read_module(struct tw_stored_process *process, struct body body)
{
    struct tw_module_record record;
    if (!take(&body, &record, sizeof record) || record.build_id_size > TW_BUILD_ID_MAX)
        return false;
    if (hmgetp_null(process->modules, record.id))
        return true;
    struct tw_stored_module module = {.key = record.id,
                                      .bias = record.bias,
                                      .build_id_size = record.build_id_size,
                                      .file_size = record.file_size,
                                      .file_mtime_ns = record.file_mtime_ns,
                                      .path = raw_text(body.bytes, body.size),
                                      .copy = raw_text(record.copy, sizeof record.copy)};
    memcpy(module.build_id, record.build_id, sizeof module.build_id);
    hmputs(process->modules, module);
    return true;
}

static bool read_label(struct tw_stored_process *process, struct body body)
{
    struct tw_label_record record;
    if (!take(&body, &record, sizeof record))
        return false;
    struct tw_stored_label *twin = hmgetp_null(process->labels, record.id);
    if (twin) {
        twin->flags |= record.flags;
        return true;
    }
    struct tw_stored_label label = {record.id,      record.kind,
                                    record.flags,   record.module,
                                    record.address, tw_valid_text(body.bytes, body.size)};
    hmputs(process->labels, label);
    return true;
}

static struct tw_stored_thread *thread_of(struct tw_stored_process *process, uint32_t number)
{
    if (hmgeti(process->threads, number) < 0)
        hmputs(process->threads, (struct tw_stored_thread){.key = number});
    return hmgetp(process->threads, number);
}

/* A later version may have longer rows. */
#define READ_ROWS(array, chunk, body)                                                              \
    do {                                                                                           \
        if ((chunk)->detail < sizeof *(array))                                                     \
            return false;                                                                          \
        for (size_t at = TW_CHUNK_ALIGN - sizeof *(chunk); at + (chunk)->detail <= (body).size;    \
             at += (chunk)->detail) {                                                              \
            __typeof__(*(array)) row;                                                              \
            memcpy(&row, (body).bytes + at, sizeof row);                                           \
            if (row.row.id)                                                                        \
                arrput(array, row);                                                                \
        }                                                                                          \
    } while (0)

static bool read_thread_chunk(struct tw_stored_thread *thread, const struct tw_chunk *chunk,
                              struct body body)
{
    if (chunk->kind == TW_CHUNK_THREAD)
        return thread->described = take(&body, &thread->record, sizeof thread->record);
    if (chunk->kind == TW_CHUNK_PATHS)
        READ_ROWS(thread->paths, chunk, body);
    if (chunk->kind == TW_CHUNK_SAMPLES)
        READ_ROWS(thread->samples, chunk, body);
    if (chunk->kind == TW_CHUNK_LOCKS)
        READ_ROWS(thread->locks, chunk, body);
    if (chunk->kind == TW_CHUNK_TRAFFIC)
        READ_ROWS(thread->traffic, chunk, body);
    if (chunk->kind == TW_CHUNK_VALUES)
        READ_ROWS(thread->values, chunk, body);
    return true;
}

static bool read_chunk(struct tw_stored_process *process, const struct tw_chunk *chunk,
                       struct body body)
{
    switch (chunk->kind) {
    case TW_CHUNK_PROPERTY:
        arrput(process->properties, tw_valid_text(body.bytes, body.size));
        return true;
    case TW_CHUNK_WARNING:
        arrput(process->warnings, tw_valid_text(body.bytes, body.size));
        return true;
    case TW_CHUNK_MODULE:
        return read_module(process, body);
    case TW_CHUNK_LABEL:
        return read_label(process, body);
    case TW_CHUNK_THREAD ... TW_CHUNK_VALUES:
        return read_thread_chunk(thread_of(process, chunk->thread), chunk, body);
    case TW_CHUNK_EVENTS:
    case TW_CHUNK_SAMPLE_EVENTS:
        process->timeline_bytes += body.size;
        return true;
    default:
        return true;
    }
}

/* Space that was reserved and never used is all zeros, and is stepped over. So is damage. */
static void read_chunks(struct tw_stored_process *process, const char *bytes, size_t size)
{
    for (size_t at = process->header.first_chunk; at + sizeof(struct tw_chunk) <= size;) {
        struct tw_chunk chunk;
        memcpy(&chunk, bytes + at, sizeof chunk);
        bool overruns = chunk.size > size - at;
        if (chunk.magic != TW_CHUNK_MAGIC || !chunk.size || chunk.size % TW_CHUNK_ALIGN ||
            (overruns && !process->cut)) {
            process->damaged |= chunk.magic && !process->running;
            at += TW_CHUNK_ALIGN;
            continue;
        }
        size_t length = overruns ? size - at : chunk.size;
        struct body body = {bytes + at + sizeof chunk, length - sizeof chunk};
        process->damaged |= !read_chunk(process, &chunk, body) && !overruns;
        at += length;
    }
}

static int by_id(const void *a, const void *b)
{
    return TW_ORDER(((const struct tw_row *)a)->id, ((const struct tw_row *)b)->id);
}

static const char *read_mapped(struct tw_stored_process *process, const char *bytes, size_t size)
{
    struct tw_header *header = &process->header;
    if (size < sizeof *header)
        return "it is too short to be one of tracewrap's";
    memcpy(header, bytes, sizeof *header);
    if (memcmp(header->magic, TW_FILE_MAGIC, sizeof header->magic) != 0)
        return "it is not one of tracewrap's, or its header is damaged";
    if (header->version != TW_FORMAT_VERSION)
        return "its format is not one that this version of tracewrap knows; try a newer one";
    if (header->first_chunk < sizeof *header || header->first_chunk % TW_CHUNK_ALIGN)
        return "its header is damaged";
    process->cut = size < header->size && !process->running;
    read_chunks(process, bytes, size);
    for (ptrdiff_t i = 0; i < hmlen(process->threads); i++)
        TW_SORT(process->threads[i].paths, by_id);
    return NULL;
}

const char *tw_read_process(struct tw_stored_process *process, const char *bytes, size_t size)
{
    *process = (struct tw_stored_process){0};
    return read_mapped(process, bytes, size);
}

static bool has_writer(int fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

const char *tw_read_process_file(struct tw_stored_process *process, const char *path)
{
    *process = (struct tw_stored_process){0};
    struct stat status = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return strerror(errno);
    process->running = has_writer(fd);
    size_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    char *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    const char *problem = bytes == MAP_FAILED ? strerror(errno) : read_mapped(process, bytes, size);
    if (bytes && bytes != MAP_FAILED)
        munmap(bytes, size);
    close(fd);
    return problem;
}

void tw_stored_process_free(struct tw_stored_process *process)
{
    TW_EACH (text, process->properties)
        free(*text);
    TW_EACH (text, process->warnings)
        free(*text);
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
        arrfree(thread->locks);
        arrfree(thread->traffic);
        arrfree(thread->values);
    }
    arrfree(process->properties);
    arrfree(process->warnings);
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
