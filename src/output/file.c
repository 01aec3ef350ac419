#include "output/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "output/arena.h"
#include "output/sys.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    FIRST_SEGMENT = 32 * 1024,
    DISK_MARGIN = 64 * 1024 * 1024,
    NAME_TRIES = 10000,
};

static void *map_extent(size_t size);

static struct tw_header stand_in;
struct tw_header *tw_header = &stand_in;

static struct tw_arena arena = {.map = map_extent, .maps_ahead = true};
static char path[PATH_MAX];
static uint64_t next_offset;
static bool is_growing; /* for tw_chunk_try_new() */
static uint32_t epoch;
static bool cannot_grow = true, said_failure;

/* Only the page cache is written, as by a store to the mapping. The file system counts the blocks
 * as taken, and finds them later. */
static long write_zeros(int fd, uint64_t offset, size_t size)
{
    static char zeros[32 * 1024];
    for (size_t done = 0; done < size;) {
        long written =
            TW_SYS(pwrite64, fd, zeros, size - done < sizeof zeros ? size - done : sizeof zeros,
                   offset + done);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (size_t)written;
    }
    return 0;
}

/* A store to a page with no block behind it is SIGBUS on a full disk. */
static long reserve_blocks(int fd, uint64_t offset, size_t size)
{
    if (offset + size > tw_file_size_limit())
        return -EFBIG;
    if (tw_in_handler())
        return write_zeros(fd, offset, size);
    long result;
    do
        result = TW_SYS(fallocate, fd, 0, offset, size);
    while (result == -EINTR);
    return result == -EOPNOTSUPP ? write_zeros(fd, offset, size) : result;
}

/* Readers see the copy only once it is whole. Returns 0 or minus errno. */
static long write_copy(int fd, const struct tw_chunk *chunk, uint64_t offset)
{
    struct tw_chunk header = *chunk;
    header.kind = TW_CHUNK_UNFINISHED;
    header.state = TW_CHUNK_FULL;
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)(chunk + 1), chunk->size - sizeof header}};
    long result = TW_SYS(pwritev, fd, parts, 2, offset, offset >> 32);
    if (result != (long)chunk->size)
        return result < 0 ? result : -ENOSPC;
    result = TW_SYS(pwrite64, fd, &chunk->kind, 1, offset + offsetof(struct tw_chunk, kind));
    return result < 0 ? result : 0;
}

/* Adds a copy of `content` and returns 0, or else adds zeros and returns their mapping's address.
 * Returns minus errno on failure. */
static long append(int fd, size_t size, const struct tw_chunk *content, uint64_t *end)
{
    uint64_t offset = TW_ADD(next_offset, size);
    long result = reserve_blocks(fd, offset, size);
    *end = offset + size;
    if (result < 0)
        return result;
    if (content)
        return write_copy(fd, content, offset);
    return TW_SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
}

void tw_file_say_failure(const char *file, int error)
{
    if (!TW_SWAP(said_failure, true))
        tw_say_parts((const char *const[]){"cannot extend ", file, ": ", tw_error_text(error),
                                           ". The run will be missing data.", NULL});
}

static void note_failure(int error)
{
    int32_t none = 0;
    TW_CAS(tw_header->write_errno, none, error);
    tw_file_say_failure(path, error);
}

/* append() to the open file. */
static long extend(size_t size, const struct tw_chunk *content, uint64_t *offset)
{
    if (TW_LOAD(cannot_grow))
        return -ENOSPC;
    uint64_t end = 0;
    if (!tw_descriptor_turn_begin())
        return -EAGAIN;
    int fd = tw_open(path, O_RDWR);
    long result = fd < 0 ? fd : append(fd, size, content, &end);
    tw_close(fd);
    tw_descriptor_turn_end();
    if (fd < 0) { /* may pass, as when the program is at its limit of descriptors */
        note_failure(-fd);
        return fd;
    }
    if (result < 0) {
        TW_STORE(cannot_grow, true);
        note_failure((int)-result);
        return result;
    }
    *offset = end - size;
    uint64_t known = TW_LOAD(tw_header->size);
    while (known < end && !TW_CAS(tw_header->size, known, end))
        continue;
    return result;
}

static void *map_extent(size_t size)
{
    long address = extend(size, NULL, &(uint64_t){0});
    return address < 0 ? NULL : (void *)address;
}

int tw_file_claim_name(char *name, const char *directory, const char *stem)
{
    int fd = -EEXIST;
    for (int n = 1; fd == -EEXIST && n < NAME_TRIES; n++) {
        snprintf(name, PATH_MAX, n == 1 ? "%s/%s" TW_FILE_SUFFIX : "%s/%s-%d" TW_FILE_SUFFIX,
                 directory, stem, n);
        fd = tw_open(name, O_RDWR | O_CREAT | O_EXCL);
    }
    return fd;
}

/* The lock lasts as long as a mapping made through its descriptor, which children do not get. */
static void hold_alive_lock(void)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = TW_ALIVE_LOCK_BYTE, .l_len = 1};
    int fd = tw_open(path, O_RDWR);
    if (TW_SYS(fcntl, fd, F_OFD_SETLK, &lock) == 0) {
        long holder = TW_SYS(mmap, NULL, tw_page_size(), PROT_NONE, MAP_SHARED, fd, 0);
        if (holder >= 0)
            TW_SYS(madvise, holder, tw_page_size(), MADV_DONTFORK);
    }
    tw_close(fd);
}

void tw_file_abandon(void)
{
    TW_STORE(cannot_grow, true);
    tw_arena_restart(&arena, NULL, 0);
    TW_STORE(arena.next_segment, NULL);
    TW_STORE(arena.segments, 0);
    is_growing = false;
    tw_header = &stand_in;
    epoch++;
}

int tw_file_create(const char *directory, const char *stem, const struct tw_header *header)
{
    tw_file_abandon();
    int fd = tw_file_claim_name(path, directory, stem);
    if (fd < 0)
        return -fd;
    uint64_t size;
    next_offset = 0;
    long address = append(fd, tw_round_up(FIRST_SEGMENT, tw_page_size()), NULL, &size);
    tw_close(fd);
    if (address < 0) {
        TW_SYS(unlinkat, AT_FDCWD, path, 0);
        return (int)-address;
    }
    hold_alive_lock();

    struct tw_header *mapped = (struct tw_header *)address;
    *mapped = *header;
    mapped->version = TW_FORMAT_VERSION;
    mapped->first_chunk = (uint32_t)tw_round_up(sizeof *mapped, TW_CHUNK_ALIGN);
    mapped->size = size;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(mapped->magic, TW_FILE_MAGIC, sizeof mapped->magic);
    tw_header = mapped;
    tw_arena_restart(&arena, (char *)mapped + mapped->first_chunk, size - mapped->first_chunk);
    TW_STORE(cannot_grow, false);
    return 0;
}

const char *tw_file_path(void)
{
    return path;
}

uint32_t tw_file_epoch(void)
{
    return epoch;
}

static struct tw_chunk *new_chunk(size_t size, uint64_t *offset)
{
    bool large = size > TW_ARENA_BLOCK_MAX;
    size = tw_round_up(size, large ? tw_page_size() : TW_CHUNK_ALIGN);
    long address = large ? extend(size, NULL, offset) : (long)tw_arena_take(&arena, size);
    if (address <= 0)
        return NULL;
    struct tw_chunk *chunk = (struct tw_chunk *)address;
    /* One call is much cheaper than a fault for each page. Older kernels refuse it. */
    if (large)
        TW_SYS(madvise, chunk, size, MADV_POPULATE_WRITE);
    chunk->size = (uint32_t)size;
    TW_STORE(chunk->magic, TW_CHUNK_MAGIC);
    return chunk;
}

struct tw_chunk *tw_chunk_new(size_t size)
{
    return new_chunk(size, &(uint64_t){0});
}

bool tw_disk_can_spare(const char *place, uint64_t size)
{
    struct statfs disk = {0};
    if (TW_SYS(statfs, place, &disk) != 0 || disk.f_blocks == 0)
        return true;
    uint64_t quarter = disk.f_blocks / 4 * (uint64_t)disk.f_bsize;
    uint64_t margin = quarter < DISK_MARGIN ? quarter : DISK_MARGIN;
    return disk.f_bavail * (uint64_t)disk.f_bsize >= size + margin;
}

bool tw_file_can_spare(size_t size)
{
    return !TW_LOAD(cannot_grow) && TW_LOAD(next_offset) + size <= tw_file_size_limit() / 4 * 3 &&
           tw_disk_can_spare(path, size);
}

/* Small chunks share a segment, so now and then is often enough to look at the disk. */
struct tw_chunk *tw_chunk_new_placed(size_t size, uint64_t *offset)
{
    static uint64_t asked;
    bool looks = size > TW_ARENA_BLOCK_MAX ||
                 TW_ADD(asked, size) % TW_ARENA_SEGMENT + size >= TW_ARENA_SEGMENT;
    return !looks || tw_file_can_spare(size) ? new_chunk(size, offset) : NULL;
}

struct tw_chunk *tw_chunk_new_optional(size_t size)
{
    return tw_chunk_new_placed(size, &(uint64_t){0});
}

struct tw_chunk *tw_chunk_try_new(size_t size)
{
    size = tw_round_up(size, TW_CHUNK_ALIGN);
    struct tw_chunk *chunk =
        size <= TW_ARENA_BLOCK_MAX ? tw_arena_take_if_room(&arena, size) : NULL;
    if (chunk) {
        chunk->size = (uint32_t)size;
        TW_STORE(chunk->magic, TW_CHUNK_MAGIC);
    } else if (!TW_SWAP(is_growing, true)) {
        chunk = tw_file_can_spare(size) ? tw_chunk_new(size) : NULL;
        TW_STORE(is_growing, false);
    }
    return chunk;
}

uint64_t tw_chunk_save_optional(const struct tw_chunk *chunk)
{
    uint64_t offset = 0;
    return tw_file_can_spare(chunk->size) && extend(chunk->size, chunk, &offset) == 0 ? offset : 0;
}

bool tw_chunk_save_at(const struct tw_chunk *chunk, uint64_t offset)
{
    if (!tw_descriptor_turn_begin())
        return false;
    int fd = tw_open(path, O_RDWR);
    bool saved = fd >= 0 && offset + chunk->size <= tw_file_size_limit() &&
                 write_copy(fd, chunk, offset) == 0;
    tw_close(fd);
    tw_descriptor_turn_end();
    return saved;
}

/* Takes a full chunk back from the mirror, which may be releasing its pages in another process. */
static bool reclaim(int fd, struct tw_chunk *chunk, uint64_t offset, size_t size)
{
    uint8_t state = TW_CHUNK_FULL;
    if (TW_CAS(chunk->state, state, TW_CHUNK_OPEN))
        return true;
    if (state != TW_CHUNK_RELEASED)
        return state == TW_CHUNK_OPEN;
    return reserve_blocks(fd, offset + tw_page_size(), size - tw_page_size()) == 0;
}

struct tw_chunk *tw_chunk_map(uint64_t offset, size_t size)
{
    if (!tw_descriptor_turn_begin())
        return NULL;
    int fd = tw_open(path, O_RDWR);
    long address = TW_SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    bool reclaimed = address >= 0 && reclaim(fd, (struct tw_chunk *)address, offset, size);
    tw_close(fd);
    tw_descriptor_turn_end();
    if (address >= 0 && !reclaimed)
        tw_unmap((void *)address, size);
    if (!reclaimed)
        return NULL;
    TW_SYS(madvise, address, size, MADV_POPULATE_WRITE);
    return (struct tw_chunk *)address;
}

void tw_chunk_publish(struct tw_chunk *chunk, enum tw_chunk_kind kind)
{
    if (kind == TW_CHUNK_MODULE)
        chunk->detail = sizeof(struct tw_module_record);
    if (kind == TW_CHUNK_LABEL)
        chunk->detail = sizeof(struct tw_label_record);
    TW_STORE(chunk->kind, (uint8_t)kind);
}

void tw_file_note(enum tw_chunk_kind kind, const char *first, const char *second)
{
    size_t lengths[] = {strnlen(first, PATH_MAX), strnlen(second, PATH_MAX)};
    struct tw_chunk *chunk = tw_chunk_new(sizeof *chunk + lengths[0] + lengths[1] + 1);
    if (!chunk)
        return;
    memcpy(mempcpy(chunk + 1, first, lengths[0]), second, lengths[1]);
    tw_chunk_publish(chunk, kind);
}

void tw_file_count_loss(enum tw_loss loss, uint64_t amount)
{
    TW_ADD(tw_header->losses[loss], amount);
}
