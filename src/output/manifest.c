#include "output/manifest.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "output/sys.h"

enum {
    SLICE = 4096,
    FIRST_MAPPING = 64 * 1024,
    LANES = 4, /* of the fingerprint, which the CPU works on side by side */
};

/* A walk through the live file, beside the pieces of the walk before. */
struct file_scan {
    struct tw_manifest *manifest;
    const char *live;
    const struct tw_piece *old, *old_end;
    uint32_t now_ms;
    uint64_t lifetimes_ms, deaths;
    bool failed; /* for want of memory */
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = tw_hash_word(hash ^ word);
    return hash ^ hash >> 32;
}

/* `size` is a multiple of 8. */
uint64_t tw_fingerprint(const void *bytes, size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    const word *words = bytes, *end = words + size / sizeof(word);
    uint64_t a = 1, b = 2, c = 3, d = size;
    for (; end - words >= LANES; words += LANES) {
        a = mix(a, words[0]);
        b = mix(b, words[1]);
        c = mix(c, words[2]);
        d = mix(d, words[3]);
    }
    for (; words < end; words++)
        a = mix(a, *words);
    return mix(mix(mix(mix(0, a), b), c), d) | 1;
}

static bool holds_events(uint8_t kind)
{
    return kind == TW_CHUNK_EVENTS || kind == TW_CHUNK_SAMPLE_EVENTS;
}

uint64_t tw_chunk_use(const struct tw_chunk *chunk)
{
    uint8_t kind = TW_LOAD(chunk->kind);
    uint64_t owner = (uint64_t)TW_LOAD(chunk->thread) << 32 | TW_LOAD(chunk->detail);
    return holds_events(kind) ? mix(mix(kind, owner), TW_LOAD(chunk->size)) | 1 : 0;
}

uint64_t tw_events_fingerprint(const struct tw_chunk *header, const void *whole)
{
    uint64_t use = tw_chunk_use(header);
    if (!use)
        return mix(0, header->size) | 1;
    return header->state == TW_CHUNK_OPEN ? tw_fingerprint(whole, header->size) : use;
}

/* ---- The walk ---- */

/* The earlier piece that `offset` is in, or NULL. */
static const struct tw_piece *old_piece_at(struct file_scan *scan, uint64_t offset)
{
    while (scan->old < scan->old_end && scan->old->offset + scan->old->size <= offset)
        scan->old++;
    return scan->old < scan->old_end && scan->old->offset <= offset ? scan->old : NULL;
}

/* If there is no memory for more, the last is used again. */
static struct tw_piece *next_piece(struct file_scan *scan)
{
    struct tw_manifest *manifest = scan->manifest;
    if ((manifest->summary.count + 1) * sizeof *manifest->pieces > manifest->mapped) {
        long moved = TW_SYS(mremap, manifest->pieces, manifest->mapped, 2 * manifest->mapped,
                            MREMAP_MAYMOVE);
        scan->failed |= moved < 0;
        if (moved < 0)
            return &manifest->pieces[manifest->summary.count - 1];
        manifest->pieces = (struct tw_piece *)moved;
        manifest->mapped *= 2;
    }
    return &manifest->pieces[manifest->summary.count++];
}

static struct tw_piece *add_piece(struct file_scan *scan, uint64_t offset, size_t size)
{
    const struct tw_piece *old = old_piece_at(scan, offset);
    struct tw_piece *piece = next_piece(scan);
    if (old && old->offset == offset && old->size == size) {
        *piece = *old;
        return piece;
    }
    *piece = (struct tw_piece){.offset = offset, .size = (uint32_t)size};
    if (old && old->is_events) { /* it has been split */
        piece->is_written = old->is_written;
        piece->is_joined = old->offset < offset ? old->is_written : old->is_joined;
    }
    return piece;
}

static void add_slices(struct file_scan *scan, uint64_t from, uint64_t to)
{
    for (uint64_t end; from < to; from = end) {
        end = from - from % SLICE + SLICE;
        end = end < to ? end : to;
        add_piece(scan, from, end - from)->live = tw_fingerprint(scan->live + from, end - from);
    }
}

static void add_events(struct file_scan *scan, uint64_t offset, const struct tw_chunk *header)
{
    struct tw_piece *piece = add_piece(scan, offset, header->size);
    uint64_t use = tw_chunk_use(header);
    piece->is_events = true;
    if (header->state >= TW_CHUNK_RELEASING) {
        piece->live = piece->held;
        return;
    }
    if (piece->use && piece->use != use) {
        scan->lifetimes_ms += scan->now_ms - piece->since_ms;
        scan->deaths++;
    }
    if (piece->use != use)
        piece->since_ms = scan->now_ms;
    piece->use = use;
    piece->live = tw_events_fingerprint(header, scan->live + offset);
    if (!use && !piece->is_written)
        piece->held = piece->live;
}

/* Space that is not published yet is in no piece, since it could become either kind. */
static void walk(struct file_scan *scan, size_t size)
{
    uint64_t at = ((const struct tw_header *)scan->live)->first_chunk, totals = at;
    for (uint64_t end; at + TW_CHUNK_ALIGN <= size; at = end) {
        const struct tw_chunk *chunk = (const struct tw_chunk *)(scan->live + at);
        struct tw_chunk header = {.magic = TW_LOAD(chunk->magic)};
        header.kind = TW_LOAD(chunk->kind);
        header.state = TW_LOAD(chunk->state);
        header.size = TW_LOAD(chunk->size);
        header.thread = TW_LOAD(chunk->thread);
        header.detail = TW_LOAD(chunk->detail);
        bool present =
            header.magic == TW_CHUNK_MAGIC && header.size > 0 && header.size % TW_CHUNK_ALIGN == 0;
        end = at + (present ? header.size : TW_CHUNK_ALIGN);
        if (end > size)
            break;
        if (present && header.kind != TW_CHUNK_UNFINISHED && !holds_events(header.kind))
            continue;
        add_slices(scan, totals, at);
        totals = end;
        const struct tw_piece *old = old_piece_at(scan, at);
        if (present && (holds_events(header.kind) || (old && old->is_events)))
            add_events(scan, at, &header);
    }
    add_slices(scan, totals, at);
}

/* ---- Its file ---- */

static uint64_t checksum(const struct tw_manifest_summary *summary, const struct tw_piece *pieces)
{
    return mix(tw_fingerprint(&summary->count, sizeof *summary - sizeof summary->checksum),
               tw_fingerprint(pieces, summary->count * sizeof *pieces));
}

/* Returns the pieces, in a mapping of `size` bytes, or NULL. */
static struct tw_piece *load(struct tw_manifest *manifest, int fd, size_t *size)
{
    struct tw_manifest_summary summary;
    struct stat status;
    manifest->is_lost = true;
    if (TW_SYS(fstat, fd, &status) != 0 ||
        TW_SYS(pread64, fd, &summary, sizeof summary, 0) != sizeof summary ||
        summary.count > (uint64_t)status.st_size / sizeof(struct tw_piece))
        return NULL;
    size_t wanted = summary.count * sizeof(struct tw_piece);
    struct tw_piece *pieces = tw_map(*size = wanted + 1);
    if (pieces && TW_SYS(pread64, fd, pieces, wanted, sizeof summary) == (long)wanted &&
        summary.checksum == checksum(&summary, pieces)) {
        manifest->summary = summary;
        manifest->is_lost = false;
    }
    return pieces;
}

bool tw_manifest_open(struct tw_manifest *manifest, int fd, const char *live, size_t size,
                      uint32_t now_ms)
{
    size_t old_size = 0;
    *manifest = (struct tw_manifest){.pieces = tw_map(FIRST_MAPPING), .mapped = FIRST_MAPPING};
    if (!manifest->pieces)
        return false;
    struct tw_piece *old = load(manifest, fd, &old_size);
    struct tw_manifest_summary *summary = &manifest->summary;
    struct file_scan scan = {manifest, live, old, old ? old + summary->count : NULL,
                             now_ms,   0,    0,   false};
    summary->count = 0;
    walk(&scan, size);
    if (scan.deaths)
        summary->lifetime_ms = (uint32_t)(scan.lifetimes_ms / scan.deaths) | 1;
    if (old)
        tw_unmap(old, old_size);
    if (scan.failed)
        tw_unmap(manifest->pieces, manifest->mapped);
    return !scan.failed;
}

static bool save(const struct tw_manifest *manifest, int fd)
{
    const struct tw_manifest_summary *summary = &manifest->summary;
    size_t size = summary->count * sizeof *manifest->pieces;
    return sizeof *summary + size <= tw_file_size_limit() &&
           TW_SYS(pwrite64, fd, manifest->pieces, size, sizeof *summary) == (long)size &&
           TW_SYS(pwrite64, fd, summary, sizeof *summary, 0) == sizeof *summary;
}

void tw_manifest_close(struct tw_manifest *manifest, int fd)
{
    struct tw_manifest_summary *summary = &manifest->summary;
    uint64_t saved = summary->checksum;
    summary->checksum = checksum(summary, manifest->pieces);
    if (manifest->is_lost || (summary->checksum != saved && !save(manifest, fd)))
        TW_SYS(ftruncate, fd, 0);
    tw_unmap(manifest->pieces, manifest->mapped);
}
