#include "output/copy.h"

#include <errno.h>
#include <linux/falloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "output/arena.h"
#include "output/file.h"
#include "output/manifest.h"
#include "output/sys.h"

enum {
    LONGEST_WRITE = 1 << 20,
    BRIDGED_SLICES = 4,     /* unchanged ones that are cheaper to send than another write is */
    OPERATIONS_PER_RUN = 3, /* of events: a look at the disk, and two writes */
    TRICKLE = 16,           /* short-lived events may take this part of the budget */
    LONGEST_PROBATION_MS = 10 * 60 * 1000,
};

struct copy {
    struct tw_copy_files files;
    struct tw_copy_budget *budget, spent;
    struct tw_manifest manifest;
    struct tw_header header;
    char *live, *buffer;
    size_t buffer_size;
    int target; /* opened for the first write */
    uint32_t now_ms;
};

/* Returns 0 or an errno value, as do the others that write. */
static int open_target(struct copy *copy)
{
    if (copy->target < 0) {
        copy->target = tw_open(copy->files.target, O_WRONLY);
        copy->spent.operations += 2;
    }
    return copy->target < 0 ? -copy->target : 0;
}

static int write_at(struct copy *copy, const void *bytes, size_t size, uint64_t offset)
{
    int error = offset + size > tw_file_size_limit() ? EFBIG : open_target(copy);
    for (size_t done = 0; !error && done < size;) {
        long written =
            TW_SYS(pwrite64, copy->target, (const char *)bytes + done, size - done, offset + done);
        copy->spent.operations++;
        error = written < 0 ? (int)-written : 0;
        done += error ? 0 : (size_t)written;
        copy->spent.bytes += error ? 0 : written;
    }
    return error;
}

static bool has_changed(const struct tw_piece *piece)
{
    return piece->held != piece->live;
}

static size_t span(const struct tw_piece *first, const struct tw_piece *end)
{
    return end[-1].offset + end[-1].size - first->offset;
}

static bool continues(const struct tw_piece *piece)
{
    return piece->is_events == piece[-1].is_events &&
           piece->offset == piece[-1].offset + piece[-1].size;
}

/* What is sent and what is noted of it must be the same, so both come from a still copy. */
static bool reserve_buffer(struct copy *copy, size_t size)
{
    if (size > copy->buffer_size) {
        if (copy->buffer)
            tw_unmap(copy->buffer, copy->buffer_size);
        size = size > LONGEST_WRITE ? size : LONGEST_WRITE;
        copy->buffer = tw_map(size);
        copy->buffer_size = copy->buffer ? size : 0;
    }
    return copy->buffer;
}

/* ---- Totals ---- */

static int send_slices(struct copy *copy, struct tw_piece *first, struct tw_piece *end)
{
    size_t size = span(first, end);
    if (!reserve_buffer(copy, size))
        return ENOMEM;
    memcpy(copy->buffer, copy->live + first->offset, size);
    int error = write_at(copy, copy->buffer, size, first->offset);
    for (struct tw_piece *piece = first; piece < end; piece++)
        piece->held =
            error ? 0 : tw_fingerprint(copy->buffer + (piece->offset - first->offset), piece->size);
    return error;
}

static int send_totals(struct copy *copy)
{
    struct tw_piece *first = copy->manifest.pieces, *last = first + copy->manifest.summary.count;
    int error = 0;
    for (struct tw_piece *end; first < last && !error; first = end) {
        end = first + 1;
        if (first->is_events || !has_changed(first))
            continue;
        for (struct tw_piece *next = end; next < last && next - end <= BRIDGED_SLICES &&
                                          continues(next) && span(first, next + 1) <= LONGEST_WRITE;
             next++)
            end = has_changed(next) ? next + 1 : end;
        error = send_slices(copy, first, end);
    }
    return error;
}

/* ---- Events ---- */

/* A chunk whose space is used again meanwhile is sent empty, and is still due afterwards. */
static void take_chunk(const struct copy *copy, struct tw_piece *piece, struct tw_chunk *still)
{
    const struct tw_chunk *chunk = (const struct tw_chunk *)(copy->live + piece->offset);
    uint8_t state = TW_LOAD(chunk->state); /* if it is full, it was so before any of it is read */
    uint64_t use = tw_chunk_use(chunk);
    memcpy(still, chunk, piece->size);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    still->state = state;
    if (!use || use != tw_chunk_use(chunk) || use != tw_chunk_use(still) ||
        still->size != piece->size) {
        memset(still, 0, piece->size);
        *still = (struct tw_chunk){.magic = TW_CHUNK_MAGIC, .size = piece->size};
    }
    piece->held = tw_events_fingerprint(still, still);
}

/* While they are written, the chunks are hidden in one that is unfinished. So neither a reader nor
 * a kill can find half of one use and half of another. */
static bool send_chunks(struct copy *copy, struct tw_piece *first, struct tw_piece *end)
{
    size_t size = span(first, end), fresh = 0;
    for (const struct tw_piece *piece = first; piece < end; piece++)
        fresh += piece->is_written ? 0 : piece->size;
    copy->spent.operations += fresh > 0;
    if ((fresh && !tw_disk_can_spare(copy->files.target, fresh)) || !reserve_buffer(copy, size))
        return false;
    for (struct tw_piece *piece = first; piece < end; piece++)
        take_chunk(copy, piece,
                   (struct tw_chunk *)(copy->buffer + (piece->offset - first->offset)));
    struct tw_chunk *front = (struct tw_chunk *)copy->buffer, header = *front;
    *front = (struct tw_chunk){.magic = TW_CHUNK_MAGIC, .size = (uint32_t)size};
    bool sent = write_at(copy, front, size, first->offset) == 0 &&
                write_at(copy, &header, sizeof header, first->offset) == 0;
    for (struct tw_piece *piece = first; piece < end; piece++) {
        piece->is_written = true;
        piece->is_joined = !sent && piece > first;
        piece->held = sent ? piece->held : 0;
    }
    return sent;
}

/* Once space is being used again, most chunks will be gone soon. Those that outlive the others are
 * the ones that thinning keeps, or the last of a process that has stopped. */
static uint32_t probation_ms(const struct copy *copy)
{
    const struct tw_manifest *manifest = &copy->manifest;
    uint64_t least_ms = 2 * (uint64_t)manifest->summary.lifetime_ms;
    int64_t young_bytes = 0;
    if (!copy->budget)
        return 0;
    least_ms = least_ms < LONGEST_PROBATION_MS ? least_ms : LONGEST_PROBATION_MS;
    for (const struct tw_piece *piece = manifest->pieces;
         piece < manifest->pieces + manifest->summary.count; piece++)
        if (piece->is_events && has_changed(piece) && copy->now_ms - piece->since_ms < least_ms)
            young_bytes += piece->size;
    int64_t trickle = copy->budget->bytes_a_minute / TRICKLE * copy->budget->interval_ms / 60000;
    return young_bytes > trickle ? (uint32_t)least_ms : 0;
}

static bool can_afford(const struct copy *copy, size_t size)
{
    const struct tw_copy_budget *budget = copy->budget;
    return !budget ||
           (!copy->manifest.is_lost && copy->spent.bytes + (int64_t)size <= budget->bytes &&
            copy->spent.operations + OPERATIONS_PER_RUN <= budget->operations);
}

/* The end of the pieces that are one chunk in the copy, and so go together; or `first`, if they are
 * not to go now. */
static struct tw_piece *due_up_to(const struct copy *copy, struct tw_piece *first,
                                  const struct tw_piece *last, uint32_t least_ms)
{
    struct tw_piece *end = first;
    bool is_due = false;
    if (!first->is_events || first->is_joined)
        return first;
    do
        is_due |= has_changed(end) &&
                  (!least_ms || (end->use && copy->now_ms - end->since_ms >= least_ms));
    while (++end < last && end->is_joined);
    return is_due ? end : first;
}

static void send_events(struct copy *copy)
{
    struct tw_piece *first = copy->manifest.pieces, *last = first + copy->manifest.summary.count;
    uint32_t least_ms = probation_ms(copy);
    while (first < last) {
        struct tw_piece *end = first, *next;
        while (end < last && (end == first || continues(end)) &&
               (next = due_up_to(copy, end, last, least_ms)) > end &&
               (end == first || span(first, next) <= LONGEST_WRITE) &&
               can_afford(copy, span(first, next)))
            end = next;
        if (end == first)
            copy->header.losses[TW_TIMELINE_BEHIND] +=
                first->is_events && first->use && has_changed(first);
        else if (!send_chunks(copy, first, end))
            copy->header.losses[TW_TIMELINE_UNCOPIED] += (uint64_t)(end - first);
        first = end == first ? first + 1 : end;
    }
}

/* ---- Scratch space ---- */

static bool may_release(const struct copy *copy, const struct tw_piece *piece)
{
    const struct tw_chunk *chunk = (const struct tw_chunk *)(copy->live + piece->offset);
    return piece->is_events && piece->size > TW_ARENA_BLOCK_MAX && piece->size > tw_page_size() &&
           piece->use && piece->held == piece->use && TW_LOAD(chunk->state) == TW_CHUNK_FULL;
}

/* The writer may want the space again at any moment: see tw_chunk_map(). */
static void release(const struct copy *copy, const struct tw_piece *piece)
{
    struct tw_chunk *chunk = (struct tw_chunk *)(copy->live + piece->offset);
    uint8_t full = TW_CHUNK_FULL;
    size_t page = tw_page_size();
    if (!TW_CAS(chunk->state, full, TW_CHUNK_RELEASING))
        return;
    bool released = tw_chunk_use(chunk) == piece->use &&
                    TW_SYS(fallocate, copy->files.live, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                           piece->offset + page, piece->size - page) == 0;
    if (released)
        TW_STORE(chunk->kind, TW_CHUNK_UNFINISHED);
    TW_STORE(chunk->state, released ? TW_CHUNK_RELEASED : TW_CHUNK_FULL);
}

/* A network file system may tell of a full quota only when it is asked to write the data out. */
static void release_copied(struct copy *copy)
{
    bool is_safe = false;
    for (size_t i = 0; i < copy->manifest.summary.count; i++) {
        if (!may_release(copy, &copy->manifest.pieces[i]))
            continue;
        if (!is_safe) {
            copy->spent.operations++;
            if (open_target(copy) != 0 || TW_SYS(fdatasync, copy->target) != 0) {
                copy->manifest.is_lost = true;
                return;
            }
        }
        is_safe = true;
        release(copy, &copy->manifest.pieces[i]);
    }
}

/* ---- The whole ---- */

static int64_t owed_ms(int64_t balance, int64_t a_minute)
{
    return balance < 0 ? -balance * 60000 / a_minute : 0;
}

/* In whole seconds, so that it does not itself keep changing the header. */
static uint32_t lag_s(const struct copy *copy)
{
    const struct tw_copy_budget *budget = copy->budget;
    if (!budget)
        return copy->manifest.summary.lag_s;
    int64_t bytes_ms = owed_ms(budget->bytes - copy->spent.bytes, budget->bytes_a_minute);
    int64_t operations_ms =
        owed_ms(budget->operations - copy->spent.operations, budget->operations_a_minute);
    return (
        uint32_t)((budget->interval_ms + (bytes_ms > operations_ms ? bytes_ms : operations_ms)) /
                  1000);
}

/* The header goes last, as it stood at the start, so that it never claims more than is there. */
static int send_all(struct copy *copy, size_t size)
{
    struct tw_manifest_summary *summary = &copy->manifest.summary;
    struct tw_header *header = &copy->header;
    int error = send_totals(copy);
    if (!error)
        send_events(copy);
    if (!error && summary->copy_size != size) { /* what was left out is a hole, also at the end */
        error = open_target(copy);
        error = error ? error : (int)-TW_SYS(ftruncate, copy->target, size);
        summary->copy_size = error ? 0 : size;
        copy->spent.operations++;
    }
    if (error) {
        header->write_errno = header->write_errno ? header->write_errno : error;
        header->losses[TW_LOST_ROWS]++;
    }
    header->size = header->size < size ? header->size : size;
    header->copy_lag_s = summary->lag_s = lag_s(copy);
    uint64_t fingerprint = tw_fingerprint(header, sizeof *header);
    int header_error =
        fingerprint == summary->header ? 0 : write_at(copy, header, sizeof *header, 0);
    summary->header = header_error ? 0 : fingerprint;
    return error ? error : header_error;
}

int tw_copy_changes(struct tw_copy_files files, struct tw_copy_budget *budget)
{
    struct stat status = {0};
    struct timespec now;
    TW_SYS(fstat, files.live, &status);
    TW_SYS(clock_gettime, CLOCK_MONOTONIC, &now);
    size_t size = (size_t)status.st_size;
    long live = TW_SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, files.live, 0);
    if (live < 0)
        return (int)-live;
    struct copy copy = {.files = files,
                        .budget = budget,
                        .header = *(struct tw_header *)live,
                        .live = (char *)live,
                        .target = -1,
                        .now_ms = (uint32_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000)};
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    int error = ENOMEM;
    if (tw_manifest_open(&copy.manifest, files.manifest, copy.live, size, copy.now_ms)) {
        error = send_all(&copy, size);
        copy.manifest.is_lost &= budget != NULL;
        if (budget && !error && !copy.manifest.is_lost && copy.spent.bytes > 0)
            release_copied(&copy);
        tw_manifest_close(&copy.manifest, files.manifest);
    }
    if (budget) {
        budget->bytes -= copy.spent.bytes;
        budget->operations -= copy.spent.operations;
    }
    if (copy.buffer)
        tw_unmap(copy.buffer, copy.buffer_size);
    tw_close(copy.target);
    tw_unmap(copy.live, size);
    return error;
}
